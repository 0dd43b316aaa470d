// Runs on from the last event to where the JVM was when it ended. Every other thread has already
// reached its next event, such as the end of a wait, so it is inside the call that blocked.
#include "recorder/jvm/agent/endings.h"
#include "recorder/syscalls/modules.h"
#include "recorder/syscalls/threads.h"
#include "replayer/agent/fibers.h"
#include "replayer/agent/streams.h"
#include "replayer/agent/ticks.h"
#include "replayer/jvm/agent/debugger.h"

#include <sys/param.h>

enum { TICK_MS = 10 };

enum jvm_end run_end;

static uint16_t awaited_events[MOST_PROGRAM_THREADS];
static bool runs_on;
static int ticks_left_to_run;

enum event_kind endings_next_event_of(int thread)
{
    return thread < MOST_PROGRAM_THREADS ? awaited_events[thread] : 0;
}

static void end_run(enum jvm_end how)
{
    runs_on = false;
    run_end = how;
    present_event++;
}

static void park_at_end(enum jvm_end how)
{
    if (!runs_on || !self.in_program || self.id != present_thread)
        return;
    end_run(how);
    sampled_jni = NULL;
    park(NULL);
}

static void note_next_event(enum event_kind kind)
{
    if (self.in_program)
        awaited_events[self.id] = (uint16_t)kind;
    park_at_end(END_AT_NEXT_EVENT);
}

void endings_follow_thread(void)
{
    before_event = note_next_event;
}

void jvm_thread_ended(void)
{
    park_at_end(END_AT_NEXT_EVENT);
}

// A tape under rules 1 does not say what the thread was doing, so it may have computed for a long
// time.
static uint64_t time_to_compute_ms(void)
{
    const struct thread_ending *noted = &image->ending;
    return noted->cause ? MIN(noted->stretch_ms / 2, LONGEST_RUN_ON_MS) : LONGEST_RUN_ON_MS;
}

static bool is_in_call(void)
{
    return image->ending.cause && image->ending.state == THREAD_IN_CALL;
}

// If the thread made events until the end, the run ends at its last event, since it may never have
// got any further.
void endings_note_event(void)
{
    awaited_events[self.id] = 0;
    if (!streams_finished())
        return;
    bool was_far =
        image->fatal.cause || is_in_call() || time_to_compute_ms() >= SHORTEST_LONG_STRETCH_MS / 2;
    if (!image->runs_on || !was_far || self.last_event == EVENT_LAST_WORDS)
        run_end = END_AT_LAST_EVENT;
}

// Another fiber may run only while this one holds no lock of libc's or of HotSpot's.
static void on_tick(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    const void *code = (const void *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    if (--ticks_left_to_run > 0 || !self.in_program || self.id != present_thread ||
        is_in_hotspot(code) || modules_in_libc(code) || modules_in_loader(code) ||
        modules_in_agent(code))
        return;
    if (runs_on) {
        end_run(END_IN_LONG_STRETCH);
        park_at_safepoint();
    }
    if (run_end == END_IN_LONG_STRETCH)
        fiber_sched_yield();
}

static void interpret(void)
{
    enable_event(JVMTI_EVENT_METHOD_ENTRY);
}

// Compiled code that faults has no frame that a debugger could read.
void endings_run_on(bool has_goal)
{
    runs_on = true;
    if (image->fatal.cause == ENDING_FAULT)
        run_on_agent_thread(interpret);
    if (has_goal || image->fatal.cause || is_in_call())
        return;
    ticks_left_to_run = (int)(time_to_compute_ms() / TICK_MS);
    start_ticking(ITIMER_VIRTUAL, on_tick, TICK_MS * 1000L);
}

static void park_as_noted(JNIEnv *jni, void *unused)
{
    (void)jni, (void)unused;
    park_at_end(END_AS_NOTED);
}

void jvm_may_die(const struct jvm_death *death)
{
    JNIEnv *jni;
    if (runs_on && self.in_program && death->cause == image->fatal.cause &&
        (*java_vm)->GetEnv(java_vm, (void **)&jni, JNI_VERSION_9) == JNI_OK)
        internals_call_native(internals_thread_of(jni), park_as_noted, NULL);
}
