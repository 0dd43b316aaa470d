#include "replayer/run/overview.h"

#include "replayer/process/start_ops.h"
#include "replayer/run/readings.h"
#include "replayer/run/tapes.h"

#include <math.h>
#include <stdlib.h>
#include <sys/syscall.h>

// At most about this many readings of the clock are kept, spread evenly over the run.
enum { MOST_READINGS = 8 * OVERVIEW_SLICES };

// An event loop is woken with a write of this size.
enum { WAKE_UP_BYTES = 8 };

// Both ends of a long gap are kept, or a wait would be spread over the events around it.
static void choose_readings(struct overview *overview, const reading_list *readings, double run_ms)
{
    struct timed_event skipped = {0};
    double finest = run_ms / MOST_READINGS;
    ARRAY_PUSH(&overview->clock, skipped);
    ARRAY_EACH (reading, readings) {
        double ms = ((double)reading->time - (double)readings->items->time) / 1e6;
        struct timed_event last = overview->clock.items[overview->clock.count - 1];
        if (ms <= skipped.ms || reading->event <= skipped.event)
            continue;
        if (ms - skipped.ms >= finest && skipped.event > last.event)
            ARRAY_PUSH(&overview->clock, skipped);
        skipped = (struct timed_event){.event = reading->event, .ms = ms};
        if (ms - last.ms >= finest)
            ARRAY_PUSH(&overview->clock, skipped);
    }
}

static bool read_clock(struct reader *reader, struct overview *overview, struct error *error)
{
    const struct run *run = reader_run(reader);
    reading_list readings = {0};
    bool fine = true;
    ARRAY_EACH (process, &run->processes)
        fine = fine && readings_add(reader, process, false, &readings, error);
    readings_sort(&readings, 0);
    choose_readings(overview, &readings, fmax(1, (double)run->duration_ms));
    free(readings.items);

    // What came after the last reading shares a sliver at the end.
    uint64_t events = 0;
    ARRAY_EACH (process, &run->processes)
        events += process->events;
    struct timed_event last = overview->clock.items[overview->clock.count - 1];
    overview->duration_ms = fmax(1, last.ms * 1.01);
    ARRAY_PUSH(&overview->clock,
               (struct timed_event){.event = (events > last.event ? events : last.event) + 1,
                                    .ms = overview->duration_ms});
    return fine;
}

struct lane_scan {
    const struct overview *overview;
    struct lane *lane;
    bool is_own_thread, is_stamped, has_begun, has_waited;
    size_t clock_index; // before the last event
    double ms;          // of that event
};

static double advance_to(struct lane_scan *scan, uint64_t event)
{
    const struct timed_event *clock = scan->overview->clock.items;
    while (scan->clock_index + 2 < scan->overview->clock.count &&
           clock[scan->clock_index + 1].event <= event)
        scan->clock_index++;
    const struct timed_event *from = &clock[scan->clock_index], *to = from + 1;
    double part = (double)(event - from->event) / (double)(to->event - from->event);
    return from->ms + (to->ms - from->ms) * fmin(part, 1);
}

static size_t slice_number(const struct overview *overview, double ms)
{
    return (size_t)fmin(ms / overview->duration_ms * OVERVIEW_SLICES, OVERVIEW_SLICES - 1);
}

static struct slice *slice_of(struct lane *lane, size_t number)
{
    size_t index = number > lane->first_slice ? number - lane->first_slice : 0;
    while (lane->slices.count <= index)
        ARRAY_PUSH(&lane->slices, (struct slice){0});
    return &lane->slices.items[index];
}

static int64_t bytes_moved(const struct event *event)
{
    static const uint64_t calls[] = {SYS_read,    SYS_readv,   SYS_pread64,  SYS_preadv,
                                     SYS_write,   SYS_writev,  SYS_pwrite64, SYS_pwritev,
                                     SYS_recvmsg, SYS_sendmsg, SYS_recvfrom, SYS_sendto};
    struct decoder fields = event_fields(event);
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (event->kind == EVENT_SYSTEM_CALL + calls[i])
            return decode_field(&fields).integer;
    return 0;
}

static void add_busy_time(struct lane_scan *scan, double from, double to)
{
    const struct overview *overview = scan->overview;
    double width = overview->duration_ms / OVERVIEW_SLICES;
    for (size_t i = slice_number(overview, from); i <= slice_number(overview, to); i++)
        slice_of(scan->lane, i)->busy_ms +=
            (float)fmax(0, fmin(to, (double)(i + 1) * width) - fmax(from, (double)i * width));
}

// A wait is only known to have ended by the reading after it.
static void add_event_to_lane(void *context, const struct event *event)
{
    struct lane_scan *scan = context;
    struct lane *lane = scan->lane;
    double before = scan->ms;
    bool has_begun = scan->has_begun;
    if (event->kind == EVENT_STRETCH) // That only gives the time of the next event.
        return;
    scan->ms = advance_to(scan, event->sequence);
    if (scan->is_own_thread) {
        if (!lane->first_event) {
            lane->first_event = event->sequence;
            lane->first_slice = slice_number(scan->overview, scan->ms);
        }
        if (has_begun && !ends_wait(event->kind) && !scan->has_waited)
            add_busy_time(scan, before, scan->ms);
        scan->has_begun = true;
        scan->has_waited = ends_wait(event->kind) && !scan->is_stamped;
        lane->last_event = event->sequence > lane->last_event ? event->sequence : lane->last_event;
    }
    int64_t bytes = bytes_moved(event);
    if (bytes > 0 && bytes != WAKE_UP_BYTES)
        slice_of(lane, slice_number(scan->overview, scan->ms))->bytes += (float)bytes;
}

static bool add_lanes(struct reader *reader, const struct process *process,
                      struct overview *overview, struct error *error)
{
    const struct start_ops *ops = runtime_of(process)->start;
    size_t main_lane = overview->lanes.count, workers = 0;
    for (int thread = 0; thread < process->threads; thread++) {
        bool is_worker =
            workers < process->workers.count && process->workers.items[workers].thread == thread;
        bool has_lane = !thread || is_worker;
        workers += is_worker;
        if (has_lane)
            ARRAY_PUSH(&overview->lanes, (struct lane){.process = process->id, .thread = thread});
        struct lane_scan scan = {
            .overview = overview,
            .lane = &overview->lanes.items[has_lane ? overview->lanes.count - 1 : main_lane],
            .is_own_thread = has_lane || ops->threads_share_timeline,
            .is_stamped = ops->stamps_waits,
        };
        if (!tapes_scan_thread(reader, process, thread, add_event_to_lane, &scan, error))
            return false;
    }
    return true;
}

bool overview_read(struct reader *reader, struct overview *overview, struct error *error)
{
    *overview = (struct overview){0};
    bool fine = read_clock(reader, overview, error);
    ARRAY_EACH (process, &reader_run(reader)->processes)
        fine = fine && add_lanes(reader, process, overview, error);
    return fine;
}

void overview_free(struct overview *overview)
{
    ARRAY_EACH (lane, &overview->lanes)
        free(lane->slices.items);
    free(overview->lanes.items);
    free(overview->clock.items);
}
