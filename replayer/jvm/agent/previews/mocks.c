// Mockito has a dispatcher on the boot class path, with an advice for each copy of Mockito. That
// has a weak map from each mock to its interceptor.
#include "replayer/jvm/agent/previews/mocks.h"

#include "replayer/jvm/agent/debugger.h"
#include "replayer/jvm/agent/previews/collections.h"

#include <search.h>

enum { LOCAL_REFERENCES = 32, MOST_STEPS = 1 << 22 };

#define PACKAGE "Lorg/mockito/internal/creation/bytebuddy/"

static void *redefined; // the names of classes
static bool may_be_loaded;
static jclass dispatcher;

static int compare_texts(const void *left, const void *right)
{
    return strcmp(left, right);
}

void mocks_note_class(jclass class)
{
    char *name = class_name(class);
    char **kept = tsearch(name, &redefined, compare_texts);
    if (!kept || *kept != name)
        free(name);
    may_be_loaded = true;
}

static void find_dispatcher(JNIEnv *jni)
{
    jint count = 0;
    OWNED jclass *classes = NULL;
    JVMTI(GetLoadedClasses, &count, &classes);
    for (int i = 0; i < count; i++) {
        if (!dispatcher && (is_class(classes[i], PACKAGE "inject/MockMethodDispatcher;") ||
                            is_class(classes[i], PACKAGE "MockMethodDispatcher;")))
            dispatcher = JNI(NewGlobalRef, classes[i]);
        JNI(DeleteLocalRef, classes[i]);
    }
    may_be_loaded = false;
}

// Releases of Mockito differ in the field's name.
static jobject read_advices(JNIEnv *jni)
{
    char type = 0;
    jfieldID field =
        own_field(dispatcher, "DISPATCHERS", &type) ?: own_field(dispatcher, "INSTANCE", &type);
    return field && is_reference(type) ? JNI(GetStaticObjectField, dispatcher, field) : NULL;
}

// Gives NULL if the object is NULL, or has no such field.
static jobject follow(JNIEnv *jni, jobject object, const char *field)
{
    const struct shape *shape = object ? shape_of(jni, object) : NULL;
    for (int i = 0; shape && i < shape->field_count; i++)
        if (is_reference(shape->fields[i].type) && !strcmp(shape->fields[i].name, field))
            return JNI(GetObjectField, object, shape->fields[i].id);
    return NULL;
}

// The caller frees the members.
static struct excerpt read_map(JNIEnv *jni, jobject map)
{
    struct excerpt head = {.steps = MOST_STEPS};
    bool is_read = collection_read(jni, map, &head) && head.form == FORM_MAP && head.size > 0;
    free(head.members);
    struct excerpt whole = {.wanted = head.size, .steps = MOST_STEPS};
    if (is_read)
        collection_read(jni, map, &whole);
    return whole;
}

static jobject find_interceptor(JNIEnv *jni, jobject advice, jobject object)
{
    struct excerpt mocks =
        read_map(jni, follow(jni, follow(jni, advice, "interceptors"), "target"));
    jobject found = NULL;
    for (int64_t i = 0; i < mocks.count && !found; i++)
        if (JNI(IsSameObject, jdk_object(jni, mocks.members[i].key, "referent"), object))
            found = mocks.members[i].value.l;
    free(mocks.members);
    return found;
}

static bool calls_real_methods(JNIEnv *jni, jobject interceptor)
{
    jobject answer = follow(jni, follow(jni, interceptor, "mockCreationSettings"), "defaultAnswer");
    jobject inner = follow(jni, answer, "implementation") ?: answer;
    return inner && strstr(shape_of(jni, inner)->name, ".CallsRealMethods");
}

bool mocks_is_inline(JNIEnv *jni, jobject object, const struct shape *shape)
{
    if (!tfind(shape->name, &redefined, compare_texts))
        return false;
    if (!dispatcher && may_be_loaded)
        find_dispatcher(jni);
    if (!dispatcher)
        return false;
    JNI(PushLocalFrame, LOCAL_REFERENCES);
    struct excerpt advices = read_map(jni, read_advices(jni));
    jobject interceptor = NULL;
    for (int64_t i = 0; i < advices.count && !interceptor; i++)
        interceptor = find_interceptor(jni, advices.members[i].value.l, object);
    bool is_mock = interceptor && !calls_real_methods(jni, interceptor);
    free(advices.members);
    JNI(PopLocalFrame, NULL);
    return is_mock;
}
