// Makes Java threads take turns, with HotSpot's own monitors, parking and interrupts.
//
// Whatever a Java thread waits for, it waits in one of a few functions. There it gives up the
// baton, and once woken it takes the baton again before HotSpot sees it move. So each race for a
// monitor is run by one thread alone, and ends alike in a replay, where the wait itself is skipped.
#include "recorder/syscalls/threads.h"
#include "recorder/jvm/agent/attach_listener.h"
#include "recorder/jvm/agent/native.h"
#include "recorder/jvm/agent/scheduler.h"
#include "recorder/jvm/agent/tests/attempts.h"
#include "recorder/syscalls/chaos.h"
#include "recorder/syscalls/clocks.h"
#include "recorder/syscalls/imports.h"
#include "recorder/syscalls/mapped_changes.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

__asm__(".symver pthread_attr_getstacksize, pthread_attr_getstacksize@GLIBC_2.2.5");
__asm__(".symver pthread_attr_setstacksize, pthread_attr_setstacksize@GLIBC_2.2.5");

struct start {
    void *(*routine)(void *);
    void *argument;
    int id;
    bool is_main;
};

static THREAD_LOCAL int child_id;     // of the Java thread that this one is starting, or 0
static THREAD_LOCAL int own_id;       // from before it is on the tape
static THREAD_LOCAL bool was_started; // by the program

jint (*real_destroy_vm)(JavaVM *);

// HotSpot looks at the clock to see whether a sleep is over.
static void pin_clock(void)
{
    pinned_reading = 0;
    int64_t reading = tape_integer(replaying ? 0 : steady_nanoseconds());
    pinned_reading = tape_abandoned ? 0 : reading;
}

static void begin_wait(const pthread_cond_t *condition)
{
    if (scheduler && scheduler->before_wait)
        scheduler->before_wait(condition);
    tape_yield();
}

static int end_wait(pthread_mutex_t *mutex, int result)
{
    pthread_mutex_unlock(mutex); // the holder of the baton may want it, to wake us
    tape_begin(EVENT_WAIT);
    result = (int)tape_integer(result);
    if (pinned_reading)
        pin_clock();
    tape_end();
    mapped_changes_catch_up();
    if (scheduler && scheduler->after_wait && !tape_abandoned)
        scheduler->after_wait();
    pthread_mutex_lock(mutex);
    return result;
}

static int await(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    if (!is_java_thread_on_tape() || !hotspot_waits_in(__builtin_frame_address(0)))
        return pthread_cond_wait(condition, mutex);
    begin_wait(condition);
    return end_wait(mutex, replaying ? 0 : pthread_cond_wait(condition, mutex));
}

static int await_until(pthread_cond_t *condition, pthread_mutex_t *mutex,
                       const struct timespec *deadline)
{
    if (!is_java_thread_on_tape() || !hotspot_waits_in(__builtin_frame_address(0))) {
        if (tape_abandoned)
            pinned_reading = 0;
        return pthread_cond_timedwait(condition, mutex, deadline);
    }
    begin_wait(condition);
    return end_wait(mutex, replaying ? 0 : pthread_cond_timedwait(condition, mutex, deadline));
}

static int signal_condition(pthread_cond_t *condition)
{
    if (scheduler && scheduler->note_signal && is_java_thread_on_tape() && !self.parked)
        scheduler->note_signal(condition);
    return pthread_cond_signal(condition);
}

static void sleep_in(void (*real)(JNIEnv *, jclass, jlong), JNIEnv *jni, jclass class, jlong time)
{
    if (is_java_thread_on_tape()) {
        if (!time)
            tape_offer_turn();
        tape_begin(EVENT_TURN);
        pin_clock();
        tape_end();
    }
    real(jni, class, time);
    pinned_reading = 0;
    ticks_restart(jni);
}

static void sleep_old(JNIEnv *jni, jclass class, jlong time)
{
    sleep_in(HOTSPOT("JVM_Sleep", sleep_old), jni, class, time);
}

static void sleep_new(JNIEnv *jni, jclass class, jlong time)
{
    sleep_in(HOTSPOT("JVM_SleepNanos", sleep_new), jni, class, time);
}

