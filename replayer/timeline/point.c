#include "replayer/timeline/point.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PROCESS, THREAD, EVENT, FIRST_PART, MOST_NUMBERS = FIRST_PART + POINT_MOST_PARTS };

// Gives how many numbers the text has, or 0 if it is anything but numbers with dots between.
static int read_numbers(const char *text, uint64_t numbers[MOST_NUMBERS])
{
    for (int count = 1; count <= MOST_NUMBERS; count++) {
        if (!isdigit((unsigned char)*text))
            return 0;
        char *end;
        errno = 0;
        numbers[count - 1] = strtoull(text, &end, 10);
        if (errno || (*end && *end != '.'))
            return 0;
        if (!*end)
            return count;
        text = end + 1;
    }
    return 0;
}

struct point point_of(const char *text)
{
    uint64_t numbers[MOST_NUMBERS] = {0};
    int count = read_numbers(text, numbers);
    if (count < FIRST_PART || !numbers[PROCESS] || numbers[PROCESS] > INT_MAX ||
        numbers[THREAD] > INT_MAX)
        return (struct point){0};
    struct point point = {.process = (int)numbers[PROCESS],
                          .thread = (int)numbers[THREAD],
                          .event = numbers[EVENT],
                          .part_count = count - FIRST_PART};
    memcpy(point.parts, &numbers[FIRST_PART], sizeof point.parts);
    return point;
}

bool point_parse(const char *text, struct point *point, struct error *error)
{
    *point = point_of(text);
    if (!point->process)
        return fail_as(error, ERROR_INVALID,
                       "\"%.100s\" is not a point; one looks like 1.0.260.12.3", text);
    return true;
}

void point_format(struct point point, char text[POINT_SIZE])
{
    int size =
        snprintf(text, POINT_SIZE, "%d.%d.%" PRIu64, point.process, point.thread, point.event);
    for (int i = 0; i < point.part_count; i++)
        size += snprintf(text + size, POINT_SIZE - (size_t)size, ".%" PRIu64, point.parts[i]);
}

bool point_equals(struct point a, struct point b)
{
    return a.process == b.process && a.thread == b.thread && a.event == b.event &&
           a.part_count == b.part_count && memcmp(a.parts, b.parts, sizeof a.parts) == 0;
}

bool point_check_owner(struct point point, int process, int thread, struct error *error)
{
    char text[POINT_SIZE];
    point_format(point, text);
    if (point.process != process)
        return fail_as(error, ERROR_INVALID,
                       "the point %s is in process %d, and this is process %d", text, point.process,
                       process);
    if (point.thread != thread)
        return fail_as(error, ERROR_INVALID, "the point %s is in thread %d, and this is thread %d",
                       text, point.thread, thread);
    return true;
}

bool point_fail_missing(struct point point, struct error *error)
{
    char text[POINT_SIZE];
    point_format(point, text);
    return fail_as(error, ERROR_INVALID,
                   "this recording has no point %s; it may be from another recording", text);
}

struct point point_of_test(const struct mark *mark, bool is_end)
{
    return (struct point){.process = mark->process,
                          .thread = mark->thread,
                          .event = mark->event,
                          .parts = {2 * (uint64_t)mark->attempt + is_end},
                          .part_count = 1};
}

bool point_is_test(struct point point)
{
    return point.part_count == 1;
}

uint64_t point_attempt(struct point point)
{
    return point.parts[0] / 2;
}

bool point_is_test_end(struct point point)
{
    return point.parts[0] % 2;
}
