// Watches keys through JVMTI's events. It numbers the hits of each key from the tape's last event,
// which gives each hit a point.
#include "recorder/jvm/agent/bytecodes.h"
#include "recorder/jvm/agent/internals.h"
#include "replayer/jvm/agent/first_versions.h"

#include <classfile_constants.h>
#include <search.h>
#include <stdlib.h>

enum { STEP_FRAMES = 32 };

struct hit_details last_hit;
int hit_depth_limit = INT32_MAX;

static uint64_t *watched;
static size_t watched_count;
static struct jvm_point goal;
static bool is_watching, is_quiet;

static int compare_keys(const void *left, const void *right)
{
    uint64_t a = ((const struct jvm_point *)left)->key, b = ((const struct jvm_point *)right)->key;
    return (a > b) - (a < b);
}

struct jvm_point hits_count(uint64_t key)
{
    static void *latest;
    struct jvm_point **found = tfind(&(struct jvm_point){.key = key}, &latest, compare_keys);
    struct jvm_point *point = found ? *found : calloc(1, sizeof *point);
    if (!point)
        abort();
    *point = (struct jvm_point){.event = present_event,
                                .key = key,
                                .ordinal = point->event == present_event ? point->ordinal + 1 : 1};
    if (!found)
        tsearch(point, &latest, compare_keys);
    watchpoints_note_hit(*point);
    return *point;
}

static bool is_named(uint64_t key)
{
    for (size_t i = 0; i < watched_count; i++)
        if (watched[i] == key)
            return true;
    return false;
}

static bool is_watched(uint64_t key)
{
    return is_named(key) || is_named(make_key(kind_of_key(key), 0, 0, 0));
}

static struct jvm_hit hit_at(jthread thread, jmethodID method, jlocation index)
{
    bool begins = false;
    struct jvm_hit hit = {.class = method_info_of(method)->class_id,
                          .tid = tid_of(thread),
                          .thread = self.id,
                          .line = line_at(method, index, &begins)};
    hit.depth = internals_count_frames(thread, hit_depth_limit);
    hit.begins_line = begins;
    return hit;
}

static bool is_goal(struct jvm_point point)
{
    return is_same_point(goal, point) || tours_arrive_at(point);
}

// Reports a hit. Gives true if it is the goal, and the process should park.
static bool report_hit(struct jvm_hit hit, const char *class, const char *source)
{
    report_texts((struct message){.type = JVM_RESPONSE_HIT}, &hit, sizeof hit,
                 (char *[]){strdup(class), strdup(source), NULL});
    return is_goal(hit.point);
}

// Does the same for a hit in a method. `details` has its point, and the fields that belong to its
// kind.
static bool note_hit(struct jvm_hit details, jthread thread, jmethodID method, jlocation index)
{
    if (is_quiet)
        return is_goal(details.point);
    struct jvm_hit hit = hit_at(thread, method, index);
    hit.point = details.point;
    hit.begins_line |= kind_of_key(hit.point.key) == KEY_ENTRY; // even in an agent's code before it
    hit.uncaught = details.uncaught;
    hit.stays_in_jdk = details.stays_in_jdk;
    hit.meets_probe = details.meets_probe;
    hit.of_class = supertypes_of_method(method);
    hit.of_thrown = details.of_thrown;
    return report_hit(hit, method_info_of(method)->class, method_info_of(method)->source);
}

// The key may be of another version of the method. A breakpoint inside an instruction would change
// its operand, and JVMTI does not check that.
static bool begins_instruction(jmethodID method, jlocation index)
{
    jint size = 0;
    OWNED unsigned char *code = NULL;
    JVMTI(GetBytecodes, method, &size, &code);
    EACH_INSTRUCTION (at, code, 0, (size_t)size)
        if ((jlocation)at == index)
            return true;
    return false;
}

static void watch_each_bytecode(jmethodID method)
{
    jint size = 0;
    OWNED unsigned char *code = NULL;
    JVMTI(GetBytecodes, method, &size, &code);
    EACH_INSTRUCTION (at, code, 0, (size_t)size)
        hooks_set_breakpoint(method, (jlocation)at);
}

static void watch_method(jmethodID method, uint64_t key)
{
    const struct method_info *info = method_info_of(method);
    jlocation index = first_version_from_key(method, index_of_key(key));
    if ((kind_of_key(key) == KEY_BYTECODE || kind_of_key(key) == KEY_STORE) &&
        begins_instruction(method, index))
        hooks_set_breakpoint(method, index);
    for (int i = 0; kind_of_key(key) == KEY_LINES && i < info->line_count; i++)
        hooks_set_breakpoint(method, info->lines[i].start_location);
    if (kind_of_key(key) == KEY_LINES && index_of_key(key) == EACH_BYTECODE)
        watch_each_bytecode(method);
}

