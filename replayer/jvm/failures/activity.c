#include "replayer/jvm/failures/activity.h"

#include "replayer/run/tapes.h"

#include <stdlib.h>

enum { RECENT_MS = 200, NS_PER_MS = 1000000 };

struct reading {
    uint64_t event;
    int64_t ns;
};

struct tape_scan {
    struct jvm_activity *activity;
    int signal;
    ARRAY(struct reading) readings; // of the clock
    struct thread_activity thread;
};

static void note_ending(void *context, const struct event *event)
{
    struct tape_scan *scan = context;
    struct jvm_activity *activity = scan->activity;
    activity->has_exited |= event->kind == EVENT_LAST_WORDS;
    if (event->kind == EVENT_SIGNAL && !activity->signal_event &&
        event_field(event, 0).integer == scan->signal)
        activity->signal_event = event->sequence;
}

static bool may_wait(uint64_t kind)
{
    static const uint64_t calls[] = {SYS_read,   SYS_readv,   SYS_recvfrom, SYS_recvmsg,
                                     SYS_accept, SYS_accept4, SYS_connect,  SYS_waitid};
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (kind == EVENT_SYSTEM_CALL + calls[i])
            return true;
    return ends_wait(kind);
}

static void note_activity(void *context, const struct event *event)
{
    struct tape_scan *scan = context;
    if (scan->activity->signal_event && event->sequence > scan->activity->signal_event)
        return;
    if (event->kind == EVENT_STRETCH) {
        ARRAY_PUSH(&scan->readings,
                   (struct reading){.event = event->sequence, .ns = event_field(event, 1).integer});
        return;
    }
    scan->thread.last_event = event->sequence;
    if (ends_wait(event->kind))
        scan->thread.last_wait = event->sequence;
}

static uint64_t first_recent_event(const struct tape_scan *scan, uint64_t quiet_ms)
{
    uint64_t first = UINT64_MAX;
    int64_t latest_ms = 0;
    if (quiet_ms >= RECENT_MS)
        return first;
    ARRAY_EACH (reading, &scan->readings)
        if (reading->ns / NS_PER_MS > latest_ms)
            latest_ms = reading->ns / NS_PER_MS;
    ARRAY_EACH (reading, &scan->readings)
        if (reading->event < first &&
            latest_ms - reading->ns / NS_PER_MS < RECENT_MS - (int64_t)quiet_ms)
            first = reading->event;
    return first;
}

bool jvm_activity_read(struct process_search search, uint64_t quiet_ms,
                       struct jvm_activity *activity, struct error *error)
{
    *activity = (struct jvm_activity){0};
    bool has_hung = run_fact(reader_run(search.reader), search.process->id, FACT_TIMEOUT);
    struct tape_scan scan = {.activity = activity,
                             .signal = has_hung ? -1 : search.process->status - SIGNALLED};
    bool fine = tapes_scan_process(search.reader, search.process, note_ending, &scan, error);
    for (int thread = 0; fine && thread < search.process->threads; thread++) {
        scan.thread = (struct thread_activity){0};
        fine =
            tapes_scan_thread(search.reader, search.process, thread, note_activity, &scan, error);
        ARRAY_PUSH(&activity->threads, scan.thread);
    }
    activity->first_recent_event = first_recent_event(&scan, activity->signal_event ? 0 : quiet_ms);
    free(scan.readings.items);
    return fine;
}

// A loop that prints spends much of its time in system calls.
bool jvm_was_busy(const struct jvm_activity *activity, const struct jvm_thread *thread)
{
    if (thread->status.is_unmounted || (size_t)thread->number >= activity->threads.count ||
        may_wait(thread->status.next_event) || !thread->frames.count)
        return false;
    const struct thread_activity *own = &activity->threads.items[thread->number];
    return own->last_wait < activity->first_recent_event &&
           (thread->status.wait == WAIT_NONE || own->last_event >= activity->first_recent_event);
}
