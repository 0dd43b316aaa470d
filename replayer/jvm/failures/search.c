// Finds the marks of a JVM's older tape, and the points of its errors.
#include "replayer/jvm/failures/search.h"

#include "recorder/launcher/marks.h"
#include "recorder/syscalls/kinds.h"
#include "replayer/jvm/failures/origins.h"
#include "replayer/jvm/runtime.h"

#include <stdlib.h>

enum { MOST_MARKS = 1 << 22, MOST_ORIGINS_PER_ERROR = 32 };

struct mark_listener {
    const struct jvm_replay *replay;
    mark_list *marks;
};

// A class has no source map.
static bool read_no_file(void *context, const char *path, struct buffer *content)
{
    (void)context, (void)path, (void)content;
    return false;
}

static void collect_mark(void *context, struct message response, const void *data)
{
    struct mark_listener *listener = context;
    struct locator locator = {.files.read = read_no_file};
    struct mark mark;
    if (response.type == RESPONSE_MARK && listener->marks->count < MOST_MARKS &&
        mark_decode(data, response.size, listener->replay->process, &locator, &mark)) {
        replace_text(&mark.file, jvm_replay_file(listener->replay, mark.file));
        ARRAY_PUSH(listener->marks, mark);
    }
    locator_free(&locator);
}

static bool replay_marks(struct process_search search, mark_list *marks, struct error *error)
{
    struct jvm_replay replay;
    struct mark_listener listener = {.replay = &replay, .marks = marks};
    bool fine =
        jvm_replay_open(&replay, search, error) &&
        jvm_replay_run(&replay, (struct message){.type = JVM_REQUEST_MARK},
                       (struct observer){.handle = collect_mark, .context = &listener}, error);
    jvm_replay_close(&replay);
    return fine;
}

// The replay has said this about one error.
struct explanation {
    struct jvm_error reported;
    char *test_source;   // NULL until the replay reports the error
    origin_list origins; // its own comes first
};

struct error_listener {
    const struct jvm_replay *replay;
    const placed_error_list *errors;
    struct explanation *explanations; // one for each
    struct explanation *current;      // or NULL
    bool has_hook_events;
};

// The errors that follow one event come in the same order as in the recording. On a tape without
// the events of hooks, the errors of several tests may follow one event, so the attempt must match
// too.
static struct explanation *explanation_for(const struct error_listener *listener,
                                           const struct jvm_error *reported)
{
    for (size_t i = 0; i < listener->errors->count; i++) {
        const struct mark *mark = listener->errors->items[i].mark;
        if (!listener->explanations[i].test_source && mark->event == reported->event &&
            (listener->has_hook_events || (uint64_t)mark->attempt == reported->attempt))
            return &listener->explanations[i];
    }
    return NULL;
}

static void collect_error(void *context, struct message response, const void *data)
{
    struct error_listener *listener = context;
    struct jvm_error reported;
    if (response.type == JVM_RESPONSE_ERROR) {
        memcpy(&reported, data, sizeof reported);
        listener->current = explanation_for(listener, &reported);
        if (listener->current)
            *listener->current = (struct explanation){
                .reported = reported,
                .test_source = copy_text(jvm_response_text(response, data, sizeof reported, 0))};
    } else if (listener->current && listener->current->origins.count < MOST_ORIGINS_PER_ERROR) {
        origins_collect(&listener->current->origins, &listener->replay->recorded,
                        listener->current->test_source, response, data);
    }
}

// An error that the user's code made and never threw began where it was made.
static void prefer_makings(origin_list *origins)
{
    for (size_t i = 1; i < origins->count; i++) {
        struct origin *making = &origins->items[i], *thrown = making - 1;
        if (making->kind != ORIGIN_MAKING || thrown->source ||
            (!making->source && thrown->reported.point.event))
            continue;
        thrown->reported = making->reported;
        thrown->caller = making->caller;
        thrown->source = making->source;
        making->source = NULL;
    }
}

// Gives the first origin of that kind that is in the user's code, or NULL.
static const struct origin *users_origin(const struct explanation *explanation,
                                         enum origin_kind kind)
{
    ARRAY_EACH (origin, &explanation->origins)
        if (origin->kind == kind && origin->source)
            return origin;
    return NULL;
}

static void put(const struct jvm_replay *replay, struct placed_error *placed,
                struct jvm_point point, const char *source, int line)
{
    placed->point = jvm_replay_point(replay, point);
    placed->file = source ? jvm_replay_file(replay, source) : NULL;
    placed->line = line > 0 ? line : 0;
}

// Only a throw is shown in the user's frame by itself. Any other origin is moved back to the call
// that the user's frame was in.
static bool move_to_call(struct jvm_replay *replay, const struct jvm_error *reported,
                         struct origin *origin, struct error *error)
{
    bool is_interrupt = origin->kind == ORIGIN_INTERRUPT;
    if (!origin->source || !(is_interrupt || origin->reported.is_making))
        return true;
    struct call_search wanted = {.caller = origin->caller,
                                 .earliest = is_interrupt ? reported->start_event : 0,
                                 .latest = origin->reported.point};
    struct jvm_hit found;
    if (!jvm_replay_find_call(replay, wanted, &found, error))
        return false;
    if (found.point.event) {
        origin->reported.point = found.point;
        origin->caller.line = found.line;
    }
    return true;
}

