// Parks the program, and serves the requests that come from reprise.
#include "recorder/syscalls/clocks.h"
#include "recorder/syscalls/threads.h"
#include "replayer/agent/fibers.h"
#include "replayer/agent/hit_counts.h"
#include "replayer/agent/stopwatch.h"
#include "replayer/agent/streams.h"
#include "replayer/jvm/agent/coverage.h"
#include "replayer/jvm/agent/debugger.h"
#include "replayer/jvm/agent/http_hooks.h"
#include "replayer/jvm/agent/listings.h"
#include "replayer/jvm/agent/sends.h"

enum { NS_PER_MS = 1000000, LOCAL_REFERENCES = 256 };

uint64_t present_event, writes_so_far;
int present_thread;
bool is_first_pass;

static bool parked;
static void (*task)(void);          // for the agent's thread, while the program is not parked
static uint64_t goal = END_OF_TIME; // an event
static uint64_t hit_event;          // the event after which it parks at a hit, or 0
static int64_t segment_ends_ns;
static jweak threads[MOST_PROGRAM_THREADS];

// The thread that is parked at a hit, which may be a virtual thread; or NULL.
static jthread hit_thread;

// A request that this thread must serve itself.
static struct pending_request {
    struct message request;
    const void *data;
} * pending;

struct replica_status current_status(void)
{
    return (struct replica_status){
        .tick = present_event,
        .event = present_event,
        .event_tick = present_event,
        .console_entries = writes_so_far,
        .is_at_end = run_end != END_NOT_YET,
        .own = {run_end},
    };
}

static void answer(JNIEnv *jni, struct message request, const void *data)
{
    switch (request.type) {
    case JVM_REQUEST_PROBE:
        probes_add((int)request.probe.line, request.probe.breakpoint, request.probe.wants_json,
                   data);
        break;
    case JVM_REQUEST_LIST_CHANGES:
        changes_start_listing(jni, data, request.size);
        break;
    case JVM_REQUEST_FLUSH_CHANGES:
        changes_flush(jni);
        break;
    case JVM_REQUEST_FOCUS:
        if (request.thread < MOST_PROGRAM_THREADS && thread_numbered((int)request.thread))
            present_thread = (int)request.thread;
        break;
    case JVM_REQUEST_TIME:
        stopwatch_start();
        break;
    case JVM_REQUEST_LIMIT_DEPTH:
        hit_depth_limit = (int)request.deepest;
        break;
    case JVM_REQUEST_CLASSIFY:
        supertypes_choose(data, request.size / sizeof(uint64_t));
        break;
    case JVM_REQUEST_CARRY:
        ids_carry(jni, request, data);
        break;
    case JVM_REQUEST_NUMBER ... JVM_REQUEST_END_WATCH:
        watchpoints_answer(jni, request, data);
        break;
    case JVM_REQUEST_STEPS:
        steps_report(data);
        break;
    case JVM_REQUEST_FIND_TARGET:
        watchpoints_resolve(jni, data);
        break;
    case JVM_REQUEST_EVALUATE:
        values_report_evaluation(jni, data);
        break;
    case JVM_REQUEST_VALUES:
        values_report(jni, data);
        break;
    case JVM_REQUEST_STACK:
        snapshots_report_stacks(jni, request.inspect.detail);
        break;
    case JVM_REQUEST_HEAP:
        snapshots_report_heap();
        break;
    case JVM_REQUEST_STATICS:
        follower_report_statics(jni, data, request.size);
        break;
    case JVM_REQUEST_SEND_FLOW:
        flow_report(jni, data);
        break;
    case JVM_REQUEST_NAME:
        sampler_report_names(data, request.size / sizeof(jmethodID));
        break;
    default:
        jdwp_answer(jni, request, data);
    }
}

void park(JNIEnv *jni)
{
    jthread own = NULL;
    if (jni)
        JVMTI(GetCurrentThread, &own);
    hit_thread = own ? JNI(NewGlobalRef, own) : NULL;
    parked = true;
    fiber_wake(&parked, 1);
    while (fiber_wait(&goal, false), parked) {
        self.in_program = false;
        answer(jni, pending->request, pending->data);
        pending = NULL;
        fiber_wake(&pending, 1);
    }
    if (jni)
        JNI(DeleteGlobalRef, hit_thread);
    hit_thread = NULL;
}

void run_on_agent_thread(void (*function)(void))
{
    task = function;
    fiber_wake(&parked, 1);
    while (task)
        fiber_wait(&task, false);
}

static void suspend_and_park(void)
{
    JVMTI(SuspendThread, threads[present_thread]);
    parked = true;
}

void park_at_safepoint(void)
{
    task = suspend_and_park;
    fiber_wake(&parked, 1);
}

