// Lets a request to pause, in CDP or in DAP, cut a long move or evaluation short, although it waits
// behind it in the queue. The leaving of the client that asked for the work does the same.
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

// The descriptor that is readable while work should stop, or -1.
int interrupt_open(struct error *error);

// Every message passes both: the first on the network thread, the second when its turn has come.
void interrupt_message_arrived(void *context, uint64_t client, size_t target, const char *text,
                               size_t size);
void interrupt_message_taken(const char *text, size_t size);

// So does the end of every connection.
void interrupt_leaving_arrived(void *context, uint64_t client, size_t target);
void interrupt_leaving_taken(void);

void interrupt_set_asker(uint64_t client); // of the work that follows, or 0 for nobody

// Around the work. The second says whether it was interrupted.
void interrupt_allow(void);
bool interrupt_forbid(void);

// For the server's own use, to stop work that it has begun on another thread.
void interrupt_raise(void);
void interrupt_lower(void);
