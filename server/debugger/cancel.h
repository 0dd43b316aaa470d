// Lets a client cut a debugger's long work short, although its request waits in a queue behind that
// work. The leaving of the client that asked for the work does the same. All functions here are for
// any thread.
#pragma once

#include "base/error.h"

#include <stdint.h>

struct cancel;

struct cancel *cancel_open(struct error *error);
void cancel_close(struct cancel *cancel);

// It is readable while work should stop.
int cancel_descriptor(const struct cancel *cancel);

// A server calls the first of each pair when something arrives, and the second when its turn comes.
void cancel_request_queued(struct cancel *cancel);
void cancel_request_taken(struct cancel *cancel);
void cancel_leaving_queued(struct cancel *cancel, uint64_t client);
void cancel_leaving_taken(struct cancel *cancel);

// Names the client that has asked for the work that follows, or 0 for nobody.
void cancel_set_asker(struct cancel *cancel, uint64_t client);

// Whether work that began now would be cancelled at once.
bool cancel_is_wanted(struct cancel *cancel);

// These go around the work, and may nest. The second says whether the work was cancelled.
void cancel_allow(struct cancel *cancel);
bool cancel_forbid(struct cancel *cancel);

// With these the debugger stops work that it has begun on another thread.
void cancel_raise(struct cancel *cancel);
void cancel_lower(struct cancel *cancel);
