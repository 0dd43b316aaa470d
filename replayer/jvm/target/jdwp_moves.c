// Plans a JDWP client's moves. Its requests take the place of breakpoints and of the ignore list.
#include "base/clock.h"
#include "replayer/jvm/target/jdwp.h"

struct plan {
    struct jdwp_session *session;
    struct jvm_search search;
    bool ends_step; // the last candidate that was accepted ends a step back
};

static void plan_free(struct plan *plan)
{
    free(plan->search.keys.items);
    free(plan->search.classifiers.items);
    free(plan->search.origin.keys.items);
}

static bool ends_resume(void *context, const struct candidate_stop *candidate)
{
    struct plan *plan = context;
    bool ends_step =
        plan->search.backwards && candidate->is_step && !jvm_is_jdk_class(candidate->class);
    if (!jdwp_filters_judge(plan->session, &plan->search, candidate) && !ends_step)
        return false;
    plan->ends_step = ends_step;
    return true;
}

static bool ends_pop(void *context, const struct candidate_stop *candidate)
{
    const struct jvm_hit *caller = &((struct plan *)context)->session->popped_to;
    const struct jvm_hit *hit = &candidate->hit;
    return hit->point.key == caller->point.key && hit->tid == caller->tid &&
           hit->depth == caller->depth;
}

// A forward step is a request, and keeps its origin through the events that come on its way.
static void watch_step_forwards(struct jvm_target *jvm, struct jvm_search *search)
{
    struct event_request *request = jdwp_requests_step(jvm->jdwp);
    if (!request)
        return;
    struct request_step *step = &request->step;
    if (!step->origin.here.depth)
        jdwp_find_origin(jvm, step->thread, 0, &step->origin);
    search->step = step->depth;
    search->origin.here = step->origin.here;
    jvm_append_keys(&search->origin.keys, &step->origin.keys);
    if (step->is_by_bytecode && step->depth != STEP_OUT)
        ARRAY_PUSH(&search->keys,
                   key_beside(step->origin.here.point.key, KEY_LINES, EACH_BYTECODE));

    // A thread that has no frame yet stops at the first line that it runs.
    if (!step->origin.here.depth) {
        search->step = STEP_INTO;
        search->origin.here.tid = step->origin.here.tid = (int64_t)step->thread;
    }
}

static void watch_step_backwards(struct jvm_target *jvm, enum move_kind kind,
                                 struct jvm_search *search)
{
    if (kind == MOVE_CONTINUE)
        return;
    search->step = kind == MOVE_STEP_INTO   ? STEP_INTO
                   : kind == MOVE_STEP_OVER ? STEP_OVER
                                            : STEP_OUT;
    jdwp_find_origin(jvm, jvm->jdwp->chosen_thread, 0, &search->origin);
}

static void prepare(struct jvm_target *jvm, const struct move *move, struct plan *plan)
{
    struct jvm_search *search = &plan->search;
    *search = (struct jvm_search){.from = jvm_present(jvm)->point,
                                  .backwards = move->backward,
                                  .step = NO_STEP,
                                  .stops = move->kind == MOVE_TO_CALLER ? ends_pop : ends_resume,
                                  .context = plan};
    if (move->kind == MOVE_TO_CALLER) {
        ARRAY_PUSH(&search->keys, plan->session->popped_to.point.key);
        return;
    }
    if (move->backward)
        watch_step_backwards(jvm, move->kind, search);
    else
        watch_step_forwards(jvm, search);
    jdwp_requests_watch(plan->session, search);
}

// Moves the point to where the run really stops, and says whether that is in a frame.
static bool probe(struct jvm_target *jvm, struct jvm_point *point, bool *has_frame,
                  struct error *error)
{
    jvm->jdwp->carries_no_ids = true;
    struct jvm_stop *stop = jvm_stop_open(jvm, *point, error);
    if (!stop && error->code == ERROR_DIVERGED)
        stop = jvm_stop_open_last(jvm, error);
    jvm->jdwp->carries_no_ids = false;
    struct jvm_hit here = {0};
    bool fine = stop && jvm_find_frame(stop->inspection, 0, 0, &here, error);
    if (fine)
        *point = stop->point;
    *has_frame = here.depth;
    jvm_stop_free(stop);
    return fine;
}

static bool is_at_point(void *point, const struct candidate_stop *candidate)
{
    return is_same_point(*(const struct jvm_point *)point, candidate->hit.point);
}

