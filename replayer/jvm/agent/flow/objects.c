#include "replayer/jvm/agent/flow/objects.h"

#include "replayer/jvm/agent/evaluator/signatures.h"
#include "replayer/jvm/agent/flow/interpreter.h"
#include "replayer/jvm/agent/previews/labels.h"
#include "replayer/jvm/agent/previews/previews.h"

#include <ctype.h>
#include <math.h>
#include <search.h>

enum { FIRST_SLOTS = 1 << 12, LONGEST_MESSAGE = 300, LOCAL_REFERENCES = 32 };

struct slot {
    uintptr_t address;
    uint32_t id;
};

struct named_class {
    const char *signature; // interned
    jweak class;           // or NULL if it is not the user's
    uint32_t statics;      // or 0 until they are used
};

static struct known_object *objects;
static uint32_t object_count = 1, capacity;

static struct slot *slots; // a hash table, which is made anew after each collection
static size_t slot_count;
static unsigned collections;

static void *classes;

struct known_object *objects_at(uint32_t id)
{
    static struct known_object none;
    if (id)
        return &objects[id];
    none = (struct known_object){0};
    return &none;
}

static uint32_t add_object(struct flow_object logged, struct known_object known)
{
    uint32_t id = flow_log_object(logged);
    if (id >= capacity) {
        capacity = 2 * id + FIRST_SLOTS;
        objects = realloc(objects, capacity * sizeof *objects);
        if (!objects)
            abort();
    }
    object_count += id != 0;
    *objects_at(id) = known;
    return id;
}

// A local reference points to the object's address.
static struct slot *slot_of(jobject local)
{
    uintptr_t address = *(const uintptr_t *)local;
    size_t at = address * 0x9e3779b97f4a7c15 >> 32;
    while (slots[at &= slot_count - 1].id && slots[at].address != address)
        at++;
    slots[at].address = address;
    return &slots[at];
}

static void refresh_slots(JNIEnv *jni)
{
    if (collections == interpreter_collections() && 2 * (size_t)object_count < slot_count)
        return;
    collections = interpreter_collections();
    for (slot_count = FIRST_SLOTS; slot_count < 4 * (size_t)object_count;)
        slot_count *= 2;
    free(slots);
    slots = calloc(slot_count, sizeof *slots);
    if (!slots)
        abort();
    for (uint32_t id = 1; id < object_count; id++) {
        jobject local = JNI(NewLocalRef, objects[id].reference);
        if (local)
            slot_of(local)->id = id;
        JNI(DeleteLocalRef, local);
    }
}

static uint32_t text_of_string(JNIEnv *jni, jstring string, int most)
{
    FREED char *text = string_text(jni, string, most);
    bool is_cut = JNI(GetStringLength, string) > most;
    return flow_log_text(text, strlen(text) - (is_cut ? strlen("…") : 0));
}

// Only what cannot change has a label, since it stands for the object at any time.
static uint32_t label_of(JNIEnv *jni, jobject object, const struct shape *shape)
{
    const struct label_writer *writer = shape->label;
    if (writer && writer->form == LABEL_BARE) {
        FREED char *text = preview_value(jni, 'L', (jvalue){.l = object}, DETAIL_BRIEF);
        return flow_text(text);
    }
    bool is_constant = jdk_field(shape, "ordinal") && jdk_field(shape, "name");
    if (!shape->is_throwable && !is_constant)
        return 0;
    jstring text = jdk_object(jni, object, is_constant ? "name" : "detailMessage");
    return text ? text_of_string(jni, text, LONGEST_MESSAGE) : 0;
}

static uint32_t add_instance(JNIEnv *jni, jobject object, const struct shape *shape)
{
    bool is_lambda = strstr(shape->name, "$$Lambda");
    JNI(PushLocalFrame, LOCAL_REFERENCES);
    struct flow_object logged = {.class = flow_text(is_lambda ? "lambda" : shape->short_name),
                                 .kind = is_lambda ? OBJECT_FUNCTION : OBJECT_PLAIN,
                                 .label = label_of(jni, object, shape)};
    struct known_object known = {
        .reference = JNI(NewWeakGlobalRef, object),
        .shape = shape,
        .is_users = objects_at(slot_of(JNI(GetObjectClass, object))->id)->is_users};
    JNI(PopLocalFrame, NULL);
    return slot_of(object)->id = add_object(logged, known);
}

// This is much quicker than shape_of(), which looks a class up by its name.
static const struct shape *find_shape(JNIEnv *jni, jobject object)
{
    jclass class = JNI(GetObjectClass, object);
    uint32_t id = slot_of(class)->id ?: add_instance(jni, class, shape_of(jni, class));
    JNI(DeleteLocalRef, class);
    struct known_object *known = objects_at(id);
    known->instances = known->instances ?: shape_of(jni, object);
    return known->instances;
}

const struct shape *objects_shape_of(JNIEnv *jni, jobject object)
{
    refresh_slots(jni);
    return find_shape(jni, object);
}

// A StringBuilder has a label like a string's, but with a field.
bool objects_is_value(const struct shape *shape)
{
    const struct label_writer *writer = shape->label;
    return writer && writer->form == (writer->field ? LABEL_BOX : LABEL_STRING);
}

uint32_t objects_id(JNIEnv *jni, jobject object)
{
    refresh_slots(jni);
    return slot_of(object)->id ?: add_instance(jni, object, find_shape(jni, object));
}

