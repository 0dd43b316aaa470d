// Holds a cursor's present, chooses the search for each move, and connects the searches to the
// timeline.
#include "base/log.h"
#include "replayer/node/runtime.h"
#include "replayer/node/search/state.h"

#include <stdlib.h>

struct cursor *cursor_open(struct reader *reader, const struct process *process, int thread,
                           struct timeline_options options, struct error *error)
{
    ASSERT(runtime_of(process) == &node_runtime);
    struct timeline *timeline = timeline_open(reader, process, thread, options, error);
    struct cursor *cursor =
        timeline ? cursor_open_on(timeline, (struct cursor_client){.interrupt = -1}) : NULL;
    timeline_close(timeline);
    return cursor;
}

struct cursor *cursor_open_on(struct timeline *timeline, struct cursor_client client)
{
    struct cursor *cursor = allocate(sizeof *cursor);
    *cursor = (struct cursor){
        .process = timeline_process(timeline)->id,
        .thread = timeline_thread(timeline),
        .timeline = timeline_share(timeline),
        .bookmark = timeline_bookmark(timeline),
        .client = client,
        .tests = timeline_own(timeline),
    };
    return cursor;
}

void cursor_close(struct cursor *cursor)
{
    replica_free(cursor->present.replica);
    timeline_close(cursor->timeline);
    pauses_forget(cursor);
    free(cursor->scanned.items);
    free(cursor->walked.positions.items);
    free(cursor->steps.items);
    free(cursor);
}

static bool plan_step_back(struct cursor *cursor, enum cursor_move_kind kind,
                           struct cursor_stop *stop, struct error *error)
{
    struct position now = cursor->present.position, *target = &stop->position;
    const struct step *last =
        cursor->steps.count ? &cursor->steps.items[cursor->steps.count - 1] : NULL;
    struct step_search into = {.from = now, .deepest = UINT32_MAX};
    bool fine = true, adjacent = false;
    stop->undoes_step = last && last->inverse == kind && same_moment(last->to, now.moment);
    if (stop->undoes_step)
        *target = last->from;
    else if (kind == BACK_TO_PAUSE)
        *target = cursor->start;
    else if (kind == BACK_OUT)
        fine = origins_step_back_out(cursor, now, target, error);
    else if (kind == BACK_OVER)
        fine = origins_step_back_over(cursor, now, false, target, &adjacent, error);
    else
        fine = steps_search_back(cursor, &into, target, error);
    if (!fine || adjacent || (into.found && !into.skipped))
        return fine;

    // A breakpoint that lies on the way ends the step sooner.
    struct moment undone = target->moment;
    fine = pauses_find_last(cursor, target, error);
    stop->undoes_step &= same_moment(undone, target->moment);
    return fine;
}

static bool find_target(struct cursor *cursor, const struct cursor_move *move,
                        struct cursor_stop *stop, struct error *error)
{
    struct position *target = &stop->position;
    uint64_t progress = cursor->progress;
    cursor->progress = cursor->present.position.moment.block;
    switch (move->kind) {
    case FORWARD_TO_PAUSE:
    case FORWARD_STEP:
        return pauses_find_next(cursor, move, target, error);
    case BACK_TO_ENTRY:
        return origins_go_to_frame(cursor, cursor->present.position, move->frame, target, error) &&
               origins_find_entry(cursor, *target, target, error);
    case BACK_TO_CHANGE:
        return changes_find_last(cursor, move, target, error);
    case TO_START:
        *target = cursor->start;
        return true;
    case TO_END:
        return positions_first_from(cursor, (struct moment){.block = END_OF_TIME}, target, error);
    case TO_POSITION:
        *target = move->position;
        return true;
    case TO_PROGRESS:
        *target = cursor->present.position;
        return progress == target->moment.block || !progress ||
               positions_first_from(cursor, (struct moment){.block = progress}, target, error);
    default:
        return plan_step_back(cursor, move->kind, stop, error);
    }
}

// The end is known by the time that the present stands for it.
static struct moment origin_of(const struct cursor *cursor, const struct cursor_move *move)
{
    if (!move->from_edge)
        return cursor->present.position.moment;
    return move->kind == FORWARD_TO_PAUSE
               ? cursor->start.moment
               : (struct moment){.block = cursor->end.moment.block, .index = END_OF_TIME};
}

