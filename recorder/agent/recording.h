// What the files of the recording agent share with each other. The replay agent has none of this.
#pragma once

#include "recorder/handshake.h"
#include "recorder/syscalls/calls.h"

extern struct agent_settings agent_settings;
extern struct ring *ring;
extern struct tree *tree;

// Fills in the three variables above. Gives false if this process is to run unrecorded.
bool handshake_begin(const char *runtime, char **argv);

// Tells the launcher of a program that is about to start without the agent. `why` completes a
// sentence that starts with its path.
void handshake_report_unrecorded(const char *path, const char *why);

// Hands the agent on to each program that this process starts.
bool exec_begin(void);

// Calls execve so that the new program has the agent too. Gives the negated errno.
long exec_with_agent(const char *path, char *const *argv, char *const *environment);

// After exec_begin(), gives what LD_PRELOAD had for the agent: usually the relay (relay.h).
const char *exec_preloaded_path(void);

// Asks the launcher to keep the sources that a script was made from. Do not call these inside an
// event.
void tape_note_script(const char *name, const char *map_url);
// For a map that the script does not name.
void tape_note_detached_map(const char *script, const char *map_url);

// Does the same for a class. `origin` is the URL of its code source, and `path` starts at the root
// of the sources.
void tape_note_class(const char *origin, const char *path);

// Makes the transport that libjdwp is about to load log its packets.
void jdwp_transport_tap(bool announces_port);

// Gives the time since this thread's last event. It comes from the cycle counter, and may be a few
// times too long.
uint64_t tape_ms_since_event(void);

// Disturbs the program from now on, as the seed in `agent_settings` says.
void chaos_begin(void);

extern bool turns_are_strict;

// While it is not 0, a live debugger may keep the holder of the baton paused for any time.
extern _Atomic int debugger_holds;

// Waits for the baton. No other thread can take it away until baton_relax() or baton_release().
void baton_take(void);
void baton_relax(void);
void baton_release(void); // if this thread has it
bool baton_is_held(void); // by this thread
bool baton_is_free(void);
bool baton_is_wanted(void); // by a thread that is waiting for it
long baton_futex(const struct call *call);

// These keep other threads waiting while an urgent one has yielded.
void urgency_before_yield(void);
void urgency_after_taking_baton(void);

// A thread that uses the memory lock calls the first function before each event, which waits for
// the lock, and the second before it waits for anything else.
extern THREAD_LOCAL bool uses_memory_lock;
void memory_lock_before_event(enum event_kind kind);
void memory_lock_release(void);

// Only the holder of the baton may call these. They wait for space, and do nothing once the tape is
// abandoned.
void ring_put(const void *data, size_t size);
void ring_publish(void);

// Waits for the answer to a RECORD_LIBRARY, and gives the number of the file, or 0.
int ring_await_library(void);

// The space in the ring that is known to be free and not to wrap. What fits may be written there
// directly.
extern struct ring_cursor {
    uint8_t *at, *end;
} ring_cursor;

// Threads no longer take turns once the tape is abandoned, so then nothing fits.
static inline bool ring_fits(size_t size)
{
    return (size_t)(ring_cursor.end - ring_cursor.at) >= size && !tape_abandoned;
}
