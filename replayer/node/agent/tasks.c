// Knows which task is running, and finds where one was scheduled. Node's async hooks would tell,
// but turning them on changes the run. V8 tells of promises' tasks; and Node numbers its own
// resources and notes whose callback is running even while no hook is on.
#include "recorder/node/agent/heap.h"
#include "recorder/node/agent/sessions.h"
#include "replayer/node/agent/debugger.h"

#include <stdlib.h>

struct promise_task {
    uint64_t number, origin;
    uint32_t attempt;
};

NODE_FUNCTION(void, queue_native_microtask, void *, struct isolate *, void (*)(void *), void *);
NODE_FUNCTION(v8_handle, current_context, struct isolate *);
NODE_FUNCTION(const uintptr_t *, environment_of, v8_handle);

static const double *resource_ids;
static struct promise_task *promise_tasks; // by V8's id
static struct promise_task running;
static uint64_t promises_scheduled;
static bool awaiting_again;
static struct async_delegate *program_delegate;
static struct task sought = {.number = END_OF_TIME};

static uint64_t schedule(const char *description, bool is_await)
{
    if (++promises_scheduled >= sought.number && sought.series == PROMISE_TASKS) {
        outside_enter();
        report_callers(description, is_await);
        respond_and_exit(RESPONSE_STOPPED);
    }
    return promises_scheduled;
}

static void on_event(struct async_delegate *delegate, int action, int id, bool hidden)
{
    static const char *const descriptions[] = {"await", "Promise.then", "Promise.catch",
                                               "Promise.finally"};
    (void)delegate;
    if (program_delegate)
        program_delegate->methods->on_event(program_delegate, action, id, hidden);
    struct promise_task *task = &promise_tasks[id % PROMISE_IDS];
    if (action == ASYNC_WILL_RUN || action == ASYNC_HAS_RUN) {
        running = action == ASYNC_WILL_RUN ? *task : (struct promise_task){0};
        lineage_note_promise_task(action == ASYNC_WILL_RUN, running.attempt);
    }
    if (action > ASYNC_FINALLY)
        return;
    task->number = schedule(descriptions[action], action == ASYNC_AWAIT);
    task->attempt = lineage_attempt();
    task->origin = action == ASYNC_AWAIT && awaiting_again ? running.origin : task->number;
}

static void mark_running(void *number)
{
    running = (struct promise_task){.number = (uintptr_t)number, .origin = (uintptr_t)number};
    lineage_note_promise_task(number, 0);
}

// V8 does not report when a bare microtask runs, so it is queued between two of ours.
NODE_HOOK(void, queue_microtask, void *queue, struct isolate *isolate, v8_handle function)
{
    bool followed = isolate == debugged && promise_tasks;
    if (followed)
        queue_native_microtask(queue, isolate, mark_running,
                               (void *)schedule("queueMicrotask", false));
    real_queue_microtask(queue, isolate, function);
    if (followed)
        queue_native_microtask(queue, isolate, mark_running, NULL);
}

NODE_HOOK(v8_object, suspend_at_await, int count, v8_object *arguments, struct isolate *isolate)
{
    if (isolate == debugged) {
        awaiting_again = false;
        for (int i = 0; i < count; i++)
            if (type_of(arguments[-i]) == layout.async_function_type)
                awaiting_again = has_been_suspended(arguments[-i]);
    }
    v8_object spare = real_suspend_at_await(count, arguments, isolate);
    if (hides_spare_promises(isolate) && spare != v8_thrown(isolate) && !program_delegate &&
        !sessions_have_debugger())
        hide_spare_promise(spare);
    return spare;
}

NODE_HOOK(void, set_task_delegate, struct isolate *isolate, struct async_delegate *delegate)
{
    if (isolate == debugged && promise_tasks)
        program_delegate = delegate;
    else
        real_set_task_delegate(isolate, delegate);
}

// Node's counters are an AliasedBuffer inside node::Environment: an isolate, a count, an offset and
// the array.
const double *find_resource_ids(struct isolate *isolate)
{
    const uintptr_t *word = environment_of(current_context(isolate));
    for (const uintptr_t *end = word + ENVIRONMENT_WORDS; word < end; word++)
        if (word[ALIASED_ISOLATE] == (uintptr_t)isolate && word[ALIASED_COUNT] == ID_FIELDS &&
            word[ALIASED_OFFSET] == 0 && word[ALIASED_ARRAY] &&
            ((const double *)word[ALIASED_ARRAY])[DEFAULT_TRIGGER_ID] == -1)
            return (const double *)word[ALIASED_ARRAY];
    diverge("this Node does not keep its async ids where reprise expects them");
}

void tasks_start(void)
{
    static const struct async_delegate_methods methods = {.on_event = on_event};
    static struct async_delegate ours = {.methods = &methods};
    promise_tasks = calloc(PROMISE_IDS, sizeof *promise_tasks);
    if (!promise_tasks)
        abort();
    resource_ids = find_resource_ids(debugged);
    lineage_start(resource_ids);
    real_set_task_delegate(debugged, &ours);
}

void count_scheduled(uint64_t scheduled[TASK_SERIES])
{
    scheduled[PROMISE_TASKS] = promises_scheduled;
    scheduled[RESOURCE_TASKS] = resource_ids ? (uint64_t)resource_ids[LAST_ID] : 0;
}

// The main script runs as resource 1, which nothing scheduled.
void describe_task(struct node_status *place)
{
    if (!debugged || !resource_ids)
        return;
    count_scheduled(place->scheduled);
    double resource = resource_ids[RUNNING_ID];
    if (running.number) {
        place->task = (struct task){PROMISE_TASKS, running.number};
        place->origin = (struct task){PROMISE_TASKS, running.origin};
    } else if (resource > 1) {
        place->task = place->origin = (struct task){RESOURCE_TASKS, (uint64_t)resource};
    }
}

static void stop_if_scheduled(v8_object closure, bool begins_call)
{
    (void)closure, (void)begins_call;
    if (resource_ids[LAST_ID] >= (double)sought.number)
        respond_and_exit(RESPONSE_STOPPED);
}

static void report_if_scheduled(struct moment moment, enum position_kind kind)
{
    (void)moment, (void)kind;
    if (resource_ids[LAST_ID] >= (double)sought.number) {
        report_callers(NULL, false);
        respond_and_exit(RESPONSE_STOPPED);
    }
}

void run_to_task(struct task task, bool from_its_block)
{
    sought = task;
    if (from_its_block) {
        visit_positions(report_if_scheduled, NULL, 0);
    } else {
        observe_blocks(task.series == RESOURCE_TASKS ? stop_if_scheduled : NULL);
        optimizers_allow(HOLD_FOR_DEBUGGER);
    }
    run_until(END_OF_TIME);
}
