// Describes the stacks of a JVM's threads, with their locks and deadlocks.
#include "replayer/jvm/queries/queries.h"
#include "replayer/jvm/target/target.h"

static json_t *describe_awaited(const struct jvm_thread *thread)
{
    static const char *const kinds[WAIT_KINDS] = {
        [WAIT_MONITOR] = "monitor",
        [WAIT_LOCK] = "lock",
        [WAIT_NOTIFICATION] = "notification",
        [WAIT_THREAD] = "thread",
        [WAIT_BLOCKER] = "blocker",
        [WAIT_CALL] = "call",
        [WAIT_CLASS] = "class",
    };
    char *text = jvm_describe_wait(thread);
    if (!text)
        return NULL;
    json_t *holders = json_array();
    json_t *awaits = json_pack("{ss so so}", "kind", kinds[thread->status.wait], "text",
                               json_take_text(text), "holders", holders);
    if (*thread->awaited)
        json_object_set_new(awaits, thread->status.wait == WAIT_CALL ? "call" : "lock",
                            json_text(thread->awaited));
    ARRAY_EACH (holder, &thread->holders)
        json_array_append_new(holders, json_text(holder->name));
    if (thread->holders.count) {
        json_object_set_new(awaits, "holder", json_text(thread->holders.items->name));
        json_object_set_new(awaits, "thread", json_integer(thread->holders.items->thread));
    }
    return awaits;
}

// If no source was recorded at all, any class outside the JDK may be the user's.
static bool is_users(const struct recorded_sources *recorded, const struct jvm_frame *frame)
{
    if (jvm_sources_are_recorded(recorded))
        return jvm_sources_find(recorded, frame->source);
    return *frame->source && !jvm_is_jdk_class(frame->function);
}

const struct jvm_frame *jvm_query_users_frame(const struct query_scope *scope,
                                              const struct jvm_thread *thread)
{
    ARRAY_EACH (frame, &thread->frames)
        if (is_users(&scope->recorded, frame))
            return frame;
    return NULL;
}

json_t *jvm_query_frame(const struct query_scope *scope, int process, const struct jvm_frame *frame)
{
    json_t *locals = json_object();
    ARRAY_EACH (variable, &frame->variables)
        answer_add_local(locals, variable->name, variable->value);
    char *url = jvm_query_source_url(&scope->recorded, process, frame->source);
    json_t *answer = answer_frame(frame->function, url, frame->line);
    json_object_set_new(answer, "locals", locals);
    json_object_set_new(answer, "library", json_boolean(!is_users(&scope->recorded, frame)));
    free(url);
    return answer;
}

static json_t *describe_thread(const struct query_scope *scope, const struct jvm_thread *thread,
                               size_t first_frame)
{
    json_t *holds = json_array(), *frames = json_array(), *awaits = describe_awaited(thread);
    ARRAY_EACH (lock, &thread->holds)
        json_array_append_new(holds, json_text(*lock));
    for (size_t i = first_frame; i < thread->frames.count; i++)
        json_array_append_new(frames,
                              jvm_query_frame(scope, scope->process, &thread->frames.items[i]));
    json_t *answer = answer_thread(thread->name, scope->process, thread->number);
    json_object_update_new(answer,
                           json_pack("{so so so so* so*}", "state", json_text(thread->state),
                                     "holds", holds, "frames", frames, "awaits", awaits,
                                     "deadlocked", awaits ? json_boolean(thread->deadlock) : NULL));
    return answer;
}

static json_t *describe_deadlocks(const struct jvm_stacks *stacks)
{
    json_t *deadlocks = json_array();
    for (int number = 1; number <= stacks->deadlocks; number++) {
        json_t *names = json_array();
        ARRAY_EACH (thread, &stacks->threads)
            if (thread->deadlock == number)
                json_array_append_new(names, json_text(thread->name));
        json_array_append_new(deadlocks,
                              json_pack("{so so}", "threads", names, "text",
                                        json_take_text(jvm_describe_deadlock(stacks, number))));
    }
    return deadlocks;
}

// HotSpot's thread for tools becomes one of the program's once it has started an agent.
static bool is_idle_listener(const struct jvm_thread *thread)
{
    return !thread->frames.count && text_is(thread->name, "Attach Listener");
}

// If the point is in one thread, that thread comes first. Those that are in the user's code come
// next. A throw in a library is shown in the frame that called the library, as in the debugger.
static json_t *describe_threads(const struct query_scope *scope, const struct jvm_stacks *stacks,
                                struct jvm_point point)
{
    json_t *threads = json_array();
    const struct jvm_thread *first =
        point.key || point.ordinal ? jvm_stacks_find(stacks, stacks->running.thread) : NULL;
    if (first) {
        bool is_throw = kind_of_key(point.key) == KEY_THROW;
        const struct jvm_frame *own = is_throw ? jvm_query_users_frame(scope, first) : NULL;
        size_t hidden = own ? (size_t)(own - first->frames.items) : 0;
        json_t *described = describe_thread(scope, first, hidden);
        json_object_set_new(described, "point",
                            answer_point(point_from_jvm(scope->process, point)));
        json_array_append_new(threads, described);
    }
    json_t *others = json_array();
    ARRAY_EACH (thread, &stacks->threads)
        if (thread != first && !is_idle_listener(thread))
            json_array_append_new(jvm_query_users_frame(scope, thread) ? threads : others,
                                  describe_thread(scope, thread, 0));
    json_array_extend(threads, others);
    json_decref(others);
    return threads;
}

json_t *jvm_query_stack(const struct query_scope *scope, struct target *target, bool is_ending,
                        struct error *error)
{
    (void)is_ending; // A JVM's threads always say what they wait for.
    const struct jvm_stop *present = jvm_present(jvm_target_of(target));
    struct jvm_stacks stacks = {0};
    json_t *answer = NULL;
    if (jvm_stacks_read(present->inspection, STACK_WITH_VARIABLES, &stacks, error))
        answer = json_pack("{so so}", "threads", describe_threads(scope, &stacks, present->point),
                           "deadlocks", describe_deadlocks(&stacks));
    if (answer && stacks.unlisted)
        json_object_set_new(answer, "unlistedThreads", json_integer(stacks.unlisted));
    jvm_stacks_free(&stacks);
    return answer;
}
