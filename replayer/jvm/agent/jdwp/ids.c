// Reads and writes JDWP's ids and values. The ids of classes, members, threads and thread groups
// last across moves. Any other object's id is an index into a list, and is valid only in one
// generation.
#include "recorder/jvm/agent/class_file.h"
#include "replayer/jvm/agent/jdwp/jdwp.h"

#include <classfile_constants.h>
#include <stdlib.h>

enum { GENERATION_SHIFT = 32, FIRST_GROUP = 1 << 24, MOST_GROUPS = 1 << 16 };

static uint64_t generation;
static jobject *objects;
static size_t object_count;
static jthreadGroup groups[MOST_GROUPS]; // by the hash of the name

static jclass *classes;
static uint64_t *class_ids;
static jint class_count;

// A client calls the methods of reprise.Time to go backwards. The server answers those calls, so
// the methods need no code.
static void define_time_class(JNIEnv *jni)
{
    enum { NAME = 1, SUPER_NAME, SIGNATURE, CLASS, SUPER, FIRST_METHOD, JAVA_5 = 49 };
    static const char *const methods[] = {TIME_METHODS};
    static const uint8_t links[] = {JVM_CONSTANT_Class, 0, NAME, JVM_CONSTANT_Class, 0, SUPER_NAME};
    char *bytes;
    size_t size;
    FILE *out = open_memstream(&bytes, &size);
    if (!out)
        abort();
    class_file_put_u4(out, 0xcafebabe);
    class_file_put_u4(out, JAVA_5);
    class_file_put_u2(out, FIRST_METHOD + COUNT_OF(methods));
    class_file_put_utf8(out, "reprise/Time");
    class_file_put_utf8(out, "java/lang/Object");
    class_file_put_utf8(out, "()Z");
    fwrite(links, 1, sizeof links, out);
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        class_file_put_utf8(out, methods[i]);
    class_file_put_u4(out, JVM_ACC_PUBLIC << 16 | CLASS);
    class_file_put_u4(out, SUPER << 16);       // and no interfaces
    class_file_put_u4(out, COUNT_OF(methods)); // after no fields
    for (unsigned i = 0; i < COUNT_OF(methods); i++) {
        class_file_put_u4(out, (JVM_ACC_PUBLIC | JVM_ACC_STATIC | JVM_ACC_NATIVE) << 16 |
                                   (FIRST_METHOD + i));
        class_file_put_u4(out, SIGNATURE << 16);
    }
    class_file_put_u2(out, 0);
    fclose(out);
    jclass class = JNI(DefineClass, "reprise/Time", NULL, (jbyte *)bytes, (jsize)size);
    if (class)
        JNI(GetStaticMethodID, class, *methods, "()Z"); // which prepares it
    free(bytes);
}

static uint64_t group_id(JNIEnv *jni, jthreadGroup group)
{
    jvmtiThreadGroupInfo info;
    if (JVMTI(GetThreadGroupInfo, group, &info))
        return 0;
    size_t place = id_of_text(info.name ? info.name : "", 0) / 2 % MOST_GROUPS;
    release(info.name);
    if (!groups[place])
        groups[place] = JNI(NewGlobalRef, group);
    return FIRST_GROUP + place;
}

static void note_groups(JNIEnv *jni, jthreadGroup group)
{
    jint thread_count, count = 0;
    OWNED jthread *threads = NULL;
    OWNED jthreadGroup *children = NULL;
    group_id(jni, group);
    JVMTI(GetThreadGroupChildren, group, &thread_count, &threads, &count, &children);
    for (int i = 0; i < count; i++)
        note_groups(jni, children[i]);
}

void ids_start(JNIEnv *jni, uint64_t given)
{
    jint count = 0;
    OWNED jthreadGroup *tops = NULL;
    if (generation)
        return;
    generation = given;
    define_time_class(jni);
    if (!JVMTI(GetTopThreadGroups, &count, &tops) && count)
        note_groups(jni, *tops);
}

int loaded_classes(JNIEnv *jni, jclass **list)
{
    for (int i = 0; i < class_count; i++)
        JNI(DeleteGlobalRef, classes[i]);
    release(classes);
    JVMTI(GetLoadedClasses, &class_count, &classes);
    class_ids = realloc(class_ids, (size_t)class_count * sizeof *class_ids);
    if (!class_ids)
        abort();
    for (int i = 0; i < class_count; i++) {
        classes[i] = JNI(NewGlobalRef, classes[i]);
        class_ids[i] = class_id(classes[i]);
    }
    *list = classes;
    return class_count;
}

// Only the bits above `shift` count.
static jclass class_with_id(JNIEnv *jni, uint64_t id, int shift)
{
    jclass *unused;
    for (int attempt = 0; attempt < 2; attempt++, loaded_classes(jni, &unused))
        for (int i = 0; i < class_count; i++)
            if (class_ids[i] >> shift == id >> shift)
                return JNI(NewLocalRef, classes[i]);
    return NULL;
}

jclass take_class(struct exchange *exchange)
{
    return class_with_id(exchange->jni, wire_id(&exchange->in), 0);
}

