// The debugger inside a replay of a JVM. Orders are carried out on a Java thread of the agent's
// own, while the program's thread waits. Nothing here may ask for an identity hash or run Java
// code, until the process is spoilt.
#pragma once

#include "recorder/jvm/agent/tests/hooks.h"
#include "replayer/agent/replaying.h"
#include "replayer/jvm/protocol.h"

// orders.c
extern uint64_t present_event;
extern int present_thread;
extern bool is_first_pass;
extern uint64_t writes_so_far;

// On a program thread, until it is told to go on. `jni` is NULL unless it could run Java code.
void park(JNIEnv *jni);

// For a program thread at an event, where it may be unable to use JVMTI itself.
void run_on_agent_thread(void (*function)(void));

// For a signal handler of the thread that runs: stops it at its next safepoint, for good.
void park_at_safepoint(void);

jthread thread_numbered(int number);               // or NULL; 0 is the one that ran last
int number_of_thread(JNIEnv *jni, jthread thread); // or 0
void enable_event(jvmtiEvent event);
void for_each_class(JNIEnv *jni, void (*visit)(jclass class));

// names.c. Texts are to be freed.
enum { MOST_FRAMES = 1024 };

struct method_info {
    jmethodID method;
    uint64_t key, class_id; // the first is of no kind
    char *class, *name, *signature, *source;
    bool is_boot;
    jint line_count;
    jvmtiLineNumberEntry *lines;
};

const struct method_info *method_info_of(jmethodID method);
uint64_t class_id(jclass class);
uint64_t method_id(jmethodID method);
uint64_t field_id(jclass class, jfieldID field);
uint64_t key_at(enum key_kind kind, jmethodID method, jlocation index);
char *function_name(jmethodID method);
char *thread_name(jthread thread);
int64_t tid_of(jthread thread);
int line_at(jmethodID method, jlocation index, bool *begins);

// Without our own. `*hidden` says how many of those were on top.
int frames_of(jthread thread, jvmtiFrameInfo frames[MOST_FRAMES], int *hidden);

// Sends texts that end with NULL, after `head`, and frees them.
void report_texts(struct message response, const void *head, size_t size, char **texts);

static inline bool is_in_scope(const jvmtiLocalVariableEntry *local, jlocation index)
{
    return (uint64_t)(index - local->start_location) < (uint64_t)local->length;
}

// sightings.c
struct hit_details { // of the last sighting
    jobject object;
    jclass class;
    jfieldID field;
    jmethodID catcher;
    jlocation catch_index;
    char type;
    jvalue value;
};
extern struct hit_details last_hit;
extern int hit_depth_limit; // frames are counted up to this
void hits_prepare(jvmtiEventCallbacks *callbacks);

// It parks at `goal`. Unless it is `quiet`, it reports each sighting on the way.
void hits_watch_keys(JNIEnv *jni, const uint64_t *keys, size_t count, struct jvm_point goal,
                     bool quiet);
struct jvm_point hits_count(uint64_t key);
void hits_report_steps(const struct jvm_query *query);

// probes.c
void probes_add(int line, const char *texts);
void probes_bind_class(jclass class);
bool probes_run(JNIEnv *jni, jthread thread, jvmtiFrameInfo place, struct jvm_point point);
void probes_report_source(jclass class);

// changes.c
void watchpoints_resolve(JNIEnv *jni, const struct jvm_query *query);
void watchpoints_collect(JNIEnv *jni, uint64_t key);
void watchpoints_note_change(JNIEnv *jni, struct jvm_point point, jobject object);
void watchpoints_filter(JNIEnv *jni, const struct jvm_query *query);

// origins.c, which takes over the sightings.
extern enum origin_mode { NO_ORIGINS, ORIGINS_OF_ERRORS, ORIGINS_OF_ALL } origin_mode;
void origins_watch_errors(JNIEnv *jni, bool with_throws);
void origins_watch_all(void);
void origins_note_throw(JNIEnv *jni, jthread thread, jthrowable thrown, struct jvm_point point);
void origins_note_call(JNIEnv *jni, jthread thread, jmethodID method, struct jvm_point point);

// tracer.c, likewise.
extern bool tracing;
void tracer_start(const char *patterns, size_t size);
void tracer_note_entry(JNIEnv *jni, jthread thread, jmethodID method);
void tracer_note_throw(JNIEnv *jni, jobject thrown);
void tracer_note_exit(JNIEnv *jni, jthread thread, jmethodID method, bool threw, jvalue value);

// overflows.c
void overflows_load(void); // in Agent_OnLoad
void overflows_initialize(JNIEnv *jni);
void overflows_note_event(void);

// sampler.c
extern bool sampling;
extern THREAD_LOCAL JNIEnv *sampled_jni; // NULL while no sample may be taken
void sampler_start(JNIEnv *jni);
void sampler_prepare_class(jclass class);
void sampler_report_names(const jmethodID *methods, size_t count);

// values.c
void values_report(JNIEnv *jni, const struct jvm_query *query);
void values_report_evaluation(JNIEnv *jni, const struct jvm_query *query);

// waits.c. A thorough survey searches the heap for locks, and for virtual threads that no thread
// carries. Those are numbered after the others. It gives the first number that is not used.
int waits_scan(JNIEnv *jni, bool is_thorough);
jthread waits_thread_numbered(int number); // or NULL
void waits_report_thread(JNIEnv *jni, int number, jthread thread);

// endings.c
extern enum jvm_end run_end;
void endings_follow_thread(void);
void endings_note_event(void);
enum event_kind endings_next_event_of(int thread); // or 0 if it has not come to its next

// As the thread goes on from the last event. With a goal, it takes whatever time that needs.
void endings_run_on(bool has_goal);

// answers.c and jdwp/
void snapshots_report_stacks(JNIEnv *jni, enum stack_detail detail);
void snapshots_report_heap(void);
void jdwp_answer(JNIEnv *jni, struct message request, const void *data);
bool jdwp_runs_code(uint64_t command);

// Objects have the same ids for JDWP and for VALUEs. They mean nothing in another era.
void ids_start(JNIEnv *jni, uint64_t generation);
uint64_t object_id(JNIEnv *jni, jobject object);
jobject object_with_id(uint64_t id); // or NULL

// decoders.c: these do nothing unless the replay is one of `redact`'s.
void decoders_load(jvmtiEventCallbacks *callbacks);
void decoders_initialize(JNIEnv *jni);
