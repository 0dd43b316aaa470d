// Finds, loads, links and initialises classes. The program could notice all but the first, so those
// count as calls.
#include "recorder/syscalls/threads.h"
#include "replayer/jvm/agent/evaluator/classes.h"

enum { CACHE_SIZE = 256, MOST_LOADERS = 64, MOST_CAUSES = 16 };

typedef jclass class_finder(JNIEnv *, const char *name);

const char *loading_signature(jclass class)
{
    OWNED char *signature = NULL;
    return JVMTI(GetClassSignature, class, &signature, NULL) ? OBJECT_TYPE
                                                             : signature_first(signature);
}

jclass loading_frame_class(const struct evaluation *evaluation)
{
    jclass class = NULL;
    if (evaluation->frame.method)
        JVMTI(GetMethodDeclaringClass, evaluation->frame.method, &class);
    return class;
}

bool loading_check(struct evaluation *evaluation, const char *culprit)
{
    JNIEnv *jni = evaluation->jni;
    jthrowable thrown = JNI(ExceptionOccurred);
    if (!thrown)
        return true;
    JNI(ExceptionClear);
    jthrowable root = thrown;
    for (int i = 0; i < MOST_CAUSES && throwable_cause(jni, root); i++)
        root = throwable_cause(jni, root);
    FREED char *text = throwable_text(jni, thrown);
    FREED char *cause = root == thrown ? NULL : throwable_text(jni, root);
    evaluation_fail(evaluation, "%s threw %s%s%s", culprit, text, cause ? ", caused by " : "",
                    cause ?: "");
    return false;
}

// Says how many parents lie between the frame's loader and that of the class.
static int distance_to(struct evaluation *evaluation, jclass class)
{
    JNIEnv *jni = evaluation->jni;
    jobject wanted = NULL, loader = NULL;
    JVMTI(GetClassLoader, class, &wanted);
    if (evaluation->frame.method)
        JVMTI(GetClassLoader, loading_frame_class(evaluation), &loader);
    int distance = 0;
    for (; distance < MOST_LOADERS && !JNI(IsSameObject, loader, wanted); distance++)
        loader = OBJECT_FIELD(loader, "parent");
    return distance;
}

static jclass search(struct evaluation *evaluation, const char *type)
{
    JNIEnv *jni = evaluation->jni;
    jint count = 0;
    OWNED jclass *classes = NULL;
    jclass best = NULL;
    JVMTI(GetLoadedClasses, &count, &classes);
    for (int i = 0; i < count; i++) {
        if (is_class(classes[i], type) &&
            (!best || distance_to(evaluation, classes[i]) < distance_to(evaluation, best)))
            best = classes[i];
        else
            JNI(DeleteLocalRef, classes[i]);
    }
    return best;
}

// A condition may be evaluated a million times, and a search looks at every class.
jclass loading_find(struct evaluation *evaluation, const char *type)
{
    static struct cached_class {
        const char *type;
        jmethodID asker;
        jweak class;
    } cache[CACHE_SIZE];
    JNIEnv *jni = evaluation->jni;
    type = signature_erase(type);
    struct cached_class *entry = &cache[id_of_text(type, 0) / 2 % CACHE_SIZE];
    bool is_cached = entry->type == type && entry->asker == evaluation->frame.method;
    jclass class = is_cached ? JNI(NewLocalRef, entry->class) : NULL;
    if (class)
        return class;
    class = search(evaluation, type);
    if (!class)
        return NULL;
    if (entry->class)
        JNI(DeleteWeakGlobalRef, entry->class);
    *entry = (struct cached_class){
        .type = type, .asker = evaluation->frame.method, .class = JNI(NewWeakGlobalRef, class)};
    return class;
}

static jclass boot_class(JNIEnv *jni, const char *name)
{
    return HOTSPOT("JVM_FindClassFromBootLoader", class_finder)(jni, name);
}

