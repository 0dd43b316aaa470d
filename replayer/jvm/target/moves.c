// Plans a move. Most moves are a search of the JVM's history: it reports each *candidate* at which
// something that the move watches happens, and ends_move() says whether the move ends there.
#include "base/regex.h"
#include "replayer/jvm/search/test_points.h"
#include "replayer/jvm/target/jdwp.h"

#include <stdlib.h>

typedef ARRAY(struct regex *) regex_list;

struct plan {
    struct jvm_target *jvm;
    const struct move *move;
    struct jvm_search search;

    // What ends the move, besides the search's step and probes.
    unsigned throws;
    bool has_watchpoints;
    point_list counted_hits; // sorted
    struct jvm_watch_target last_change;
    uint64_t entry_key; // of the frame whose start is wanted

    // What a step passes over.
    regex_list ignored_urls;
    bool keeps_to_recorded; // all classes whose source the recording lacks, and not only the JDK's

    // What is known of the candidate that was accepted last.
    bool is_in_ignored_caller;
};

// The list is to be freed even if this fails.
static bool compile_ignore_list(const struct ignore_list *list, regex_list *regexes,
                                struct error *error)
{
    ARRAY_EACH (pattern, &list->url_regexes) {
        struct regex *regex = regex_compile(*pattern, error);
        if (!regex)
            return false;
        ARRAY_PUSH(regexes, regex);
    }
    return true;
}

static void regex_list_free(regex_list *regexes)
{
    ARRAY_EACH (regex, regexes)
        regex_free(*regex);
    ARRAY_FREE(regexes);
}

bool jvm_op_check_ignore_list(struct target *target, const struct ignore_list *list,
                              struct error *error)
{
    (void)target;
    regex_list regexes = {0};
    bool fine = compile_ignore_list(list, &regexes, error);
    regex_list_free(&regexes);
    return fine;
}

// Judging candidates

static bool is_ignored(const struct plan *plan, const struct candidate_stop *candidate)
{
    if (!plan->keeps_to_recorded && jvm_is_jdk_class(candidate->class))
        return true;
    const struct jvm_source *source = jvm_source_at(plan->jvm, candidate->source);
    if (plan->keeps_to_recorded && !source->recorded)
        return true;
    ARRAY_EACH (regex, &plan->ignored_urls)
        if (regex_matches(*regex, source->url))
            return true;
    return stop_conditions_ignore(plan->jvm->base.conditions,
                                  jvm_location(source, candidate->hit.line));
}

static bool is_chosen_throw(const struct plan *plan, const struct jvm_hit *hit)
{
    return kind_of_key(hit->point.key) == KEY_THROW && !hit->stays_in_jdk &&
           plan->throws & (hit->uncaught ? THROWS_UNCAUGHT : THROWS_CAUGHT);
}

static bool is_frame_start(const struct plan *plan, const struct jvm_hit *hit)
{
    const struct jvm_hit *origin = &plan->search.origin.here;
    return hit->point.key == plan->entry_key && hit->tid == origin->tid &&
           hit->depth == origin->depth;
}

static bool ends_move(void *context, const struct candidate_stop *candidate)
{
    struct plan *plan = context;
    const struct jvm_hit *hit = &candidate->hit;
    bool ends = jvm_variable_changes_at(&plan->last_change, hit) || hit->meets_probe ||
                jvm_has_point(&plan->counted_hits, hit->point) || is_chosen_throw(plan, hit) ||
                is_frame_start(plan, hit) || (candidate->is_step && !is_ignored(plan, candidate));
    bool is_in_ignored_caller = !ends && candidate->is_step && plan->search.step == STEP_OVER;
    if (!ends && !is_in_ignored_caller)
        return false;
    plan->is_in_ignored_caller = is_in_ignored_caller;
    return true;
}

// Choosing what to watch

static bool has_breakpoints(const struct plan *plan)
{
    const struct stop_conditions *conditions = plan->jvm->base.conditions;
    return plan->move->kind <= MOVE_TO_LOCATION && !conditions->breakpoints_are_off &&
           !conditions->skips_all;
}

static probe_list breakpoint_probes(const struct plan *plan)
{
    probe_list probes = {0};
    ARRAY_EACH (breakpoint, &plan->jvm->base.conditions->breakpoints)
        if (has_breakpoints(plan) && breakpoint_stops_at_each_hit(*breakpoint))
            jvm_add_probes(plan->jvm, *breakpoint, "", &probes);
    return probes;
}

