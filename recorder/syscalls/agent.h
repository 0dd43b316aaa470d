// An *agent* is the code that reprise runs inside the program. There are two: the recording agent
// writes the tape, and the replay agent reads it. Both are built from this folder, and both keep
// the rules below.
//
// - Link only libc, with no symbol newer than glibc 2.28. Node carries its own SQLite and OpenSSL,
//   and a replay runs on the libc that was recorded.
// - Decide by the caller, not by the call. What the program can observe goes on the tape. What the
//   engine does for itself differs between the modes, so it runs *outside*, off the tape.
// - Reach the kernel through kernel_call(), which is never trapped and leaves errno alone.
// - Between tape_begin() and tape_end(), call nothing that could make an event of its own.
// - Hold no descriptor while recording: the program owns them all.
#pragma once

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define EXPORTED __attribute__((visibility("default")))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

enum { PAGE_BYTES = 4096 };

// How far a thread has got with a call that goes on the tape.
enum call_stage { CALL_NONE, CALL_MAKING, CALL_MADE };

// While `depth` is not 0, a recording holds other threads back. See recorder/agent/urgency.c.
struct urgency {
    uint64_t depth : 16, deadline : 48;
};

struct thread {
    volatile char selector;  // the kernel reads it to decide whether a call is trapped
    bool in_program;         // false on the engine's threads, and where nothing is recorded
    volatile bool computing; // in JavaScript or a pool job, where it does not hold the baton
    volatile bool parked;    // from its last tape_yield() or tape_begin() to the end of that event
    volatile enum call_stage stage;
    volatile uint64_t deferred_signals; // until that call is on the tape
    int outside;                        // depth of outside_enter()
    int id;                             // the number of its stream of events
    int last_event;                     // the kind of its last event
    bool is_only_native;                // native code started it, and it has not run the engine's
    struct urgency urgency;
};

extern THREAD_LOCAL struct thread self;
extern const bool replaying;

// This is set for good when recording stops early. The program then runs on as if there were no
// agent.
extern volatile bool tape_abandoned;

static inline bool on_tape(void)
{
    return self.in_program && !self.outside && !tape_abandoned;
}

static inline void outside_enter(void)
{
    self.outside++;
    self.selector = SYSCALL_DISPATCH_FILTER_ALLOW;
}

static inline void outside_leave(void)
{
    if (--self.outside == 0)
        self.selector = SYSCALL_DISPATCH_FILTER_BLOCK;
}

// Goes back on the tape for a while, from any depth outside. Pass the result to inside_leave().
static inline int inside_enter(void)
{
    int depth = self.outside;
    self.outside = 0;
    self.selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    return depth;
}

static inline void inside_leave(int depth)
{
    self.outside = depth;
    if (depth)
        self.selector = SYSCALL_DISPATCH_FILTER_ALLOW;
}

#define OUTSIDE(expression)                                                                        \
    ({                                                                                             \
        outside_enter();                                                                           \
        __auto_type outside_result_ = (expression);                                                \
        outside_leave();                                                                           \
        outside_result_;                                                                           \
    })

// Gives the real definition of a function that the agent interposes.
#define NEXT(function)                                                                             \
    ({                                                                                             \
        static __typeof__(function) *next_;                                                        \
        if (!next_)                                                                                \
            next_ = OUTSIDE(dlsym(RTLD_NEXT, #function));                                          \
        next_;                                                                                     \
    })

// Returns a negated errno on failure.
long kernel_call6(long number, long a, long b, long c, long d, long e, long f);
#define kernel_call(...) kernel_call_padded(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define kernel_call_padded(number, a, b, c, d, e, f, ...)                                          \
    kernel_call6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

static inline bool kernel_failed(long result)
{
    return result < 0 && result > -4096;
}

// Takes over SIGSYS, and traps the calling thread's system calls whenever `*selector` says so.
bool trap_install(const volatile char *selector);
bool trap_this_thread(const volatile char *selector);
void trap_remove_from_thread(void);
