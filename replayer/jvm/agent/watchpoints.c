// Finds where a field or a variable may change, and which changes of a field belong to one object.
// An object has no id that lasts across replays. So every change of the field is kept until the run
// reaches the point where an expression names the object.
#include "recorder/jvm/agent/bytecodes.h"
#include "replayer/jvm/agent/expressions.h"

#include <stdlib.h>

enum { MOST_STORES = 1024 };

struct change {
    struct jvm_point point;
    jweak object;
};

static uint64_t collected_key;
static struct change *changes;
static size_t change_count;
static jweak watch_target;

// A parameter gets its first value as the method starts.
static void report_stores(jmethodID method, struct place variable)
{
    uint64_t keys[MOST_STORES] = {key_at(KEY_ENTRY, method, 0)};
    size_t count = variable.is_parameter;
    jint size = 0;
    OWNED unsigned char *code = NULL;
    JVMTI(GetBytecodes, method, &size, &code);
    EACH_INSTRUCTION (at, code, 0, (size_t)size)
        if (count < MOST_STORES && bytecode_slot_stored(code + at) == variable.index)
            keys[count++] = key_at(KEY_BYTECODE, method, (jlocation)at);
    respond(JVM_RESPONSE_KEYS, keys, count * sizeof *keys);
}

void watchpoints_resolve(JNIEnv *jni, const struct jvm_query *query)
{
    struct evaluation evaluation = members_evaluation_of(jni, query);
    struct place place = evaluate_whole(&evaluation).place;
    if (place.kind != PLACE_FIELD && place.kind != PLACE_VARIABLE)
        evaluation_fail(&evaluation, "in Java, only a field or a variable can be followed");
    if (*evaluation.error) {
        report_texts((struct message){.type = JVM_RESPONSE_FAULT}, NULL, 0,
                     (char *[]){strdup(evaluation.error), NULL});
    } else if (place.kind == PLACE_VARIABLE) {
        report_stores(evaluation.frame.method, place);
    } else {
        uint64_t id = field_id(place.class, place.field), key = make_key(KEY_CHANGE, id, id, 0);
        respond_with((struct message){.type = JVM_RESPONSE_KEYS, .has_owner = place.owner != NULL},
                     &key, sizeof key);
    }
}

void watchpoints_collect(JNIEnv *jni, uint64_t key)
{
    collected_key = key;
    hits_watch_keys(jni, &key, 1, (struct jvm_point){0}, true);
}

static void report_if_target(JNIEnv *jni, struct change change)
{
    if (JNI(IsSameObject, change.object, watch_target))
        respond(JVM_RESPONSE_CHANGE, &change.point, sizeof change.point);
}

void watchpoints_note_change(JNIEnv *jni, struct jvm_point point, jobject object)
{
    if (point.key != collected_key)
        return;
    if (watch_target) {
        report_if_target(jni, (struct change){point, object});
        return;
    }
    if (!(change_count & (change_count - 1))) // it is full at each power of two
        changes = realloc(changes, (2 * change_count + 1) * sizeof *changes);
    if (!changes)
        abort();
    changes[change_count++] = (struct change){point, JNI(NewWeakGlobalRef, object)};
}

void watchpoints_filter(JNIEnv *jni, const struct jvm_query *query)
{
    jthread thread = thread_numbered(query->thread);
    if (!thread)
        return;
    JVMTI(SuspendThread, thread);
    struct evaluation evaluation = members_evaluation_of(jni, query);
    watch_target = JNI(NewGlobalRef, evaluate_whole(&evaluation).place.owner);
    JVMTI(ResumeThread, thread);
    for (size_t i = 0; watch_target && i < change_count; i++)
        report_if_target(jni, changes[i]);
}
