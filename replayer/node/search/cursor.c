// The present, and which search each move takes.
#include "replayer/node/search/scouts.h"

#include <stdlib.h>
#include <string.h>

// Statements that are passed over make no calls, so a leap is short.
enum { LONGEST_LEAP = 16, LEAPS_KEPT = 16 };

struct timeline *timeline_open(struct reader *reader, const struct process *process, int thread,
                               struct timeline_client client, struct error *error)
{
    if (runs_java(process)) {
        fail(error, "process %d is a JVM, and this works only on Node", process->id);
        return NULL;
    }
    struct course *course = course_open(reader, process, thread, client, error);
    if (!course)
        return NULL;
    struct timeline *timeline = allocate(sizeof *timeline);
    *timeline = (struct timeline){process->id, thread, course};
    return timeline;
}

void timeline_close(struct timeline *timeline)
{
    replica_free(timeline->present.replica);
    course_close(timeline->course);
    forget_pauses(timeline);
    free(timeline->scanned.items);
    free(timeline->walked.positions.items);
    free(timeline->steps.items);
    free(timeline->leaps.items);
    free(timeline);
}

static bool plan_step_back(struct timeline *timeline, enum move_kind kind, struct stop *stop,
                           struct error *error)
{
    struct position now = timeline->present.position, *target = &stop->position;
    const struct step *last =
        timeline->steps.count ? &timeline->steps.items[timeline->steps.count - 1] : NULL;
    struct step_search into = {now, UINT32_MAX};
    bool fine = true, adjacent = false;
    if ((stop->undoes_step = last && last->twin == kind && same_moment(last->to, now.moment)))
        *target = last->from;
    else if (kind == BACK_TO_PAUSE)
        *target = timeline->start;
    else if (kind == BACK_OUT)
        fine = step_back_out(timeline, now, target, error);
    else if (kind == BACK_OVER)
        fine = step_back_over(timeline, now, false, target, &adjacent, error);
    else
        fine = search_steps(timeline, &into, target, error);
    if (!fine || adjacent || (into.found && !into.skipped))
        return fine;
    struct moment undone = target->moment;
    fine = pause_before(timeline, target, error);
    stop->undoes_step &= same_moment(undone, target->moment);
    return fine;
}

static bool find_target(struct timeline *timeline, const struct move *move, struct stop *stop,
                        struct error *error)
{
    struct position *target = &stop->position;
    uint64_t progress = timeline->progress;
    timeline->progress = timeline->present.position.moment.block;
    switch (move->kind) {
    case FORWARD_TO_PAUSE:
    case FORWARD_STEP:
        return plan_forward(timeline, move, target, error);
    case BACK_TO_ENTRY:
        return go_down_stack(timeline, timeline->present.position, move->frame, target, error) &&
               find_entry(timeline, *target, target, error);
    case BACK_TO_CHANGE:
        return find_last_change(timeline, move, target, error);
    case TO_START:
        *target = timeline->start;
        return true;
    case TO_END:
        return position_from(timeline, (struct moment){END_OF_TIME, 0}, target, error);
    case TO_POSITION:
        *target = move->position;
        return true;
    case TO_PROGRESS:
        *target = timeline->present.position;
        return progress == target->moment.block || !progress ||
               position_from(timeline, (struct moment){progress, 0}, target, error);
    default:
        return plan_step_back(timeline, move->kind, stop, error);
    }
}

bool timeline_plan(struct timeline *timeline, const struct move *move, struct stop *stop,
                   struct error *error)
{
    *stop = (struct stop){.twin = move->twin, .prolongs_step = move->prolongs_step};
    if (!find_start(timeline, error) || !find_target(timeline, move, stop, error) ||
        !stop_at_watchpoints(timeline, move, stop, error))
        return false;
    if (is_before(stop->position.moment, timeline->start.moment))
        stop->position = timeline->start;
    return (stop->replica = visit(timeline, stop->position.moment, error));
}

