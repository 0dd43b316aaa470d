// Lists the changes of a value in one pass. Breakpoints stand on each of the user's bytecodes that
// stores, calls or returns, and the value is compared at each. The writer is the last of those that
// the running thread's innermost call has begun.
#include "recorder/jvm/agent/bytecodes.h"
#include "recorder/jvm/agent/internals.h"
#include "recorder/syscalls/threads.h"
#include "replayer/jvm/agent/expressions.h"
#include "replayer/jvm/agent/listings.h"
#include "replayer/jvm/agent/previews/previews.h"
#include "replayer/jvm/agent/watchpoints/watchpoints.h"
#include "replayer/jvm/agent/waypoints.h"

#include <classfile_constants.h>
#include <search.h>

struct armed_method {
    jmethodID method;
    unsigned char *code;
};

// A call of the user's, as of its last breakpoint.
struct activation {
    int depth;
    jvmtiFrameInfo place;
    struct jvm_point point;
};

struct thread_calls {
    int64_t tid;
    struct activation *calls; // the innermost comes last
    size_t count, room;
};

static bool is_listing;
static struct jvm_change_listing listing;
static char *expression;
static void *armed_methods, *threads;
static struct thread_calls *carried[MOST_PROGRAM_THREADS]; // what each thread has run last

static jweak holder;
static struct jvm_slot slot;

// A change of the slot waits here until its value can be read.
static struct {
    bool is_waiting, is_birth;
    struct activation writer; // its method is NULL if the user's code was not running
} pending;

static int compare_first_words(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(uint64_t));
}

// Finds the struct that starts with those bytes in a tree, or adds a zeroed one.
static void *find_or_add(void **tree, const void *key, size_t size)
{
    void **found = tfind(key, tree, compare_first_words);
    if (found)
        return *found;
    void *made = calloc(1, size);
    if (!made)
        abort();
    memcpy(made, key, sizeof(uint64_t));
    tsearch(made, tree, compare_first_words);
    return made;
}

static void report(JNIEnv *jni, struct activation writer, struct typed value, bool is_guess)
{
    jmethodID method = writer.place.method;
    struct jvm_listed_change change = {.point = writer.point,
                                       .line = method ? line_at(method, writer.place.location, NULL)
                                                      : 0,
                                       .is_guess = is_guess || !method};
    report_texts((struct message){.type = JVM_RESPONSE_CHANGED}, &change, sizeof change,
                 (char *[]){strdup(method ? method_info_of(method)->source : ""),
                            preview_value(jni, value.type, value.value, DETAIL_LINE), NULL});
}

// A slot

// It may be called while the collector runs.
static void note_change(void)
{
    const struct thread_calls *thread = carried[present_thread];
    pending.is_waiting = true;
    pending.is_birth = false;
    pending.writer = thread && thread->count
                         ? thread->calls[thread->count - 1]
                         : (struct activation){.point = {.event = present_event,
                                                         .ordinal = (uint64_t)present_thread}};
}

bool changes_take_object(JNIEnv *jni, jobject object, const struct jvm_slot *wanted, bool is_new)
{
    holder = JNI(NewWeakGlobalRef, object);
    slot = *wanted;
    if (!is_listing)
        return false;
    trap_aim(holder, wanted, note_change);
    if (is_new) {
        note_change();
        pending.is_birth = true;
    }
    return true;
}

static struct typed read_slot(JNIEnv *jni, jobject object)
{
    char type = element_type(jni, object);
    if (type)
        return (struct typed){.type = type, .value = read_element(jni, object, slot.index, type)};
    jclass class = slot.is_static ? object : JNI(GetObjectClass, object);
    for (; class; class = JNI(GetSuperclass, class)) {
        jint count = 0;
        OWNED jfieldID *fields = NULL;
        JVMTI(GetClassFields, class, &count, &fields);
        for (int i = 0; i < count; i++) {
            OWNED char *signature = NULL;
            if (field_id(class, fields[i]) != slot.field ||
                JVMTI(GetFieldName, class, fields[i], NULL, &signature, NULL))
                continue;
            jobject owner = slot.is_static ? NULL : object;
            return (struct typed){.type = *signature,
                                  .value = read_field(jni, class, owner, fields[i], *signature)};
        }
    }
    return (struct typed){0};
}

// A new object's slot is empty, unless the object is a copy. The first value in a collection's new
// slot may come from an older slot.
void changes_flush(JNIEnv *jni)
{
    static bool has_reported;
    if (!is_listing || listing.method)
        return;
    trap_compare();
    if (!pending.is_waiting)
        return;
    pending.is_waiting = false;
    struct typed value = read_slot(jni, JNI(NewLocalRef, holder));
    if (!value.type || (pending.is_birth && !value.value.j))
        return;
    report(jni, pending.writer, value, slot.may_move && !has_reported);
    has_reported = true;
}

void changes_note_event(void)
{
    if (is_listing)
        trap_compare();
}

// A variable

static struct typed read_variable(JNIEnv *jni, jthread thread, jvmtiFrameInfo place)
{
    struct evaluation evaluation = {.jni = jni, .thread = thread, .frame = place, .at = expression};
    evaluation.wants_place = true;
    struct typed value = evaluate_whole(&evaluation);
    return *evaluation.error || value.place.kind != PLACE_VARIABLE ? (struct typed){0} : value;
}

static bool are_same(JNIEnv *jni, struct typed a, struct typed b)
{
    return a.type == b.type && (is_reference(a.type) ? JNI(IsSameObject, a.value.l, b.value.l)
                                                     : a.value.j == b.value.j);
}

