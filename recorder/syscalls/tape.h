// The *tape* holds all that a process got from the world, as a series of events. Code that uses it
// reads the same in both agents: each function writes its value while recording, and gives back or
// checks the recorded one in a replay.
//
// Program threads share one lock, the *baton*. A thread holds it to make an event, and keeps it
// until it yields or begins to compute. A replay runs each thread from one event to its next, in
// the recorded order, so whatever is done under the baton happens the same way again.
#pragma once

#include "recorder/syscalls/agent.h"
#include "recorder/syscalls/kinds.h"
#include "store/recording.h"

#include <sys/stat.h>
#include <sys/uio.h>

// Whether the tape is under these rules or later ones. A recording is always under the latest.
bool tape_has_rules(int rules);

static inline bool has_native_rules(void)
{
    return tape_has_rules(RULES_WITH_NATIVE_CODE);
}

// An event lies between these two. tape_begin() waits for this thread's turn.
void tape_begin(enum event_kind kind);
void tape_end(void);

// Ends an event that wrote `size` bytes to a *sink*, which is the command's stdout or stderr.
void tape_end_with_output(enum sink sink, const struct iovec *pieces, size_t size);

// Ends the event after which the process exits, so that no other follows it.
void tape_end_with_exit(int status);

// Ends an event, and then a recording calls execve with no other event in between. If that fails,
// it gives the negated errno, and the caller must begin another event.
long tape_end_with_exec(const char *path, char *const *argv, char *const *environment);

// Lets other threads make events, until this one begins its next.
void tape_yield(void);

// Does the same for a thread that goes on to compute, and so keeps the memory lock.
void tape_yield_to_compute(void);

// From its next event on, the calling thread runs only while no other that has called this does.
// It should end its slice with EVENT_PREEMPTED and EVENT_RESUMED once the second function says so,
// which only a recording does.
void tape_share_memory(void);
bool tape_slice_is_over(void);

// Yields if another thread is waiting for its turn, which then comes before this one's next event.
void tape_offer_turn(void);

// From now on, no thread runs while another is between two events, however long that takes. This is
// for a runtime whose threads must never compute side by side.
void tape_keep_strict_turns(void);

// Makes the calling thread abandon the recording after seconds without a turn, instead of a minute.
void tape_shorten_timeout(void);

// These transfer results, which the world gives to the program.
int64_t tape_integer(int64_t value);
void tape_bytes(void *data, size_t size);
const void *tape_view(const void *data, size_t *size); // in a replay it points into the tape
const char *tape_text(const char *text); // may be NULL; in a replay it points into the tape

// Call this before an event whose tape_view() is of this whole file. The launcher may then read the
// file itself.
void tape_offer_library(int descriptor, const struct stat *file);

// Transfers a count that will size a copy. A replay diverges if it is above `limit`.
size_t tape_size(size_t size, size_t limit);

// These transfer what the program gives to the world. A replay diverges if that differs.
void tape_expect_integer(const char *what, int64_t value);
void tape_expect_text(const char *what, const char *text);
void tape_expect_sent(const struct iovec *pieces, size_t size, int64_t hash);

// Call this before a write. It says which sink the descriptor is, which only a recording can tell.
// Other writers to a sink then wait until this thread's next event, so that the recorded order is
// the real one.
enum sink tape_claim_sink(int descriptor);

// A recording remembers, for this many descriptors, that they are not sinks.
enum { DESCRIPTORS_REMEMBERED = 4096 };
void tape_descriptor_changed(long descriptor); // it may be another file now

// The number of the calling thread's last event, or of the one that is under way.
uint64_t tape_last_event(void);

// Whether the calling thread's next recorded event is of this kind. Only a replay can tell.
bool tape_next_is(enum event_kind kind);

// The first field of that event, which is a text, or NULL.
const char *tape_next_text(enum event_kind kind);

// A field of the calling thread's next event, or 0.
int64_t tape_next_integer(int field);

// The first field of its next event of this kind, however far ahead, or 0.
int64_t tape_look_ahead(enum event_kind kind);

// The program did something that cannot be recorded. A recording says so and stops.
__attribute__((format(printf, 1, 2))) void tape_abandon(const char *format, ...);

// The rest pass to the launcher what it can learn in no other way. None is an event, and a replay
// ignores them.
void tape_warn(const char *text); // the program did something that may not replay

// These warnings are given once for each process, at its next event. So they may be asked for
// inside an event, in a signal handler or in the collector. The first two are for a JVM.
enum late_warning {
    WARN_OF_STACK,
    WARN_OF_MEMORY,
    WARN_OF_SHARED_MEMORY,
    WARN_OF_MANY_MAPPINGS,
    WARN_OF_IOCTL,
    WARN_OF_VFORK,
    WARN_OF_HANDLER,
    WARN_OF_CANCEL,
    WARN_OF_LOOKUP,
    WARN_OF_LOST_TURN,
    WARN_OF_UNORDERED_MEMORY,
    WARN_OF_MAPPED_CHANGE,
    WARN_OF_COUNTERS,
};
void tape_warn_soon(enum late_warning warning);

void tape_child_ended(int pid, int wait_status);
void tape_note_signal(int number, int sender); // for a handler; the kernel is sender 0
void tape_next_thread_is_worker(const char *url);

// An event that only orders threads.
static inline void tape_turn(enum event_kind kind)
{
    tape_begin(kind);
    tape_end();
}
