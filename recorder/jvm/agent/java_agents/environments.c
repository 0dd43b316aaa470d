// Gives libinstrument JVMTI environments in which the functions that matter to a replay are ours.
// Any other library that asks for JVMTI stops the recording.
#include "recorder/jvm/agent/boot_files.h"
#include "recorder/jvm/agent/class_bytes.h"
#include "recorder/jvm/agent/java_agents/java_agents.h"
#include "recorder/jvm/agent/tests/hooks.h"
#include "recorder/jvm/agent/ticks.h"
#include "recorder/jvm/agent/verification.h"
#include "recorder/syscalls/modules.h"

#include <sys/param.h>

static jint (*real_get_environment)(JavaVM *, void **, jint);
static jvmtiEventClassFileLoadHook real_transform; // the same in all of libinstrument's

static JNIEnv *current_jni(void)
{
    JNIEnv *jni = NULL;
    real_get_environment(java_vm, (void **)&jni, JNI_VERSION_9);
    return jni;
}

// A debugger or a tool may make the JVM load a boot class earlier than the program would. So the
// ticks of a transformer that looks at one do not count, and a thread that is not the program's
// runs no transformer.
static void transform(jvmtiEnv *environment, JNIEnv *jni, jclass redefined, jobject loader,
                      const char *name, jobject domain, jint size, const unsigned char *bytes,
                      jint *new_size, unsigned char **new_bytes)
{
    if (!self.in_program && !tape_abandoned)
        return;
    bool is_free = !loader && !redefined && !tape_abandoned;
    struct ticks_state ticks = is_free ? ticks_suspend(jni) : (struct ticks_state){0};
    real_transform(environment, jni, redefined, loader, name, domain, size, bytes, new_size,
                   new_bytes);
    if (is_free)
        ticks_resume(jni, &ticks);
    if (*new_bytes)
        module_reads_note_transformed(jni, loader, name);
}

// libinstrument listens only for events that are as old as JVMTI.
static jvmtiError set_callbacks(jvmtiEnv *environment, const jvmtiEventCallbacks *given, jint size)
{
    jvmtiEventCallbacks callbacks = {0};
    if (given)
        memcpy(&callbacks, given, MIN((size_t)size, sizeof callbacks));
    if (callbacks.ClassFileLoadHook) {
        real_transform = callbacks.ClassFileLoadHook;
        callbacks.ClassFileLoadHook = transform;
    }
    return (*jvmti)->SetEventCallbacks(environment, &callbacks, sizeof callbacks);
}

static void prepare_redefinition(jclass class)
{
    jboolean is_modifiable = false;
    if (JVMTI(IsModifiableClass, class, &is_modifiable) || !is_modifiable)
        return;
    module_reads_note_redefined(current_jni(), class);
    jvm_redefining_class(class);
}

static void note_redefinition(jclass class)
{
    if (tape_abandoned)
        return;
    hooks_note_redefinition(current_jni(), class);
    jvm_class_redefined(class);
}

// An event parts the hits in a method's old code from those in its new code.
static jvmtiError end_redefinitions(jvmtiError error)
{
    if (!error && is_java_thread_on_tape())
        tape_turn(EVENT_JAVA_AGENT);
    return error;
}

static jvmtiError redefine(jvmtiEnv *environment, jint count,
                           const jvmtiClassDefinition *definitions)
{
    for (jint i = 0; i < count; i++)
        prepare_redefinition(definitions[i].klass);
    verification_begin_redefinition();
    jvmtiError error = (*jvmti)->RedefineClasses(environment, count, definitions);
    verification_end_redefinition();
    for (jint i = 0; !error && i < count; i++)
        note_redefinition(definitions[i].klass);
    return end_redefinitions(error);
}

static jvmtiError retransform(jvmtiEnv *environment, jint count, const jclass *classes)
{
    for (jint i = 0; i < count; i++)
        prepare_redefinition(classes[i]);
    verification_begin_redefinition();
    jvmtiError error = (*jvmti)->RetransformClasses(environment, count, classes);
    verification_end_redefinition();
    for (jint i = 0; !error && i < count; i++)
        note_redefinition(classes[i]);
    return end_redefinitions(error);
}

// A class that the program can no longer reach may be gone in a replay, so it is unloaded first.
static void unload_dead_classes(void)
{
    if (is_java_thread_on_tape())
        JVMTI(ForceGarbageCollection);
}

static jvmtiError list_classes(jvmtiEnv *environment, jint *count, jclass **classes)
{
    unload_dead_classes();
    jvmtiError error = (*jvmti)->GetLoadedClasses(environment, count, classes);
    if (!error)
        java_agents_transfer_classes(count, classes);
    return error;
}

static jvmtiError list_loader_classes(jvmtiEnv *environment, jobject loader, jint *count,
                                      jclass **classes)
{
    jvmtiError error = (*jvmti)->GetClassLoaderClasses(environment, loader, count, classes);
    if (!error)
        java_agents_transfer_classes(count, classes);
    return error;
}

static jvmtiError add_to_boot_path(jvmtiEnv *environment, const char *path)
{
    boot_files_keep(path);
    return (*jvmti)->AddToBootstrapClassLoaderSearch(environment, path);
}

static jvmtiError add_to_class_path(jvmtiEnv *environment, const char *path)
{
    boot_files_note_jar(path);
    return (*jvmti)->AddToSystemClassLoaderSearch(environment, path);
}

static const struct jvmtiInterface_1_ *instrument_functions(void)
{
    static struct jvmtiInterface_1_ functions;
    if (functions.SetEventCallbacks)
        return &functions;
    functions = **jvmti;
    functions.SetEventCallbacks = set_callbacks;
    functions.RedefineClasses = redefine;
    functions.RetransformClasses = retransform;
    functions.GetLoadedClasses = list_classes;
    functions.GetClassLoaderClasses = list_loader_classes;
    functions.AddToBootstrapClassLoaderSearch = add_to_boot_path;
    functions.AddToSystemClassLoaderSearch = add_to_class_path;
    return &functions;
}

// HotSpot itself asks for an environment on behalf of JFR.
static jint get_environment(JavaVM *vm, void **result, jint version)
{
    const void *caller = __builtin_return_address(0);
    jint error = real_get_environment(vm, result, version);
    if (error || (version & JVMTI_VERSION_MASK_INTERFACE_TYPE) != JVMTI_VERSION_INTERFACE_JVMTI ||
        tape_abandoned || modules_in_agent(caller))
        return error;
    uintptr_t bias;
    const char *path = module_path(caller, &bias) ?: "native code";
    if (!strcmp(basename(path), INSTRUMENT_LIBRARY))
        **(jvmtiEnv **)result = instrument_functions();
    else if (!is_in_hotspot(caller))
        tape_abandon("%s uses JVMTI, which reprise cannot follow", path);
    class_bytes_stay_last();
    return JNI_OK;
}

void java_agents_guard_environments(JavaVM *vm)
{
    static struct JNIInvokeInterface_ functions;
    if (!tape_has_rules(RULES_WITH_JAVA_AGENTS))
        return;
    functions = **vm;
    real_get_environment = functions.GetEnv;
    functions.GetEnv = get_environment;
    *vm = &functions;
}
