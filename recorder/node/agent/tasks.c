// V8 posts tasks to an isolate's own thread at times of its choosing, and Node would wake the event
// loop for each. We hold them back, and run them outside whenever the loop is about to poll anyway.
#include "recorder/node/agent/tasks.h"

#include "recorder/node/agent/live_debuggers.h"
#include "recorder/node/agent/weak.h"
#include "recorder/syscalls/clocks.h"

#include <stdatomic.h>
#include <stdlib.h>

struct held_task {
    struct held_task *next;
    void *task;
    double due;
};

// There is one runner for each live isolate. They are reused and never freed, so any thread may
// walk the list.
struct runner {
    struct runner *next;
    _Atomic bool in_use;
    void *_Atomic platform_data;
    void *_Atomic loop;
    struct isolate *_Atomic isolate;
    struct thread *_Atomic thread;
    _Atomic enum stop_request stop_request;
    struct held_task *_Atomic posted; // newest first
    struct held_task *waiting;        // oldest first; for the isolate's thread only
};

// A task that the program can see the effect of, on its way to Node's own queue.
struct visible_task {
    struct visible_task *next;
    void *platform_data, *task;
    double delay;
};

static struct runner *_Atomic runners;
static THREAD_LOCAL struct visible_task *visible, **visible_end; // the end is NULL unless gathering
static THREAD_LOCAL bool draining;

static double seconds_now(void)
{
    return (double)steady_nanoseconds() / 1e9;
}

static struct runner *claim_runner(void)
{
    for (struct runner *runner = runners; runner; runner = runner->next)
        if (!atomic_exchange(&runner->in_use, true))
            return runner;
    struct runner *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        abort();
    fresh->in_use = true;
    fresh->next = runners;
    while (!atomic_compare_exchange_weak(&runners, &fresh->next, fresh))
        continue;
    return fresh;
}

NODE_HOOK(void, platform_register, void *platform, struct isolate *isolate, void *loop)
{
    struct runner *runner = claim_runner();
    runner->isolate = isolate;
    runner->thread = &self;
    runner->loop = loop;
    real_platform_register(platform, isolate, loop);
}

// V8 asks for the task runner that it then posts to, as a shared_ptr. This runs outside, since Node
// takes a lock here that engine threads take too.
NODE_HOOK(void **, platform_task_runner, void **answer, void *platform, struct isolate *isolate,
          int priority)
{
    OUTSIDE(real_platform_task_runner(answer, platform, isolate, priority));
    for (struct runner *runner = runners; runner; runner = runner->next)
        if (runner->loop && runner->isolate == isolate)
            runner->platform_data = *answer;
    return answer;
}

// Task is the second base class of these, so its part of the vtable is somewhere in the middle.
static bool is_task_of(void *task, enum node_symbol vtable)
{
    return *(uintptr_t *)task - node_spans[vtable].start < node_spans[vtable].size;
}

static void pass_to_node(void *platform_data, void **task, double delay);

// Takes the task out of its unique_ptr. One that is left there is destroyed by the caller.
static void hold(void *platform_data, void **task, double delay)
{
    if (is_task_of(*task, SYMBOL_finalizer_task_vtable) && weak_runs_finalizers())
        return;
    if (tape_abandoned || (on_tape() && is_task_of(*task, SYMBOL_async_gc_vtable))) {
        pass_to_node(platform_data, task, delay);
        return;
    }
    if (visible_end && on_tape()) {
        *visible_end = malloc(sizeof **visible_end);
        if (!*visible_end)
            abort();
        **visible_end = (struct visible_task){
            .next = NULL, .platform_data = platform_data, .task = *task, .delay = delay};
        visible_end = &(*visible_end)->next;
        *task = NULL;
        return;
    }
    struct runner *runner = runners;
    while (runner && runner->platform_data != platform_data)
        runner = runner->next;
    struct held_task *held = runner ? malloc(sizeof *held) : NULL;
    if (!held)
        return;
    *held = (struct held_task){
        .next = runner->posted, .task = *task, .due = delay > 0 ? seconds_now() + delay : 0};
    *task = NULL;
    while (!atomic_compare_exchange_weak(&runner->posted, &held->next, held))
        continue;
}

NODE_HOOK(void, runner_post, void *platform_data, void **task, const void *origin)
{
    (void)origin;
    hold(platform_data, task, 0);
}

NODE_HOOK(void, runner_post_unnested, void *platform_data, void **task)
{
    hold(platform_data, task, 0);
}

NODE_HOOK(void, runner_post_delayed, void *platform_data, void **task, double delay,
          const void *origin)
{
    (void)origin;
    hold(platform_data, task, delay);
}

NODE_HOOK(void, runner_post_unnested_delayed, void *platform_data, void **task, double delay)
{
    hold(platform_data, task, delay);
}

static void pass_to_node(void *platform_data, void **task, double delay)
{
    static const void *const nowhere[SOURCE_LOCATION_WORDS];
    if (delay > 0)
        real_runner_post_delayed(platform_data, task, delay, nowhere);
    else
        real_runner_post(platform_data, task, nowhere);
}

void tasks_begin_visible(void)
{
    visible_end = &visible;
}

