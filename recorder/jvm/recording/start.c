// Starts to record a JVM, and defines the recording's half of recorder/jvm/agent/jvm.h.
#include "recorder/agent/recording.h"
#include "recorder/agent/runtime.h"
#include "recorder/jvm/agent/java_agents/java_agents.h"
#include "recorder/jvm/agent/tests/attempts.h"
#include "recorder/jvm/recording/builds.h"
#include "recorder/jvm/recording/schedulers.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static const char *hotspot_path;

static bool detect(void)
{
    hotspot_path = running_in_java() ? jvm_load() : NULL;
    return hotspot_path;
}

// A JVM exits on a thread of its own, which is not on the tape.
static void note_exit(int status, void *pid)
{
    if (kernel_call(SYS_getpid) == (long)pid)
        ring->exit_status = (status & 0xff) + 1;
}

static const char *start(const void *symbols)
{
    on_exit(note_exit, (void *)kernel_call(SYS_getpid));
    scheduler = agent_settings.chaotic ? &chaotic_scheduler : &fair_scheduler;
    return jvm_begin(hotspot_path, symbols, &self.selector);
}

static void run_unrecorded(char **argv)
{
    builds_watch_for_tests(argv, hotspot_path);
}

AGENT_RUNTIME(hooks) = {
    .name = "java",
    .detect = detect,
    .adjust_command = builds_use_own_daemons,
    .run_unrecorded = run_unrecorded,
    .start = start,
};

const char *const jvm_mode_options[] = {NULL};

void jvm_loading(jvmtiEventCallbacks *callbacks)
{
    (void)callbacks;
}

void jvm_initialized(JNIEnv *jni)
{
    (void)jni;
}

void jvm_thread_began(JNIEnv *jni, jthread thread)
{
    (void)jni, (void)thread;
}

void jvm_thread_ended(void)
{
}

void jvm_class_defined(jclass class, const char *origin)
{
    char *file = NULL, *signature = NULL, path[PATH_MAX];
    if (!JVMTI(GetSourceFileName, class, &file) && !strchr(file, '/') &&
        !JVMTI(GetClassSignature, class, &signature, NULL)) {
        const char *slash = strrchr(signature, '/');
        snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash - signature) : 0, signature + 1,
                 file);
        tape_note_class(origin, path);
    }
    JVMTI(Deallocate, (void *)file);
    JVMTI(Deallocate, (void *)signature);
}

void jvm_redefining_class(jclass class)
{
    (void)class;
}

void jvm_class_redefined(jclass class)
{
    (void)class;
}

uint64_t jvm_present_event(void)
{
    return 0;
}

void jvm_error_marked(JNIEnv *jni, jthrowable error, const struct attempt *attempt)
{
    (void)jni, (void)error, (void)attempt;
}

// A recording's agent thread waits on a raw monitor, since at exit HotSpot waits 300 ms for any
// thread that is in native code.
void jvm_serve(JNIEnv *jni)
{
    (void)jni;
    jrawMonitorID never;
    JVMTI(CreateRawMonitor, "never", &never);
    JVMTI(RawMonitorEnter, never);
    for (;;)
        JVMTI(RawMonitorWait, never, 0);
}
