// What both agents do in a JVM.
//
// Java threads run one at a time, under the baton. They are *outside* (see syscalls/agent.h),
// except in the calls that the JDK's native libraries make to libc. So all that HotSpot does for
// itself stays off the tape.
#pragma once

#include "recorder/jvm/symbols.h"
#include "recorder/syscalls/tape.h"

#include <jvmti.h>

extern JavaVM *java_vm;
extern jvmtiEnv *jvmti;

#define JNI(function, ...) (*jni)->function(jni __VA_OPT__(, ) __VA_ARGS__)
#define JVMTI(function, ...) (*jvmti)->function(jvmti __VA_OPT__(, ) __VA_ARGS__)

// The classes that count the ticks (ticks.h) of the program's code, and of the JDK's.
#define TICKS_CLASS "java/lang/RepriseTicks"
#define JDK_TICKS_CLASS TICKS_CLASS "InJdk"
enum { TICKS_METHODS = 3 };

static inline bool is_java_thread_on_tape(void)
{
    return self.in_program && !tape_abandoned;
}

bool running_in_java(void);

// Loads HotSpot before its launcher does, so that its libraries are known. Gives its path, or NULL.
const char *jvm_load(void);

// Puts the calling thread on the tape. A replay takes the arguments from there. Returns NULL, or
// what went wrong.
const char *jvm_begin(const char *library, const struct jvm_map *map,
                      const volatile char *selector);

// The memory of the recorded machine, in bytes.
extern uint64_t jvm_memory;

// Each agent defines these.
extern const char *const jvm_mode_options[];      // ends with NULL
void jvm_loading(jvmtiEventCallbacks *callbacks); // in Agent_OnLoad
void jvm_initialized(JNIEnv *jni);
void jvm_thread_began(JNIEnv *jni, jthread thread);
void jvm_thread_ended(void); // before it leaves the tape
void jvm_serve(JNIEnv *jni); // on a Java thread of the agent's own
void jvm_class_defined(jclass class, const char *origin);
jint jvm_load_debugger(JavaVM *vm, const char *options); // the JDK's JDWP agent
void jvm_start_debugger(JNIEnv *jni, jthread thread);

// The files of this folder share the rest with each other.
extern void *java_library; // as dlopen() gives it

// Opens a library of the JDK that an address is in, which may be a JVM that is not recorded. Gives
// NULL on failure.
void *open_jdk_library(const void *in_hotspot, const char *name);

void *hotspot_function(const char *name);
uintptr_t hotspot_base(void);
uintptr_t hotspot_address(enum jvm_symbol symbol);
bool is_in_hotspot(const void *code);
bool hotspot_waits_in(void *const *frame); // for another Java thread, in that frame's caller

void native_libraries_follow(void); // those of the JDK that have been loaded since the last call
void *natives_find_hook(const char *name); // or NULL
long natives_record_number(long number);
void *threads_find_hook(const char *name);
void *signals_find_hook(const char *name);
void *stack_traces_find_hook(const char *name, void *real);
void *flight_recorder_find_hook(const char *method_name, void *function);
int threads_next_id(void);                   // for a thread that will join the tape
int threads_start(void *(*routine)(void *)); // one that HotSpot knows nothing of
void threads_join_tape(void);                // for such a thread
void threads_follow(void);
void hidden_classes_pin_names(void);
jclass hidden_classes_define(JNIEnv *jni, jclass host, const char *name, const jbyte *bytes,
                             jsize size, jobject domain, jboolean initializes, int flags,
                             jobject data);
void threads_on_start(jvmtiEnv *environment, JNIEnv *jni, jthread thread);
void natives_on_bind(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jmethodID method,
                     void *function, void **replacement);
jint threads_destroy_vm(JavaVM *vm);
extern jint (*real_destroy_vm)(JavaVM *);
jthread new_system_thread(JNIEnv *jni, const char *name);
jobjectArray reflection_declared_methods(JNIEnv *jni, jclass class, jboolean public_only);
jobjectArray reflection_declared_constructors(JNIEnv *jni, jclass class, jboolean public_only);
void reflection_load_caught_classes(JNIEnv *jni, jclass class); // as it has been prepared
void *native_libraries_load(const char *path, jboolean throws);

// live_debugger.c
void live_debugger_prepare(JNIEnv *jni); // does nothing unless the JDWP agent was asked for
bool live_debugger_is_wanted(void);
jthread live_debugger_take_thread(void);            // or NULL
void live_debugger_announce_port(const char *line); // a replay takes it from the tape

// HotSpot's own definition of a function that we stand in for.
#define HOTSPOT(name, like)                                                                        \
    ({                                                                                             \
        static __typeof__(like) *real_;                                                            \
        if (!real_)                                                                                \
            real_ = hotspot_function(name);                                                        \
        real_;                                                                                     \
    })
