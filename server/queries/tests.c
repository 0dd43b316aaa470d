#include "server/queries/tests.h"

#include "base/json_text.h"
#include "recorder/syscalls/kinds.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

// A recording without marks cannot say which attempt a point means, so it gets the event's own.
void test_point(const struct run *run, const struct test_attempt *attempt, bool is_end,
                char point[POINT_SIZE])
{
    const struct mark *mark = is_end && attempt->end ? attempt->end : attempt->start;
    const struct process *process = &run->processes.items[mark->process - 1];
    bool has_marks = process->rules >= RULES_WITH_MARKS;

    // A JVM makes an event right after each mark, and its points name no thread.
    struct mark named = *mark;
    if (runs_java(process)) {
        named.thread = 0;
        named.event += has_marks;
    }
    if (has_marks)
        point_format(point_of_test(&named, is_end), point);
    else
        snprintf(point, POINT_SIZE, "%d.%d.%" PRIu64 ".0.0", named.process, named.thread,
                 named.event);
}

double test_duration_ms(const struct test_log *log, const struct test *test)
{
    double total = 0;
    ARRAY_EACH (index, &test->attempts) {
        const struct test_attempt *attempt = &log->attempts.items[*index];
        if (!attempt->end || !attempt->start->time_ns)
            return -1;
        total += (double)(attempt->end->time_ns - attempt->start->time_ns);
    }
    return round(total / 1e3) / 1e3;
}

json_t *test_json(const struct run *run, const struct test_log *log, const struct test *test)
{
    const struct test_attempt *last = test_last_attempt(log, test);
    char start[POINT_SIZE], end[POINT_SIZE];
    test_point(run, &log->attempts.items[test->attempts.items[0]], false, start);
    test_point(run, last, true, end);
    double duration_ms = test_duration_ms(log, test);
    return json_pack("{so so? so? ss sI so? si ss ss}", "name", json_text(test->name), "file",
                     *test->file ? json_text(test->file) : NULL, "line",
                     test->line ? json_integer(test->line) : NULL, "status",
                     test_status_name(test->status), "attempts", (json_int_t)test->attempts.count,
                     "durationMs", duration_ms < 0 ? NULL : json_real(duration_ms), "process",
                     last->start->process, "start", start, "end", end);
}