void objects_relabel(JNIEnv *jni, uint32_t id)
{
    jobject object = JNI(NewLocalRef, objects_at(id)->reference);
    if (object && objects_at(id)->shape)
        flow_log_object_at(id)->label = label_of(jni, object, objects_at(id)->shape);
}

static void describe_reference(JNIEnv *jni, jobject object, struct flow_operation *operation)
{
    refresh_slots(jni);
    uint32_t id = slot_of(object)->id;
    const struct shape *shape = id ? objects_at(id)->shape : find_shape(jni, object);
    const struct label_writer *writer = objects_is_value(shape) ? shape->label : NULL;
    if (writer && writer->form == LABEL_STRING) {
        operation->type = FLOW_STRING;
        operation->value.text = text_of_string(jni, object, FLOW_LONGEST_TEXT);
        operation->value.length = (uint32_t)JNI(GetStringLength, object);
    } else if (writer) {
        const struct shape_field *field = jdk_field(shape, writer->field);
        objects_describe(jni, field->type, read_field(jni, NULL, object, field->id, field->type),
                         operation);
    } else {
        operation->type = FLOW_OBJECT;
        operation->value.object = id ?: slot_of(object)->id ?: add_instance(jni, object, shape);
    }
}

static uint32_t text_of_character(jchar code)
{
    enum { FIRST_HALF = 0xd800, LAST_HALF = 0xdfff, REPLACEMENT = 0xfffd };
    if (!code || (code >= FIRST_HALF && code <= LAST_HALF))
        code = REPLACEMENT;
    char bytes[3];
    int more = (code >= 0x80) + (code >= 0x800);
    bytes[0] = (char)((more ? 0xff80 >> more : 0) | code >> 6 * more);
    for (int i = 1; i <= more; i++)
        bytes[i] = (char)(0x80 | (code >> 6 * (more - i) & 0x3f));
    return flow_log_text(bytes, (size_t)more + 1);
}

void objects_describe(JNIEnv *jni, char type, jvalue value, struct flow_operation *operation)
{
    operation->value.bits = 0;
    if (!slots_of(type)) {
        operation->type = FLOW_NO_VALUE;
    } else if (is_reference(type) && value.l) {
        describe_reference(jni, value.l, operation);
    } else if (is_reference(type)) {
        operation->type = FLOW_NULL;
    } else if (type == 'Z') {
        operation->type = FLOW_BOOLEAN;
        operation->value.integer = value.z != 0;
    } else if (type == 'C') {
        operation->type = FLOW_STRING;
        operation->value = (union flow_bits){.text = text_of_character(value.c), .length = 1};
    } else if (type == 'F' || type == 'D') {
        operation->type = type == 'F' && isfinite(value.f) ? FLOW_SINGLE : FLOW_FLOAT;
        operation->value.real = type == 'F' ? value.f : value.d;
    } else {
        operation->type = FLOW_INTEGER;
        operation->value.integer = type == 'J'   ? value.j
                                   : type == 'B' ? value.b
                                   : type == 'S' ? value.s
                                                 : value.i;
    }
}

const char *objects_short_name(const char *signature)
{
    const char *name = strrchr(signature, '/') ?: signature;
    const char *inner = strrchr(name, '$');
    name = (inner && isupper((unsigned char)inner[1]) ? inner : name) + 1;
    return signature_intern(name, strcspn(name, ";"));
}

static int compare_classes(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(const char *));
}

static struct named_class *class_named(const char *signature)
{
    struct named_class wanted = {.signature = signature_intern(signature, strlen(signature))};
    struct named_class **found = tfind(&wanted, &classes, compare_classes);
    if (found)
        return *found;
    struct named_class *named = malloc(sizeof *named);
    if (!named)
        abort();
    *named = wanted;
    tsearch(named, &classes, compare_classes);
    return named;
}

static struct named_class *name_class(jclass class)
{
    OWNED char *signature = NULL;
    JVMTI(GetClassSignature, class, &signature, NULL);
    return class_named(signature ?: "");
}

// A class of the same name from another loader has static fields of its own.
void objects_note_class(JNIEnv *jni, jclass class)
{
    struct named_class *named = name_class(class);
    if (JNI(IsSameObject, named->class, class))
        return;
    named->class = JNI(NewWeakGlobalRef, class);
    named->statics = 0;
    objects_at(objects_id(jni, class))->is_users = true;
}

// This searches in the order of section 5.4.3.2 of the JVM's specification.
static jclass find_declarer(JNIEnv *jni, jclass class, const char *name)
{
    if (!class || own_field(class, name, &(char){0}))
        return class;
    jint count = 0;
    OWNED jclass *interfaces = NULL;
    JVMTI(GetImplementedInterfaces, class, &count, &interfaces);
    for (int i = 0; i < count; i++) {
        jclass declarer = find_declarer(jni, interfaces[i], name);
        if (declarer)
            return declarer;
    }
    return find_declarer(jni, JNI(GetSuperclass, class), name);
}

uint32_t objects_statics_of(JNIEnv *jni, const char *owner, const char *name)
{
    struct named_class *named = class_named(owner);
    jclass declarer = find_declarer(jni, JNI(NewLocalRef, named->class), name);
    if (declarer)
        named = name_class(declarer);
    if (!named->statics)
        named->statics = add_object(
            (struct flow_object){.class = flow_text(objects_short_name(named->signature))},
            (struct known_object){0});
    return named->statics;
}
