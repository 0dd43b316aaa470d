// A stop of a JVM: its inspection process, the stacks of its threads, and the frame that is shown.
#include "base/text.h"
#include "replayer/jvm/target/jdwp.h"

#include <stdlib.h>

// A method that a client calls may never return.
enum { ANSWER_MS = 10000 };

static bool start_inspection(struct jvm_target *jvm, struct jvm_stop *stop, struct error *error)
{
    stop->inspection = jvm->jdwp ? jdwp_objects_visit(jvm, stop->point, error)
                                 : history_visit(jvm->history, stop->point, error);
    stop->generation = ++jvm->generations;
    return stop->inspection;
}

static void drop_inspection(struct jvm_stop *stop)
{
    replica_free(stop->inspection);
    stop->inspection = NULL;
    stop->base.is_stale |= stop->has_given_objects;
    stop->has_given_objects = false;
}

struct jvm_stop *jvm_stop_open(struct jvm_target *jvm, struct jvm_point point, struct error *error)
{
    struct jvm_stop *stop = allocate(sizeof *stop);
    stop->point = point;
    if (!start_inspection(jvm, stop, error)) {
        free(stop);
        return NULL;
    }
    struct replica_status status = replica_status(stop->inspection);
    stop->point.event = status.event; // a JVM cannot park at every event
    stop->base = (struct stop){.point = point_from_jvm(jvm->base.process->id, stop->point),
                               .tick = status.event,
                               .console_entries = status.console_entries};
    jvm_op_catch_up(&jvm->base);
    return stop;
}

static bool note_last_hit(void *last, const struct candidate_stop *candidate)
{
    *(struct jvm_point *)last = candidate->hit.point;
    return false;
}

// The search itself ends by diverging.
static bool go_to_last_hit(struct history *history, key_list keys, struct jvm_point *point,
                           struct error *error)
{
    struct jvm_search search = {.from = *point,
                                .latest = point->event,
                                .keys = keys,
                                .stops = note_last_hit,
                                .context = point};
    return jvm_search_keys(history, search, &(struct jvm_hit){0}, error) ||
           error->code == ERROR_DIVERGED;
}

// Code runs between the last event that replays and the divergence. So this moves the point on to
// the last time that a method is entered or left, and then to the last line of those on the stack.
static bool approach_divergence(struct history *history, struct jvm_point *point,
                                struct error *error)
{
    uint64_t calls[] = {make_key(KEY_ENTRY, 0, 0, 0), make_key(KEY_EXIT, 0, 0, 0)};
    if (!go_to_last_hit(history, (key_list){.items = calls, .count = COUNT_OF(calls)}, point,
                        error))
        return false;
    struct step_origin origin = {0};
    struct replica *copy = history_visit(history, *point, error);
    bool fine = copy && jvm_find_step_origin(copy, 0, 0, &origin, error) &&
                go_to_last_hit(history, origin.keys, point, error);
    replica_free(copy);
    free(origin.keys.items);
    return fine;
}

struct jvm_stop *jvm_stop_open_last(struct jvm_target *jvm, struct error *error)
{
    struct jvm_point point = {.event = END_OF_TIME};
    struct jvm_stop *end = jvm_stop_open(jvm, point, error);
    if (end || !history_ends_early(jvm->history, error, &point.event))
        return end;
    return approach_divergence(jvm->history, &point, error) ? jvm_stop_open(jvm, point, error)
                                                            : NULL;
}

void jvm_stop_free(struct jvm_stop *stop)
{
    if (!stop)
        return;
    replica_free(stop->inspection);
    jvm_stacks_free(&stop->stacks);
    jvm_candidate_free(&stop->found);
    free(stop);
}

struct jvm_query jvm_stop_frame(const struct jvm_stop *stop, struct frame_id frame)
{
    struct frame_id top = stop->base.top;
    size_t index = frame.index + (frame.thread ? 0 : top.index);
    return (struct jvm_query){.thread = frame.thread ?: top.thread,
                              .frame = index < INT32_MAX ? (int32_t)index : INT32_MAX};
}

struct replica *jvm_inspection_begin(struct jvm_target *jvm, struct jvm_stop *stop,
                                     struct error *error)
{
    if (stop->inspection && replica_is_lost(stop->inspection))
        drop_inspection(stop);
    if (!stop->inspection && !start_inspection(jvm, stop, error))
        return NULL;
    replica_limit_time(stop->inspection, ANSWER_MS);
    return stop->inspection;
}

bool jvm_inspection_end(struct jvm_stop *stop, bool is_answered, struct error *error)
{
    if (is_answered) {
        replica_limit_time(stop->inspection, 0);
        return true;
    }
    drop_inspection(stop);
    if (error->code == ERROR_KILLED)
        return false;
    stop->base.is_stale = true;
    return fail_as(
        error, error->code,
        "that was cut short, or ended its copy of the process; the recording is unharmed");
}

bool jvm_find_origin(struct jvm_target *jvm, struct jvm_query frame, struct step_origin *origin,
                     struct error *error)
{
    struct jvm_stop *stop = jvm_present(jvm);
    struct replica *copy = jvm_inspection_begin(jvm, stop, error);
    return copy &&
           jvm_inspection_end(
               stop, jvm_find_step_origin(copy, frame.thread, frame.frame, origin, error), error);
}