// Posting makes events, so it waits until V8 has let go of its own lock.
void tasks_end_visible(void)
{
    visible_end = NULL;
    for (struct visible_task *posted; (posted = visible); free(posted)) {
        visible = posted->next;
        pass_to_node(posted->platform_data, &posted->task, posted->delay);
        if (posted->task)
            delete_object(posted->task);
    }
}

// Compilation is synchronous, so this comes at the same place in every run.
NODE_HOOK(void, settle_wasm_promise, struct isolate *isolate, v8_handle context, v8_handle resolver,
          v8_handle result, int outcome)
{
    tasks_begin_visible();
    real_settle_wasm_promise(isolate, context, resolver, result, outcome);
    tasks_end_visible();
}

// Node's drain waits for the engine's threads, which is outside, and then runs its own queue, which
// is on the tape.
NODE_HOOK(void, platform_drain, void *platform, struct isolate *isolate)
{
    draining = on_tape();
    outside_enter();
    real_platform_drain(platform, isolate);
    outside_leave();
    draining = false;
}

NODE_HOOK(bool, flush_tasks, void *platform_data)
{
    if (!draining)
        return real_flush_tasks(platform_data);
    draining = false;
    outside_leave();
    bool ran = real_flush_tasks(platform_data);
    outside_enter();
    draining = true;
    return ran;
}

static bool has_other_isolate(bool running)
{
    for (struct runner *runner = runners; runner; runner = runner->next) {
        const struct thread *thread = runner->thread;
        if (thread && thread != &self && !(running && thread->parked))
            return true;
    }
    return false;
}

static struct runner *runner_of(const struct isolate *isolate)
{
    struct runner *runner = runners;
    while (runner && !(runner->thread && runner->isolate == isolate))
        runner = runner->next;
    return runner;
}

bool tasks_runs_javascript(const struct isolate *isolate)
{
    const struct runner *runner = runner_of(isolate);
    const struct thread *thread = runner ? runner->thread : NULL;
    return thread && thread->computing;
}

void tasks_put_stop_request(const struct isolate *isolate, enum stop_request request)
{
    struct runner *runner = runner_of(isolate);
    if (runner)
        runner->stop_request = request;
}

enum stop_request tasks_stop_request(const struct isolate *isolate)
{
    const struct runner *runner = runner_of(isolate);
    return runner ? runner->stop_request : STOP_NONE;
}

bool tasks_take_stop_request(const struct isolate *isolate, enum stop_request request)
{
    struct runner *runner = runner_of(isolate);
    return runner && atomic_compare_exchange_strong(&runner->stop_request, &request, STOP_NONE);
}

bool tasks_other_isolates_exist(void)
{
    return has_other_isolate(false);
}

bool tasks_other_isolates_are_parked(void)
{
    return !has_other_isolate(true);
}

static void gather_posted(struct runner *runner)
{
    struct held_task **end = &runner->waiting;
    while (*end)
        end = &(*end)->next;
    for (struct held_task *held = atomic_exchange(&runner->posted, NULL), *next; held;
         held = next) {
        next = held->next;
        held->next = *end;
        *end = held;
    }
}

// Runs the tasks that are due, or else drops them all.
static void clear_tasks(struct runner *runner, bool run)
{
    if (!runner->posted && !runner->waiting)
        return;
    outside_enter();
    gather_posted(runner);
    double now = seconds_now();
    for (struct held_task **link = &runner->waiting, *held; (held = *link);) {
        if (run && held->due > now) {
            link = &held->next;
            continue;
        }
        *link = held->next;
        if (run)
            (*(void (***)(void *))held->task)[TASK_RUN](held->task);
        delete_object(held->task);
        free(held);
    }
    outside_leave();
}

NODE_HOOK(void, platform_unregister, void *platform, struct isolate *isolate)
{
    for (struct runner *runner = runners; runner; runner = runner->next) {
        if (runner->loop && runner->isolate == isolate) {
            runner->platform_data = runner->loop = NULL;
            runner->thread = NULL;
            clear_tasks(runner, false);
            runner->in_use = false;
        }
    }
    real_platform_unregister(platform, isolate);
}

// A *catch-up* runs the held tasks, and tells the program what the collector has done. It gives
// whether the loop may have more to do now. A NULL loop means the calling thread's own.
static bool catch_up(const void *loop)
{
    bool has_work = false;
    for (struct runner *runner = runners; runner; runner = runner->next) {
        if (runner->thread != &self || (loop && runner->loop != loop) ||
            runner->isolate != v8_current_isolate())
            continue;
        clear_tasks(runner, true);
        has_work |= gc_timings_catch_up(runner->isolate);
        has_work |= sessions_catch_up(runner->isolate);
        has_work |= live_debuggers_catch_up();
        has_work |= external_buffers_catch_up();
        has_work |= weak_handles_catch_up(runner->isolate);
        has_work |= weak_references_catch_up(runner->isolate);
    }
    return has_work;
}

// There is a catch-up after the poll too, since what a callback's collection schedules comes before
// the next immediate.
NODE_HOOK(void, uv_io_poll, void *loop, int timeout)
{
    real_uv_io_poll(loop, catch_up(loop) ? 0 : timeout);
    catch_up(loop);
}

// The last turn may have collected something too.
NODE_HOOK(long, before_exit, void *environment)
{
    while (catch_up(NULL))
        continue;
    return real_before_exit(environment);
}
