#include "recorder/node/agent/live_debuggers.h"

#include "recorder/node/agent/forced_throws.h"
#include "recorder/node/versions/bundled.h"
#include "recorder/syscalls/threads.h"

#include <stdatomic.h>
#include <time.h>

enum { MOST_TARGETS = 256, PORT_CHECKS = 200 };

static const struct timespec port_check = {.tv_nsec = 10000000};

NODE_FUNCTION(char *, uv_default_loop, void);
NODE_FUNCTION(void, run_api_interrupts, struct isolate *);
NODE_ADDRESS(void, port_semaphore);

// Threads that can be interrupted. They are changed and read under the baton.
static struct target {
    void *environment;
    struct isolate *isolate;
    bool has_interrupt_pending;
} targets[MOST_TARGETS];

static THREAD_LOCAL struct target *own_target;
static THREAD_LOCAL bool interrupted_itself;
static void *main_agent;
static atomic_bool port_wanted;

int port_thread;

static void request_forced_interrupt(struct target *target)
{
    if (replaying || target->has_interrupt_pending)
        return;
    target->has_interrupt_pending = true;
    outside_enter();
    forced_throws_request_interrupt(target->isolate);
    outside_leave();
}

void live_debuggers_start(void *environment)
{
    struct target *target = targets;
    while (target < targets + MOST_TARGETS && target->environment)
        target++;
    if (target == targets + MOST_TARGETS)
        return;
    own_target = target;
    *target = (struct target){.environment = environment, .isolate = v8_current_isolate()};
    if (counted && port_thread) // a request may have come already
        request_forced_interrupt(target);
}

NODE_HOOK(void, isolate_dispose, struct isolate *isolate)
{
    if (own_target && own_target->isolate == isolate) {
        *own_target = (struct target){0};
        own_target = NULL;
    }
    outside_enter();
    real_isolate_dispose(isolate);
    outside_leave();
}

// On the main thread it starts the thread that waits for SIGUSR1.
NODE_HOOK(bool, start_inspector_agent, void *agent, void *path, void *options, void *port,
          bool is_main)
{
    if (is_main)
        main_agent = agent;
    next_thread_runs_free = is_main;
    bool started = real_start_inspector_agent(agent, path, options, port, is_main);
    next_thread_runs_free = false;
    return started;
}

// A debugger must be able to stop running code. That takes counting, which cannot begin late.
NODE_HOOK(bool, open_inspector_port, void *agent)
{
    next_thread_runs_free = false;
    if (on_tape() && !targets->environment && !counted) {
        counted = true;
        outside_enter();
        v8_set_flags(FLAGS_NO_SPARKPLUG);
        outside_leave();
    }
    bool was_computing = exclusive_begin(EVENT_LOCK);
    int former = port_thread;
    port_thread = program_threads; // it may have a client before we go on
    bool opened = real_open_inspector_port(agent);
    if (program_threads == port_thread)
        port_thread = former;
    exclusive_end(was_computing);
    return opened;
}

bool live_debuggers_catch_up(void)
{
    if (self.id || !on_tape() ||
        !(replaying ? tape_next_is(EVENT_PORT)
                    : port_wanted && atomic_exchange(&port_wanted, false)))
        return false;
    tape_turn(EVENT_PORT);
    hook_open_inspector_port(main_agent);
    return true;
}

// Node would wake the loop through flags that are not on the tape. If the program never lets its
// loop turn, the recording is abandoned, so that it can still be debugged.
bool live_debuggers_take_signal(void *semaphore)
{
    if (semaphore != port_semaphore || tape_abandoned)
        return false;
    port_wanted = true;
    kernel_call(SYS_write, *(int *)(uv_default_loop() + LOOP_WAKE_DESCRIPTOR), &(uint64_t){1},
                sizeof(uint64_t));
    if (counted && targets->isolate)
        forced_throws_request_interrupt(targets->isolate);
    for (int i = 0; port_wanted && i < PORT_CHECKS; i++)
        kernel_call(SYS_nanosleep, &port_check);
    if (!atomic_exchange(&port_wanted, false))
        return true;
    tape_abandon("SIGUSR1 came while it was busy; record with --counted to keep that");
    return false;
}

// Node both interrupts a thread's JavaScript and wakes its loop, and whichever comes first does the
// work. Where V8 serves an interrupt depends on the compiler. So the interrupt is forced at a block
// (forced_throws.h), or else left to the loop.
NODE_HOOK(void, interrupt_javascript, void *environment)
{
    if (!on_tape()) {
        real_interrupt_javascript(environment);
        return;
    }
    interrupted_itself |= own_target && own_target->environment == environment;
    if (!counted || !port_thread)
        return;
    bool was_computing = exclusive_begin(EVENT_LOCK);
    for (struct target *target = targets; target < targets + MOST_TARGETS; target++)
        if (target->environment == environment)
            request_forced_interrupt(target);
    exclusive_end(was_computing);
}

// Node reads its queue here without a lock, even from a pause in the middle of JavaScript, so this
// needs the baton.
NODE_HOOK(void, run_interrupts, void *environment)
{
    bool was_computing = self.computing && exclusive_begin(EVENT_LOCK);
    real_run_interrupts(environment);
    exclusive_end(was_computing);
}

// Debugger.pause asks V8 for an interrupt of its own, which must come here too.
void live_debuggers_serve_interrupts(void)
{
    if (!own_target)
        return;
    HANDLE_SCOPE(own_target->isolate);
    bool was_computing = exclusive_begin(EVENT_LOCK);
    own_target->has_interrupt_pending = false;
    live_debuggers_catch_up();
    real_run_interrupts(own_target->environment);
    exclusive_end(was_computing);
    run_api_interrupts(own_target->isolate);
}

void own_interrupts_begin(void)
{
    interrupted_itself = false;
}

void own_interrupts_serve(void)
{
    if (!interrupted_itself)
        return;
    HANDLE_SCOPE(own_target->isolate);
    hook_run_interrupts(own_target->environment);
}
