// Turns JVMTI's events into hits of the keys that are watched. It numbers the hits of each key from
// the tape's last event, which gives each hit a point.
#include "recorder/jvm/agent/internals.h"
#include "replayer/jvm/agent/coverage.h"
#include "replayer/jvm/agent/first_versions.h"
#include "replayer/jvm/agent/listings.h"
#include "replayer/jvm/agent/sends.h"
#include "replayer/jvm/agent/watched_keys.h"

#include <search.h>
#include <stdlib.h>

struct hit_details last_hit;
int hit_depth_limit = INT32_MAX;

static struct jvm_point goal;
static bool is_quiet;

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

struct jvm_hit hits_describe_place(jthread thread, jmethodID method, jlocation index)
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
    if (flowing)
        flow_note_hit(point);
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
    struct jvm_hit hit = hits_describe_place(thread, method, index);
    hit.point = details.point;
    hit.begins_line |= kind_of_key(hit.point.key) == KEY_ENTRY; // even in an agent's code before it
    hit.uncaught = details.uncaught;
    hit.stays_in_jdk = details.stays_in_jdk;
    hit.meets_probe = details.meets_probe;
    hit.of_class = supertypes_of_method(method);
    hit.of_thrown = details.of_thrown;
    return report_hit(hit, method_info_of(method)->class, method_info_of(method)->source);
}

void hits_watch_keys(JNIEnv *jni, const uint64_t *keys, size_t count, struct jvm_point wanted,
                     bool quiet)
{
    goal = wanted;
    is_quiet = quiet;
    watched_keys_add(jni, keys, count);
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
    watched_keys_bind_class(class);
    jvm_sends_watch_class(jni, class);
    if (!self.in_program || JVMTI(GetClassLoader, class, &loader) || !loader)
        return;
    if (is_first_pass)
        probes_report_source(class);
    uint64_t key = make_key(KEY_CLASS, class_id(class), 0, 0);
    if (!watched_keys_match(key))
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
    if (coverage_is_on) {
        coverage_note_breakpoint(method, index);
        return;
    }
    if (tracing) {
        tracer_note_breakpoint(jni, thread, (jvmtiFrameInfo){method, index});
        return;
    }
    struct jvm_hit details = {.point = hits_count(key_at(KEY_BYTECODE, method, index))};
    if (flowing) {
        flow_note_breakpoint(jni, thread, (jvmtiFrameInfo){method, index}, details.point);
        uint64_t store = store_key_of(details.point.key);
        if (watched_keys_include(store))
            flow_note_hit(hits_count(store));
        return;
    }
    if (sends_are_sought()) {
        jvm_sends_note_breakpoint(jni, thread, method, details.point);
        return;
    }
    if (origin_mode) {
        origins_note_call(jni, thread, method, details.point);
        return;
    }
    if (following)
        follower_note_breakpoint(jni, thread, (jvmtiFrameInfo){method, index},
                                 details.point.ordinal);
    changes_note_breakpoint(jni, thread, (jvmtiFrameInfo){method, index}, details.point);
    details.meets_probe = probes_run(jni, thread, (jvmtiFrameInfo){method, index}, details.point);
    if (note_hit(details, thread, method, index))
        park(jni);
    uint64_t store = store_key_of(details.point.key);
    if (watched_keys_include(store) &&
        note_hit((struct jvm_hit){.point = hits_count(store)}, thread, method, index))
        park(jni);
}

static bool note_method_hit(enum key_kind kind, bool threw, jthread thread, jmethodID method)
{
    uint64_t key = key_at(kind, method, 0);
    jlocation index = 0;
    if (!watched_keys_match_method(key, method))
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
    changes_note_throw(thread, catcher);
    if (throws_are_listed())
        throws_note(jni, thread, thrown, catcher, hits_count(key));
    if (origin_mode)
        origins_note_throw(jni, thread, thrown, hits_count(key));
    if (flowing) {
        flow_note_hit(hits_count(key));
        flow_note_throw(jni, thread, thrown, catcher);
        return;
    }
    if (!watched_keys_match(key))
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
