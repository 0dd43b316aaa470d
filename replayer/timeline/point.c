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

uint64_t point_blocks(const char *point)
{
    uint64_t parts[PARTS];
    return parse(point, parts) ? parts[BLOCKS] : 0;
}

void timeline_point(const struct timeline *timeline, const struct stop *stop,
                    char point[POINT_SIZE])
{
    struct place place = replica_place(stop->replica);
    snprintf(point, POINT_SIZE, "%d.%d.%" PRIu64 ".%" PRIu64 ".%" PRIu64, timeline->process,
             timeline->thread, place.event, place.block - place.event_block,
             stop->position.moment.index);
}

bool timeline_find_point(struct timeline *timeline, const char *point, struct position *position,
                         struct error *error)
{
    uint64_t parts[PARTS];
    struct place found;
    if (!parse(point, parts))
        return fail(error, "\"%.100s\" is not a point; one looks like 1.0.260.12.3", point);
    if (parts[PROCESS] != (uint64_t)timeline->process)
        return fail(error, "the point %s is in process %" PRIu64 ", and this is process %d", point,
                    parts[PROCESS], timeline->process);
    if (parts[THREAD] != (uint64_t)timeline->thread)
        return fail(error, "the point %s is in thread %" PRIu64 ", and this is thread %d", point,
                    parts[THREAD], timeline->thread);
    if (!find_start(timeline, error) ||
        !course_find_event(timeline->course, parts[EVENT], &found, error))
        return false;

    struct moment moment = {found.event_block + parts[BLOCKS], parts[INDEX]};
    bool plausible = found.event == parts[EVENT] && moment.block && moment.block >= parts[BLOCKS];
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
