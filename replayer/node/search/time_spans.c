// Estimates the time between two readings of the clock. The thread's computing is spread over its
// blocks, and the rest of the time is shared equally among its calls that can wait.
#include "replayer/node/search/state.h"
#include "replayer/run/readings.h"
#include "replayer/run/tapes.h"

#include <math.h>
#include <stdlib.h>

enum { NS_PER_US = 1000, NS_PER_MS = 1000000 };

// A shorter gap needs no estimate. The spans must fit in one request.
enum { SHORTEST_GAP_NS = 2 * NS_PER_MS, MOST_SPANS = 100000 };

// The fields of EVENT_SETTINGS that hold Node's start, by the steady clock and as a date.
enum { START_TIME_FIELD = 1, START_DATE_FIELD };

struct estimate {
    struct timeline *timeline;
    time_span_list *spans;
    reading_list readings;
    size_t next_reading;
    double steady_minus_date;

    // These describe the gap since the thread's last reading.
    struct time_mark last;
    ARRAY(uint64_t) waits; // their events
    double computing_ns;   // as far as the tape tells
};

// Where Node is a shared library, it has read the clocks before the tape begins. Otherwise these
// fields are zero.
static void note_start(void *context, const struct event *event)
{
    struct estimate *estimate = context;
    if (event->kind != EVENT_SETTINGS)
        return;
    struct field time = event_field(event, START_TIME_FIELD);
    struct field date = event_field(event, START_DATE_FIELD);
    int64_t time_ns;
    double date_us;
    if (time.size != sizeof time_ns || date.size != sizeof date_us)
        return;
    memcpy(&time_ns, time.data, sizeof time_ns);
    memcpy(&date_us, date.data, sizeof date_us);
    estimate->steady_minus_date = (double)time_ns - date_us * NS_PER_US;
}

// Node reads the steady clock and then the wall clock as it starts.
static bool relate_clocks(struct estimate *estimate, struct reader *reader,
                          const struct process *process, struct error *error)
{
    if (!tapes_scan_thread(reader, process, 0, note_start, estimate, error))
        return false;
    const struct reading *list = estimate->readings.items;
    for (size_t i = 1; i < estimate->readings.count && estimate->steady_minus_date == 0; i++)
        if (list[i].kind == READING_WALL && list[i - 1].kind < READING_WALL)
            estimate->steady_minus_date = (double)list[i - 1].time - (double)list[i].time;
    return true;
}

static double steady_time_of(const struct estimate *estimate, struct reading reading)
{
    if (reading.kind < READING_WALL)
        return (double)reading.time;
    double unit = reading.kind == READING_DATE ? NS_PER_MS : 1;
    return (double)reading.time * unit + estimate->steady_minus_date;
}

static struct time_mark mark_at(const struct estimate *estimate, uint64_t event)
{
    return (struct time_mark){.event = event,
                              .block = timeline_find_event(estimate->timeline, event).tick};
}

static void add_gap(struct estimate *estimate, uint64_t event, double nanoseconds)
{
    struct time_mark from = mark_at(estimate, estimate->last.event), end = mark_at(estimate, event);
    from.nanoseconds = estimate->last.nanoseconds;
    size_t waits = estimate->waits.count;
    if (from.block >= end.block || estimate->spans->count + waits >= MOST_SPANS)
        return;
    double gap = nanoseconds - from.nanoseconds;
    double computing = waits ? fmin(gap, estimate->computing_ns) : gap;
    double per_block = computing / (double)(end.block - from.block);
    for (size_t i = 0; i <= waits; i++) {
        struct time_mark until = i < waits ? mark_at(estimate, estimate->waits.items[i]) : end;
        until.nanoseconds = from.nanoseconds + per_block * (double)(until.block - from.block);
        ARRAY_PUSH(estimate->spans, (struct time_span){.from = from, .until = until});
        from = until;
        from.nanoseconds += waits ? (gap - computing) / (double)waits : 0;
    }
}

static void note_event(void *context, const struct event *event)
{
    struct estimate *estimate = context;
    const reading_list *readings = &estimate->readings;
    if (event->kind == EVENT_STRETCH)
        estimate->computing_ns += (double)event_field(event, 0).integer * NS_PER_MS;
    if (ends_wait(event->kind))
        ARRAY_PUSH(&estimate->waits, event->sequence);
    while (estimate->next_reading < readings->count &&
           readings->items[estimate->next_reading].event < event->sequence)
        estimate->next_reading++;
    if (estimate->next_reading == readings->count ||
        readings->items[estimate->next_reading].event != event->sequence)
        return;

    double now = steady_time_of(estimate, readings->items[estimate->next_reading]);
    if (estimate->last.event && now - estimate->last.nanoseconds >= SHORTEST_GAP_NS)
        add_gap(estimate, event->sequence, now);
    estimate->last = (struct time_mark){.event = event->sequence, .nanoseconds = now};
    estimate->waits.count = 0;
    estimate->computing_ns = 0;
}

bool cursor_estimate_times(struct cursor *cursor, struct reader *reader, time_span_list *spans,
                           struct error *error)
{
    const struct process *process = timeline_process(cursor->timeline);
    struct estimate estimate = {.timeline = cursor->timeline, .spans = spans};
    bool fine = cursor_await_end(cursor, error) &&
                readings_add(reader, process, true, &estimate.readings, error) &&
                relate_clocks(&estimate, reader, process, error) &&
                tapes_scan_thread(reader, process, cursor->thread, note_event, &estimate, error);
    free(estimate.readings.items);
    free(estimate.waits.items);
    return fine;
}