static void watch_counted_hits(struct plan *plan)
{
    ARRAY_EACH (breakpoint, &plan->jvm->base.conditions->breakpoints)
        ARRAY_EACH (hit, &(*breakpoint)->hits)
            ARRAY_PUSH(&plan->counted_hits, jvm_hit_point(*hit));
    jvm_sort_points(&plan->counted_hits);
    ARRAY_EACH (hit, &plan->counted_hits)
        if (hit == plan->counted_hits.items || hit->key != hit[-1].key)
            ARRAY_PUSH(&plan->search.keys, hit->key);
}

static void watch_conditions(struct plan *plan)
{
    const struct stop_conditions *conditions = plan->jvm->base.conditions;
    plan->search.probes = breakpoint_probes(plan);
    plan->throws = conditions->skips_all ? 0 : conditions->throws;
    if (plan->throws)
        ARRAY_PUSH(&plan->search.keys, make_key(KEY_THROW, 0, 0, 0));
    if (plan->move->kind != MOVE_CONTINUE)
        return;
    plan->has_watchpoints = true;
    if (has_breakpoints(plan))
        watch_counted_hits(plan);
}

static enum step_depth depth_of(enum move_kind kind)
{
    return kind == MOVE_STEP_INTO   ? STEP_INTO
           : kind == MOVE_STEP_OVER ? STEP_OVER
           : kind == MOVE_STEP_OUT  ? STEP_OUT
                                    : NO_STEP;
}

static bool watch_step(struct plan *plan, struct error *error)
{
    struct jvm_target *jvm = plan->jvm;
    struct jvm_stop *present = jvm_present(jvm);
    if (!jvm_op_describe(&jvm->base, &present->base, error) ||
        !compile_ignore_list(jvm->base.conditions->ignore_list, &plan->ignored_urls, error))
        return false;
    const struct code *code = scripts_code(&jvm->base.scripts, present->base.location.script);
    plan->keeps_to_recorded = code && code->kind == CODE_PROGRAM;
    plan->search.step = depth_of(plan->move->kind);

    int thread = plan->move->frame.thread;
    struct frame_id frame = {.thread = thread == present->base.top.thread ? 0 : thread};
    return jvm_find_origin(jvm, jvm_stop_frame(present, frame), &plan->search.origin, error);
}

static bool watch_location(struct plan *plan, struct error *error)
{
    struct location location = plan->move->location;
    const struct jvm_source *source = jvm_source_of(plan->jvm, location.script, error);
    if (source)
        ARRAY_PUSH(&plan->search.probes,
                   (struct probe){.file = source->path, .line = jvm_line_of(location.spot)});
    return source;
}

static bool watch_frame(struct plan *plan, struct error *error)
{
    struct jvm_stop *present = jvm_present(plan->jvm);
    struct step_origin *origin = &plan->search.origin;
    if (!jvm_op_describe(&plan->jvm->base, &present->base, error) ||
        !jvm_find_origin(plan->jvm, jvm_stop_frame(present, plan->move->frame), origin, error))
        return false;
    if (plan->move->kind == MOVE_TO_CALLER) {
        plan->search.step = STEP_OUT;
        return origin->here.depth || fail_as(error, ERROR_INVALID, "there is no such frame");
    }
    origin->keys.count = 0;
    plan->entry_key = key_beside(origin->here.point.key, KEY_ENTRY, 0);
    ARRAY_PUSH(&plan->search.keys, plan->entry_key);
    return true;
}

static bool watch_last_change(struct plan *plan, struct error *error)
{
    if (!jvm_watch_at(plan->jvm, jvm_present(plan->jvm), plan->move->frame, plan->move->expression,
                      &plan->last_change, error))
        return false;
    jvm_append_keys(&plan->search.keys, &plan->last_change.keys);
    return true;
}

static bool prepare(struct plan *plan, struct error *error)
{
    enum move_kind kind = plan->move->kind;
    plan->search = (struct jvm_search){.from = jvm_present(plan->jvm)->point,
                                       .backwards = plan->move->backward || kind > MOVE_TO_LOCATION,
                                       .step = NO_STEP,
                                       .stops = ends_move,
                                       .context = plan};
    if (kind == MOVE_TO_LAST_CHANGE)
        return watch_last_change(plan, error);
    if (kind == MOVE_TO_FRAME_START || kind == MOVE_TO_CALLER)
        return watch_frame(plan, error);
    watch_conditions(plan);
    if (kind == MOVE_TO_LOCATION)
        return watch_location(plan, error);
    return kind == MOVE_CONTINUE || watch_step(plan, error);
}

static void plan_free(struct plan *plan)
{
    free(plan->search.keys.items);
    free(plan->search.probes.items);
    free(plan->search.origin.keys.items);
    free(plan->counted_hits.items);
    jvm_watch_target_close(&plan->last_change);
    regex_list_free(&plan->ignored_urls);
}

// The ends of the run. A client can pause only in a frame, so they are in the program's own code.

