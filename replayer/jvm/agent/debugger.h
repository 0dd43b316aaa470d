// The debugger that runs inside a replay of a JVM. It serves requests on a Java thread of the
// agent's own, while the program is parked.
//
// Asking for an identity hash or running Java code would change what the program does later. So
// nothing here may do either, except in a copy of the process that will not replay any further.
//
// A *key* names something that can happen, such as reaching a bytecode or changing a field. A *hit*
// is one time that it happens.
#pragma once

#include "recorder/jvm/agent/tests/hooks.h"
#include "replayer/agent/replaying.h"
#include "replayer/jvm/jdwp_protocol.h"
#include "replayer/jvm/protocol.h"

// requests.c parks the program and serves requests.
extern uint64_t present_event;
extern int present_thread;
extern bool is_first_pass;
extern uint64_t writes_so_far;

// Blocks the calling program thread until a request resumes it. `jni` is NULL if the thread cannot
// run Java code here.
void park(JNIEnv *jni);

// Runs `function` on the agent's thread, and waits. A program thread that is at an event may be
// unable to use JVMTI itself.
void run_on_agent_thread(void (*function)(void));

// Stops the running thread at its next safepoint, for good. Call it from that thread's signal
// handler.
void park_at_safepoint(void);

jthread thread_numbered(int number);               // or NULL; 0 is the one that ran last
int number_of_thread(JNIEnv *jni, jthread thread); // or 0
void enable_event(jvmtiEvent event);
void for_each_class(JNIEnv *jni, void (*visit)(jclass class));

// names.c gives ids and names. The caller frees each text.
enum { MOST_FRAMES = 1024 };

struct method_info {
    jmethodID method;
    uint64_t key, class_id; // the key's kind is KEY_NONE
    char *class, *name, *signature, *source;
    bool is_boot;
    jint line_count;
    jvmtiLineNumberEntry *lines;
};

const struct method_info *method_info_of(jmethodID method);
void method_info_refresh(jmethodID method); // which has new code
uint64_t class_id(jclass class);
uint64_t method_id(jmethodID method);
uint64_t field_id(jclass class, jfieldID field);
uint64_t key_at(enum key_kind kind, jmethodID method, jlocation index);
char *function_name(jmethodID method);
bool is_of_ticks(jmethodID method); // it is one of those that count ticks
char *thread_name(jthread thread);
int64_t tid_of(jthread thread);
int line_at(jmethodID method, jlocation index, bool *begins);

// Whether a class or a member is JaCoCo's, which the user did not write.
bool is_for_coverage(const char *name);

// Lists the frames without the agent's own. `*hidden` says how many of those were on top.
int frames_of(jthread thread, jvmtiFrameInfo frames[MOST_FRAMES], int *hidden);

// Sends `head` and then the texts, whose list ends with NULL. It frees the texts.
void report_texts(struct message response, const void *head, size_t size, char **texts);

static inline bool is_in_scope(const jvmtiLocalVariableEntry *local, jlocation index)
{
    return (uint64_t)(index - local->start_location) < (uint64_t)local->length;
}

