// Tells a send (replayer/queries/sends.h) from the calls that only carry its data further, such as
// those below it and a later flush.
#pragma once

#include "replayer/agent/replaying.h"
#include "replayer/process/sought.h"

// `on_write` hears of a system call that writes sought data which no send accounts for. It may be
// NULL.
void sends_start(const struct sought *sought, void (*on_write)(int rank, uint64_t event));
bool sends_are_sought(void);

int sends_rank_of(const void *data, size_t size);

// Takes a call that has sought data, with the user's code on the stack, and says whether it is a
// send. `is_direct` says that the user's code has itself made it.
bool sends_take_call(bool is_direct);

void sends_note_write(uint64_t event, const struct iovec *pieces, size_t size);
