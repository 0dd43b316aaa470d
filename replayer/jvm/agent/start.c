// Starts a replay of a JVM, and defines the small callbacks that replaying.h and jvm.h ask for.
#include "replayer/jvm/agent/debugger.h"
#include "replayer/jvm/agent/http_hooks.h"

// The compiler shares the one kernel thread, and would otherwise never get a turn.
const char *const jvm_mode_options[] = {
    "-Xbatch",
    "-XX:TieredStopAtLevel=1",
    "-XX:-DoEscapeAnalysis",                  // or reading a variable would walk the stack
    "-XX:SoftRefLRUPolicyMSPerMB=2000000000", // as recordings had it before they had clearings
    "-XX:+DebugNonSafepoints",
    "-XX:+PerfDisableSharedMem",
    "-XX:-CreateCoredumpOnCrash",
    "-XX:+ErrorFileToStderr",
    NULL};

void runtime_begin(void)
{
    const char *failure = jvm_begin(NULL, NULL, &always_trap);
    if (failure)
        diverge("%s", failure);
}

// JDK 17 refuses this capability, and its headers have no name for the bit.
static void support_virtual_threads(void)
{
    enum { BIT = 44 };
    jvmtiCapabilities wanted = {0};
    ((uint8_t *)&wanted)[BIT / 8] = 1 << BIT % 8;
    JVMTI(AddCapabilities, &wanted);
}

void jvm_loading(jvmtiEventCallbacks *callbacks)
{
    static const jvmtiCapabilities wanted = {
        .can_tag_objects = 1,
        .can_generate_field_modification_events = 1,
        .can_generate_field_access_events = 1,
        .can_get_source_debug_extension = 1,
        .can_get_owned_monitor_stack_depth_info = 1,
        .can_get_bytecodes = 1,
        .can_get_constant_pool = 1,
        .can_get_owned_monitor_info = 1,
        .can_get_current_contended_monitor = 1,
        .can_get_monitor_info = 1,
        .can_get_line_numbers = 1,
        .can_generate_exception_events = 1,
        .can_generate_breakpoint_events = 1,
        .can_suspend = 1,
        .can_generate_method_entry_events = 1,
        .can_generate_method_exit_events = 1,
    };
    overflows_load();
    decoders_load(callbacks);
    http_hooks_load(callbacks);
    if (image->thread == NOT_DEBUGGED)
        return;
    if (JVMTI(AddCapabilities, &wanted))
        diverge("this JVM cannot be debugged");
    support_virtual_threads();
    hits_prepare(callbacks);
    watchpoints_load();
}

void jvm_start_debugger(JNIEnv *jni, jthread thread)
{
    (void)jni, (void)thread;
    if (tape_next_is(EVENT_PORT))
        live_debugger_announce_port(NULL);
}

jint jvm_load_debugger(JavaVM *vm, const char *options)
{
    (void)vm, (void)options;
    return JNI_OK;
}

void jvm_class_defined(jclass class, const char *origin)
{
    http_hooks_note_class(class, origin);
}

void note_event_over(uint64_t sequence)
{
    (void)sequence;
    overflows_note_event();
}

// A Java thread that has made its last event stops at its next tick or call, so these have no work.
#pragma GCC diagnostic ignored "-Wunused-parameter"

void note_last_event(void)
{
}

void note_fork(void)
{
}

void tape_yield(void)
{
}

// A divergence may come where JVMTI cannot be called.
size_t describe_stack(char *text, size_t room)
{
    return 0;
}