// A runner may have left the method to another thread.
static bool place_at_test_end(struct jvm_replay *replay, const struct explanation *explanation,
                              struct placed_error *placed, struct error *error)
{
    const struct jvm_error *reported = &explanation->reported;
    const int threads[] = {reported->thread, 0};
    for (size_t i = 0; reported->test_lines && !placed->point && i < COUNT_OF(threads); i++) {
        struct call_search wanted = {.caller.key = reported->test_lines,
                                     .thread = threads[i],
                                     .earliest = reported->start_event,
                                     .latest = {.event = reported->event + 1}};
        struct jvm_hit found;
        if (!jvm_replay_find_call(replay, wanted, &found, error))
            return false;
        if (found.point.event)
            put(replay, placed, found.point, explanation->test_source, found.line);
    }
    return true;
}

// An error is at its throw in the user's code. One that the runner made is where the runner
// interrupted the test, or else at the throw of what it wraps, or else where the test's method
// ended.
static bool place_error(struct jvm_replay *replay, struct explanation *explanation,
                        struct placed_error *placed, struct error *error)
{
    prefer_makings(&explanation->origins);
    const struct origin *chosen = users_origin(explanation, ORIGIN_THROW)
                                      ?: users_origin(explanation, ORIGIN_INTERRUPT)
                                      ?: users_origin(explanation, ORIGIN_CAUSE);
    ARRAY_EACH (origin, &explanation->origins) {
        if ((origin == chosen || origin->kind == ORIGIN_CAUSE) &&
            !move_to_call(replay, &explanation->reported, origin, error))
            return false;
        if (origin->kind == ORIGIN_CAUSE)
            ARRAY_PUSH(&placed->causes, origin_as_cause(replay, origin));
    }
    if (chosen) {
        put(replay, placed, chosen->reported.point, chosen->source, chosen->caller.line);
        return true;
    }

    struct jvm_point own = explanation->origins.items->reported.point;
    placed->guessed = !own.event;
    if (!place_at_test_end(replay, explanation, placed, error))
        return false;
    if (!placed->point)
        put(replay, placed, own.event ? own : (struct jvm_point){.event = placed->mark->event},
            NULL, 0);
    return true;
}

static void forget_explanations(struct error_listener *listener)
{
    for (size_t i = 0; i < listener->errors->count; i++) {
        origins_free(&listener->explanations[i].origins);
        free(listener->explanations[i].test_source);
        listener->explanations[i] = (struct explanation){0};
    }
    listener->current = NULL;
}

// Under the first rules, HotSpot may load a class for a debugger that watches throws, and so
// diverge. Where an error was made is then the best guess.
static bool explain(struct jvm_replay *replay, struct error_listener *listener, bool *is_guess,
                    struct error *error)
{
    const placed_error_list *errors = listener->errors;
    struct observer observer = {.handle = collect_error, .context = listener};
    struct message request = {.type = JVM_REQUEST_EXPLAIN,
                              .run.until = errors->items[errors->count - 1].mark->event + 1};
    if (jvm_replay_run(replay, request, observer, error))
        return true;
    if (listener->has_hook_events || !failures_can_skip("a throw", error))
        return false;
    forget_explanations(listener);
    *is_guess = true;
    request.type = JVM_REQUEST_MAKINGS;
    return jvm_replay_run(replay, request, observer, error);
}

static bool place_errors(struct process_search search, placed_error_list *errors,
                         struct error *error)
{
    struct jvm_replay replay;
    struct error_listener listener = {
        .replay = &replay,
        .errors = errors,
        .explanations = allocate(errors->count * sizeof *listener.explanations),
        .has_hook_events = search.process->rules >= RULES_WITH_MARKS,
    };
    bool is_guess = false;
    bool fine =
        jvm_replay_open(&replay, search, error) && explain(&replay, &listener, &is_guess, error);
    for (size_t i = 0; i < errors->count; i++) {
        struct explanation *explanation = &listener.explanations[i];
        struct error later; // The caller is told only of the first error.
        if (explanation->origins.count)
            fine &= place_error(&replay, explanation, &errors->items[i], fine ? error : &later);
        else if (fine)
            fine = fail(error, "the replay of process %d did not come to one of its errors",
                        replay.process);
        errors->items[i].guessed |= is_guess;
    }
    forget_explanations(&listener);
    free(listener.explanations);
    jvm_replay_close(&replay);
    return fine;
}

const struct failure_ops jvm_failure_ops = {
    .replay_marks = replay_marks,
    .place_errors = place_errors,
    .place_exit = jvm_place_exit,
    .place_death = jvm_place_death,
};