void note_event(uint64_t sequence)
{
    JNIEnv *jni = sampled_jni;
    watchpoints_note_event();
    coverage_note_event(sequence);
    changes_note_event();
    present_event = sequence;
    present_thread = self.id;
    sampled_jni = NULL;
    stopwatch_note_event();
    int64_t pinned = pinned_reading;
    pinned_reading = 0;
    bool is_due = sequence >= goal || (segment_ends_ns && steady_nanoseconds() >= segment_ends_ns);
    pinned_reading = pinned;
    endings_note_event();
    if (flowing)
        flow_note_event();
    if (is_due || (run_end && threads[1]))
        park(NULL);
    if (streams_finished() && !run_end)
        endings_run_on(hit_event == sequence);
    sampled_jni = jni;
}

void note_output(enum sink sink, const struct iovec *pieces, size_t size)
{
    for (; size; pieces++, writes_so_far++) {
        struct message response = {.type = JVM_RESPONSE_WRITE,
                                   .console = {.index = writes_so_far, .sink = sink}};
        size_t part = pieces->iov_len < size ? pieces->iov_len : size;
        size -= part;
        if (is_first_pass)
            respond_with(response, pieces->iov_base, part);
    }
}

void jvm_thread_began(JNIEnv *jni, jthread thread)
{
    threads[self.id] = JNI(NewWeakGlobalRef, thread);
    sampled_jni = jni;
    endings_follow_thread();
}

void jvm_initialized(JNIEnv *jni)
{
    jthread own;
    JVMTI(GetCurrentThread, &own);
    jvm_thread_began(jni, own);
    overflows_initialize(jni);
    decoders_initialize(jni);
    http_hooks_initialize(jni);
    if (image->thread != NOT_DEBUGGED)
        park(NULL);
}

// Gives the virtual thread that is mounted on `carrier`, or NULL. JVMTI offers this only as an
// extension, from JDK 19 on.
static jthread virtual_thread_on(jthread carrier)
{
    static jvmtiExtensionFunction get_virtual_thread;
    static jvmtiExtensionFunctionInfo *extensions;
    jint count = 0;
    if (!extensions)
        JVMTI(GetExtensionFunctions, &count, &extensions);
    for (int i = 0; i < count; i++)
        if (!strcmp(extensions[i].id, "com.sun.hotspot.functions.GetVirtualThread"))
            get_virtual_thread = extensions[i].func;
    jthread carried = NULL;
    return get_virtual_thread && !get_virtual_thread(jvmti, carrier, &carried) ? carried : NULL;
}

jthread thread_numbered(int number)
{
    jint state = 0;
    number = number ? number : present_thread;
    if (number == present_thread && hit_thread)
        return hit_thread;
    jthread thread = number > 0 && number < program_threads ? threads[number] : NULL;
    if (!thread || JVMTI(GetThreadState, thread, &state) || !(state & JVMTI_THREAD_STATE_ALIVE))
        return NULL;
    return virtual_thread_on(thread) ?: thread;
}

int number_of_thread(JNIEnv *jni, jthread thread)
{
    if (hit_thread && JNI(IsSameObject, hit_thread, thread))
        return present_thread;
    thread = OBJECT_FIELD(thread, "carrierThread") ?: thread;
    for (int number = 1; thread && number < program_threads; number++)
        if (threads[number] && JNI(IsSameObject, threads[number], thread))
            return number;
    return 0;
}

void enable_event(jvmtiEvent event)
{
    JVMTI(SetEventNotificationMode, JVMTI_ENABLE, event, NULL);
}

void for_each_class(JNIEnv *jni, void (*visit)(jclass class))
{
    jint count = 0;
    OWNED jclass *classes = NULL;
    JVMTI(GetLoadedClasses, &count, &classes);
    for (int i = 0; i < count; i++) {
        visit(classes[i]);
        JNI(DeleteLocalRef, classes[i]);
    }
}

// After this the process cannot replay any further. All threads are suspended, since newer JDKs
// show the variables only of a suspended thread.
static void begin_mutating(JNIEnv *jni, uint64_t generation)
{
    static bool is_mutated;
    for (int number = 1; !is_mutated && number < program_threads; number++)
        if (thread_numbered(number))
            JVMTI(SuspendThread, thread_numbered(number));
    is_mutated = true;
    if (generation)
        ids_start(jni, generation);
}

// A method that is called on the parked thread sees that thread's own locks and thread-locals.
static void answer_on_hit_thread(struct message request, const void *data)
{
    pending = &(struct pending_request){request, data};
    JVMTI(ResumeThread, hit_thread);
    fiber_wake(&goal, 1);
    while (pending)
        fiber_wait(&pending, false);
    JVMTI(SuspendThread, hit_thread);
}