// jvmti_events.c counts and reports hits.
struct hit_details { // what JVMTI said of the hit at which the program is parked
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

// Watches these keys too, and parks at `goal`. Unless `quiet` is set, it reports each hit on the
// way.
void hits_watch_keys(JNIEnv *jni, const uint64_t *keys, size_t count, struct jvm_point goal,
                     bool quiet);
void hits_leave(JNIEnv *jni); // lets go of `last_hit`, before the program runs on
struct jvm_point hits_count(uint64_t key);
struct jvm_hit hits_describe_place(jthread thread, jmethodID method, jlocation index); // no point

// steps.c answers JVM_REQUEST_STEPS.
void steps_report(const struct jvm_query *query);

// probes.c evaluates the conditions and log expressions of breakpoints.
void probes_add(int line, uint64_t breakpoint, bool wants_json, const char *texts);
void probes_bind_class(jclass class);
void probes_bind_method(jmethodID method);
void probes_unbind(jmethodID method);
bool probes_run(JNIEnv *jni, jthread thread, jvmtiFrameInfo place, struct jvm_point point);
void probes_report_source(jclass class);

// watchpoints/ finds the changes of a variable, a field or an element.
void watchpoints_load(void); // in Agent_OnLoad
void watchpoints_resolve(JNIEnv *jni, const struct jvm_query *query);
void watchpoints_answer(JNIEnv *jni, struct message request, const void *data);
void watchpoints_note_event(void); // before it becomes the present one
void watchpoints_note_hit(struct jvm_point point);

// origins.c finds where errors began. While it is on, it gets the hits, and they are not reported.
extern enum origin_mode { NO_ORIGINS, ORIGINS_OF_ERRORS, ORIGINS_OF_ALL } origin_mode;
void origins_watch_errors(JNIEnv *jni, bool with_throws);
void origins_watch_all(void);
void origins_set_breakpoints(void); // which a redefinition clears
void origins_note_throw(JNIEnv *jni, jthread thread, jthrowable thrown, struct jvm_point point);
void origins_note_call(JNIEnv *jni, jthread thread, jmethodID method, struct jvm_point point);

// tracer.c reports calls. While it is on, it gets each entry, exit and breakpoint.
extern bool tracing;
void tracer_start(JNIEnv *jni, const struct jvm_tracing *given, size_t size);
void tracer_watch_class(jclass class);
void tracer_watch_method(jmethodID method);
void tracer_note_breakpoint(JNIEnv *jni, jthread thread, jvmtiFrameInfo place);
void tracer_note_entry(JNIEnv *jni, jthread thread, jmethodID method);
void tracer_note_throw(JNIEnv *jni, jobject thrown);
void tracer_note_exit(JNIEnv *jni, jthread thread, jmethodID method, bool threw, jvalue value);

// call_events.c turns the events of entry and exit on and off for the tracer.
void call_events_watch(jmethodID method); // which is traced
void call_events_note_entry(bool is_traced);

// Turns them on, at least until this thread's next entry. Says whether they were on already.
bool call_events_expect(void);

// follower.c reports the path of a run. While it is on, it gets each breakpoint and each use of a
// field.
extern bool following;
void follower_start(JNIEnv *jni, const struct jvm_following *given, size_t size);
void follower_watch_class(jclass class);
void follower_note_breakpoint(JNIEnv *jni, jthread thread, jvmtiFrameInfo place, uint64_t ordinal);
void follower_note_access(JNIEnv *jni, jthread thread, jvmtiFrameInfo place,
                          const struct hit_details *access);
void follower_flush(void);
void follower_report_statics(JNIEnv *jni, const char *files, size_t size);

// flow/ logs which value came from which. While it is on, it gets each breakpoint and each throw,
// and any hit may be its goal.
extern bool flowing;
void flow_start(JNIEnv *jni, const struct jvm_flow *given, size_t size);
void flow_watch_class(jclass class);
void flow_forget_method(jmethodID method); // before it is redefined
void flow_note_event(void);
void flow_note_hit(struct jvm_point point);
void flow_note_breakpoint(JNIEnv *jni, jthread thread, jvmtiFrameInfo place,
                          struct jvm_point point);
void flow_note_throw(JNIEnv *jni, jthread thread, jthrowable thrown, jmethodID catcher);
void flow_report(JNIEnv *jni, const struct jvm_query *query);

// overflows.c repeats the recorded stack overflows.
void overflows_load(void); // in Agent_OnLoad
void overflows_initialize(JNIEnv *jni);
void overflows_note_event(void);

// sampler.c takes the samples of a profile.
extern bool sampling;
extern THREAD_LOCAL JNIEnv *sampled_jni; // NULL while no sample may be taken
void sampler_start(JNIEnv *jni);
void sampler_prepare_class(jclass class);
void sampler_report_names(const jmethodID *methods, size_t count);

// values.c describes values for a view of variables.
typedef void variable_visitor(JNIEnv *jni, const char *name, char type, jvalue value);
void values_visit_locals(JNIEnv *jni, jthread thread, int depth, jvmtiFrameInfo frame,
                         variable_visitor *visit);
void values_report(JNIEnv *jni, const struct jvm_query *query);
void values_report_evaluation(JNIEnv *jni, const struct jvm_query *query);

// waits.c says what threads wait for. A thorough scan searches the heap for locks and for unmounted
// virtual threads, which get numbers after the others. It gives the first unused number.
int waits_scan(JNIEnv *jni, bool is_thorough);
jthread waits_thread_numbered(int number); // or NULL
void waits_report_thread(JNIEnv *jni, int number, jthread thread);

// endings.c runs on from the last event.
extern enum jvm_end run_end;
void endings_follow_thread(void);
void endings_note_event(void);
enum event_kind endings_next_event_of(int thread); // or 0 if it has not come to its next

// Call this as the thread leaves the last event. If there is a goal, the run has no time limit.
void endings_run_on(bool has_goal);

// snapshots.c lists stacks and the heap, and jdwp/ answers a JDWP client.
void snapshots_report_stacks(JNIEnv *jni, enum stack_detail detail);
void snapshots_report_heap(void);
void jdwp_answer(JNIEnv *jni, struct message request, const void *data);

// An object has the same id for JDWP and for JVM_RESPONSE_VALUE. The id is valid only in this
// generation, which lasts until the next move, unless reprise carries it on.
void ids_start(JNIEnv *jni, uint64_t generation);
uint64_t object_id(JNIEnv *jni, jobject object);
jobject object_with_id(uint64_t id); // or NULL
void ids_carry(JNIEnv *jni, struct message request, const void *data);

// jdwp/tours.c parks at several points of one event, whose order is not known.
void tours_start(JNIEnv *jni, const struct jvm_point *points, size_t count);
bool tours_arrive_at(struct jvm_point point); // says whether it is one of them
void tours_end(void);                         // does nothing if there is no tour

// jdwp/supertypes.c says which of some classes a hit's own class extends.
void supertypes_choose(const uint64_t *classes, size_t count);
struct supertypes supertypes_of_class(jclass class);
struct supertypes supertypes_of_method(jmethodID method);

// redefinitions.c visits the old code of redefined methods, as far as a thread is still in it.
void redefinitions_visit_obsolete(void (*visit)(jmethodID method));

// boot_files.c gives -ENOSYS for a system call that is not about one of its files.
long boot_files_answer(const struct call *call);

// decoders.c helps `redact`, and does nothing in any other replay.
void decoders_load(jvmtiEventCallbacks *callbacks);
void decoders_initialize(JNIEnv *jni);
