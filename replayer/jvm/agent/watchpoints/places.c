// Says what an expression stands for: a slot, or a variable and the bytecodes that may change it.
#include "recorder/jvm/agent/bytecodes.h"
#include "replayer/jvm/agent/expressions.h"
#include "replayer/jvm/agent/watchpoints/watchpoints.h"

enum { MOST_STORES = 1024, DEEPEST_MOVER = 12 };

// These methods put what a collection holds in another place, while `get` goes on giving the same.
static const struct mover {
    const char *class, *method;
} movers[] = {
    {"java.util.ArrayList", "grow"},
    {"java.util.ArrayList", "trimToSize"},
    {"java.util.HashMap", "treeifyBin"},
    {"java.util.HashMap$TreeNode", "untreeify"},
    {"java.util.TreeMap", "deleteEntry"},
    {"java.util.concurrent.ConcurrentHashMap", "transfer"},
    {"java.util.concurrent.ConcurrentHashMap", "treeifyBin"},
    {"java.util.concurrent.ConcurrentHashMap", "replaceNode"},
};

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

// Only Unsafe knows how this JVM lays out objects.
static jlong ask_unsafe(JNIEnv *jni, const char *name, const char *signature, jclass class,
                        jstring field)
{
    typedef jclass class_finder(JNIEnv *, const char *name);
    jclass unsafe =
        HOTSPOT("JVM_FindClassFromBootLoader", class_finder)(jni, "jdk/internal/misc/Unsafe");
    jobject instance =
        JNI(GetStaticObjectField, unsafe, own_field(unsafe, "theUnsafe", &(char){0}));
    jmethodID method = JNI(ExceptionCheck) ? NULL : JNI(GetMethodID, unsafe, name, signature);
    if (!method)
        return 0;
    return field ? JNI(CallLongMethod, instance, method, class, field)
                 : JNI(CallIntMethod, instance, method, class);
}

static uint32_t size_of(JNIEnv *jni, char type, jclass any_class)
{
    if (!is_reference(type))
        return strchr("JD", type) ? 8 : strchr("IF", type) ? 4 : strchr("CS", type) ? 2 : 1;
    jclass references =
        JNI(GetObjectClass, JNI(NewObjectArray, 0, JNI(GetObjectClass, any_class), NULL));
    return (uint32_t)ask_unsafe(jni, "arrayIndexScale0", "(Ljava/lang/Class;)I", references, NULL);
}

// A static field is a slot of its class's Class object.
static void report_slot(struct evaluation *evaluation, struct place place)
{
    JNIEnv *jni = evaluation->jni;
    jobject object = place.owner ?: place.class;
    jclass class = JNI(GetObjectClass, object);
    jlong object_size = 0;
    JVMTI(GetObjectSize, object, &object_size);
    struct jvm_slot slot = {.class = class_id(class),
                            .object_size = (uint64_t)object_size,
                            .index = place.index,
                            .is_static = !place.owner,
                            .may_move = place.may_move};
    OWNED char *name = NULL, *type = NULL;
    if (place.kind == PLACE_ELEMENT) {
        slot.size = size_of(jni, element_type(jni, object), class);
        slot.offset =
            (uint64_t)place.index * slot.size +
            (uint64_t)ask_unsafe(jni, "arrayBaseOffset0", "(Ljava/lang/Class;)I", class, NULL);
    } else if (!JVMTI(GetFieldName, place.class, place.field, &name, &type, NULL)) {
        slot.field = field_id(place.class, place.field);
        slot.size = size_of(jni, *type, class);
        slot.offset = (uint64_t)ask_unsafe(jni, "objectFieldOffset1",
                                           "(Ljava/lang/Class;Ljava/lang/String;)J", place.class,
                                           JNI(NewStringUTF, name));
    }
    if (JNI(ExceptionCheck)) {
        JNI(ExceptionClear);
        evaluation_fail(evaluation, "this JDK does not say where it keeps that");
        return;
    }
    respond_with((struct message){.type = JVM_RESPONSE_SLOT,
                                  .index = (uint64_t)numbering_number_of(jni, object)},
                 &slot, sizeof slot);
}

static bool is_mover(jmethodID method)
{
    const struct method_info *info = method_info_of(method);
    for (size_t i = 0; i < COUNT_OF(movers); i++)
        if (!strcmp(info->class, movers[i].class) && !strcmp(info->name, movers[i].method))
            return true;
    return false;
}

// The thread is about to change a slot that a collection's `get` reads. If the collection is only
// moving the value there, this makes the evaluation say where it is now. A map's new node is
// `this` in the innermost frame, and has its key by then.
static bool aim_at_old_place(struct evaluation *evaluation, int index)
{
    static jvmtiFrameInfo frames[MOST_FRAMES];
    JNIEnv *jni = evaluation->jni;
    int hidden = 0, level = 0;
    int count = evaluation->thread ? frames_of(evaluation->thread, frames, &hidden) : 0;
    count = count < DEEPEST_MOVER ? count : DEEPEST_MOVER;
    while (level < count && method_info_of(frames[level].method)->is_boot &&
           !is_mover(frames[level].method))
        level++;
    if (level == count || !is_mover(frames[level].method))
        return false;
    jobject collection = NULL, node = NULL;
    JVMTI(GetLocalInstance, evaluation->thread, hidden + level, &collection);
    JVMTI(GetLocalInstance, evaluation->thread, hidden, &node);
    bool is_list = inherits_from(jni, collection, "Ljava/util/ArrayList;");
    evaluation->at = is_list ? "collection.get(index)" : "collection.get(node.key)";
    evaluation->bindings[0] =
        (struct binding){.name = "collection", .type = 'L', .value.l = collection};
    evaluation->bindings[1] = (struct binding){.name = "node", .type = 'L', .value.l = node};
    evaluation->bindings[2] = (struct binding){.name = "index", .type = 'I', .value.i = index};
    evaluation->binding_count = 3;
    return true;
}

void watchpoints_resolve(JNIEnv *jni, const struct jvm_query *query)
{
    struct evaluation evaluation = members_evaluation_of(jni, query);
    evaluation.wants_place = true;
    if (!*evaluation.at && !aim_at_old_place(&evaluation, query->first))
        return;
    struct place place = evaluate_whole(&evaluation).place;
    if (!place.kind)
        evaluation_fail(&evaluation,
                        "that is computed, or absent. Follow a variable, a field, an element, or "
                        "the get() or size() of an atomic or a common collection");
    else if (!*evaluation.error && place.kind == PLACE_VARIABLE)
        report_stores(evaluation.frame.method, place);
    else if (!*evaluation.error)
        report_slot(&evaluation, place);
    if (*evaluation.error)
        report_texts((struct message){.type = JVM_RESPONSE_FAULT}, NULL, 0,
                     (char *[]){strdup(evaluation.error), NULL});
}
