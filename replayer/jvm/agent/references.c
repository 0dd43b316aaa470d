// Clears the references that the recording's collector cleared, at the same looks. See
// recorder/jvm/agent/references.h.
//
// The clearings are read ahead, so only the references that one of them names have to be held.
#include "recorder/jvm/agent/references.h"

#include "recorder/syscalls/map.h"
#include "replayer/agent/replaying.h"
#include "replayer/agent/streams.h"

#include <stdlib.h>

static struct clearing {
    uint64_t event;
    struct look look;
    struct serial_run *runs;
    size_t run_count;
} * clearings;
static size_t clearing_count, next_clearing;

// The runs of all clearings, in order.
static struct serial_run *doomed;
static size_t doomed_count, next_doomed;

static struct map held; // from a serial, plus one, to a global reference

// Gives an array that has room for one more item than `count`.
static void *with_room(void *items, size_t count, size_t size)
{
    if (count & (count - 1))
        return items;
    items = realloc(items, (count ? 2 * count : 1) * size);
    if (!items)
        abort();
    return items;
}

static void read_clearing(const struct event *event)
{
    struct decoder fields = event_fields(event);
    struct clearing clearing = {.event = event->sequence};
    clearing.look.serials = decode_field(&fields).integer;
    clearing.look.number = decode_field(&fields).integer;
    int64_t end = 0;
    for (struct field gap; (gap = decode_field(&fields)).type == FIELD_INTEGER;) {
        struct serial_run run = {.count = decode_field(&fields).integer};
        if (gap.integer < 0 || run.count <= 0 ||
            __builtin_add_overflow(end, gap.integer, &run.first) ||
            __builtin_add_overflow(run.first, run.count, &end))
            diverge("the tape has a damaged list of cleared references");
        clearing.runs = with_room(clearing.runs, clearing.run_count, sizeof run);
        clearing.runs[clearing.run_count++] = run;
        doomed = with_room(doomed, doomed_count, sizeof run);
        doomed[doomed_count++] = run;
    }
    clearings = with_room(clearings, clearing_count, sizeof clearing);
    clearings[clearing_count++] = clearing;
}

static int compare_clearings(const void *left, const void *right)
{
    const struct clearing *one = left, *other = right;
    return (one->event > other->event) - (one->event < other->event);
}

static int compare_runs(const void *left, const void *right)
{
    const struct serial_run *one = left, *other = right;
    return (one->first > other->first) - (one->first < other->first);
}

// Gives the number of the look at which the next clearing comes, while that many references have
// been made.
static int64_t due_look(int64_t serials)
{
    bool is_near =
        next_clearing < clearing_count && clearings[next_clearing].look.serials == serials;
    return is_near ? clearings[next_clearing].look.number : INT64_MAX;
}

void references_start(JNIEnv *jni)
{
    (void)jni;
    for (size_t thread = 0; thread < image->streams.size / sizeof(struct extent); thread++)
        for (struct stream ahead = *stream_of((int)thread); ahead.next.sequence != NO_EVENT;
             stream_advance(&ahead))
            if (ahead.next.kind == EVENT_CLEARING)
                read_clearing(&ahead.next);
    if (!clearing_count || !doomed_count)
        return;
    qsort(clearings, clearing_count, sizeof *clearings, compare_clearings);
    qsort(doomed, doomed_count, sizeof *doomed, compare_runs);
}

bool references_track(JNIEnv *jni, jobject reference, int64_t serial)
{
    if (due_look(serial + 1) != INT64_MAX)
        reference_class_set_due(jni, due_look(serial + 1));
    while (next_doomed < doomed_count &&
           doomed[next_doomed].first + doomed[next_doomed].count <= serial)
        next_doomed++;
    if (next_doomed == doomed_count || serial < doomed[next_doomed].first)
        return false;
    map_put(&held, (uintptr_t)serial + 1, JNI(NewGlobalRef, reference));
    return !JNI(IsInstanceOf, reference, reference_class.final_references);
}

// A final reference keeps its object for the finalizer, and only stops being active.
static void clear(JNIEnv *jni, int64_t serial)
{
    jobject reference = map_take(&held, (uintptr_t)serial + 1);
    if (!reference)
        diverge("the tape clears a reference that the program has not made");
    if (JNI(IsInstanceOf, reference, reference_class.final_references))
        JNI(SetObjectField, reference, reference_class.next, reference);
    else
        JNI(SetObjectField, reference, reference_class.referent, NULL);
    references_add_pending(jni, reference);
    JNI(DeleteGlobalRef, reference);
}

bool references_settle(JNIEnv *jni, struct look look)
{
    if (look.number < due_look(look.serials))
        return false;
    const struct clearing *clearing = &clearings[next_clearing++];
    references_put_on_tape(clearing->look, clearing->runs, clearing->run_count);
    references_take_collected(jni, false);
    for (size_t i = 0; i < clearing->run_count; i++)
        for (int64_t offset = 0; offset < clearing->runs[i].count; offset++)
            clear(jni, clearing->runs[i].first + offset);
    reference_class_set_due(jni, due_look(look.serials));
    return true;
}

void references_await(JNIEnv *jni)
{
    (void)jni;
    tape_yield();
}
