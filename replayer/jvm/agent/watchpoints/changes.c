// Watches the slot of the object that is being followed, in one of the ways of `enum watch_mode`.
#include "recorder/jvm/agent/bytecodes.h"
#include "replayer/jvm/agent/listings.h"
#include "replayer/jvm/agent/watchpoints/watchpoints.h"

#include <classfile_constants.h>

// A trap that has given up on a hot page tries again at each event, for this many writes.
enum { PATIENCE_PER_EVENT = 50 };

enum { MOST_WRITERS = 4096, DEEPEST_HELPER = 32 };

jvmtiEnv *watch_jvmti;

static struct jvm_watch watch;
static bool is_watching, is_past; // the second is of `watch.after`
static bool has_changed;          // and that is still to be dealt with
static int writing_thread;
static uint64_t calls; // entries and exits
static int writes_seen;
static struct jvm_changes found;

static uint64_t writers[MOST_WRITERS];
static size_t writer_count;

// For each call that is under way, the last of the writers' bytecodes that it or a caller has
// begun.
static struct jvm_point *begun;
static size_t depth, room;

static struct jvm_point point_of_write(void)
{
    return depth ? begun[depth - 1] : (struct jvm_point){.event = present_event};
}

// Nothing more is to be learnt before the next event, entry or exit, so the trap is lifted.
static void note_change(void)
{
    struct jvm_point point = point_of_write();
    if (!is_watching || !is_past ||
        (watch.mode == WATCH_POINTS && is_same_point(point, watch.after)))
        return;
    trap_lift();
    has_changed = true;
    writing_thread = self.id;
    if (watch.wants_first && found.change.event)
        return;
    found.is_doubtful = watch.wants_first &&
                        (found.is_doubtful || (trap_has_given_up && watch.mode == WATCH_WRITERS));
    found.change = point;
    found.calls = calls;
}

// The first write may be the one at which the search starts, so a second is wanted too.
static void set_trap(void)
{
    bool has_enough = watch.wants_first && writes_seen >= 2;
    if (is_watching && is_past && calls >= watch.first_call && !has_enough)
        trap_set();
}

void changes_note_object(JNIEnv *jni, jobject object, const struct jvm_slot *slot, bool is_new)
{
    if (changes_take_object(jni, object, slot, is_new))
        return;
    trap_aim(JNI(NewWeakGlobalRef, object), slot, note_change);
    set_trap();
    if (is_new && watch.counts_making)
        note_change();
}

// Finding the writers

// Compiled code may do the work of these methods without running them, or they have no lasting
// name.
static bool is_helper(jvmtiFrameInfo frame)
{
    static const char *const classes[] = {"jdk.internal.misc.", "java.lang.invoke.",
                                          "java.lang.Reprise"};
    const char *class = method_info_of(frame.method)->class;
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (!strncmp(class, classes[i], strlen(classes[i])))
            return true;
    return frame.location < 0 || strstr(class, ".0x");
}

static bool writes_or_makes(uint8_t opcode)
{
    return (opcode >= JVM_OPC_iastore && opcode <= JVM_OPC_sastore) ||
           (opcode >= JVM_OPC_new && opcode <= JVM_OPC_anewarray) ||
           (opcode >= JVM_OPC_ldc && opcode <= JVM_OPC_ldc_w) || opcode == JVM_OPC_putfield ||
           opcode == JVM_OPC_putstatic || opcode == JVM_OPC_multianewarray;
}

// Gives false if it was known.
static bool add_writer(jmethodID method, jlocation index)
{
    uint64_t key = store_key_of(key_at(KEY_BYTECODE, method, index));
    for (size_t i = 0; i < writer_count; i++)
        if (writers[i] == key)
            return false;
    if (writer_count < MOST_WRITERS)
        writers[writer_count++] = key;
    else
        trap_has_given_up = true;
    return true;
}

// No method has been entered or left since the change. So it was made by the call that the frame is
// in, or else by one of the method's own bytecodes.
static void add_writers(jthread thread, int skipped)
{
    jvmtiFrameInfo frames[DEEPEST_HELPER], *frame = frames;
    jint count = 0, size = 0;
    has_changed = false;
    writes_seen++;
    JVMTI(GetStackTrace, thread, skipped, DEEPEST_HELPER, frames, &count);
    while (frame < frames + count && is_helper(*frame))
        frame++;
    if (frame == frames + count || !add_writer(frame->method, frame->location))
        return;
    OWNED unsigned char *code = NULL;
    JVMTI(GetBytecodes, frame->method, &size, &code);
    EACH_INSTRUCTION (at, code, 0, (size_t)size)
        if (writes_or_makes(code[at]))
            add_writer(frame->method, (jlocation)at);
}

// Following the calls

static void push(struct jvm_point point)
{
    if (depth == room)
        begun = realloc(begun, (room = 2 * room + 1) * sizeof *begun);
    if (!begun)
        abort();
    begun[depth++] = point;
}

