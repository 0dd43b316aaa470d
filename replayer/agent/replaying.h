// The replay agent runs inside a replay process, and answers its calls from the tape. This declares
// the part that all runtimes share. The rules of recorder/syscalls/agent.h hold here too.
#pragma once

#include "recorder/syscalls/calls.h"
#include "replayer/process/protocol.h"

extern const struct image_header *image;

static inline const void *image_at(uint64_t offset)
{
    return (const char *)image + offset;
}

extern const volatile char always_trap;

// Responses are gathered, and sent before the process waits for anything.
void respond(uint32_t type, const void *data, size_t size);
void respond_with(struct message response, const void *data, size_t size); // sets its size
void respond_in_two(uint32_t type, const void *head, size_t head_size, const void *rest,
                    size_t size);
void responses_flush(void);

// Waits for the next request, and makes any forks that come first. Exits if reprise has gone.
// `*data` is followed by a NUL, and lasts until the next call.
struct message request_receive(const void **data);

// Makes a copy of this process that reprise does not know of. The copy is this one's child, and
// dies with it.
long fork_privately(void);

// Runs `function` in such a copy, and gives its result, or 0 if the copy dies.
int ask_copy(int (*function)(void *), void *context);

// Gives zeroed memory that later private copies share.
void *share_with_copies(size_t size);

__attribute__((noreturn)) void respond_and_exit(enum response_type type);
__attribute__((noreturn, format(printf, 1, 2))) void refuse(const char *format, ...); // a request
__attribute__((noreturn, format(printf, 1, 2))) void diverge(const char *format, ...);

// Says whether the calling thread has made its last event.
bool tape_is_over(void);

// A runtime sets these hooks to stop where the recorded process ended. Each may be NULL, and need
// not return.
extern THREAD_LOCAL void (*before_event)(enum event_kind kind);
extern void (*before_crash)(void), (*before_divergence)(void);

// If a runtime sets this, respond_and_exit() calls it first, on whichever thread is running.
extern void (*before_last_response)(void);

// If a runtime sets this, it gives a sentence to add to a divergence, or NULL.
extern const char *(*guess_divergence_cause)(void);

// Each runtime's part of the agent provides the rest.
void runtime_begin(void);
bool runtime_answers(struct call *call); // sets the result of a call that is not on the tape
struct replica_status current_status(void);
void note_event(uint64_t sequence); // on the debugged thread
void note_output(enum sink sink, const struct iovec *pieces, size_t size);
void note_event_over(uint64_t sequence); // on any thread, as the last thing in it
void note_last_event(void);              // on any thread
void watch_for_endless_code(void);
void note_fork(void); // in the copy
size_t describe_stack(char *text, size_t room);