// Gives -1 if there is none.
static int first_own_frame(struct jvm_target *jvm, const struct jvm_thread *thread)
{
    ARRAY_EACH (frame, &thread->frames)
        if (jvm_source_at(jvm, frame->source)->recorded &&
            !jvm_frame_is_native(frame, thread->frames.items))
            return (int)(frame - thread->frames.items);
    return -1;
}

// The JVM's own threads either have no frames, or only clean up after the garbage collector.
static bool is_programs(const struct jvm_thread *thread)
{
    return thread->frames.count &&
           !starts_with(thread->frames.items[thread->frames.count - 1].source, "java/lang/ref/");
}

// The thread that runs is shown, unless the stop is at an event of one of the JVM's own threads.
static const struct jvm_thread *choose_thread(struct jvm_target *jvm, const struct jvm_stop *stop,
                                              int running)
{
    const struct jvm_thread *best = jvm_stacks_find(&stop->stacks, running);
    if (best && (stop->point.key || is_programs(best)))
        return best;
    int best_score = -1;
    ARRAY_EACH (thread, &stop->stacks.threads) {
        int score =
            (first_own_frame(jvm, thread) >= 0) + is_programs(thread) + (thread->frames.count > 0);
        if (score > best_score) {
            best = thread;
            best_score = score;
        }
    }
    return best;
}

static struct location location_of(struct jvm_target *jvm, const struct jvm_frame *frame)
{
    return jvm_location(jvm_source_at(jvm, frame->source), frame->line);
}

static void choose_frame(struct jvm_target *jvm, struct jvm_stop *stop, int running)
{
    const struct jvm_thread *thread = choose_thread(jvm, stop, running);
    if (!thread)
        return;
    // An event, a throw or a write that is deep in a library is shown in the frame that called
    // that.
    enum key_kind kind = kind_of_key(stop->point.key);
    int own = first_own_frame(jvm, thread);
    bool hides = own > 0 &&
                 (kind == KEY_NONE || kind == KEY_THROW || kind == KEY_CHANGE || kind == KEY_STORE);
    stop->base.top = (struct frame_id){.thread = thread->number, .index = hides ? (size_t)own : 0};
    stop->base.depth = thread->frames.count;
    if (thread->frames.count)
        stop->base.location = location_of(jvm, &thread->frames.items[stop->base.top.index]);
    stop->runs_own_code = thread->number == running && own >= 0;
}

bool jvm_op_describe(struct target *target, struct stop *base, struct error *error)
{
    struct jvm_target *jvm = jvm_target_of(target);
    struct jvm_stop *stop = (struct jvm_stop *)base;
    if (base->is_described)
        return true;
    struct replica *copy = jvm_inspection_begin(jvm, stop, error);
    if (!copy)
        return false;
    replica_limit_time(copy, 0); // no code of the program's runs, and there may be many threads
    struct jvm_stacks stacks = {0};
    if (!jvm_stacks_read(copy, STACK_QUICKLY, &stacks, error)) {
        jvm_stacks_free(&stacks);
        drop_inspection(stop);
        return false;
    }
    stop->stacks = stacks;

    // Clients must be told of each script before they meet it in a stack.
    ARRAY_EACH (thread, &stacks.threads)
        ARRAY_EACH (frame, &thread->frames)
            jvm_source_at(jvm, frame->source);
    choose_frame(jvm, stop, stacks.running.thread);
    base->kind = kind_of_key(stop->point.key) == KEY_THROW ? STOP_AT_THROW : STOP_PLAIN;
    base->is_described = true;
    return true;
}

// Leaves the class and the method.
static const char *without_package(const char *function)
{
    const char *dot = strchr(function, '.');
    while (dot && strchr(dot + 1, '.')) {
        function = dot + 1;
        dot = strchr(function, '.');
    }
    return function;
}

static struct stack stack_of(struct jvm_target *jvm, const struct jvm_thread *thread, size_t first)
{
    struct stack stack = {.thread = thread->number, .thread_name = copy_text(thread->name)};
    for (size_t i = first; i < thread->frames.count; i++) {
        const struct jvm_frame *frame = &thread->frames.items[i];
        ARRAY_PUSH(&stack.frames,
                   (struct frame){.kind = FRAME_LIVE,
                                  .name = copy_text(without_package(frame->function)),
                                  .location = location_of(jvm, frame),
                                  .id = {.thread = thread->number, .index = i}});
    }
    return stack;
}

void jvm_op_stacks(struct target *target, stack_list *stacks)
{
    struct jvm_target *jvm = jvm_target_of(target);
    const struct jvm_stop *stop = jvm_present(jvm);
    const struct jvm_thread *shown = jvm_stacks_find(&stop->stacks, stop->base.top.thread);
    if (!shown) { // no Java thread is left
        ARRAY_PUSH(stacks, (struct stack){.thread = 1, .thread_name = copy_text("JVM")});
        return;
    }
    ARRAY_PUSH(stacks, stack_of(jvm, shown, stop->base.top.index));
    ARRAY_EACH (thread, &stop->stacks.threads)
        if (thread != shown)
            ARRAY_PUSH(stacks, stack_of(jvm, thread, 0));
}
