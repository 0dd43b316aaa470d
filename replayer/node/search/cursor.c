// The present, and which search each move takes.
#include "replayer/node/search/scouts.h"

#include <stdlib.h>
#include <string.h>

// Statements that are passed over make no calls, so a leap is short.
enum { LONGEST_LEAP = 16, LEAPS_KEPT = 16 };

struct cursor *cursor_open(struct reader *reader, const struct process *process, int thread,
                           struct cursor_client client, struct error *error)
{
    if (runs_java(process)) {
        fail(error, "process %d is a JVM, and this works only on Node", process->id);
        return NULL;
    }
    struct course *course = course_open(reader, process, thread, client, error);
    if (!course)
        return NULL;
    struct cursor *cursor = allocate(sizeof *cursor);
    *cursor = (struct cursor){process->id, thread, course};
    return cursor;
}

void cursor_close(struct cursor *cursor)
{
    replica_free(cursor->present.replica);
    course_close(cursor->course);
    forget_pauses(cursor);
    free(cursor->scanned.items);
    free(cursor->walked.positions.items);
    free(cursor->steps.items);
    free(cursor->leaps.items);
    free(cursor);
}

static bool plan_step_back(struct cursor *cursor, enum cursor_move_kind kind,
                           struct cursor_stop *stop, struct error *error)
{
    struct position now = cursor->present.position, *target = &stop->position;
    const struct step *last =
        cursor->steps.count ? &cursor->steps.items[cursor->steps.count - 1] : NULL;
    struct step_search into = {now, UINT32_MAX};
    bool fine = true, adjacent = false;
    if ((stop->undoes_step = last && last->twin == kind && same_moment(last->to, now.moment)))
        *target = last->from;
    else if (kind == BACK_TO_PAUSE)
        *target = cursor->start;
    else if (kind == BACK_OUT)
        fine = step_back_out(cursor, now, target, error);
    else if (kind == BACK_OVER)
        fine = step_back_over(cursor, now, false, target, &adjacent, error);
    else
        fine = search_steps(cursor, &into, target, error);
    if (!fine || adjacent || (into.found && !into.skipped))
        return fine;
    struct moment undone = target->moment;
    fine = pause_before(cursor, target, error);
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
        return plan_forward(cursor, move, target, error);
    case BACK_TO_ENTRY:
        return go_down_stack(cursor, cursor->present.position, move->frame, target, error) &&
               find_entry(cursor, *target, target, error);
    case BACK_TO_CHANGE:
        return find_last_change(cursor, move, target, error);
    case TO_START:
        *target = cursor->start;
        return true;
    case TO_END:
        return position_from(cursor, (struct moment){END_OF_TIME, 0}, target, error);
    case TO_POSITION:
        *target = move->position;
        return true;
    case TO_PROGRESS:
        *target = cursor->present.position;
        return progress == target->moment.block || !progress ||
               position_from(cursor, (struct moment){progress, 0}, target, error);
    default:
        return plan_step_back(cursor, move->kind, stop, error);
    }
}

bool cursor_plan(struct cursor *cursor, const struct cursor_move *move, struct cursor_stop *stop,
                 struct error *error)
{
    *stop = (struct cursor_stop){.twin = move->twin, .prolongs_step = move->prolongs_step};
    if (!find_start(cursor, error) || !find_target(cursor, move, stop, error) ||
        !stop_at_watchpoints(cursor, move, stop, error))
        return false;
    if (is_before(stop->position.moment, cursor->start.moment))
        stop->position = cursor->start;
    return (stop->replica = visit(cursor, stop->position.moment, error));
}

bool cursor_note_leap(struct cursor *cursor, const struct cursor_move *step, struct error *error)
{
    struct position from = cursor->present.position, target;
    struct window window = {from.moment.block, from.moment.block + LONGEST_LEAP};
    if (cursor->leaps.count == LEAPS_KEPT)
        memmove(cursor->leaps.items, cursor->leaps.items + 1,
                --cursor->leaps.count * sizeof(struct step));
    bool fine = step_within(cursor, step, &window, error);
    if (fine && window.positions.count &&
        (fine = locate(cursor, *window.positions.items,
                       (struct moment){from.moment.block, from.moment.index + 1}, &target, error)))
        ARRAY_PUSH(&cursor->leaps, (struct step){from, target.moment});
    free(window.positions.items);
    return fine;
}

void cursor_arrive(struct cursor *cursor, struct cursor_stop stop)
{
    struct position from = cursor->present.position;
    if (stop.undoes_step)
        cursor->steps.count--;
    else if (stop.prolongs_step && cursor->steps.count)
        cursor->steps.items[cursor->steps.count - 1].to = stop.position.moment;
    else if (stop.twin && is_before(from.moment, stop.position.moment))
        ARRAY_PUSH(&cursor->steps, (struct step){from, stop.position.moment, stop.twin});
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
    forget_pauses(cursor);
    if (purpose != FOR_WALKING)
        return;
    cursor->walked.from = cursor->walked.until = 0;
    cursor->steps.count = 0;
}

struct replica *cursor_latest(struct cursor *cursor, struct error *error)
{
    struct course *course = cursor->course;
    pthread_mutex_lock(&course->lock);
    struct replica *latest = checkpoints_copy_last(course, error);
    uint64_t last_block =
        course->legs.count ? course->legs.items[course->legs.count - 1].until - 1 : 0;
    pthread_mutex_unlock(&course->lock);
    if (!latest || replica_status(latest).tick >= last_block)
        return latest;
    replica_free(latest); // the one that was there has been killed
    return checkpoints_run_to(course, last_block, course->client.interrupt, error);
}

bool cursor_take_news(struct cursor *cursor, struct observer observer)
{
    struct course *course = cursor->course;
    pthread_mutex_lock(&course->lock);
    struct buffer news = course->news;
    course->news = (struct buffer){0};
    pthread_mutex_unlock(&course->lock);
    for (size_t at = 0; at < news.size;) {
        struct message response;
        memcpy(&response, news.data + at, sizeof response);
        observer.handle(observer.context, response, news.data + at + sizeof response);
        at += sizeof response + response.size + 1;
    }
    free(news.data);
    return news.size > 0;
}

const char *cursor_trouble(struct cursor *cursor)
{
    pthread_mutex_lock(&cursor->course->lock);
    const char *trouble = cursor->course->trouble;
    pthread_mutex_unlock(&cursor->course->lock);
    return trouble;
}

bool cursor_is_empty(struct cursor *cursor)
{
    return course_is_empty(cursor->course);
}

bool cursor_await_end(struct cursor *cursor, struct error *error)
{
    return course_await(cursor->course, END_OF_TIME, &(uint64_t){0}, error);
}

uint64_t cursor_progress(struct cursor *cursor)
{
    struct course *course = cursor->course;
    pthread_mutex_lock(&course->lock);
    uint64_t event = course_event_near(course, course->awaited ? END_OF_TIME : cursor->progress);
    pthread_mutex_unlock(&course->lock);
    return event;
}

bool cursor_has_inspector(const struct cursor *cursor)
{
    return cursor->course->has_inspector;
}

bool cursor_await_event(struct cursor *cursor, uint64_t event, struct error *error)
{
    return course_find_event(cursor->course, event, &(struct replica_status){0}, error);
}
