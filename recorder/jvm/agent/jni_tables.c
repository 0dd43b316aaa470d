// Takes a thread off the tape while foreign code calls HotSpot, through a JNIEnv or the JavaVM.
#include "recorder/jvm/agent/native.h"
#include "recorder/jvm/agent/thunks.h"
#include "recorder/syscalls/imports.h"

#include <pthread.h>
#include <string.h>

#define SLOT(function) (offsetof(struct JNINativeInterface_, function) / sizeof(void *))

// These versions of JNI each added one function after GetModule.
enum { WITH_VIRTUAL_THREADS = 19 << 16, WITH_LONG_LENGTHS = 24 << 16 };

static struct JNINativeInterface_ real_jni;
static struct JNIInvokeInterface_ real_vm;

static THREAD_LOCAL enum { SEED_LEFT_ALONE, SEED_WANTED, SEED_SET } seed;

// Each function for a call comes in three forms, and the first is variadic.
static bool is_variadic(size_t slot)
{
    enum { FORMS = 3 };
    if (slot >= SLOT(CallObjectMethod) && slot <= SLOT(CallNonvirtualVoidMethod))
        return (slot - SLOT(CallObjectMethod)) % FORMS == 0;
    if (slot >= SLOT(CallStaticObjectMethod) && slot <= SLOT(CallStaticVoidMethod))
        return (slot - SLOT(CallStaticObjectMethod)) % FORMS == 0;
    return slot == SLOT(NewObject);
}

// The collector waits for a thread that is in a critical region, and keeps the baton meanwhile.
static void *enter_array(JNIEnv *jni, jarray array, jboolean *is_copy)
{
    self.urgency.depth++;
    return OUTSIDE(real_jni.GetPrimitiveArrayCritical(jni, array, is_copy));
}

static const jchar *enter_string(JNIEnv *jni, jstring string, jboolean *is_copy)
{
    self.urgency.depth++;
    return OUTSIDE(real_jni.GetStringCritical(jni, string, is_copy));
}

static void leave_critical_region(void)
{
    if (self.urgency.depth > 1)
        self.urgency.depth--;
    else
        self.urgency = (struct urgency){0};
}

static void leave_array(JNIEnv *jni, jarray array, void *elements, jint mode)
{
    outside_enter();
    real_jni.ReleasePrimitiveArrayCritical(jni, array, elements, mode);
    outside_leave();
    leave_critical_region();
}

static void leave_string(JNIEnv *jni, jstring string, const jchar *characters)
{
    outside_enter();
    real_jni.ReleaseStringCritical(jni, string, characters);
    outside_leave();
    leave_critical_region();
}

static void follow_environments(JNIEnv *jni)
{
    jint version = JNI(GetVersion);
    size_t count =
        SLOT(GetModule) + 1 + (version >= WITH_VIRTUAL_THREADS) + (version >= WITH_LONG_LENGTHS);
    struct JNINativeInterface_ *table;
    if (JVMTI(GetJNIFunctionTable, &table)) {
        tape_abandon("the JVM would not show its table of JNI functions");
        return;
    }
    real_jni.GetPrimitiveArrayCritical = table->GetPrimitiveArrayCritical;
    real_jni.ReleasePrimitiveArrayCritical = table->ReleasePrimitiveArrayCritical;
    real_jni.GetStringCritical = table->GetStringCritical;
    real_jni.ReleaseStringCritical = table->ReleaseStringCritical;
    void **slots = (void **)table;
    for (size_t slot = SLOT(GetVersion); slot < count; slot++)
        slots[slot] = thunks_into_hotspot(slots[slot], is_variadic(slot) ? MOST_STACK_WORDS : 0);
    table->GetPrimitiveArrayCritical = enter_array;
    table->ReleasePrimitiveArrayCritical = leave_array;
    table->GetStringCritical = enter_string;
    table->ReleaseStringCritical = leave_string;
    if (JVMTI(SetJNIFunctionTable, table))
        tape_abandon("the JVM would not take another table of JNI functions");
    JVMTI(Deallocate, (void *)table);
}

// HotSpot has made the structure of the thread that is attaching, and has run no Java code on it.
static int note_thread(pthread_key_t key, const void *thread)
{
    enum { STRUCTURE_WORDS = 320 };
    if (seed == SEED_WANTED && thread) {
        static uint32_t attached;
        uint32_t *place = threads_find_hash_seed((uint32_t *)thread + STRUCTURE_WORDS);
        if (place)
            *place = ++attached * 0x9e3779b1;
        seed = SEED_SET;
    }
    return NEXT(pthread_setspecific)(key, thread);
}

static void *hook_hotspot(const char *name)
{
    return strcmp(name, "pthread_setspecific") == 0 ? note_thread : NULL;
}

bool jni_tables_have_set_seed(void)
{
    return seed == SEED_SET;
}

// A thread may draw identity hashes as it attaches, before its seed could go on the tape. So it is
// given a seed that is the same in every run.
static jint attach_with(jint (*real)(JavaVM *, void **, void *), JavaVM *vm, void **jni,
                        void *arguments)
{
    self.is_only_native = false;
    seed = is_java_thread_on_tape() ? SEED_WANTED : SEED_LEFT_ALONE;
    jint result = OUTSIDE(real(vm, jni, arguments));
    seed = SEED_LEFT_ALONE;
    return result;
}

static jint attach(JavaVM *vm, void **jni, void *arguments)
{
    return attach_with(real_vm.AttachCurrentThread, vm, jni, arguments);
}

static jint attach_as_daemon(JavaVM *vm, void **jni, void *arguments)
{
    return attach_with(real_vm.AttachCurrentThreadAsDaemon, vm, jni, arguments);
}

void jni_tables_follow(JNIEnv *jni)
{
    static struct JNIInvokeInterface_ functions;
    follow_environments(jni);
    imports_redirect(JVM_LIBRARY, hook_hotspot);
    functions = real_vm = **java_vm;
    functions.AttachCurrentThread = attach;
    functions.AttachCurrentThreadAsDaemon = attach_as_daemon;
    functions.DetachCurrentThread = thunks_into_hotspot(real_vm.DetachCurrentThread, 0);
    functions.DestroyJavaVM = thunks_into_hotspot(real_vm.DestroyJavaVM, 0);
    *java_vm = &functions;
}
