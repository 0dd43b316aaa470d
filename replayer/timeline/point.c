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

void timeline_point(const struct timeline *timeline, char point[POINT_SIZE])
{
    struct place place = replica_place(timeline->present);
    snprintf(point, POINT_SIZE, "%d.%d.%" PRIu64 ".%" PRIu64 ".%" PRIu64, timeline->process,
             timeline->thread, place.event, place.block - place.event_block,
             timeline->now.moment.index);
}

// The place where the thread makes `event`, or else its first event after that.
static bool find_event(struct timeline *timeline, uint64_t event, struct place *place,
                       struct error *error)
{
    struct replica *base = timeline->checkpoints.list.items->replica;
    ARRAY_EACH (checkpoint, &timeline->checkpoints.list)
        if (replica_place(checkpoint->replica).event <= event)
            base = checkpoint->replica;
    *place = replica_place(base);
    if (place->event >= event)
        return true;

    struct replica *scout = replica_fork(base, error);
    if (!scout)
        return false;
    enum outcome outcome = replica_order(scout, (struct message){ORDER_RUN_TO_EVENT, .a = event},
                                         NULL, (struct observer){0}, error);
    *place = replica_place(scout);
    replica_free(scout);
    return outcome == OUTCOME_STOPPED || outcome == OUTCOME_ENDED ||
           fail_unexpected(outcome, error);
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
    if (place.event == parts[EVENT] && moment.block && moment.block >= parts[BLOCKS] &&
        moment.block <= timeline->checkpoints.last_block) {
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
