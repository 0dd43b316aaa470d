#include "server/queries/test_json.h"

#include "base/json_text.h"
#include "recorder/syscalls/kinds.h"
#include "replayer/queries/query_ops.h"

#include <math.h>

// Gives the time that all its attempts took, or a number below 0 if that is not known.
static double duration_of(const struct test_log *log, const struct test *test)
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
    struct point start = test_edge(run, &log->attempts.items[test->attempts.items[0]], false);
    struct point end = test_edge(run, last, true);
    double duration_ms = duration_of(log, test);
    return json_pack("{so so? so? ss sI so? si so so}", "name", json_text(test->name), "file",
                     *test->file ? json_text(test->file) : NULL, "line",
                     test->line ? json_integer(test->line) : NULL, "status",
                     test_status_name(test->status), "attempts", (json_int_t)test->attempts.count,
                     "durationMs", duration_ms < 0 ? NULL : json_real(duration_ms), "process",
                     last->start->process, "start", answer_point(start), "end", answer_point(end));
}
