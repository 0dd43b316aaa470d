#include "replayer/run/readings.h"

#include "replayer/run/tapes.h"

#include <stdlib.h>
#include <time.h>

struct gathering {
    reading_list *readings;
    bool with_dates;
};

static void note_reading(void *context, const struct event *event)
{
    const struct gathering *gathering = context;
    if (event->kind != EVENT_STRETCH && event->kind != EVENT_CLOCK && event->kind != EVENT_DATE)
        return;
    struct decoder fields = event_fields(event);
    int64_t first = decode_field(&fields).integer;
    struct reading reading = {.event = event->sequence, .time = decode_field(&fields).integer};
    if (event->kind == EVENT_STRETCH && reading.time)
        reading.kind = READING_STAMP;
    else if (event->kind == EVENT_CLOCK && first == CLOCK_MONOTONIC)
        reading.kind = READING_FINE;
    else if (event->kind == EVENT_CLOCK && first == CLOCK_MONOTONIC_COARSE)
        reading.kind = READING_COARSE;
    else if (event->kind == EVENT_CLOCK && first == CLOCK_REALTIME && gathering->with_dates)
        reading.kind = READING_WALL;
    else if (event->kind == EVENT_DATE && gathering->with_dates)
        reading = (struct reading){.event = event->sequence, .kind = READING_DATE, .time = first};
    else
        return;
    ARRAY_PUSH(gathering->readings, reading);
}

static int by_event(const void *left, const void *right)
{
    const struct reading *a = left, *b = right;
    return (a->event > b->event) - (a->event < b->event);
}

void readings_sort(reading_list *readings, size_t first)
{
    if (readings->count > first)
        qsort(readings->items + first, readings->count - first, sizeof *readings->items, by_event);
}

// Apart from stamps, the tape has the difference from the process's last reading of that clock, on
// whatever thread.
bool readings_add(struct reader *reader, const struct process *process, bool with_dates,
                  reading_list *readings, struct error *error)
{
    size_t first = readings->count;
    struct gathering gathering = {.readings = readings, .with_dates = with_dates};
    if (!tapes_scan_process(reader, process, note_reading, &gathering, error))
        return false;
    readings_sort(readings, first);
    uint64_t last[READING_DATE + 1] = {0};
    for (struct reading *at = readings->items + first; at < readings->items + readings->count; at++)
        if (at->kind != READING_STAMP)
            at->time = (int64_t)(last[at->kind] += (uint64_t)at->time);
    return true;
}
