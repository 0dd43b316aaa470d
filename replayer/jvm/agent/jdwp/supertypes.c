// A JDWP filter that names a class also admits its subtypes. So reprise lists the classes of its
// filters, and each hit says which of them its own class is, extends or implements.
#include "replayer/jvm/agent/debugger.h"

#include <search.h>

static uint64_t chosen[MOST_CLASSIFIERS];
static size_t chosen_count;

void supertypes_choose(const uint64_t *classes, size_t count)
{
    chosen_count = count < MOST_CLASSIFIERS ? count : MOST_CLASSIFIERS;
    memcpy(chosen, classes, chosen_count * sizeof *chosen);
}

static void add_class(JNIEnv *jni, jclass class, struct supertypes *found)
{
    if (!class)
        return;
    uint64_t id = class_id(class);
    for (size_t i = 0; i < chosen_count; i++)
        found->bits[i / 8] |= (uint8_t)((chosen[i] == id) << i % 8);
    jint count = 0;
    OWNED jclass *interfaces = NULL;
    JVMTI(GetImplementedInterfaces, class, &count, &interfaces);
    for (int i = 0; i < count; i++)
        add_class(jni, interfaces[i], found);
    add_class(jni, JNI(GetSuperclass, class), found);
}

struct supertypes supertypes_of_class(jclass class)
{
    struct supertypes found = {0};
    JNIEnv *jni;
    if (chosen_count && (*java_vm)->GetEnv(java_vm, (void **)&jni, JNI_VERSION_9) == JNI_OK)
        add_class(jni, class, &found);
    return found;
}

struct known_method {
    jmethodID method;
    struct supertypes supertypes;
};

static int compare_methods(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(jmethodID));
}

struct supertypes supertypes_of_method(jmethodID method)
{
    static void *known;
    if (!chosen_count)
        return (struct supertypes){0};
    struct known_method **found = tfind(&method, &known, compare_methods);
    if (found)
        return (*found)->supertypes;
    jclass class = NULL;
    JVMTI(GetMethodDeclaringClass, method, &class);
    struct known_method *added = malloc(sizeof *added);
    if (!added)
        abort();
    *added = (struct known_method){.method = method, .supertypes = supertypes_of_class(class)};
    tsearch(added, &known, compare_methods);
    return added->supertypes;
}