static void yield(JNIEnv *jni, jclass class)
{
    if (!is_java_thread_on_tape()) {
        HOTSPOT("JVM_Yield", yield)(jni, class);
        return;
    }
    tape_offer_turn();
    tape_turn(EVENT_TURN);
    ticks_restart(jni);
}

// Each thread draws identity hashes from a generator of its own, whose seed comes from one that the
// compilers share. The seed lies before the JNIEnv, and is recognised by the constants around it.
uint32_t *threads_find_hash_seed(void *after)
{
    enum { FARTHEST_WORDS = 512, BEFORE = 273326509, AFTER = 842502087, LAST = 0x8767 };
    for (uint32_t *at = after; at > (uint32_t *)after - FARTHEST_WORDS; at--)
        if (at[-1] == BEFORE && at[1] == AFTER && at[2] == LAST)
            return at;
    tape_abandon("this JVM draws identity hashes in a way that reprise does not know");
    return NULL;
}

void threads_join_tape(void)
{
    self.id = own_id;
    self.in_program = true;
    tape_attach_thread();
    outside_enter();
}

static void leave_tape(void)
{
    if (!self.in_program)
        return;
    jvm_thread_ended();
    if (!tape_abandoned)
        begin_wait(NULL);
    tape_yield();
    tape_detach_thread();
    self.in_program = false;
}

// This is the first place where a new thread can wait without holding up the collector.
void threads_on_start(jvmtiEnv *environment, JNIEnv *jni, jthread thread)
{
    (void)environment;
    if (!own_id && self.in_program) // native code started this thread, and is attaching it
        own_id = self.id;
    if (!own_id && !tape_abandoned)
        own_id = attach_listener_claim(jni, thread);
    if (!own_id || tape_abandoned)
        return;
    if (!self.in_program) {
        threads_join_tape();
        if (was_started && scheduler && scheduler->note_arrival)
            scheduler->note_arrival();
        if (chaos)
            chaos->before_job();
    }
    // The main thread has drawn some already, from a seed that is always the same.
    static THREAD_LOCAL JNIEnv *first;
    bool is_seeded = (own_id == 1 && !first) || jni_tables_have_set_seed();
    uint32_t *seed = is_seeded ? NULL : threads_find_hash_seed(jni);
    first = jni;
    tape_begin(EVENT_THREAD_START);
    if (seed)
        *seed = (uint32_t)tape_integer(*seed);
    tape_end();
    jvm_thread_began(jni, thread);
    ticks_restart(jni);
}

// An ending thread keeps the baton until HotSpot has woken the threads that join it.
static void *run_thread(void *context)
{
    struct start start = *(struct start *)context;
    free(context);
    own_id = start.id;
    was_started = start.id;
    if (start.is_main) {
        threads_join_tape();
        tape_turn(EVENT_THREAD_START);
    }
    void *result = start.routine(start.argument);
    if (!start.is_main || !java_vm)
        leave_tape();
    return result;
}

int threads_next_id(void)
{
    if (program_threads == MOST_PROGRAM_THREADS)
        tape_abandon("it started more than %d threads", MOST_PROGRAM_THREADS);
    tape_begin(EVENT_THREAD_CREATE);
    int id = program_threads++;
    tape_end();
    return id;
}

// A replay's frames may be far larger, since it interprets what the recording compiled and inlined.
static void enlarge_stack(pthread_attr_t *attributes)
{
    enum { FACTOR = 64 };
    const size_t largest = (size_t)16 << 30;
    size_t size;
    if (pthread_attr_getstacksize(attributes, &size) == 0)
        pthread_attr_setstacksize(attributes, size < largest / FACTOR ? size * FACTOR : largest);
}

static int create(pthread_t *thread, const pthread_attr_t *attributes, struct start model)
{
    struct start *start = malloc(sizeof *start);
    if (!start)
        return EAGAIN;
    *start = model;
    if (replaying && model.id && attributes && tape_has_rules(RULES_WITH_JVM_INTERNALS))
        enlarge_stack((pthread_attr_t *)attributes);
    int failure = pthread_create(thread, attributes, run_thread, start);
    if (failure) {
        free(start);
        tape_abandon("it could not start a thread");
    }
    return failure;
}