bool timeline_note_leap(struct timeline *timeline, const struct move *step, struct error *error)
{
    struct position from = timeline->present.position, target;
    struct window window = {from.moment.block, from.moment.block + LONGEST_LEAP};
    if (timeline->leaps.count == LEAPS_KEPT)
        memmove(timeline->leaps.items, timeline->leaps.items + 1,
                --timeline->leaps.count * sizeof(struct step));
    bool fine = step_within(timeline, step, &window, error);
    if (fine && window.positions.count &&
        (fine = locate(timeline, *window.positions.items,
                       (struct moment){from.moment.block, from.moment.index + 1}, &target, error)))
        ARRAY_PUSH(&timeline->leaps, (struct step){from, target.moment});
    free(window.positions.items);
    return fine;
}

void timeline_arrive(struct timeline *timeline, struct stop stop)
{
    struct position from = timeline->present.position;
    if (stop.undoes_step)
        timeline->steps.count--;
    else if (stop.prolongs_step && timeline->steps.count)
        timeline->steps.items[timeline->steps.count - 1].to = stop.position.moment;
    else if (stop.twin && is_before(from.moment, stop.position.moment))
        ARRAY_PUSH(&timeline->steps, (struct step){from, stop.position.moment, stop.twin});
    else if (!same_moment(from.moment, stop.position.moment))
        timeline->steps.count = 0;
    replica_free(timeline->present.replica);
    timeline->present = stop;
}

const struct stop *timeline_present(const struct timeline *timeline)
{
    return &timeline->present;
}

void timeline_settings_changed(struct timeline *timeline, enum purpose purpose)
{
    forget_pauses(timeline);
    if (purpose != FOR_WALKING)
        return;
    timeline->walked.from = timeline->walked.until = 0;
    timeline->steps.count = 0;
}

struct replica *timeline_latest(struct timeline *timeline, struct error *error)
{
    struct course *course = timeline->course;
    pthread_mutex_lock(&course->lock);
    struct replica *latest = checkpoints_copy_last(course, error);
    uint64_t last_block =
        course->legs.count ? course->legs.items[course->legs.count - 1].until - 1 : 0;
    pthread_mutex_unlock(&course->lock);
    if (!latest || replica_place(latest).block >= last_block)
        return latest;
    replica_free(latest); // the one that was there has been killed
    return checkpoints_run_to(course, last_block, course->client.interrupt, error);
}

bool timeline_take_news(struct timeline *timeline, struct observer observer)
{
    struct course *course = timeline->course;
    pthread_mutex_lock(&course->lock);
    struct buffer news = course->news;
    course->news = (struct buffer){0};
    pthread_mutex_unlock(&course->lock);
    for (size_t at = 0; at < news.size;) {
        struct message report;
        memcpy(&report, news.data + at, sizeof report);
        observer.handle(observer.context, report, news.data + at + sizeof report);
        at += sizeof report + report.size + 1;
    }
    free(news.data);
    return news.size > 0;
}

const char *timeline_trouble(struct timeline *timeline)
{
    pthread_mutex_lock(&timeline->course->lock);
    const char *trouble = timeline->course->trouble;
    pthread_mutex_unlock(&timeline->course->lock);
    return trouble;
}

bool timeline_is_empty(struct timeline *timeline)
{
    return course_is_empty(timeline->course);
}

bool timeline_await_end(struct timeline *timeline, struct error *error)
{
    return course_await(timeline->course, END_OF_TIME, &(uint64_t){0}, error);
}

uint64_t timeline_progress(struct timeline *timeline)
{
    struct course *course = timeline->course;
    pthread_mutex_lock(&course->lock);
    uint64_t event = course_event_near(course, course->awaited ? END_OF_TIME : timeline->progress);
    pthread_mutex_unlock(&course->lock);
    return event;
}

bool timeline_has_inspector(const struct timeline *timeline)
{
    return timeline->course->has_inspector;
}

bool timeline_await_event(struct timeline *timeline, uint64_t event, struct error *error)
{
    return course_find_event(timeline->course, event, &(struct place){0}, error);
}
