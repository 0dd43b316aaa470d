#include "recorder/jvm/agent/references.h"

#include "recorder/jvm/agent/management.h"
#include "recorder/syscalls/imports.h"
#include "recorder/syscalls/modules.h"

#include <time.h>

static bool is_counting;
static int64_t serials;
static jobject volatile pending; // the head of a list, which `discovered` links
static volatile bool collection_was_asked_for, has_discovered;
static bool (*real_discover)(void *, void *, int);

// Only the last collection before memory runs out clears all soft references, and the reference
// processor then points to that policy.
static bool is_last_resort(void *const *processor)
{
    enum { WORDS = 16 };
    const void *policy = *(void **)hotspot_address(JVM_ALWAYS_CLEAR);
    for (int i = 0; i < WORDS; i++)
        if (processor[i] == policy)
            return true;
    return false;
}

// The `next` field is unused until a reference is enqueued, so it points to the reference itself in
// those that may be cleared. HotSpot reads it in a final reference, which therefore has no such
// mark.
static bool is_tracked(const char *reference, int kind)
{
    if (kind == reference_class.final_kind)
        return !replaying;
    const char *next = reference + reference_class.next_offset;
    bool is_compressed = reference_class.discovered_offset - reference_class.next_offset == 4;
    return is_compressed ? *(const uint32_t *)next : *(const uint64_t *)next;
}

// A replay whose heap fills a little sooner than the recording's did has to free what it can. Under
// earlier rules each mode cleared references by itself, and only where both had to collect.
static bool may_clear(const void *reference, int kind, bool is_forced)
{
    if (!tape_has_rules(RULES_WITH_CLEARINGS))
        return collection_was_asked_for || is_forced;
    if (!is_counting || !is_tracked(reference, kind))
        return false;
    return is_forced || (!replaying && (collection_was_asked_for || reference_class_counts_all()));
}

// The collector asks this of each reference that it meets. The answer false makes it a strong one.
static bool discover(void *processor, void *reference, int kind)
{
    bool is_forced = !collection_was_asked_for && is_last_resort(processor);
    if (is_forced)
        tape_warn_soon(WARN_OF_MEMORY);
    bool is_discovered = (tape_abandoned || may_clear(reference, kind, is_forced)) &&
                         real_discover(processor, reference, kind);
    has_discovered |= is_discovered;
    return is_discovered;
}

void references_follow(void)
{
    enum { FIRST_FUNCTION = 2 };
    void **slot = (void **)hotspot_address(JVM_DISCOVERER) + FIRST_FUNCTION, *ours = discover;
    real_discover = *slot;
    patch_code(slot, &ours, sizeof ours);
}

static void on_collection(jvmtiEnv *environment)
{
    (void)environment;
    if (has_discovered && is_counting)
        reference_class_make_due();
    has_discovered = false;
    notifications_note_collection(collection_was_asked_for);
}

void references_load(jvmtiEventCallbacks *callbacks)
{
    if (!tape_has_rules(RULES_WITH_CLEARINGS))
        return;
    JVMTI(AddCapabilities, &(jvmtiCapabilities){.can_redefine_classes = 1,
                                                .can_generate_garbage_collection_events = 1});
    callbacks->GarbageCollectionFinish = on_collection;
    if (!replaying)
        JVMTI(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, NULL);
}

void references_begin(JNIEnv *jni)
{
    if (!tape_has_rules(RULES_WITH_CLEARINGS))
        return;
    if (!reference_class_change(jni)) {
        JNI(ExceptionClear);
        tape_abandon("the JVM would not let reprise follow its weak references");
        return;
    }
    references_start(jni);
    is_counting = true;
}

void references_put_on_tape(struct look look, const struct serial_run *runs, size_t count)
{
    tape_begin(EVENT_CLEARING);
    tape_integer(look.serials);
    tape_integer(look.number);
    for (size_t i = 0; i < count; i++) {
        tape_integer(runs[i].first - (i ? runs[i - 1].first + runs[i - 1].count : 0));
        tape_integer(runs[i].count);
    }
    tape_end();
}

void references_add_pending(JNIEnv *jni, jobject reference)
{
    jobject rest = pending;
    JNI(SetObjectField, reference, reference_class.discovered, rest);
    pending = JNI(NewGlobalRef, reference);
    JNI(DeleteGlobalRef, rest);
}