// Some of the JDK's modules, such as java.sql, belong to this loader.
static jclass platform_class(JNIEnv *jni, const char *name)
{
    jclass class = boot_class(jni, "java/lang/ClassLoader");
    jmethodID get =
        JNI(GetStaticMethodID, class, "getPlatformClassLoader", "()Ljava/lang/ClassLoader;");
    jmethodID load = JNI(GetMethodID, class, "loadClass", "(" STRING_TYPE ")Ljava/lang/Class;");
    jobject loader = JNI(CallStaticObjectMethod, class, get);
    jclass found = loader ? JNI(CallObjectMethod, loader, load, JNI(NewStringUTF, name)) : NULL;
    JNI(ExceptionClear);
    return found;
}

static bool may_be_in_jdk(const char *type)
{
    static const char *const packages[] = {"Ljava/",    "Ljavax/",   "Ljdk/",    "Lsun/",
                                           "Lcom/sun/", "Lorg/w3c/", "Lorg/xml/"};
    for (size_t i = 0; i < COUNT_OF(packages); i++)
        if (!strncmp(type, packages[i], strlen(packages[i])))
            return true;
    return false;
}

jclass loading_find_or_load(struct evaluation *evaluation, const char *type)
{
    type = signature_erase(type);
    jclass class = loading_find(evaluation, type);
    if (class || !may_be_in_jdk(type) ||
        !evaluation_may_call(evaluation, "load", signature_name(type)))
        return class;
    return boot_class(evaluation->jni, signature_intern(type + 1, strlen(type) - 2))
               ?: platform_class(evaluation->jni, signature_name(type));
}

static bool has_status(jclass class, jint wanted)
{
    jint status = 0;
    JVMTI(GetClassStatus, class, &status);
    return status & wanted;
}

// JVMTI lists the members only of a linked class. Reflection links one without initialising it.
static bool link_class(struct evaluation *evaluation, jclass class, const char *name)
{
    typedef jobjectArray lister(JNIEnv *, jclass, jboolean only_public);
    JNIEnv *jni = evaluation->jni;
    if (has_status(class, JVMTI_CLASS_STATUS_PREPARED))
        return true;
    if (!evaluation_may_call(evaluation, "link", name))
        return false;
    HOTSPOT("JVM_GetClassDeclaredFields", lister)(jni, class, true);
    if (has_status(class, JVMTI_CLASS_STATUS_PREPARED))
        JNI(ExceptionClear); // the class of a field may be missing
    return loading_check(evaluation, "linking the class");
}

jclass loading_require(struct evaluation *evaluation, const char *type)
{
    JNIEnv *jni = evaluation->jni;
    const char *name = signature_name(type);
    if (*type == '[') {
        int only_types = evaluation->only_types;
        evaluation->only_types = 0;
        jobject empty = arrays_make(evaluation, type, &(jint){0}, 1).value.l;
        evaluation->only_types = only_types;
        return empty ? JNI(GetObjectClass, empty) : NULL;
    }
    if (*type != 'L')
        return HOTSPOT("JVM_FindPrimitiveClass", class_finder)(jni, name);
    jclass class = loading_find_or_load(evaluation, type);
    if (!class)
        evaluation_fail(evaluation, "the program has not loaded %s yet", name);
    return class && link_class(evaluation, class, name) ? class : NULL;
}

static bool is_being_initialized(jclass class)
{
    static jvmtiFrameInfo frames[MOST_FRAMES];
    uint64_t id = class_id(class);
    for (int number = 1; number < program_threads; number++) {
        jthread thread = thread_numbered(number);
        int count = thread ? frames_of(thread, frames, &(int){0}) : 0;
        for (int i = 0; i < count; i++) {
            const struct method_info *info = method_info_of(frames[i].method);
            if (info->class_id == id && !strcmp(info->name, "<clinit>"))
                return true;
        }
    }
    return false;
}

// To wait for a paused thread that is initialising the class would never end.
bool loading_initialize(struct evaluation *evaluation, jclass class)
{
    JNIEnv *jni = evaluation->jni;
    if (has_status(class, JVMTI_CLASS_STATUS_INITIALIZED) || is_being_initialized(class))
        return true;
    if (!evaluation_may_call(evaluation, "initialise", signature_name(loading_signature(class))))
        return false;
    JNI(GetMethodID, class, "hashCode", "()I"); // asking JNI for any member does it
    return loading_check(evaluation, "initialising the class");
}
