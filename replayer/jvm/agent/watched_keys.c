#include "replayer/jvm/agent/watched_keys.h"

#include "recorder/jvm/agent/bytecodes.h"
#include "replayer/jvm/agent/coverage.h"
#include "replayer/jvm/agent/first_versions.h"
#include "replayer/jvm/agent/listings.h"

#include <stdlib.h>

static uint64_t *watched;
static size_t watched_count;
static bool is_watching;

bool watched_keys_include(uint64_t key)
{
    for (size_t i = 0; i < watched_count; i++)
        if (watched[i] == key)
            return true;
    return false;
}

bool watched_keys_match(uint64_t key)
{
    return watched_keys_include(key) || watched_keys_include(make_key(kind_of_key(key), 0, 0, 0));
}

// A key without a class stands only for the program's own methods, unless its index says otherwise.
bool watched_keys_match_method(uint64_t key, jmethodID method)
{
    static const struct supertypes none;
    const struct method_info *info = method_info_of(method);
    enum key_kind kind = kind_of_key(key);
    if (info->is_boot ? watched_keys_include(key) : watched_keys_match(key))
        return true;
    bool is_wanted = info->is_boot && watched_keys_include(make_key(kind, 0, 0, IN_THE_JDK));
    if (!is_wanted && watched_keys_include(make_key(kind, 0, 0, IN_SUBTYPES)))
        is_wanted = memcmp(supertypes_of_method(method).bits, none.bits, sizeof none.bits) != 0;
    return is_wanted && !is_of_ticks(method);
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

void watched_keys_bind_class(jclass class)
{
    uint64_t id = class_id(class);
    for (size_t i = 0; i < watched_count; i++)
        if (is_key_in_class(watched[i], id))
            watch_in_class(class, id, watched[i]);
    probes_bind_class(class);
    coverage_watch_class(class);
    changes_watch_class(class);
    follower_watch_class(class);
    flow_watch_class(class);
    tracer_watch_class(class);
}

static void watch_obsolete_method(jmethodID method)
{
    for (size_t i = 0; i < watched_count; i++)
        if (key_beside(watched[i], KEY_NONE, 0) == method_info_of(method)->key)
            watch_method(method, watched[i]);
    probes_bind_method(method);
    coverage_watch_obsolete(method);
    tracer_watch_method(method);
}

void watched_keys_bind_again(jclass redefined)
{
    watched_keys_bind_class(redefined);
    if (is_watching || tracing)
        redefinitions_visit_obsolete(watch_obsolete_method);
}

void watched_keys_add(JNIEnv *jni, const uint64_t *keys, size_t count)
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
    for (size_t i = 0; i < count; i++)
        if (kind_of_key(keys[i]) && kind_of_key(keys[i]) < COUNT_OF(events))
            enable_event(events[kind_of_key(keys[i])]);
    // Compiled code may leave out a bytecode of the JDK, and none runs while entries are heard of.
    for (size_t i = 0; i < count; i++)
        if (kind_of_key(keys[i]) == KEY_STORE)
            enable_event(JVMTI_EVENT_METHOD_ENTRY);
    is_watching = true;
    for_each_class(jni, watched_keys_bind_class);
    redefinitions_visit_obsolete(watch_obsolete_method);
}

void watched_keys_forget(void)
{
    static const jvmtiEvent events[] = {JVMTI_EVENT_METHOD_ENTRY, JVMTI_EVENT_METHOD_EXIT,
                                        JVMTI_EVENT_EXCEPTION, JVMTI_EVENT_FIELD_MODIFICATION,
                                        JVMTI_EVENT_FIELD_ACCESS};
    watched_count = 0;
    for (size_t i = 0; i < COUNT_OF(events); i++)
        JVMTI(SetEventNotificationMode, JVMTI_DISABLE, events[i], NULL);
}
