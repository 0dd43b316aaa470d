// Reads and writes JDWP's ids and values. The ids of classes and members are hashes of their names,
// so they last across moves.
#include "replayer/jvm/agent/first_versions.h"
#include "replayer/jvm/agent/jdwp/jdwp.h"

#include <stdlib.h>

static jclass *classes;
static uint64_t *class_ids;
static jint class_count;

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

// Gives how many frames lie above the first whose class has the same loader as `class`.
static int distance_from_present(JNIEnv *jni, jclass class)
{
    static jvmtiFrameInfo frames[MOST_FRAMES];
    jthread thread = thread_numbered(present_thread);
    int count = thread ? frames_of(thread, frames, &(int){0}) : 0, depth = 0;
    jobject loader = NULL, other = NULL;
    JVMTI(GetClassLoader, class, &loader);
    for (jclass owner; depth < count; depth++)
        if (!JVMTI(GetMethodDeclaringClass, frames[depth].method, &owner) &&
            !JVMTI(GetClassLoader, owner, &other) && JNI(IsSameObject, loader, other))
            break;
    return depth;
}

// Classes of one name have one id, whatever their loaders. A command means the one that its object
// belongs to, or else the one that the running code would see.
static bool is_likelier(const struct exchange *exchange, jclass class, jclass other)
{
    JNIEnv *jni = exchange->jni;
    bool fits = exchange->subject && JNI(IsInstanceOf, exchange->subject, class);
    bool other_fits = exchange->subject && JNI(IsInstanceOf, exchange->subject, other);
    if (fits || other_fits)
        return fits;
    return distance_from_present(jni, class) < distance_from_present(jni, other);
}

// Only the bits above `shift` count.
static jclass class_with_id(const struct exchange *exchange, uint64_t id, int shift)
{
    JNIEnv *jni = exchange->jni;
    jclass *unused, found = NULL;
    for (int attempt = 0; !found && attempt < 2; attempt++) {
        if (attempt)
            loaded_classes(jni, &unused);
        for (int i = 0; i < class_count; i++)
            if (class_ids[i] >> shift == id >> shift &&
                (!found || is_likelier(exchange, classes[i], found)))
                found = classes[i];
    }
    return JNI(NewLocalRef, found);
}

jclass take_class(struct exchange *exchange)
{
    return class_with_id(exchange, wire_id(&exchange->in), 0);
}

static jmethodID find_method(JNIEnv *jni, jclass class, uint64_t id)
{
    jint count = 0, parent_count = 0;
    jmethodID found = NULL;
    OWNED jmethodID *methods = NULL;
    OWNED jclass *parents = NULL;
    if (!class)
        return NULL;
    if (jdwp_method_id(class_id(class), id) == id)
        JVMTI(GetClassMethods, class, &count, &methods);
    for (int i = 0; i < count; i++)
        if (jdwp_method_id(id, method_id(methods[i])) == id)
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
    *class = class_with_id(exchange, id, 32);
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

jobject take_object(struct exchange *exchange)
{
    uint64_t id = wire_id(&exchange->in);
    jobject object = object_with_id(id);
    if (id && !object)
        exchange->missing = id;
    if (!exchange->subject)
        exchange->subject = object;
    return object;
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

void put_object(struct exchange *exchange, jobject object)
{
    put_id(exchange->out, object_id(exchange->jni, object));
}

// A platform thread can be found by its id alone, so nothing has to keep track of it.
void put_thread(struct exchange *exchange, jthread thread)
{
    if (thread && !is_virtual_thread(exchange->jni, thread))
        put_id(exchange->out, (uint64_t)tid_of(thread));
    else
        put_object(exchange, thread);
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
    put_id(exchange->out, method ? jdwp_method_id(class_id(class), method_id(method)) : 0);
    put_id(exchange->out, (uint64_t)(method ? first_version_location(method, index) : index));
}
