// Finds out which references the collector has cleared. See recorder/jvm/agent/references.h.
#include "recorder/jvm/agent/references.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { FIRST_CAPACITY = 1024 };

// The references that have been made and not yet cleared, in the order of their serials.
static struct tracked {
    jweak reference;
    int64_t serial : 63;
    uint64_t is_cleared : 1;
} * table;
static size_t count, capacity;

static jarray pinned; // the collector cannot run while this is held
static _Atomic uint32_t handler_is_waiting;

void references_start(JNIEnv *jni)
{
    pinned = JNI(NewGlobalRef, JNI(NewByteArray, 1));
}

// Drops the entries from `first` on whose references are cleared, or have been collected
// themselves.
static void compact_table(JNIEnv *jni, size_t first)
{
    size_t kept = first;
    for (size_t i = first; i < count; i++) {
        if (table[i].is_cleared || !address_in_handle(table[i].reference))
            JNI(DeleteWeakGlobalRef, table[i].reference);
        else
            table[kept++] = table[i];
    }
    count = kept;
}

static void make_room(JNIEnv *jni)
{
    compact_table(jni, 0);
    if (2 * count < capacity)
        return;
    capacity = capacity ? 2 * capacity : FIRST_CAPACITY;
    table = realloc(table, capacity * sizeof *table);
    if (!table)
        abort();
}

bool references_track(JNIEnv *jni, jobject reference, int64_t serial)
{
    if (count == capacity)
        make_room(jni);
    jweak handle = JNI(NewWeakGlobalRef, reference);
    if (!handle)
        return false;
    table[count++] = (struct tracked){.reference = handle, .serial = serial};
    return !JNI(IsInstanceOf, reference, reference_class.final_references);
}

// Taking HotSpot's list before the Reference Handler has seen it would leave that thread asleep. It
// needs no baton to wake, but a live debugger may have suspended it.
static void await_handler(void)
{
    const struct timespec limit = {.tv_sec = 1};
    if (handler_is_waiting)
        kernel_call(SYS_futex, &handler_is_waiting, FUTEX_WAIT_PRIVATE, true, &limit);
}

void references_await(JNIEnv *jni)
{
    handler_is_waiting = true;
    tape_yield();
    HOTSPOT("JVM_WaitForReferencePendingList", references_await)(jni);
    handler_is_waiting = false;
    kernel_call(SYS_futex, &handler_is_waiting, FUTEX_WAKE_PRIVATE, 1);
}

// Flags the entries of the `wanted` references that point to themselves, and gives the first. Most
// are young, so it starts at the end. It reads the heap directly, since the table may hold
// millions.
static size_t flag_cleared(JNIEnv *jni, size_t wanted)
{
    const size_t next = reference_class.next_offset, link = reference_class.discovered_offset;
    static const char null[sizeof(void *)];
    size_t first = count;
    void *held = JNI(GetPrimitiveArrayCritical, pinned, NULL);
    while (first && wanted) {
        struct tracked *entry = &table[--first];
        const char *reference = address_in_handle(entry->reference);
        if (!reference || !memcmp(reference + link, null, link - next))
            continue;
        jobject other = JNI(GetObjectField, entry->reference, reference_class.discovered);
        entry->is_cleared = JNI(IsSameObject, other, entry->reference);
        wanted -= entry->is_cleared;
        JNI(DeleteLocalRef, other);
    }
    JNI(ReleasePrimitiveArrayCritical, pinned, held, JNI_ABORT);
    return first;
}

bool references_settle(JNIEnv *jni, struct look look)
{
    reference_class_set_due(jni, INT64_MAX);
    if (!HOTSPOT("JVM_HasReferencePendingList", jboolean(JNIEnv *))(jni))
        return false;
    await_handler();
    size_t cleared = references_take_collected(jni, true), run_count = 0;
    size_t first = flag_cleared(jni, cleared);
    struct serial_run *runs = calloc(cleared + 1, sizeof *runs);
    if (!runs)
        abort();
    for (const struct tracked *entry = table + first; entry < table + count; entry++) {
        jobject reference = entry->is_cleared ? JNI(NewLocalRef, entry->reference) : NULL;
        if (!reference)
            continue;
        references_add_pending(jni, reference);
        JNI(DeleteLocalRef, reference);
        if (!run_count || runs[run_count - 1].first + runs[run_count - 1].count != entry->serial)
            runs[run_count++].first = entry->serial;
        runs[run_count - 1].count++;
    }
    compact_table(jni, first);
    if (run_count)
        references_put_on_tape(look, runs, run_count);
    free(runs);
    return run_count;
}
