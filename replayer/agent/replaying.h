// The replaying agent's own parts. The rules of recorder/syscalls/agent.h hold here too.
#pragma once

#include "recorder/syscalls/calls.h"
#include "replayer/process/protocol.h"

extern const struct image_header *image;

static inline const void *image_at(uint64_t offset)
{
    return (const char *)image + offset;
}

extern const volatile char always_trap;

// Reports are gathered, and sent before the process waits for anything.
void respond(uint32_t type, const void *data, size_t size);
void respond_with(struct message response, const void *data, size_t size); // sets its size
void report_in_two(uint32_t type, const void *head, size_t head_size, const void *rest,
                   size_t size);
void reports_flush(void);

// Waits for the next order, and makes any forks that come first. Exits if reprise has gone.
// `*data` is followed by a NUL, and lasts until the next call.
struct message next_order(const void **data);

// A copy of this process that reprise does not know of. It is this one's child, and dies with it.
long fork_privately(void);

// Runs `function` in such a copy, and gives what it does, or 0 if the copy dies.
int ask_copy(int (*function)(void *), void *context);

// Zeroed memory that later copies share.
void *share_with_copies(size_t size);

__attribute__((noreturn)) void report_and_exit(enum response_type type);
__attribute__((noreturn, format(printf, 1, 2))) void refuse(const char *format, ...); // an order
__attribute__((noreturn, format(printf, 1, 2))) void diverge(const char *format, ...);

// Whether the calling thread has made its last event.
bool tape_is_over(void);

// For a process that ends as the recorded one did. Each is NULL, or is called first and need not
// return.
extern THREAD_LOCAL void (*before_event)(enum event_kind kind);
extern void (*before_crash)(void), (*before_divergence)(void);

// What the runtime's part of the agent provides.
void runtime_begin(void);
bool runtime_answers(struct call *call); // one that is not on the tape, by setting its result
struct replica_status current_status(void);
void note_event(uint64_t sequence); // on the debugged thread
void note_output(enum sink sink, const struct iovec *pieces, size_t size);
void note_event_over(uint64_t sequence); // on any thread, as the last thing in it
void note_last_event(void);              // on any thread
void watch_for_endless_code(void);
void note_fork(void); // in the copy
size_t describe_stack(char *text, size_t room);