void watchpoints_note_hit(struct jvm_point point)
{
    if (!is_watching || watch.mode == WATCH_EVENTS)
        return;
    trap_compare();
    if (is_same_point(point, watch.after)) {
        is_past = true;
        set_trap();
    }
    if (watch.mode != WATCH_POINTS || kind_of_key(point.key) != KEY_STORE)
        return;
    depth -= depth > 0;
    push(point);
}

static void note_call(jthread thread, bool is_entry)
{
    trap_compare();
    calls++;
    if (watch.mode == WATCH_WRITERS) {
        if (has_changed)
            add_writers(thread, is_entry);
        set_trap();
    } else if (is_entry) {
        push(point_of_write());
    } else {
        depth -= depth > 0;
    }
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

static void on_entry(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jmethodID method)
{
    if (self.in_program)
        note_call(thread, true);
}

static void on_exit_from(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jmethodID method,
                         jboolean threw, jvalue value)
{
    if (self.in_program)
        note_call(thread, false);
    // HotSpot made this reference outside the callback's frame, and it would keep the object alive.
    if (!threw && value.l && is_reference(strchr(method_info_of(method)->signature, ')')[1]))
        JNI(DeleteLocalRef, value.l);
}

#pragma GCC diagnostic pop

// Requests

static void hear_of_calls(jvmtiEventMode mode)
{
    WATCH_JVMTI(SetEventNotificationMode, mode, JVMTI_EVENT_METHOD_ENTRY, NULL);
    WATCH_JVMTI(SetEventNotificationMode, mode, JVMTI_EVENT_METHOD_EXIT, NULL);
}

static void start(JNIEnv *jni, const struct jvm_watch *wanted, size_t key_count)
{
    trap_compare();
    watch = *wanted;
    is_watching = true;
    is_past = !watch.after.key;
    trap_patience = watch.patience;
    if (watch.mode != WATCH_EVENTS)
        hear_of_calls(JVMTI_ENABLE);
    if (key_count)
        hits_watch_keys(jni, (const uint64_t *)(wanted + 1), key_count, (struct jvm_point){0},
                        true);
    set_trap();
}

// Where the trap has given up, a change shows only if it has lasted until now. An event with a
// change is looked at again anyway.
static void close_event(void)
{
    trap_compare();
    bool is_nearer = !(watch.wants_first && found.change.event);
    if (trap_has_given_up && is_nearer && !(watch.mode == WATCH_EVENTS && has_changed))
        found.is_doubtful = true;
    trap_has_given_up = false;
}

void watchpoints_note_event(void)
{
    if (!is_watching || watch.mode != WATCH_EVENTS)
        return;
    close_event();
    has_changed = false;
    if (trap_patience < watch.patience)
        trap_patience += PATIENCE_PER_EVENT;
    set_trap();
}

static void stop(void)
{
    close_event();
    trap_lift();
    if (watch.mode == WATCH_WRITERS && has_changed && thread_numbered(writing_thread))
        add_writers(thread_numbered(writing_thread), 0);
    is_watching = false;
    hear_of_calls(JVMTI_DISABLE);
    respond(JVM_RESPONSE_KEYS, writers, writer_count * sizeof *writers);
}

void watchpoints_answer(JNIEnv *jni, struct message request, const void *data)
{
    switch (request.type) {
    case JVM_REQUEST_NUMBER:
        numbering_start(jni, data);
        break;
    case JVM_REQUEST_NUMBER_NEW:
        numbering_extend(jni, request.run.until);
        break;
    case JVM_REQUEST_FOLLOW:
        numbering_follow(jni, request.index);
        break;
    case JVM_REQUEST_WATCH:
        start(jni, data, (request.size - sizeof watch) / sizeof(uint64_t));
        break;
    default:
        if (request.type == JVM_REQUEST_END_WATCH)
            stop();
        respond(JVM_RESPONSE_CHANGES, &found, sizeof found);
    }
}

// Each thread picks its first sample as it starts, so the interval is set before any has.
void watchpoints_load(void)
{
    static const jvmtiCapabilities wanted = {.can_tag_objects = 1,
                                             .can_generate_method_entry_events = 1,
                                             .can_generate_method_exit_events = 1,
                                             .can_generate_garbage_collection_events = 1,
                                             .can_generate_sampled_object_alloc_events = 1};
    static const jvmtiEventCallbacks callbacks = {
        .MethodEntry = on_entry,
        .MethodExit = on_exit_from,
        .GarbageCollectionStart = trap_on_collection_start,
        .GarbageCollectionFinish = trap_on_collection_finish,
        .SampledObjectAlloc = numbering_on_allocation};
    if ((*java_vm)->GetEnv(java_vm, (void **)&watch_jvmti, JVMTI_VERSION_11) != JNI_OK ||
        WATCH_JVMTI(AddCapabilities, &wanted) ||
        WATCH_JVMTI(SetEventCallbacks, &callbacks, sizeof callbacks) ||
        WATCH_JVMTI(SetHeapSamplingInterval, 0))
        diverge("this JVM cannot be debugged");
}
