// Watches for keys, through JVMTI's events, and counts them between the events of the tape.
#include "replayer/jvm/debugger.h"

#include <classfile_constants.h>
#include <search.h>
#include <stdlib.h>

enum { STEP_FRAMES = 32 };

struct scene scene;

static uint64_t *watched;
static size_t watched_count;
static struct jvm_point goal;

static int compare_keys(const void *left, const void *right)
{
    uint64_t a = ((const struct jvm_point *)left)->key, b = ((const struct jvm_point *)right)->key;
    return (a > b) - (a < b);
}

struct jvm_point count_sighting(uint64_t key)
{
    static void *latest;
    struct jvm_point **found = tfind(&(struct jvm_point){.key = key}, &latest, compare_keys);
    struct jvm_point *point = found ? *found : calloc(1, sizeof *point);
    if (!point)
        abort();
    *point = (struct jvm_point){present_event, key,
                                point->event == present_event ? point->ordinal + 1 : 1};
    if (!found)
        tsearch(point, &latest, compare_keys);
    return *point;
}

static bool is_watched(uint64_t key)
{
    for (size_t i = 0; i < watched_count; i++)
        if (watched[i] == key || watched[i] == make_key(kind_of_key(key), 0, 0, 0))
            return true;
    return false;
}

static struct sighting sighting_at(jthread thread, jmethodID method, jlocation index)
{
    bool begins = false;
    struct sighting sighting = {.thread = self.id};
    JVMTI(GetFrameCount, thread, &sighting.depth);
    sighting.line = method ? line_at(method, index, &begins) : 0;
    sighting.begins_line = begins;
    return sighting;
}

// Gives whether the process has come to its goal, and should park.
static bool see(uint64_t key, struct sighting sighting, jclass class)
{
    sighting.point = count_sighting(key);
    if (!goal.key)
        report_texts(JVM_REPORT_SIGHTING, 0, 0, &sighting, sizeof sighting,
                     (char *[]){class_name(class), NULL});
    return goal.key == key && goal.ordinal == sighting.point.ordinal;
}

static jclass class_of(jmethodID method)
{
    jclass class = NULL;
    JVMTI(GetMethodDeclaringClass, method, &class);
    return class;
}

static void watch_method(jmethodID method, uint64_t key)
{
    jint count = 0;
    OWNED jvmtiLineNumberEntry *lines = NULL;
    if (kind_of_key(key) == KEY_BYTECODE)
        JVMTI(SetBreakpoint, method, (jlocation)(key & 0xffff));
    else
        JVMTI(GetLineNumberTable, method, &count, &lines);
    for (int i = 0; i < count; i++)
        JVMTI(SetBreakpoint, method, lines[i].start_location);
}

static void watch_in_class(jclass class, uint64_t id, uint64_t key)
{
    enum key_kind kind = kind_of_key(key);
    jint count = 0;
    if (make_key(kind, id, 0, 0) >> 37 != key >> 37)
        return;
    if (kind == KEY_CHANGE) {
        OWNED jfieldID *fields = NULL;
        JVMTI(GetClassFields, class, &count, &fields);
        for (int i = 0; i < count; i++)
            if (make_key(kind, id, field_id(class, fields[i]), 0) == key)
                JVMTI(SetFieldModificationWatch, class, fields[i]);
    } else if (kind <= KEY_LINES) {
        OWNED jmethodID *methods = NULL;
        JVMTI(GetClassMethods, class, &count, &methods);
        for (int i = 0; i < count; i++)
            if (make_key(kind, id, method_id(methods[i]), 0) >> 16 == key >> 16)
                watch_method(methods[i], key);
    }
}

static void watch_class(jclass class)
{
    uint64_t id = class_id(class);
    for (size_t i = 0; i < watched_count; i++)
        watch_in_class(class, id, watched[i]);
}

