// Points count blocks from the thread's last event, so that the recorder, which counts no blocks,
// can name one at each event.
#include "replayer/timeline/scouts.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { PROCESS, THREAD, EVENT, BLOCKS, INDEX, PARTS };

static bool parse(const char *text, uint64_t parts[PARTS])
{
    for (int i = 0; i < PARTS; i++) {
        char *end;
        errno = 0;
        parts[i] = strtoull(text, &end, 10);
        if (!isdigit((unsigned char)*text) || errno || *end != (i + 1 < PARTS ? '.' : 0))
            return false;
        text = end + 1;
    }
    return parts[PROCESS] <= INT_MAX && parts[THREAD] <= INT_MAX;
}

int point_process(const char *point)
{
    uint64_t parts[PARTS];
    return parse(point, parts) ? (int)parts[PROCESS] : 0;
}

int point_thread(const char *point)
{
    uint64_t parts[PARTS];
    return parse(point, parts) ? (int)parts[THREAD] : 0;
}

uint64_t point_event(const char *point)
{
    uint64_t parts[PARTS];
    return parse(point, parts) ? parts[EVENT] : 0;
}

void timeline_point(const struct timeline *timeline, const struct stop *stop,
                    char point[POINT_SIZE])
{
    struct place place = replica_place(stop->replica);
    snprintf(point, POINT_SIZE, "%d.%d.%" PRIu64 ".%" PRIu64 ".%" PRIu64, timeline->process,
             timeline->thread, place.event, place.block - place.event_block,
             stop->position.moment.index);
}

static bool is_past_event(struct place place, const void *event)
{
    return place.event > *(const uint64_t *)event;
}

static bool has_made_event(struct place place, const void *event)
{
    return place.event >= *(const uint64_t *)event;
}

// The place where the thread makes `event`, or else its first event after that.
static bool find_event(struct timeline *timeline, uint64_t event, struct place *place,
                       struct error *error)
{
    struct course *course = timeline->course;
    struct replica *scout =
        find_start(timeline, error) && course_await_place(course, has_made_event, &event, error)
            ? checkpoints_copy_before(course, is_past_event, &event, error)
            : NULL;
    bool fine = scout && (has_made_event(replica_place(scout), &event) ||
                          run_errand(scout, (struct message){ORDER_RUN_TO_EVENT, .a = event}, NULL,
                                     (struct observer){0}, error));
    if (fine)
        *place = replica_place(scout);
    replica_free(scout);
    return fine;
}

bool timeline_find_point(struct timeline *timeline, const char *point, struct position *position,
                         struct error *error)
{
    uint64_t parts[PARTS];
    struct place place;
    if (!parse(point, parts))
        return fail(error, "\"%.100s\" is not a point; one looks like 1.0.260.12.3", point);
    if (parts[PROCESS] != (uint64_t)timeline->process)
        return fail(error, "the point %s is in process %" PRIu64 ", and this is process %d", point,
                    parts[PROCESS], timeline->process);
    if (parts[THREAD] != (uint64_t)timeline->thread)
        return fail(error, "the point %s is in thread %" PRIu64 ", and this is thread %d", point,
                    parts[THREAD], timeline->thread);
    if (!find_event(timeline, parts[EVENT], &place, error))
        return false;

    struct moment moment = {place.event_block + parts[BLOCKS], parts[INDEX]};
    bool plausible = place.event == parts[EVENT] && moment.block && moment.block >= parts[BLOCKS];
    uint64_t last_block = 0;
    if (plausible && !course_await(timeline->course, moment.block, &last_block, error))
        return false;
    if (plausible && moment.block <= last_block) {
        if (!walk_window(timeline, moment.block, moment.block + 1, error))
            return false;
        ARRAY_EACH (candidate, &timeline->walked.positions) {
            *position = *candidate;
            if (position->moment.block == moment.block && position->moment.index == moment.index)
                return true;
        }
    }
    return fail(error, "this recording has no point %s", point);
}