static jmethodID find_method(JNIEnv *jni, jclass class, uint64_t id)
{
    jint count = 0, parent_count = 0;
    jmethodID found = NULL;
    OWNED jmethodID *methods = NULL;
    OWNED jclass *parents = NULL;
    if (!class)
        return NULL;
    JVMTI(GetClassMethods, class, &count, &methods);
    for (int i = 0; i < count; i++)
        if (method_id(methods[i]) == id)
            return methods[i];
    found = find_method(jni, JNI(GetSuperclass, class), id);
    JVMTI(GetImplementedInterfaces, class, &parent_count, &parents);
    for (int i = 0; !found && i < parent_count; i++)
        found = find_method(jni, parents[i], id);
    return found;
}

jmethodID take_method(struct exchange *exchange, jclass class)
{
    return find_method(exchange->jni, class, wire_id(&exchange->in));
}

jfieldID take_field(struct exchange *exchange, jclass *class, char *type)
{
    uint64_t id = wire_id(&exchange->in);
    jint count = 0;
    OWNED jfieldID *fields = NULL;
    OWNED char *signature = NULL;
    *class = class_with_id(exchange->jni, id, 32);
    if (*class)
        JVMTI(GetClassFields, *class, &count, &fields);
    for (int i = 0; i < count; i++) {
        if (field_id(*class, fields[i]) == id &&
            !JVMTI(GetFieldName, *class, fields[i], NULL, &signature, NULL)) {
            *type = *signature;
            return fields[i];
        }
    }
    return NULL;
}

jobject object_with_id(uint64_t id)
{
    uint64_t place = (uint32_t)id;
    if (!id)
        return NULL;
    if (id >> GENERATION_SHIFT)
        return id >> GENERATION_SHIFT == generation && place < object_count ? objects[place] : NULL;
    return id < FIRST_GROUP                 ? thread_numbered((int)id)
           : id - FIRST_GROUP < MOST_GROUPS ? groups[id - FIRST_GROUP]
                                            : NULL;
}

jobject take_object(struct exchange *exchange)
{
    return object_with_id(wire_id(&exchange->in));
}

static char tag_of(JNIEnv *jni, jobject object)
{
    static const char *const kinds[] = {"sjava/lang/String", "tjava/lang/Thread",
                                        "gjava/lang/ThreadGroup", "ljava/lang/ClassLoader",
                                        "cjava/lang/Class"};
    jboolean is_array = false;
    for (size_t i = 0; object && i < COUNT_OF(kinds); i++)
        if (JNI(IsInstanceOf, object, JNI(FindClass, kinds[i] + 1)))
            return *kinds[i];
    if (object)
        JVMTI(IsArrayClass, JNI(GetObjectClass, object), &is_array);
    return is_array ? '[' : 'L';
}

uint64_t object_id(JNIEnv *jni, jobject object)
{
    char kind = tag_of(jni, object);
    int thread = kind == 't' ? number_of_thread(jni, object) : 0;
    jlong tag = 0;
    if (!object || kind == 'g' || (thread && thread_numbered(thread)))
        return kind == 'g' ? group_id(jni, object) : (uint64_t)thread;
    JVMTI(GetTag, object, &tag);
    if (tag)
        return (uint64_t)tag;
    if (!(object_count & (object_count - 1))) // it is full at each power of two
        objects = realloc(objects, (2 * object_count + 1) * sizeof(jobject));
    if (!objects)
        abort();
    objects[object_count] = JNI(NewGlobalRef, object);
    uint64_t id = generation << GENERATION_SHIFT | object_count++;
    JVMTI(SetTag, object, (jlong)id);
    return id;
}

void put_object(struct exchange *exchange, jobject object)
{
    put_id(exchange->out, object_id(exchange->jni, object));
}

// Gives 0 for a reference.
static int size_of(char type)
{
    return !type || !strchr("ZBCSIFJD", type) ? 0
           : strchr("ZB", type)               ? 1
           : strchr("CS", type)               ? 2
           : strchr("IF", type)               ? 4
                                              : 8;
}

jvalue take_untagged(struct exchange *exchange, char type)
{
    int size = size_of(type);
    return size ? (jvalue){.j = (jlong)wire_number(&exchange->in, (size_t)size)}
                : (jvalue){.l = take_object(exchange)};
}

jvalue take_value(struct exchange *exchange, char *type)
{
    return take_untagged(exchange, *type = (char)wire_number(&exchange->in, 1));
}

void put_value(struct exchange *exchange, char type, jvalue value, bool tagged)
{
    bool is_object = !size_of(type) && type != 'V';
    if (tagged)
        fputc(is_object ? tag_of(exchange->jni, value.l) : type, exchange->out);
    if (is_object)
        put_object(exchange, value.l);
    else
        put_number(exchange->out, (uint64_t)value.j, size_of(type));
}

void put_type(struct exchange *exchange, jclass class)
{
    enum { CLASS = 1, INTERFACE, ARRAY };
    jboolean is_interface = false, is_array = false;
    if (class) {
        JVMTI(IsInterface, class, &is_interface);
        JVMTI(IsArrayClass, class, &is_array);
    }
    fputc(is_array ? ARRAY : is_interface ? INTERFACE : CLASS, exchange->out);
    put_id(exchange->out, class_id(class));
}

void put_location(struct exchange *exchange, jmethodID method, jlocation index)
{
    jclass class = NULL;
    if (method)
        JVMTI(GetMethodDeclaringClass, method, &class);
    put_type(exchange, class);
    put_id(exchange->out, method ? method_id(method) : 0);
    put_id(exchange->out, (uint64_t)index);
}