void watch_keys(JNIEnv *jni, const uint64_t *keys, size_t count, struct jvm_point wanted)
{
    static const jvmtiEvent events[] = {
        [KEY_BYTECODE] = JVMTI_EVENT_BREAKPOINT, [KEY_LINES] = JVMTI_EVENT_BREAKPOINT,
        [KEY_ENTRY] = JVMTI_EVENT_METHOD_ENTRY,  [KEY_THROW] = JVMTI_EVENT_EXCEPTION,
        [KEY_CLASS] = JVMTI_EVENT_CLASS_PREPARE, [KEY_CHANGE] = JVMTI_EVENT_FIELD_MODIFICATION};
    if (!count)
        return;
    if (!(watched = realloc(watched, count * sizeof *keys)))
        abort();
    memcpy(watched, keys, (watched_count = count) * sizeof *keys);
    goal = wanted;
    for (size_t i = 0; i < count; i++)
        if (kind_of_key(keys[i]) && kind_of_key(keys[i]) < COUNT_OF(events))
            enable(events[kind_of_key(keys[i])]);
    enable(JVMTI_EVENT_CLASS_PREPARE);
    jint loaded = 0;
    OWNED jclass *classes = NULL;
    JVMTI(GetLoadedClasses, &loaded, &classes);
    for (int i = 0; i < loaded; i++) {
        watch_class(classes[i]);
        JNI(DeleteLocalRef, classes[i]);
    }
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

// Which of the JDK's own classes are loaded when depends on the compiler, so they are not seen.
static void on_class(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jclass class)
{
    jobject loader = NULL;
    if (judging)
        judge_class(jni, class);
    if (printing)
        print_in_class(jni, class);
    watch_class(class);
    uint64_t key = make_key(KEY_CLASS, class_id(class), 0, 0);
    if (self.in_program && is_watched(key) && !JVMTI(GetClassLoader, class, &loader) && loader &&
        see(key, sighting_at(thread, NULL, 0), class)) {
        scene.class = JNI(NewGlobalRef, class);
        park();
    }
}

static void on_breakpoint(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jmethodID method,
                          jlocation index)
{
    if (judging)
        judge_breakpoint(jni, thread, method);
    else if (printing)
        print_here(jni, thread, method, index);
    else if (self.in_program && see(key_at(jni, KEY_BYTECODE, method, index),
                                    sighting_at(thread, method, index), class_of(method)))
        park();
}

// Only the program's own methods are seen.
static void on_entry(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jmethodID method)
{
    jobject loader = NULL;
    if (!self.in_program)
        return;
    if (tracing) {
        trace_entry(jni, thread, method);
        return;
    }
    jclass class = class_of(method);
    if (JVMTI(GetClassLoader, class, &loader) || (!loader && !goal.key))
        return;
    uint64_t key = key_at(jni, KEY_ENTRY, method, 0);
    if (is_watched(key) && see(key, sighting_at(thread, method, 0), class))
        park();
}

static void on_throw(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jmethodID method,
                     jlocation index, jobject thrown, jmethodID catcher, jlocation catch_index)
{
    if (!self.in_program)
        return;
    uint64_t key = key_at(jni, KEY_THROW, method, index);
    if (tracing)
        trace_throw(jni, thrown);
    if (judging)
        judge_throw(jni, thread, thrown, count_sighting(key));
    if (!is_watched(key))
        return;
    struct sighting sighting = sighting_at(thread, method, index);
    sighting.uncaught = !catcher;
    jclass class = JNI(GetObjectClass, thrown);
    for (int i = 0; class && i < MOST_ANCESTORS; class = JNI(GetSuperclass, class))
        sighting.ancestors[i++] = class_id(class);
    if (see(key, sighting, class_of(method))) {
        scene = (struct scene){JNI(NewGlobalRef, thrown), .catcher = catcher, catch_index};
        park();
    }
}

static void on_change(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jmethodID method,
                      jlocation index, jclass class, jobject object, jfieldID field, char type,
                      jvalue value)
{
    JVMTI(GetFieldDeclaringClass, class, field, &class);
    uint64_t id = field_id(class, field);
    if (!self.in_program ||
        !see(make_key(KEY_CHANGE, id, id, 0), sighting_at(thread, method, index), class_of(method)))
        return;
    if (type == 'L' || type == '[')
        value.l = JNI(NewGlobalRef, value.l);
    scene = (struct scene){JNI(NewGlobalRef, object), JNI(NewGlobalRef, class), field, .type = type,
                           value};
    park();
}

#pragma GCC diagnostic pop

void sightings_prepare(jvmtiEventCallbacks *callbacks)
{
    callbacks->ClassPrepare = on_class;
    callbacks->Breakpoint = on_breakpoint;
    callbacks->MethodEntry = on_entry;
    callbacks->MethodExit = trace_exit;
    callbacks->Exception = on_throw;
    callbacks->FieldModification = on_change;
}

// Gives 0 unless the frame is in a call.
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

void report_steps(JNIEnv *jni, int number)
{
    static jvmtiFrameInfo frames[MOST_FRAMES];
    uint64_t keys[2 * STEP_FRAMES];
    size_t count = 0;
    int hidden;
    jthread thread = thread_numbered(number ? number : present_thread);
    int depth = thread ? frames_of(jni, thread, frames, &hidden) : 0;
    struct sighting here = {0};
    if (depth) {
        here = sighting_at(thread, frames->method, frames->location);
        here.point.key = key_at(jni, KEY_BYTECODE, frames->method, frames->location);
        here.depth -= hidden;
    }
    here.thread = number ? number : present_thread;
    report_texts(JVM_REPORT_SIGHTING, 0, 0, &here, sizeof here, (char *[]){NULL});
    for (int i = 0; i < depth && i < STEP_FRAMES; i++) {
        keys[count++] = key_at(jni, KEY_LINES, frames[i].method, 0);
        if (i && return_index(frames[i]))
            keys[count++] = key_at(jni, KEY_BYTECODE, frames[i].method, return_index(frames[i]));
    }
    report((enum report)JVM_REPORT_KEYS, 0, 0, keys, count * sizeof *keys);
}