static jobject take_pending(JNIEnv *jni);

size_t references_take_collected(JNIEnv *jni, bool marks)
{
    size_t count = 0;
    jobject each = HOTSPOT("JVM_GetAndClearReferencePendingList", take_pending)(jni);
    for (; each; count++) {
        jobject next = JNI(GetObjectField, each, reference_class.discovered);
        JNI(SetObjectField, each, reference_class.discovered, marks ? each : NULL);
        JNI(DeleteLocalRef, each);
        each = next;
    }
    return count;
}

void references_yield_while(bool (*is_behind)(void))
{
    enum { NAP_NS = 50000, MOST_NAPS = 1000 };
    tape_yield();
    for (int naps = 0; !replaying && is_behind() && naps < MOST_NAPS; naps++)
        kernel_call(SYS_nanosleep, &(struct timespec){.tv_nsec = NAP_NS}, NULL);
    tape_turn(EVENT_TURN);
}

static bool are_pending(void)
{
    return pending;
}

// A program that allocates quickly relies on the Reference Handler, and after that on the threads
// of cleaners and finalizers, to keep up with it.
static void let_others_clean_up(void)
{
    enum { TURNS = 2 };
    references_yield_while(are_pending);
    for (int i = 0; i < TURNS; i++) {
        tape_offer_turn();
        tape_turn(EVENT_TURN);
    }
}

EXPORTED jboolean Java_java_lang_ref_RepriseLooks_track(JNIEnv *jni, jclass class,
                                                        jobject reference)
{
    (void)class;
    return is_counting && is_java_thread_on_tape() && references_track(jni, reference, serials++);
}

// If this gives true, the caller looks again.
EXPORTED jboolean Java_java_lang_ref_RepriseLooks_settle(JNIEnv *jni, jclass class, jlong number)
{
    (void)class;
    if (tape_abandoned)
        reference_class_set_due(jni, INT64_MAX);
    if (!is_counting || !is_java_thread_on_tape() ||
        !references_settle(jni, (struct look){.serials = serials, .number = number}))
        return false;
    let_others_clean_up();
    return true;
}

// Gives whether HotSpot's own list is hidden from this thread.
static bool look_from_native(JNIEnv *jni)
{
    if (!is_counting || !is_java_thread_on_tape())
        return false;
    references_settle(jni,
                      (struct look){.serials = serials, .number = reference_class_count_look(jni)});
    return true;
}

static jobject take_pending(JNIEnv *jni)
{
    if (!look_from_native(jni) && !pending)
        return HOTSPOT("JVM_GetAndClearReferencePendingList", take_pending)(jni);
    jobject head = JNI(NewLocalRef, pending);
    JNI(DeleteGlobalRef, pending);
    pending = NULL;
    return head;
}

static jboolean has_pending(JNIEnv *jni)
{
    bool is_hidden = look_from_native(jni);
    return pending || (!is_hidden && HOTSPOT("JVM_HasReferencePendingList", has_pending)(jni));
}

static void await_pending(JNIEnv *jni)
{
    if (pending)
        return;
    if (!is_java_thread_on_tape()) {
        HOTSPOT("JVM_WaitForReferencePendingList", await_pending)(jni);
        return;
    }
    references_await(jni);
    tape_turn(EVENT_WAIT);
}

// A replay clears first, so that its collection frees as much as the recording's did.
static void collect(void)
{
    JNIEnv *jni;
    (*java_vm)->GetEnv(java_vm, (void **)&jni, JNI_VERSION_9);
    if (replaying)
        look_from_native(jni);
    collection_was_asked_for = true;
    HOTSPOT("JVM_GC", collect)();
    collection_was_asked_for = false;
    if (!replaying)
        look_from_native(jni);
    notifications_catch_up();
}

void *references_find_hook(const char *name)
{
    static const struct import hooks[] = {
        {"JVM_GC", collect},
        {"JVM_WaitForReferencePendingList", await_pending},
        {"JVM_GetAndClearReferencePendingList", take_pending},
        {"JVM_HasReferencePendingList", has_pending},
    };
    return imports_find(hooks, COUNT_OF(hooks), name);
}