struct edge {
    const struct jvm_target *jvm;
    enum key_kind kind;
    bool needs_source;
};

static bool is_edge(void *context, const struct candidate_stop *candidate)
{
    const struct edge *edge = context;
    return kind_of_key(candidate->hit.point.key) == edge->kind &&
           (!edge->needs_source || jvm_sources_find(edge->jvm->base.recorded, candidate->source));
}

// Moves the point back to the last exit, or on to the next of another kind, if there is one.
static bool find_edge(struct edge edge, struct jvm_point *point, struct error *error)
{
    struct jvm_hit found;
    uint64_t key = make_key(edge.kind, 0, 0, 0);
    struct jvm_search search = {.from = *point,
                                .backwards = edge.kind == KEY_EXIT,
                                .keys = {.items = &key, .count = 1},
                                .stops = is_edge,
                                .context = &edge};
    bool fine = jvm_search_keys(edge.jvm->history, search, &found, error);
    if (found.point.event)
        *point = found.point;
    return fine;
}

// To watch every entry is slow, so this first runs to a class whose source is recorded, if any is.
static struct jvm_stop *open_start(struct jvm_target *jvm, struct error *error)
{
    struct jvm_point point = {.event = history_start(jvm->history)};
    if (jvm->jdwp)
        return jvm_stop_open(jvm, point, error);
    struct edge class = {.jvm = jvm, .kind = KEY_CLASS, .needs_source = true};
    if (jvm_sources_are_recorded(jvm->base.recorded) && !find_edge(class, &point, error))
        return NULL;
    struct edge entry = {.jvm = jvm, .kind = KEY_ENTRY, .needs_source = point.key != 0};
    return find_edge(entry, &point, error) ? jvm_stop_open(jvm, point, error) : NULL;
}

// If the process did not end in the program's own code, this stops where that code was last left,
// unless that is before the event `earliest`.
static struct jvm_stop *open_end(struct jvm_target *jvm, uint64_t earliest, struct error *error)
{
    struct jvm_stop *end = jvm_stop_open_last(jvm, error);
    if (!end)
        return NULL;
    struct jvm_point point = end->point;
    bool fine = jvm_op_describe(&jvm->base, &end->base, error);
    if (fine && jvm->has_recorded_source && !end->runs_own_code)
        fine = find_edge((struct edge){.jvm = jvm, .kind = KEY_EXIT, .needs_source = true}, &point,
                         error);
    if (fine && (point.event < earliest || is_same_point(point, end->point)))
        return end;
    jvm_stop_free(end);
    return fine ? jvm_stop_open(jvm, point, error) : NULL;
}

static struct jvm_stop *stop_at_start(struct jvm_target *jvm, struct error *error)
{
    struct jvm_stop *stop = open_start(jvm, error);
    if (stop)
        stop->base.reached = EDGE_START;
    return stop;
}

static struct jvm_stop *stop_at_end(struct jvm_target *jvm, uint64_t earliest, struct error *error)
{
    struct jvm_stop *stop = open_end(jvm, earliest, error);
    if (stop)
        stop->base.reached = EDGE_END;
    return stop;
}

// Searching

// A search forwards may run into the run's own divergence, which is then as good as its end.
static bool search_once(struct plan *plan, struct candidate_stop *found, struct error *error)
{
    struct history *history = plan->jvm->history;
    return jvm_search_history(history, &plan->search, found, error) ||
           (!plan->search.backwards && history_ends_early(history, error, &(uint64_t){0}));
}

// A step over that returns into ignored code goes on to the next code that is not ignored, as from
// one test through its runner to the next test.
static bool search(struct plan *plan, struct candidate_stop *found, struct error *error)
{
    bool fine = search_once(plan, found, error);
    if (fine && plan->is_in_ignored_caller) {
        plan->search.step = STEP_INTO;
        plan->search.from = found->hit.point;
        plan->search.origin.here.line = 0;
        jvm_candidate_free(found);
        fine = search_once(plan, found, error);
    }
    return fine;
}

static struct jvm_stop *stop_without_match(const struct plan *plan, const char *doubt,
                                           struct error *error)
{
    struct jvm_target *jvm = plan->jvm;
    if (plan->move->kind == MOVE_TO_LAST_CHANGE) {
        fail(error, "nothing has changed %s before this point%s%s", plan->move->expression,
             doubt ? ", but " : "", doubt ?: "");
        return NULL;
    }
    if (plan->move->kind == MOVE_TO_CALLER) {
        fail_as(error, ERROR_INVALID, "no code of the program has made that call");
        return NULL;
    }
    return plan->search.backwards ? stop_at_start(jvm, error)
                                  : stop_at_end(jvm, jvm_present(jvm)->point.event, error);
}