bool cursor_plan(struct cursor *cursor, const struct cursor_move *move, struct cursor_stop *stop,
                 struct error *error)
{
    *stop = (struct cursor_stop){0};
    if (!positions_find_start(cursor, error))
        return false;
    stop->origin = cursor->origin = origin_of(cursor, move);
    if (!find_target(cursor, move, stop, error))
        return false;
    bool has_turned =
        move->from_edge && is_before(stop->position.moment, cursor->present.position.moment) ==
                               (move->kind == FORWARD_TO_PAUSE);
    if (!has_turned && !changes_stop_at_watchpoints(cursor, move, stop, error))
        return false;
    stop->is_first = !is_before(cursor->start.moment, stop->position.moment);
    stop->is_last = same_moment(stop->position.moment, cursor->end.moment);
    if (stop->is_first)
        stop->position = cursor->start;
    stop->replica = positions_visit(cursor, stop->position.moment, error);
    return stop->replica;
}

void cursor_arrive(struct cursor *cursor, struct cursor_stop stop)
{
    struct position from = cursor->present.position;
    if (stop.undoes_step)
        cursor->steps.count--;
    else if (stop.prolongs_step && cursor->steps.count)
        cursor->steps.items[cursor->steps.count - 1].to = stop.position.moment;
    else if (stop.inverse && is_before(from.moment, stop.position.moment))
        ARRAY_PUSH(
            &cursor->steps,
            (struct step){.from = from, .to = stop.position.moment, .inverse = stop.inverse});
    else if (!same_moment(from.moment, stop.position.moment))
        cursor->steps.count = 0;
    replica_free(cursor->present.replica);
    cursor->present = stop;
}

const struct cursor_stop *cursor_present(const struct cursor *cursor)
{
    return &cursor->present;
}

void cursor_settings_changed(struct cursor *cursor, enum purpose purpose)
{
    pauses_forget(cursor);
    if (purpose != FOR_WALKING)
        return;
    cursor->walked.from = cursor->walked.until = 0;
    cursor->steps.count = 0;
}

struct replica *cursor_latest(struct cursor *cursor, struct error *error)
{
    return timeline_copy_latest(cursor->timeline, cursor->client.interrupt, error);
}

void cursor_take_events(struct cursor *cursor, struct observer observer)
{
    timeline_take_events(cursor->timeline, &cursor->bookmark, observer);
}

bool cursor_check_first_pass(struct cursor *cursor, struct error *error)
{
    const struct error *own = timeline_first_pass(cursor->timeline).error;
    if (own)
        *error = *own;
    return !own;
}

bool cursor_is_empty(struct cursor *cursor)
{
    return timeline_first_pass(cursor->timeline).is_empty;
}

bool cursor_has_inspector(const struct cursor *cursor)
{
    bool has_started = timeline_checkpoint_before(cursor->timeline, END_OF_TIME) > 0;
    return has_started && !node_status_of(timeline_start(cursor->timeline)).lacks_inspector;
}

uint64_t cursor_progress(struct cursor *cursor)
{
    return timeline_event_near(cursor->timeline,
                               cursor->awaits_first_pass ? END_OF_TIME : cursor->progress);
}

bool cursor_await_block(struct cursor *cursor, uint64_t block, uint64_t *last_block,
                        struct error *error)
{
    cursor->awaits_first_pass = timeline_first_pass(cursor->timeline).last_tick < block;
    bool fine = timeline_await_tick(cursor->timeline, block, cursor->client.interrupt, error);
    cursor->awaits_first_pass = false;
    *last_block = timeline_first_pass(cursor->timeline).last_tick;
    return fine;
}

bool cursor_await_end(struct cursor *cursor, struct error *error)
{
    return cursor_await_block(cursor, END_OF_TIME, &(uint64_t){0}, error);
}

bool cursor_await_event(struct cursor *cursor, uint64_t event, struct error *error)
{
    cursor->awaits_first_pass = timeline_first_pass(cursor->timeline).last_event < event;
    bool fine = timeline_await_event(cursor->timeline, event, cursor->client.interrupt, error);
    cursor->awaits_first_pass = false;
    return fine;
}

bool cursor_find_event(struct cursor *cursor, uint64_t event, struct timeline_event *found,
                       struct error *error)
{
    if (!cursor_await_event(cursor, event, error))
        return false;
    *found = timeline_find_event(cursor->timeline, event);
    return true;
}

struct replica *cursor_reach(struct cursor *cursor, uint64_t block, struct error *error)
{
    uint64_t last_block;
    if (!cursor_await_block(cursor, block, &last_block, error))
        return NULL;
    if (!block || block > last_block) {
        replica_fail_unexpected(OUTCOME_STOPPED, error);
        return NULL;
    }
    timeline_set_focus(cursor->timeline, block);
    return timeline_run_to(cursor->timeline, block, cursor->client.interrupt, NULL, error);
}

struct replica *cursor_configure(struct cursor *cursor, struct replica *copy, enum purpose purpose,
                                 struct error *error)
{
    const struct cursor_client *client = &cursor->client;
    if (!copy || !client->configure || client->configure(client->context, copy, purpose, error))
        return copy;
    replica_free(copy);
    return NULL;
}
