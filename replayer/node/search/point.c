// Points count blocks from the thread's last event, so that the recorder, which counts no blocks,
// can name one at each event.
#include "replayer/node/search/scouts.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { PROCESS, THREAD, EVENT, BLOCKS, INDEX, MARK, PARTS };

// Gives how many parts it has, or 0 if it is no point.
static int parse(const char *text, uint64_t parts[PARTS])
{
    memset(parts, 0, PARTS * sizeof *parts);
    for (int count = 1; count <= PARTS; count++) {
        char *end;
        errno = 0;
        parts[count - 1] = strtoull(text, &end, 10);
        if (!isdigit((unsigned char)*text) || errno || (*end && *end != '.') ||
            parts[PROCESS] > INT_MAX || parts[THREAD] > INT_MAX)
            return 0;
        if (!*end)
            return count >= BLOCKS ? count : 0;
        text = end + 1;
    }
    return 0;
}

// Tells apart the positions of one block.
static uint32_t mark_of(const struct position *position)
{
    enum { MARKS = 10000000 };
    const int32_t looks[] = {position->function.start, position->function.end,
                             position->instruction, (int32_t)position->depth, position->kind};
    return (uint32_t)(XXH3_64bits(looks, sizeof looks) % MARKS);
}

void write_point(char point[POINT_SIZE], int process, int thread, struct event_offset event_offset,
                 const struct position *sighting)
{
    int size = snprintf(point, POINT_SIZE, "%d.%d.%" PRIu64 ".%" PRIu64 ".%" PRIu32, process,
                        thread, event_offset.event, event_offset.blocks,
                        sighting ? (uint32_t)sighting->moment.index : 0);
    if (sighting)
        snprintf(point + size, POINT_SIZE - (size_t)size, ".%" PRIu32, mark_of(sighting));
}

void write_test_point(char point[POINT_SIZE], const struct mark *mark, bool is_end)
{
    snprintf(point, POINT_SIZE, "%d.%d.%" PRIu64 ".%" PRIu64, mark->process, mark->thread,
             mark->event, 2 * (uint64_t)mark->attempt + is_end);
}

bool is_test_point(const char *point)
{
    uint64_t parts[PARTS];
    return parse(point, parts) == INDEX;
}

uint64_t point_attempt(const char *point)
{
    return point_blocks(point) / 2;
}

bool point_is_test_end(const char *point)
{
    return point_blocks(point) % 2;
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

void cursor_point(const struct cursor *cursor, const struct cursor_stop *stop,
                  char point[POINT_SIZE])
{
    struct place place = replica_place(stop->replica);
    snprintf(point, POINT_SIZE, "%d.%d.%" PRIu64 ".%" PRIu64 ".%" PRIu64, cursor->process,
             cursor->thread, place.event, place.block - place.event_block,
             stop->position.moment.index);
}

bool cursor_find_point(struct cursor *cursor, const char *point, struct position *position,
                       struct error *error)
{
    uint64_t parts[PARTS];
    struct place found;
    int count = parse(point, parts);
    if (!count)
        return fail(error, "\"%.100s\" is not a point; one looks like 1.0.260.12.3", point);
    if (parts[PROCESS] != (uint64_t)cursor->process)
        return fail(error, "the point %s is in process %" PRIu64 ", and this is process %d", point,
                    parts[PROCESS], cursor->process);
    if (parts[THREAD] != (uint64_t)cursor->thread)
        return fail(error, "the point %s is in thread %" PRIu64 ", and this is thread %d", point,
                    parts[THREAD], cursor->thread);
    if (count == BLOCKS)
        return cursor_blame_event(cursor, parts[EVENT], position, error);
    if (is_test_point(point)) {
        const struct test_span *span =
            thread_tests_find(&cursor->course->tests, point_attempt(point));
        return span ? find_test_edge(cursor, span, point_is_test_end(point), position, error)
                    : fail(error, "this recording has no point %s", point);
    }
    if (!find_start(cursor, error) ||
        !course_find_event(cursor->course, parts[EVENT], &found, error))
        return false;

    struct moment moment = {found.event_block + parts[BLOCKS], parts[INDEX]};
    bool plausible = found.event == parts[EVENT] && moment.block && moment.block >= parts[BLOCKS];
    uint64_t last_block = 0;
    if (plausible && !course_await(cursor->course, moment.block, &last_block, error))
        return false;
    if (plausible && moment.block <= last_block) {
        if (!walk_window(cursor, moment.block, moment.block + 1, error))
            return false;
        ARRAY_EACH (candidate, &cursor->walked.positions) {
            *position = *candidate;
            if (position->moment.block == moment.block &&
                (count == PARTS ? mark_of(position) == parts[MARK] && !parts[INDEX]--
                                : position->moment.index == moment.index))
                return true;
        }
        if (count < PARTS && !moment.index) // a block may have no position
            return position_from(cursor, moment, position, error);
    }
    return fail(error, "this recording has no point %s", point);
}