// `last` is NULL as a call begins, which is where a parameter gets its value.
static void look_at_variable(JNIEnv *jni, jthread thread, const struct activation *last,
                             struct activation here)
{
    static struct typed kept;
    if (!last)
        report_texts((struct message){.type = JVM_RESPONSE_CHANGED},
                     &(struct jvm_listed_change){.begins_call = true},
                     sizeof(struct jvm_listed_change), (char *[]){strdup(""), strdup(""), NULL});
    struct typed value = read_variable(jni, thread, here.place);
    if (last && are_same(jni, kept, value))
        return;
    if (is_reference(kept.type))
        JNI(DeleteGlobalRef, kept.value.l);
    kept = value;
    if (is_reference(value.type))
        kept.value.l = JNI(NewGlobalRef, value.value.l);
    if (value.type)
        report(jni, last ? *last : here, value, false);
}

// The breakpoints

static bool is_return(uint8_t opcode)
{
    return opcode >= JVM_OPC_ireturn && opcode <= JVM_OPC_return;
}

static bool may_write(const uint8_t *instruction)
{
    uint8_t opcode = *instruction;
    if (listing.method)
        return bytecode_slot_stored(instruction) >= 0;
    return (opcode >= JVM_OPC_iastore && opcode <= JVM_OPC_sastore) ||
           (opcode >= JVM_OPC_invokevirtual && opcode <= JVM_OPC_invokedynamic) ||
           opcode == JVM_OPC_putfield || opcode == JVM_OPC_putstatic;
}

// A variable is read right after each store, since its scope may end there.
static const uint8_t *arm(jmethodID method)
{
    struct armed_method *armed = find_or_add(&armed_methods, &method, sizeof *armed);
    jint size = 0;
    if (armed->code || JVMTI(GetBytecodes, method, &size, &armed->code))
        return armed->code;
    EACH_INSTRUCTION (at, armed->code, 0, (size_t)size) {
        if (may_write(armed->code + at) || is_return(armed->code[at]))
            hooks_set_breakpoint(method, (jlocation)at);
        if (may_write(armed->code + at) && listing.method && at + at_size < (size_t)size)
            hooks_set_breakpoint(method, (jlocation)(at + at_size));
    }
    return armed->code;
}

static bool is_watched(jmethodID method)
{
    return listing.method ? method_info_of(method)->key == key_beside(listing.method, KEY_NONE, 0)
                          : waypoints_is_users_method(method);
}

// Most methods never run, so the rest of their breakpoints wait until they do.
void changes_watch_class(jclass class)
{
    if (!is_listing || !(listing.method ? is_key_in_class(listing.method, class_id(class))
                                        : waypoints_is_users(class)))
        return;
    jint count = 0;
    OWNED jmethodID *methods = NULL;
    JVMTI(GetClassMethods, class, &count, &methods);
    for (int i = 0; i < count; i++) {
        // A class that is redefined has new code.
        struct armed_method *armed = find_or_add(&armed_methods, &methods[i], sizeof *armed);
        release(armed->code);
        armed->code = NULL;
        if (is_watched(methods[i]))
            hooks_set_breakpoint(methods[i], 0);
    }
}

static struct thread_calls *calls_of(jthread thread, int depth)
{
    int64_t tid = tid_of(thread);
    struct thread_calls *calls = find_or_add(&threads, &tid, sizeof *calls);
    while (calls->count && calls->calls[calls->count - 1].depth > depth)
        calls->count--;
    carried[self.id] = calls;
    return calls;
}

void changes_note_breakpoint(JNIEnv *jni, jthread thread, jvmtiFrameInfo place,
                             struct jvm_point point)
{
    const uint8_t *code = is_listing && is_watched(place.method) ? arm(place.method) : NULL;
    if (!code)
        return;
    changes_flush(jni);
    struct activation here = {
        .depth = internals_count_frames(thread, INT32_MAX), .place = place, .point = point};
    struct thread_calls *calls = calls_of(thread, here.depth);
    bool goes_on = calls->count && calls->calls[calls->count - 1].depth == here.depth;
    if (listing.method && calls->tid == listing.tid && here.depth == listing.depth)
        look_at_variable(jni, thread, goes_on ? &calls->calls[calls->count - 1] : NULL, here);
    calls->count -= goes_on;
    if (is_return(code[place.location]))
        return;
    if (calls->count == calls->room) {
        calls->room = 2 * calls->room + 1;
        calls->calls = realloc(calls->calls, calls->room * sizeof here);
    }
    if (!calls->calls)
        abort();
    calls->calls[calls->count++] = here;
}

void changes_note_throw(jthread thread, jmethodID catcher)
{
    static jvmtiFrameInfo frames[MOST_FRAMES];
    if (!is_listing)
        return;
    trap_compare();
    int hidden, count = frames_of(thread, frames, &hidden);
    calls_of(thread, internals_count_frames(thread, INT32_MAX) - hidden -
                         throws_frames_left(frames, count, catcher));
}

void changes_start_listing(JNIEnv *jni, const struct jvm_change_listing *wanted, size_t size)
{
    const char *text = (const char *)(wanted + 1);
    size_t head = sizeof *wanted + strlen(text) + 1;
    listing = *wanted;
    expression = strdup(text);
    is_listing = true;
    waypoints_take_files((const char *)wanted + head, size - head);
    if (holder)
        trap_aim(holder, &slot, note_change);
    hits_watch_keys(jni, &listing.method, 0, (struct jvm_point){0}, true);
    enable_event(JVMTI_EVENT_BREAKPOINT);
    enable_event(JVMTI_EVENT_EXCEPTION);
    for_each_class(jni, changes_watch_class);
}
