#include "recorder/jvm/agent/class_bytes.h"

#include "recorder/jvm/agent/originals.h"
#include "recorder/jvm/agent/own_heap.h"
#include "recorder/jvm/agent/tests/classes.h"
#include "recorder/jvm/agent/tests/hooks.h"
#include "recorder/jvm/agent/ticks.h"

static jvmtiEnv *last_environment; // once classes are followed

static const jvmtiCapabilities retransforming = {.can_retransform_classes = 1};

static void on_class_file(jvmtiEnv *environment, JNIEnv *jni, jclass redefined, jobject loader,
                          const char *name, jobject domain, jint size, const unsigned char *bytes,
                          jint *new_size, unsigned char **new_bytes)
{
    (void)environment, (void)jni, (void)redefined, (void)domain;
    USE_OWN_HEAP;
    size_t ticking_size = (size_t)size;
    FREED uint8_t *ticking = ticks_add(name, loader, bytes, &ticking_size);
    if (!ticking)
        return;
    originals_keep((struct byte_span){.at = bytes, .size = (size_t)size},
                   (struct byte_span){.at = ticking, .size = ticking_size});
    if (JVMTI(Allocate, (jlong)ticking_size, new_bytes))
        abort();
    memcpy(*new_bytes, ticking, ticking_size);
    *new_size = (jint)ticking_size;
}

// The bytes of a class that was never changed are rebuilt for a retransformation. By default its
// methods would then be in the order of their names' addresses, which differs in a replay.
void class_bytes_load(void)
{
    if (!tape_has_rules(RULES_WITH_JAVA_AGENTS))
        return;
    JVMTI(AddCapabilities, &retransforming);
    JVMTI(AddCapabilities, &(jvmtiCapabilities){.can_maintain_original_method_order = 1});
}

static void set_hook_mode(jvmtiEnv *environment, jvmtiEventMode mode)
{
    (*environment)
        ->SetEventNotificationMode(environment, mode, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, NULL);
}

void class_bytes_follow(void)
{
    static const jvmtiEventCallbacks callbacks = {.ClassFileLoadHook = on_class_file};
    jvmtiEnv *fresh;
    if (!tape_has_rules(RULES_WITH_JAVA_AGENTS))
        return;
    if ((*java_vm)->GetEnv(java_vm, (void **)&fresh, JVMTI_VERSION_9) != JNI_OK ||
        (*fresh)->AddCapabilities(fresh, &retransforming) ||
        (*fresh)->SetEventCallbacks(fresh, &callbacks, sizeof callbacks)) {
        tape_abandon("the JVM would not show the classes that it loads");
        return;
    }
    if (last_environment)
        set_hook_mode(last_environment, JVMTI_DISABLE);
    set_hook_mode(fresh, JVMTI_ENABLE);
    last_environment = fresh;
}

void class_bytes_stay_last(void)
{
    if (last_environment)
        class_bytes_follow();
}

// Under earlier rules the ticks were added here, so only these classes had any.
jclass class_bytes_define(JNIEnv *jni, const char *name, jobject loader, const jbyte *bytes,
                          jsize size, jobject domain, const char *source)
{
    size_t new_size = (size_t)size;
    FREED uint8_t *ticking = tape_has_rules(RULES_WITH_JAVA_AGENTS)
                                 ? NULL
                                 : ticks_add(name, loader, (const uint8_t *)bytes, &new_size);
    jclass class = HOTSPOT("JVM_DefineClassWithSource", class_bytes_define)(
        jni, name, loader, ticking ? (jbyte *)ticking : bytes, (jsize)new_size, domain, source);
    USE_OWN_HEAP;
    if (class && hooks_are_marking() && is_java_thread_on_tape())
        test_classes_add(jni, class);
    if (class && source && is_java_thread_on_tape())
        jvm_class_defined(class, source);
    return class;
}
