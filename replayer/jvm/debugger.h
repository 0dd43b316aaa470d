// The debugger inside a replay of a JVM. Orders are carried out on a Java thread of the agent's
// own, while the program's thread waits. Nothing here may ask for an identity hash or run Java
// code, until the process is spoilt.
#pragma once

#include "recorder/jvm/jvm.h"
#include "replayer/agent/replaying.h"
#include "replayer/jvm/protocol.h"

static inline void release(void *memory)
{
    JVMTI(Deallocate, memory);
}

#define OWNED __attribute__((cleanup(release_owned)))
static inline void release_owned(void *variable)
{
    release(*(void **)variable);
}

// orders.c
extern uint64_t present_event;
extern int present_thread;
void park(void);                                   // on a program thread, until it is told to go on
jthread thread_numbered(int number);               // or NULL
int number_of_thread(JNIEnv *jni, jthread thread); // or 0
void enable(jvmtiEvent event);

// names.c. Texts are to be freed.
enum { MOST_FRAMES = 1024 };
uint64_t class_id(jclass class);
uint64_t method_id(jmethodID method);
uint64_t field_id(jclass class, jfieldID field);
uint64_t key_at(JNIEnv *jni, enum key_kind kind, jmethodID method, jlocation index);
char *class_name(jclass class);
char *function_name(JNIEnv *jni, jmethodID method);
char *source_path(JNIEnv *jni, jmethodID method);
int line_at(jmethodID method, jlocation index, bool *begins);
char *preview(JNIEnv *jni, char type, jvalue value);
bool read_local(jthread thread, int depth, int slot, char type, jvalue *value);

jfieldID own_field(jclass class, const char *name, char *type);
jvalue read_field(JNIEnv *jni, jclass class, jobject object, jfieldID field,
                  char type); // or static

static inline bool is_in_scope(const jvmtiLocalVariableEntry *local, jlocation index)
{
    return (uint64_t)(index - local->start_location) < (uint64_t)local->length;
}

// Whether one path ends with the other.
bool is_same_source(const char *a, const char *b);

// X(tag, JNI's name, the member of jvalue)
// clang-format off
#define EACH_TYPE(X) \
    X('Z', Boolean, z) X('B', Byte, b) X('C', Char, c) X('S', Short, s) \
    X('I', Int, i) X('J', Long, j) X('F', Float, f) X('D', Double, d)
// clang-format on

// Without our own. `*hidden` says how many of those were on top.
int frames_of(JNIEnv *jni, jthread thread, jvmtiFrameInfo frames[MOST_FRAMES], int *hidden);

// Sends texts that end with NULL, after `head`, and frees them.
void report_texts(int type, uint64_t a, uint64_t b, const void *head, size_t size, char **texts);

// sightings.c
struct scene { // of the last sighting
    jobject object;
    jclass class;
    jfieldID field;
    jmethodID catcher;
    jlocation catch_index;
    char type;
    jvalue value;
};
extern struct scene scene;
void sightings_prepare(jvmtiEventCallbacks *callbacks);
void watch_keys(JNIEnv *jni, const uint64_t *keys, size_t count, struct jvm_point goal);
struct jvm_point count_sighting(uint64_t key);
void report_steps(JNIEnv *jni, int thread);

// prints.c, verdicts.c and tracer.c, which take over the sightings.
extern bool printing, judging, tracing;
void print_at(JNIEnv *jni, int line, const char *texts);
void print_in_class(JNIEnv *jni, jclass class);
void print_here(JNIEnv *jni, jthread thread, jmethodID method, jlocation index);
void judge(JNIEnv *jni);
void judge_class(JNIEnv *jni, jclass class);
void judge_throw(JNIEnv *jni, jthread thread, jobject thrown, struct jvm_point point);
void judge_breakpoint(JNIEnv *jni, jthread thread, jmethodID method);
void trace(const char *patterns, size_t size);
void trace_entry(JNIEnv *jni, jthread thread, jmethodID method);
void trace_throw(JNIEnv *jni, jobject thrown);
void trace_exit(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jmethodID method,
                jboolean threw, jvalue value);

// answers.c and jdwp/
void report_stacks(JNIEnv *jni);
void report_heap(JNIEnv *jni);
void answer_jdwp(JNIEnv *jni, struct message order, const void *data);
