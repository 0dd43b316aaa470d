// Gives an evaluation the recorded time in performance.now(), process.hrtime() and
// process.uptime().
#include "recorder/syscalls/clocks.h"
#include "replayer/node/agent/debugger.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static struct time_span *spans;
static size_t span_count, next_span;

void evaluation_clock_set_spans(const struct time_span *list, size_t count)
{
    spans = malloc(count * sizeof *list + 1);
    if (!spans)
        abort();
    memcpy(spans, list, count * sizeof *list);
    span_count = count;
}

int64_t evaluation_clock_at(uint64_t block)
{
    while (next_span < span_count && spans[next_span].until.event <= current_event())
        next_span++;
    if (next_span == span_count || spans[next_span].from.event > current_event())
        return own_steady_reading;
    struct time_mark from = spans[next_span].from, until = spans[next_span].until;
    double share = (double)(block - from.block) / (double)(until.block - from.block + 1);
    double time = from.nanoseconds + share * (until.nanoseconds - from.nanoseconds);
    return MAX(own_steady_reading, (int64_t)time);
}

// The time stands still, so V8 itself must still get the real clock.
NODE_HOOK(uint64_t, uv_hrtime, void)
{
    if (on_tape() || engine_reads_clock || pinned_reading || !own_steady_reading)
        return real_uv_hrtime();
    return (uint64_t)own_steady_reading;
}
