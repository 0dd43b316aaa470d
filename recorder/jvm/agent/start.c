// Starts the agent by stepping in between the `java` launcher and HotSpot. Unlike
// JAVA_TOOL_OPTIONS, that needs no environment variable and prints nothing.
#include "recorder/jvm/agent/attach_listener.h"
#include "recorder/jvm/agent/class_bytes.h"
#include "recorder/jvm/agent/endings.h"
#include "recorder/jvm/agent/heap_size.h"
#include "recorder/jvm/agent/java_agents/java_agents.h"
#include "recorder/jvm/agent/management.h"
#include "recorder/jvm/agent/native.h"
#include "recorder/jvm/agent/options.h"
#include "recorder/jvm/agent/overflows.h"
#include "recorder/jvm/agent/own_heap.h"
#include "recorder/jvm/agent/references.h"
#include "recorder/jvm/agent/tests/hooks.h"
#include "recorder/jvm/agent/ticks.h"
#include "recorder/jvm/agent/verification.h"
#include "recorder/syscalls/imports.h"
#include "recorder/syscalls/mapped_changes.h"
#include "recorder/syscalls/modules.h"

#include <limits.h>
#include <link.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

extern const char launch[] __asm__("JLI_Launch") __attribute__((weak));
__asm__(".symver dladdr, dladdr@GLIBC_2.2.5");
__asm__(".symver dlopen, dlopen@GLIBC_2.2.5");

JavaVM *java_vm;
jvmtiEnv *jvmti;
uint64_t jvm_memory;
void *java_library;

static void *hotspot;
static struct jvm_map sites;
static char library_path[PATH_MAX];

bool running_in_java(void)
{
    return launch != NULL;
}

const char *jvm_load(void)
{
    Dl_info launcher;
    char guess[PATH_MAX];
    if (!dladdr(launch, &launcher) || !strrchr(launcher.dli_fname, '/'))
        return NULL;
    snprintf(guess, sizeof guess, "%.*s/server/" JVM_LIBRARY,
             (int)(strrchr(launcher.dli_fname, '/') - launcher.dli_fname), launcher.dli_fname);
    return realpath(guess, library_path) && dlopen(library_path, RTLD_NOW | RTLD_GLOBAL)
               ? library_path
               : NULL;
}

void *hotspot_function(const char *name)
{
    return OUTSIDE(dlsym(hotspot, name));
}

void *open_jdk_library(const void *in_hotspot, const char *name)
{
    Dl_info own;
    char path[PATH_MAX];
    const char *slash = dladdr(in_hotspot, &own) ? strrchr(own.dli_fname, '/') : NULL;
    slash = slash ? memrchr(own.dli_fname, '/', (size_t)(slash - own.dli_fname)) : NULL;
    if (!slash)
        return NULL;
    snprintf(path, sizeof path, "%.*s/%s", (int)(slash - own.dli_fname), own.dli_fname, name);
    return dlopen(path, RTLD_LAZY);
}

uintptr_t hotspot_base(void)
{
    return ((struct link_map *)hotspot)->l_addr;
}

uintptr_t hotspot_address(enum jvm_symbol symbol)
{
    return hotspot_base() + sites.sites[symbol].offset;
}

// Its dynamic section comes after its code.
bool is_in_hotspot(const void *code)
{
    const struct link_map *map = hotspot;
    return (uintptr_t)code >= map->l_addr && (uintptr_t)code < (uintptr_t)map->l_ld;
}

static bool is_within(enum jvm_symbol symbol, const void *code)
{
    return (uintptr_t)code - hotspot_address(symbol) < sites.sites[symbol].size;
}

// HotSpot is built with frame pointers. The second kind of wait is two calls deeper.
bool hotspot_waits_in(void *const *frame)
{
    enum { CALLER, RETURN_ADDRESS };
    for (enum jvm_symbol symbol = 0; symbol < JVM_WAITS; symbol++)
        if (is_within(symbol, frame[RETURN_ADDRESS]))
            return true;
    frame = ((void *const *)frame[CALLER])[CALLER];
    if (internals_await_class_at(frame[RETURN_ADDRESS]))
        return true;
    if (!sites.sites[JVM_LINK_WAIT].size)
        return false;
    return is_within(JVM_INITIALIZER, frame[RETURN_ADDRESS]) ||
           is_within(JVM_LINK_WAIT, frame[RETURN_ADDRESS]);
}

static void serve(jvmtiEnv *environment, JNIEnv *jni, void *unused)
{
    (void)environment, (void)unused;
    jvm_serve(jni);
}