// Within one event, only a search can tell the order of two hits.
static bool is_ahead(struct jvm_target *jvm, struct jvm_point point)
{
    struct jvm_point from = jvm->jdwp->told_point;
    if (point.event != from.event || !point.key || is_same_point(point, from))
        return point.event > from.event;
    struct jvm_search search = {.from = from,
                                .latest = from.event,
                                .keys = {.items = &point.key, .count = 1},
                                .stops = is_at_point,
                                .context = &point};
    struct jvm_hit found;
    struct error error;
    return jvm_search_keys(jvm->history, search, &found, &error) && found.point.event;
}

// `struct jdwp_peer` has the rule.
static struct jvm_stop *stop_without_match(struct jvm_target *jvm, bool is_backward,
                                           struct error *error)
{
    struct jdwp_session *session = jvm->jdwp;
    struct jvm_point goals[] = {point_to_jvm(session->peer.failure), {.event = END_OF_TIME}};
    for (size_t i = 0; !is_backward && i < COUNT_OF(goals); i++) {
        bool has_frame = false;
        if (!is_ahead(jvm, goals[i]))
            continue;
        if (!probe(jvm, &goals[i], &has_frame, error))
            return NULL;
        if (has_frame && (goals[i].key || goals[i].event > session->told_point.event)) {
            session->arrival = i ? ARRIVAL_AT_END : ARRIVAL_AT_FAILURE;
            return jvm_stop_open(jvm, goals[i], error);
        }
    }
    session->arrival = is_backward ? ARRIVAL_BACKWARDS : ARRIVAL_NOWHERE;
    return jvm_stop_open(jvm, session->told_point, error);
}

// A search forwards may run into the run's own divergence, which is then as good as its end.
static bool search(struct jvm_target *jvm, struct plan *plan, struct candidate_stop *found,
                   struct error *error)
{
    int64_t start = steady_ms();
    history_note_progress(jvm->history, plan->search.from.event);
    bool fine =
        jvm_search_history(jvm->history, &plan->search, found, error) ||
        (!plan->search.backwards && history_ends_early(jvm->history, error, &(uint64_t){0}));
    plan->session->search_ms = steady_ms() - start;
    return fine;
}

struct jvm_stop *jdwp_moves_search(struct jvm_target *jvm, const struct move *move,
                                   struct error *error)
{
    struct jdwp_session *session = jvm->jdwp;
    struct plan plan = {.session = session};
    struct candidate_stop found = {0};
    struct jvm_stop *stop = NULL;
    session->was_backward = move->backward;
    session->would_suspend = false;
    prepare(jvm, move, &plan);
    bool fine = search(jvm, &plan, &found, error);
    plan_free(&plan);
    if (fine && found.hit.point.event) {
        session->arrival = plan.ends_step ? ARRIVAL_BACKWARDS : ARRIVAL_AT_CANDIDATE;
        stop = jvm_stop_open(jvm, found.hit.point, error);
    } else if (fine && move->kind == MOVE_TO_CALLER) {
        fail_as(error, ERROR_INVALID, "that call was made before the program began");
    } else if (fine) {
        stop = stop_without_match(jvm, move->backward, error);
    }
    if (stop && move->kind != MOVE_TO_CALLER) {
        stop->found = found;
        return stop;
    }
    session->arrival = ARRIVAL_NOWHERE;
    jvm_candidate_free(&found);
    return stop;
}

// A client takes nobody along as it attaches, as it pauses to set up a new class, or as it passes
// an event that suspends nothing.
void jdwp_moves_note_stop(struct jvm_target *jvm, const struct move *move, struct jvm_stop *stop)
{
    struct jdwp_session *session = jvm->jdwp;
    session->has_gone_back |=
        jvm->base.present && stop->point.event < jvm_present(jvm)->point.event;
    if (move->kind > MOVE_TO_CALLER)
        session->arrival = move->kind == MOVE_NOWHERE ? ARRIVAL_NOWHERE : ARRIVAL_AT_POINT;
    if (move->kind == MOVE_TO_CALLER) {
        session->told_point = stop->point;
        jdwp_requests_restart_steps(session);
    }
    stop->base.is_transient = !jvm->base.present || kind_of_key(stop->point.key) == KEY_CLASS ||
                              (session->arrival == ARRIVAL_AT_CANDIDATE && !session->would_suspend);
}

void jdwp_moves_look_at_present(struct jvm_target *jvm, struct candidate_stop *found)
{
    struct jvm_point point = jvm_present(jvm)->point;
    struct plan plan = {.search = {.from.event = point.event,
                                   .latest = point.event,
                                   .step = NO_STEP,
                                   .stops = is_at_point,
                                   .context = &point}};
    jdwp_requests_watch(jvm->jdwp, &plan.search);
    plan.search.keys.count = 0;
    ARRAY_PUSH(&plan.search.keys, point.key);
    struct error error;
    jvm_search_history(jvm->history, &plan.search, found, &error);
    plan_free(&plan);
}