// The launcher's first thread only waits for this one.
static int create_main(pthread_t *thread, const pthread_attr_t *attributes,
                       void *(*routine)(void *), void *argument)
{
    int failure = create(
        thread, attributes,
        (struct start){
            .routine = routine, .argument = argument, .id = threads_next_id(), .is_main = true});
    leave_tape();
    return failure;
}

int threads_start(void *(*routine)(void *))
{
    return create(&(pthread_t){0}, NULL,
                  (struct start){.routine = routine, .argument = NULL, .id = threads_next_id()});
}

static int create_for_hotspot(pthread_t *thread, const pthread_attr_t *attributes,
                              void *(*routine)(void *), void *argument)
{
    if (child_id && scheduler && scheduler->note_start)
        scheduler->note_start();
    return create(thread, attributes,
                  (struct start){.routine = routine, .argument = argument, .id = child_id});
}

// HotSpot's own threads run Java code when a tool such as jcmd asks them to.
static void start_thread(JNIEnv *jni, jobject thread)
{
    if (!self.in_program && !replaying)
        tape_abandon("a tool attached to it and started a thread");
    // A replay may park at any event, so none is made while HotSpot holds its locks.
    child_id = is_java_thread_on_tape() ? threads_next_id() : 0;
    if (child_id)
        attempts_note_thread(child_id);
    HOTSPOT("JVM_StartThread", start_thread)(jni, thread);
    child_id = 0;
    ticks_restart(jni);
}

// Gives NULL if there is none.
static jthread find_non_daemon(JNIEnv *jni)
{
    jint count = 0;
    jthread own, *threads, found = NULL;
    JVMTI(GetCurrentThread, &own);
    if (JVMTI(GetAllThreads, &count, &threads))
        return NULL;
    jmethodID is_daemon = JNI(GetMethodID, JNI(GetObjectClass, own), "isDaemon", "()Z");
    for (int i = 0; i < count && !found; i++)
        if (!JNI(IsSameObject, threads[i], own) && !JNI(CallBooleanMethod, threads[i], is_daemon))
            found = threads[i];
    JVMTI(Deallocate, (void *)threads);
    return found;
}

// Joins the other threads first. HotSpot would wait for them on a lock of its own, while holding
// the baton.
jint threads_destroy_vm(JavaVM *vm)
{
    JNIEnv *jni;
    JavaVMAttachArgs name = {.version = JNI_VERSION_9, .name = "DestroyJavaVM"};
    bool waits =
        is_java_thread_on_tape() && (*vm)->AttachCurrentThread(vm, (void **)&jni, &name) == JNI_OK;
    while (waits && JNI(PushLocalFrame, 16) == JNI_OK) {
        jthread other = find_non_daemon(jni);
        waits = other != NULL;
        if (waits)
            JNI(CallVoidMethod, other,
                JNI(GetMethodID, JNI(FindClass, "java/lang/Thread"), "join", "()V"));
        JNI(ExceptionClear);
        JNI(PopLocalFrame, NULL);
    }
    return real_destroy_vm(vm);
}

void *threads_find_hook(const char *name)
{
    static const struct import hooks[] = {
        {"pthread_create", create_main},
        {"JVM_StartThread", start_thread},
        {"JVM_Sleep", sleep_old},
        {"JVM_SleepNanos", sleep_new},
        {"JVM_Yield", yield},
    };
    return imports_find(hooks, COUNT_OF(hooks), name);
}

static void *hook_hotspot(const char *name)
{
    static const struct import hooks[] = {
        {"pthread_create", create_for_hotspot},
        {"pthread_cond_signal", signal_condition},
        {"pthread_cond_wait", await},
        {"pthread_cond_timedwait", await_until},
    };
    return imports_find(hooks, COUNT_OF(hooks), name);
}

void threads_follow(void)
{
    imports_redirect(JVM_LIBRARY, hook_hotspot);
}