// The changes of a slot are no hits, and have a search of their own. One that is nearer than what
// has been found takes its place.
static bool search_slots(struct plan *plan, struct candidate_stop *found, struct jvm_change *change,
                         uint32_t *watchpoint, struct error *error)
{
    struct jvm_target *jvm = plan->jvm;
    bool fine = plan->has_watchpoints
                    ? jvm_find_watched_change(jvm, plan->search.backwards, found->hit.point, change,
                                              watchpoint, error)
                    : jvm_find_last_change(jvm->history, &plan->last_change, change, error);
    if (fine && change->point.event) {
        jvm_candidate_free(found);
        *found = (struct candidate_stop){.hit.point = change->point};
    }
    return fine;
}

static struct jvm_stop *find_stop(struct plan *plan, struct error *error)
{
    struct candidate_stop found = {0};
    struct jvm_change change = {0};
    uint32_t watchpoint = 0;
    struct jvm_stop *stop = NULL;
    if (prepare(plan, error) && search(plan, &found, error) &&
        search_slots(plan, &found, &change, &watchpoint, error))
        stop = found.hit.point.event ? jvm_stop_open(plan->jvm, found.hit.point, error)
                                     : stop_without_match(plan, change.doubt, error);
    if (stop)
        stop->base.doubt = change.doubt;
    if (!stop || !found.hit.point.event) {
        jvm_candidate_free(&found);
        return stop;
    }
    stop->found = found;
    stop->base.watchpoint = watchpoint;
    return stop;
}

// The first pass may have come to more classes during the search, with breakpoints in them.
static bool has_missed_breakpoints(const struct plan *plan)
{
    const probe_list *old = &plan->search.probes;
    probe_list now = breakpoint_probes(plan);
    bool has_missed = false;
    for (size_t i = 0; i < now.count && !has_missed; i++)
        has_missed = i >= old->count || now.items[i].file != old->items[i].file ||
                     now.items[i].line != old->items[i].line;
    free(now.items);
    return has_missed;
}

static struct jvm_stop *stop_by_search(struct jvm_target *jvm, const struct move *move,
                                       struct error *error)
{
    for (;;) {
        struct plan plan = {.jvm = jvm, .move = move};
        history_note_progress(jvm->history, jvm_present(jvm)->point.event);
        bool knew_all_lines = jvm->bookmark.has_all_events;
        struct jvm_stop *stop = find_stop(&plan, error);
        bool is_final = !stop || knew_all_lines || !has_missed_breakpoints(&plan);
        if (stop && is_final && stop->found.source && has_breakpoints(&plan))
            jvm_list_breakpoints(jvm, stop);
        plan_free(&plan);
        if (is_final)
            return stop;
        jvm_stop_free(stop);
    }
}

// A search starts from a checkpoint, so it may not yet have come past the present.
static struct jvm_stop *stop_at_progress(struct jvm_target *jvm, bool is_backward,
                                         struct error *error)
{
    struct jvm_point now = jvm_present(jvm)->point;
    struct jvm_point reached = {.event = history_progress(jvm->history)};
    bool is_further = is_backward ? reached.event < now.event : reached.event > now.event;
    return jvm_stop_open(jvm, is_further ? reached : now, error);
}

static struct jvm_stop *stop_for(struct jvm_target *jvm, const struct move *move,
                                 struct error *error)
{
    struct jvm_point point;
    switch (move->kind) {
    case MOVE_TO_START:
        point = (struct jvm_point){.event = history_start(jvm->history)};
        return move->leaves_own_code ? jvm_stop_open(jvm, point, error) : stop_at_start(jvm, error);
    case MOVE_TO_END:
        return move->leaves_own_code ? jvm_stop_open_last(jvm, error) : stop_at_end(jvm, 0, error);
    case MOVE_TO_POINT:
        return jvm_resolve_point(jvm->history, jvm->base.recorded, move->point, &point, error)
                   ? jvm_stop_open(jvm, point, error)
                   : NULL;
    case MOVE_TO_PROGRESS:
        return stop_at_progress(jvm, move->backward, error);
    case MOVE_NOWHERE:
        return jvm_stop_open(jvm, jvm_present(jvm)->point, error);
    default:
        return jvm->jdwp ? jdwp_moves_search(jvm, move, error) : stop_by_search(jvm, move, error);
    }
}

struct stop *jvm_op_plan(struct target *target, const struct move *move, struct error *error)
{
    struct jvm_target *jvm = jvm_target_of(target);
    jvm_op_catch_up(target);
    struct jvm_stop *stop = stop_for(jvm, move, error);
    if (!stop)
        return NULL;
    if (jvm->jdwp)
        jdwp_moves_note_stop(jvm, move, stop);
    return &stop->base;
}