static void start_running(JNIEnv *jni, struct message request, const void *data)
{
    const struct jvm_point *stop = data;
    bool has_bounds = request.type <= JVM_REQUEST_SCAN || request.type == JVM_REQUEST_SAMPLE ||
                      request.type == JVM_REQUEST_EXPLAIN || request.type == JVM_REQUEST_MAKINGS ||
                      request.type == JVM_REQUEST_SENDS || request.type == JVM_REQUEST_PATH ||
                      request.type == JVM_REQUEST_COUNT || request.type == JVM_REQUEST_TRACE;
    bool stays_in_event = request.type == JVM_REQUEST_REACH || request.type == JVM_REQUEST_TOUR;
    hits_leave(jni);
    if (request.type != JVM_REQUEST_TOUR)
        tours_end();
    goal = has_bounds ? request.run.until : stays_in_event ? present_event + 1 : END_OF_TIME;
    segment_ends_ns = has_bounds && request.run.milliseconds
                          ? steady_nanoseconds() + (int64_t)request.run.milliseconds * NS_PER_MS
                          : 0;
    is_first_pass = request.type == JVM_REQUEST_RUN_SEGMENT;
    if (stays_in_event)
        hit_event = present_event;
    else if ((request.type == JVM_REQUEST_SCAN || request.type == JVM_REQUEST_PATH ||
              request.type == JVM_REQUEST_FLOW) &&
             request.size && stop->key)
        hit_event = stop->event;
    if (request.type == JVM_REQUEST_SCAN && request.size)
        hits_watch_keys(jni, (const uint64_t *)(stop + 1),
                        (request.size - sizeof *stop) / sizeof(uint64_t), *stop, false);
    else if (request.type == JVM_REQUEST_REACH)
        hits_watch_keys(jni, &request.hit.key, 1,
                        (struct jvm_point){.event = present_event,
                                           .key = request.hit.key,
                                           .ordinal = request.hit.ordinal},
                        true);
    else if (request.type == JVM_REQUEST_TOUR && request.size)
        tours_start(jni, stop, request.size / sizeof *stop);
    else if (request.type == JVM_REQUEST_TRACE)
        tracer_start(jni, data, request.size);
    else if (request.type == JVM_REQUEST_MARK)
        hooks_make_marks(jni);
    else if (request.type == JVM_REQUEST_EXPLAIN || request.type == JVM_REQUEST_MAKINGS)
        origins_watch_errors(jni, request.type == JVM_REQUEST_EXPLAIN);
    else if (request.type == JVM_REQUEST_THROWS)
        origins_watch_all();
    else if (request.type == JVM_REQUEST_LIST_THROWS)
        throws_start(data, request.size);
    else if (request.type == JVM_REQUEST_SENDS)
        jvm_sends_start(jni, data, request.size);
    else if (request.type == JVM_REQUEST_COUNT)
        coverage_run(jni, data, request.size);
    else if (request.type == JVM_REQUEST_SAMPLE)
        sampler_start(jni);
    else if (request.type == JVM_REQUEST_PATH)
        follower_start(jni, data, request.size);
    else if (request.type == JVM_REQUEST_FLOW)
        flow_start(jni, data, request.size);
}

static void handle_request(JNIEnv *jni, struct message request, const void *data)
{
    if (request.type < JVM_REQUEST_PROBE) {
        start_running(jni, request, data);
        parked = false;
        return;
    }
    if (request.type >= JVM_REQUEST_JDWP)
        begin_mutating(jni, request.inspect.generation);
    if (hit_thread &&
        (request.type == JVM_REQUEST_EVALUATE || request.type == JVM_REQUEST_FIND_TARGET ||
         request.type == JVM_REQUEST_SEND_FLOW ||
         (request.type == JVM_REQUEST_JDWP && jdwp_runs_code(request.inspect.command))))
        answer_on_hit_thread(request, data);
    else
        answer(jni, request, data);
    respond(RESPONSE_DONE, NULL, 0);
}

static void await_parking(void)
{
    while (!parked) {
        if (task) {
            task();
            task = NULL;
            fiber_wake(&task, 1);
        } else {
            fiber_wait(&parked, false);
        }
    }
}

void jvm_serve(JNIEnv *jni)
{
    for (;;) {
        await_parking();
        follower_flush();
        hit_counts_report();
        struct replica_status status = current_status();
        respond(RESPONSE_PARKED, &status, sizeof status);
        while (parked) {
            const void *data;
            struct message request = request_receive(&data);
            JNI(PushLocalFrame, LOCAL_REFERENCES);
            handle_request(jni, request, data);
            JNI(PopLocalFrame, NULL);
        }
        fiber_wake(&goal, 1);
    }
}