static void watch_in_class(jclass class, uint64_t id, uint64_t key)
{
    enum key_kind kind = kind_of_key(key);
    jint count = 0;
    if (kind == KEY_CHANGE || kind == KEY_READ) {
        OWNED jfieldID *fields = NULL;
        JVMTI(GetClassFields, class, &count, &fields);
        for (int i = 0; i < count; i++)
            if (make_key(kind, id, field_id(class, fields[i]), 0) == key)
                (kind == KEY_READ ? (*jvmti)->SetFieldAccessWatch
                                  : (*jvmti)->SetFieldModificationWatch)(jvmti, class, fields[i]);
    } else if (kind <= KEY_LINES || kind == KEY_STORE) {
        OWNED jmethodID *methods = NULL;
        JVMTI(GetClassMethods, class, &count, &methods);
        for (int i = 0; i < count; i++)
            if (make_key(kind, id, method_id(methods[i]), index_of_key(key)) == key)
                watch_method(methods[i], key);
    }
}

static void watch_class(jclass class)
{
    uint64_t id = class_id(class);
    for (size_t i = 0; i < watched_count; i++)
        if (is_key_in_class(watched[i], id))
            watch_in_class(class, id, watched[i]);
    probes_bind_class(class);
    follower_watch_class(class);
}

static void watch_obsolete_method(jmethodID method)
{
    for (size_t i = 0; i < watched_count; i++)
        if (key_beside(watched[i], KEY_NONE, 0) == method_info_of(method)->key)
            watch_method(method, watched[i]);
    probes_bind_method(method);
}

void hits_watch_again(jclass redefined)
{
    watch_class(redefined);
    if (is_watching)
        redefinitions_visit_obsolete(watch_obsolete_method);
}

void hits_watch_keys(JNIEnv *jni, const uint64_t *keys, size_t count, struct jvm_point wanted,
                     bool quiet)
{
    static const jvmtiEvent events[] = {
        [KEY_BYTECODE] = JVMTI_EVENT_BREAKPOINT, [KEY_LINES] = JVMTI_EVENT_BREAKPOINT,
        [KEY_ENTRY] = JVMTI_EVENT_METHOD_ENTRY,  [KEY_THROW] = JVMTI_EVENT_EXCEPTION,
        [KEY_CLASS] = JVMTI_EVENT_CLASS_PREPARE, [KEY_CHANGE] = JVMTI_EVENT_FIELD_MODIFICATION,
        [KEY_READ] = JVMTI_EVENT_FIELD_ACCESS,   [KEY_EXIT] = JVMTI_EVENT_METHOD_EXIT,
        [KEY_STORE] = JVMTI_EVENT_BREAKPOINT};
    watched = realloc(watched, (watched_count + count + 1) * sizeof *keys);
    if (!watched)
        abort();
    memcpy(watched + watched_count, keys, count * sizeof *keys);
    watched_count += count;
    goal = wanted;
    is_quiet = quiet;
    for (size_t i = 0; i < count; i++)
        if (kind_of_key(keys[i]) && kind_of_key(keys[i]) < COUNT_OF(events))
            enable_event(events[kind_of_key(keys[i])]);
    // Compiled code may leave out a bytecode of the JDK, and none runs while entries are heard of.
    for (size_t i = 0; i < count; i++)
        if (kind_of_key(keys[i]) == KEY_STORE)
            enable_event(JVMTI_EVENT_METHOD_ENTRY);
    is_watching = true;
    for_each_class(jni, watch_class);
    redefinitions_visit_obsolete(watch_obsolete_method);
}

void hits_forget_keys(void)
{
    static const jvmtiEvent events[] = {JVMTI_EVENT_METHOD_ENTRY, JVMTI_EVENT_METHOD_EXIT,
                                        JVMTI_EVENT_EXCEPTION, JVMTI_EVENT_FIELD_MODIFICATION,
                                        JVMTI_EVENT_FIELD_ACCESS};
    watched_count = 0;
    for (size_t i = 0; i < COUNT_OF(events); i++)
        JVMTI(SetEventNotificationMode, JVMTI_DISABLE, events[i], NULL);
}