jthread new_system_thread(JNIEnv *jni, const char *name)
{
    jclass class = JNI(FindClass, "java/lang/Thread");
    jint count;
    jthreadGroup *groups;
    JVMTI(GetTopThreadGroups, &count, &groups);
    jmethodID construct =
        JNI(GetMethodID, class, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V");
    jthread thread = JNI(NewObject, class, construct, *groups, JNI(NewStringUTF, name));
    JVMTI(Deallocate, (void *)groups);
    return thread;
}

static jvmtiEventClassPrepare mode_on_class; // or NULL

static void on_class(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jclass class)
{
    if (is_java_thread_on_tape()) {
        USE_OWN_HEAP;
        hooks_note_class(class);
        reflection_load_caught_classes(jni, class);
    }
    if (mode_on_class)
        mode_on_class(environment, jni, thread, class);
}

static void on_init(jvmtiEnv *environment, JNIEnv *jni, jthread thread)
{
    (void)environment;
    USE_OWN_HEAP;
    internals_initialize(jni);
    references_begin(jni);
    ticks_define(jni);
    class_bytes_follow();
    jdk_ticks_catch_up(jni);
    // Only a replay needs this thread, but both modes start it, since the program can see that it
    // took an id.
    JVMTI(RunAgentThread, new_system_thread(jni, "reprise"), serve, NULL,
          JVMTI_THREAD_NORM_PRIORITY);
    live_debugger_prepare(jni);
    hooks_begin(jni);
    JVMTI(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_CLASS_PREPARE, NULL);
    jvm_initialized(jni);
    if (live_debugger_is_wanted())
        jvm_start_debugger(jni, thread);
}

static void on_death(jvmtiEnv *environment, JNIEnv *jni)
{
    (void)environment, (void)jni;
    if (!is_java_thread_on_tape())
        return;
    foreign_libraries_flush();
    mapped_changes_finish();
    tape_turn(EVENT_LAST_WORDS);
}

// HotSpot looks for an agent of this name in the process before it looks for a file.
EXPORTED jint Agent_OnLoad_reprise(JavaVM *vm, char *options, void *reserved)
{
    (void)options, (void)reserved;
    java_vm = vm;
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_9) != JNI_OK)
        return JNI_ERR;
    heap_size_transfer();
    jvmtiEventCallbacks callbacks = {.VMInit = on_init,
                                     .VMDeath = on_death,
                                     .ThreadStart = threads_on_start,
                                     .NativeMethodBind = natives_on_bind};
    // With access to variables, compiled code keeps alive all that the interpreter would.
    JVMTI(AddCapabilities, &(jvmtiCapabilities){.can_generate_early_vmstart = 1,
                                                .can_get_source_file_name = 1,
                                                .can_access_local_variables = 1,
                                                .can_generate_native_method_bind_events = 1});
    jvm_loading(&callbacks);
    hooks_load(&callbacks);
    class_bytes_load();
    java_agents_guard_environments(vm);
    references_load(&callbacks);
    mode_on_class = callbacks.ClassPrepare;
    callbacks.ClassPrepare = on_class;
    JVMTI(SetEventCallbacks, &callbacks, sizeof callbacks);
    JVMTI(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL);
    JVMTI(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_VM_DEATH, NULL);
    JVMTI(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_THREAD_START, NULL);
    JVMTI(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_NATIVE_METHOD_BIND, NULL);
    return JNI_OK;
}

// C2 would load the classes in a hot method's signature, at a time that depends on the compiler. It
// copes without them.
static void keep_compiler_from_loading(void)
{
    static const uint8_t return_false[] = {0x31, 0xc0, 0xc3};
    patch_code((void *)hotspot_address(JVM_SIGNATURE_LOADER), return_false, sizeof return_false);
}

static jint create_vm(JavaVM **vm, void **jni, JavaVMInitArgs *given)
{
    __auto_type real = HOTSPOT("JNI_CreateJavaVM", create_vm);
    JavaVMInitArgs arguments;
    own_heap_prepare();
    if (!options_choose(given, &arguments))
        return real(vm, jni, given);

    java_library = open_jdk_library(real, "libjava.so");
    native_libraries_follow();
    threads_follow();
    java_agents_follow();
    attach_listener_follow();
    hidden_classes_pin_names();
    references_follow();
    native_memory_prepare();
    keep_compiler_from_loading();
    internals_prepare();
    module_reads_follow();
    management_follow();
    ticks_class_bypass_loaders();
    archived_calls_follow();
    if (!verification_follow())
        options_turn_off_verification(&arguments);
    overflows_follow();
    jvm_follow_deaths();
    patches_finish();
    jint result = real(vm, jni, &arguments);
    free(arguments.options);
    if (result == JNI_OK) {
        static struct JNIInvokeInterface_ functions;
        functions = ***vm;
        real_destroy_vm = functions.DestroyJavaVM;
        functions.DestroyJavaVM = threads_destroy_vm;
        **vm = &functions;
    }
    return result;
}

static void *find_for_launcher(void *library, const char *name)
{
    return strcmp(name, "JNI_CreateJavaVM") == 0 ? (void *)create_vm : dlsym(library, name);
}

static void *hook_launcher(const char *name)
{
    return strcmp(name, "dlsym") == 0 ? (void *)find_for_launcher : threads_find_hook(name);
}

// Otherwise malloc counts the processors for itself, on whichever thread first needs to know.
static void settle_allocator(void)
{
    enum { ARENAS = 16 };
    mallopt(M_ARENA_MAX, replaying ? 1 : ARENAS);
}

const char *jvm_begin(const char *library, const struct jvm_map *map, const volatile char *selector)
{
    struct sysinfo machine = {0};
    if (!replaying) {
        sites = *map;
        sysinfo(&machine);
    }
    settle_allocator();
    modules_note_start_up();
    modules_in_loader(NULL);
    outside_enter();
    if (!trap_install(selector))
        return "this kernel has no Syscall User Dispatch, which came with Linux 5.11";
    self.in_program = true;
    tape_keep_strict_turns();

    tape_begin(EVENT_SETTINGS);
    library = tape_text(library);
    tape_bytes(sites.sites, sizeof sites.sites);
    jvm_memory = (uint64_t)tape_integer((int64_t)(machine.totalram * machine.mem_unit));
    internals_transfer(map);
    tape_end();
    if (library && strstr(library, JVM_IN_HOME))
        hotspot = dlopen(library, RTLD_NOW | RTLD_GLOBAL);
    if (!hotspot)
        return "HotSpot could not be loaded";
    if (replaying)
        snprintf(library_path, sizeof library_path, "%s", library);
    native_libraries_follow();
    imports_redirect("libjli.so", hook_launcher);
    return NULL;
}
