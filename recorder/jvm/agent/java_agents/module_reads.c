// HotSpot lets a named module read the class path once a class of it has been changed, so that the
// new code can call its agent. Ticks must not have that effect. So HotSpot is kept from doing it,
// and it is done here when a Java agent has made the change.
#include "recorder/jvm/agent/internals.h"
#include "recorder/jvm/agent/java_agents/java_agents.h"

static void (*real_add_reads)(void *module, struct hotspot_thread *);

static void add_reads(void *module, struct hotspot_thread *thread)
{
    if (tape_abandoned)
        real_add_reads(module, thread);
}

void module_reads_follow(void)
{
    if (internals_have(JVM_ADD_READS))
        real_add_reads = internals_hook(JVM_ADD_READS, add_reads);
}

static bool is_named(JNIEnv *jni, jobject module)
{
    jfieldID name = JNI(GetFieldID, JNI(GetObjectClass, module), "name", "Ljava/lang/String;");
    return JNI(GetObjectField, module, name);
}

static bool is_first_change(JNIEnv *jni, jobject module)
{
    static jweak *changed;
    static size_t count;
    for (size_t i = 0; i < count; i++)
        if (JNI(IsSameObject, changed[i], module))
            return false;
    changed = reallocarray(changed, count + 1, sizeof(jweak));
    if (!changed)
        abort();
    changed[count++] = JNI(NewWeakGlobalRef, module);
    return true;
}

// A transformer has no Java frame of its own, so FindClass() would ask its caller's loader.
static void grant(JNIEnv *jni, jobject module)
{
    typedef jclass class_finder(JNIEnv *, const char *);
    if (!real_add_reads || !module || !is_named(jni, module))
        return;
    // Threads run side by side once the recording has stopped, so the list is not used then.
    if (!tape_abandoned && !is_first_change(jni, module))
        return;
    jclass modules =
        HOTSPOT("JVM_FindClassFromBootLoader", class_finder)(jni, "jdk/internal/module/Modules");
    jmethodID method =
        modules ? JNI(GetStaticMethodID, modules, "transformedByAgent", "(Ljava/lang/Module;)V")
                : NULL;
    if (method)
        JNI(CallStaticVoidMethod, modules, method, module);
    JNI(ExceptionClear);
}

void module_reads_note_transformed(JNIEnv *jni, jobject loader, const char *name)
{
    const char *slash = name ? strrchr(name, '/') : NULL;
    FREED char *package = slash ? format("%.*s", (int)(slash - name), name) : NULL;
    jobject module = NULL;
    if (package && !JVMTI(GetNamedModule, loader, package, &module))
        grant(jni, module);
}

void module_reads_note_redefined(JNIEnv *jni, jclass class)
{
    grant(jni, JNI(GetModule, class));
}