void hits_leave(JNIEnv *jni)
{
    JNI(DeleteGlobalRef, last_hit.object);
    JNI(DeleteGlobalRef, last_hit.class);
    if (is_reference(last_hit.type))
        JNI(DeleteGlobalRef, last_hit.value.l);
    last_hit = (struct hit_details){0};
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

static void on_load(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jclass class)
{
}

// The compiler decides when the JDK's own classes are loaded, so loading one is no hit.
static void on_class(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jclass class)
{
    jobject loader = NULL;
    if (sampling)
        sampler_prepare_class(class);
    watch_class(class);
    if (!self.in_program || JVMTI(GetClassLoader, class, &loader) || !loader)
        return;
    if (is_first_pass)
        probes_report_source(class);
    uint64_t key = make_key(KEY_CLASS, class_id(class), 0, 0);
    if (!is_watched(key))
        return;
    struct jvm_hit hit = {.point = hits_count(key),
                          .class = class_id(class),
                          .tid = tid_of(thread),
                          .thread = self.id,
                          .of_class = supertypes_of_class(class)};
    char *name = class_name(class), *source = source_path(class);
    bool has_arrived = report_hit(hit, name, source);
    free(name);
    free(source);
    if (has_arrived) {
        last_hit.class = JNI(NewGlobalRef, class);
        park(jni);
    }
}

static void on_breakpoint(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jmethodID method,
                          jlocation index)
{
    if (!self.in_program)
        return;
    struct jvm_hit details = {.point = hits_count(key_at(KEY_BYTECODE, method, index))};
    if (origin_mode) {
        origins_note_call(jni, thread, method, details.point);
        return;
    }
    if (following)
        follower_note_breakpoint(jni, thread, (jvmtiFrameInfo){method, index},
                                 details.point.ordinal);
    details.meets_probe = probes_run(jni, thread, (jvmtiFrameInfo){method, index}, details.point);
    if (note_hit(details, thread, method, index))
        park(jni);
    uint64_t store = store_key_of(details.point.key);
    if (is_named(store) &&
        note_hit((struct jvm_hit){.point = hits_count(store)}, thread, method, index))
        park(jni);
}

// A key without a class stands only for the program's own methods, unless its index says otherwise.
static bool is_method_watched(uint64_t key, jmethodID method)
{
    static const struct supertypes none;
    const struct method_info *info = method_info_of(method);
    enum key_kind kind = kind_of_key(key);
    if (info->is_boot ? is_named(key) : is_watched(key))
        return true;
    bool is_wanted = info->is_boot && is_named(make_key(kind, 0, 0, IN_THE_JDK));
    if (!is_wanted && is_named(make_key(kind, 0, 0, IN_SUBTYPES)))
        is_wanted = memcmp(supertypes_of_method(method).bits, none.bits, sizeof none.bits) != 0;
    return is_wanted && !is_of_ticks(method);
}

static bool note_method_hit(enum key_kind kind, bool threw, jthread thread, jmethodID method)
{
    uint64_t key = key_at(kind, method, 0);
    jlocation index = 0;
    if (!is_method_watched(key, method))
        return false;
    if (kind == KEY_EXIT)
        JVMTI(GetFrameLocation, thread, 0, &method, &index);
    return note_hit((struct jvm_hit){.point = hits_count(key), .uncaught = threw}, thread, method,
                    index);
}

static void on_entry(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jmethodID method)
{
    if (self.in_program && tracing)
        tracer_note_entry(jni, thread, method);
    else if (self.in_program && note_method_hit(KEY_ENTRY, false, thread, method))
        park(jni);
}

static jvalue global_value(JNIEnv *jni, char type, jvalue value)
{
    return is_reference(type) ? (jvalue){.l = JNI(NewGlobalRef, value.l)} : value;
}

static void on_exit_from(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jmethodID method,
                         jboolean threw, jvalue value)
{
    char type = (char)(threw ? 'V' : strchr(method_info_of(method)->signature, ')')[1]);
    if (self.in_program && tracing) {
        tracer_note_exit(jni, thread, method, threw, value);
    } else if (self.in_program && note_method_hit(KEY_EXIT, threw, thread, method)) {
        last_hit = (struct hit_details){.type = type, .value = global_value(jni, type, value)};
        park(jni);
    }
    // HotSpot made this reference outside the callback's frame, and it would keep the object alive.
    if (is_reference(type))
        JNI(DeleteLocalRef, value.l);
}

static void on_throw(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jmethodID method,
                     jlocation index, jobject thrown, jmethodID catcher, jlocation catch_index)
{
    if (!self.in_program)
        return;
    uint64_t key = key_at(KEY_THROW, method, index);
    if (tracing)
        tracer_note_throw(jni, thrown);
    if (origin_mode)
        origins_note_throw(jni, thread, thrown, hits_count(key));
    if (!is_watched(key))
        return;
    struct jvm_hit details = {.point = hits_count(key),
                              .uncaught = !catcher,
                              .stays_in_jdk = catcher && method_info_of(catcher)->is_boot &&
                                              method_info_of(method)->is_boot};
    details.of_thrown = supertypes_of_class(JNI(GetObjectClass, thrown));
    if (note_hit(details, thread, method, index)) {
        last_hit = (struct hit_details){
            .object = JNI(NewGlobalRef, thrown), .catcher = catcher, .catch_index = catch_index};
        park(jni);
    }
}

static void note_field_hit(JNIEnv *jni, jthread thread, jvmtiFrameInfo place,
                           struct hit_details access)
{
    if (!self.in_program)
        return;
    if (following) {
        follower_note_access(jni, thread, place, &access);
        return;
    }
    JVMTI(GetFieldDeclaringClass, access.class, access.field, &access.class);
    uint64_t id = field_id(access.class, access.field);
    struct jvm_hit details = {
        .point = hits_count(make_key(access.type ? KEY_CHANGE : KEY_READ, id, id, 0))};
    if (!note_hit(details, thread, place.method, place.location))
        return;
    last_hit = (struct hit_details){.object = JNI(NewGlobalRef, access.object),
                                    .class = JNI(NewGlobalRef, access.class),
                                    .field = access.field,
                                    .type = access.type,
                                    .value = global_value(jni, access.type, access.value)};
    park(jni);
}

static void on_change(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jmethodID method,
                      jlocation index, jclass class, jobject object, jfieldID field, char type,
                      jvalue value)
{
    note_field_hit(
        jni, thread, (jvmtiFrameInfo){method, index},
        (struct hit_details){
            .object = object, .class = class, .field = field, .type = type, .value = value});
}

static void on_read(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jmethodID method,
                    jlocation index, jclass class, jobject object, jfieldID field)
{
    note_field_hit(jni, thread, (jvmtiFrameInfo){method, index},
                   (struct hit_details){.object = object, .class = class, .field = field});
}

#pragma GCC diagnostic pop

void hits_prepare(jvmtiEventCallbacks *callbacks)
{
    callbacks->ClassLoad = on_load;
    callbacks->ClassPrepare = on_class;
    callbacks->Breakpoint = on_breakpoint;
    callbacks->MethodEntry = on_entry;
    callbacks->MethodExit = on_exit_from;
    callbacks->Exception = on_throw;
    callbacks->FieldModification = on_change;
    callbacks->FieldAccess = on_read;
}

// Gives the bytecode at which the frame goes on after its call, or 0 if it is not in a call.
static jlocation return_index(jvmtiFrameInfo frame)
{
    jint size = 0;
    OWNED unsigned char *code = NULL;
    if (JVMTI(GetBytecodes, frame.method, &size, &code) || frame.location < 0)
        return 0;
    unsigned char opcode = code[frame.location];
    if (opcode < JVM_OPC_invokevirtual || opcode > JVM_OPC_invokedynamic)
        return 0;
    return frame.location + (opcode < JVM_OPC_invokeinterface ? 3 : 5);
}

void hits_report_steps(const struct jvm_query *query)
{
    static jvmtiFrameInfo all[MOST_FRAMES];
    uint64_t keys[2 * STEP_FRAMES];
    size_t count = 0;
    int hidden = 0;
    jthread thread = query->object ? object_with_id(query->object) : thread_numbered(query->thread);
    int depth = (thread ? frames_of(thread, all, &hidden) : 0) - query->frame;
    const jvmtiFrameInfo *frames = depth > 0 ? all + query->frame : all;
    struct jvm_hit here = {0};
    if (depth > 0) {
        here = hit_at(thread, frames->method, frames->location);
        here.point.key = key_at(KEY_BYTECODE, frames->method, frames->location);
        here.depth -= hidden + query->frame;
    }
    here.thread = query->thread ? query->thread : present_thread;
    report_texts((struct message){.type = JVM_RESPONSE_HIT}, &here, sizeof here, (char *[]){NULL});
    for (int i = 0; i < depth && i < STEP_FRAMES; i++) {
        keys[count++] = key_at(KEY_LINES, frames[i].method, 0);
        if (i && return_index(frames[i]))
            keys[count++] = key_at(KEY_BYTECODE, frames[i].method, return_index(frames[i]));
    }
    respond(JVM_RESPONSE_KEYS, keys, count * sizeof *keys);
}
