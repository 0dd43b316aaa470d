// Reports the *path* of a run: the lines and branches of the user's code that each thread comes to,
// the fields that it reads and writes there, and where it was when another thread went on.
#include "recorder/syscalls/threads.h"
#include "replayer/jvm/agent/previews/previews.h"
#include "replayer/jvm/agent/waypoints.h"

#include <classfile_constants.h>
#include <search.h>
#include <stdlib.h>

enum { STEPS_PER_RESPONSE = 2048, LOCAL_REFERENCES = 64 };

struct known_thread {
    int64_t tid;
    uint32_t number;
};

bool following;

static struct jvm_following wishes;
static void *threads;
static uint32_t waypoint_count, thread_count;
static struct jvm_step steps[STEPS_PER_RESPONSE];
static size_t step_count, steps_before;

// The thread that made the last step. The reference is NULL if that is a virtual thread.
static struct known_thread last_thread;
static jweak last_reference;

static int compare_tids(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(int64_t));
}

void follower_watch_class(jclass class)
{
    if (following && waypoints_is_users(class))
        waypoints_watch_class(class, wishes.has_fields);
}

void follower_start(JNIEnv *jni, const struct jvm_following *given, size_t size)
{
    static jvmtiFrameInfo frames[MOST_FRAMES];
    wishes = *given;
    waypoints_take_files((const char *)(given + 1), size - sizeof *given);
    following = true;
    enable_event(JVMTI_EVENT_BREAKPOINT);
    enable_event(JVMTI_EVENT_CLASS_PREPARE);
    if (wishes.has_fields) {
        enable_event(JVMTI_EVENT_FIELD_ACCESS);
        enable_event(JVMTI_EVENT_FIELD_MODIFICATION);
    }
    hits_watch_keys(jni, &wishes.until.key, wishes.until.key != 0, wishes.until, true);
    for (int number = 1, hidden; number < program_threads; number++) {
        jthread thread = thread_numbered(number);
        for (int i = thread ? frames_of(thread, frames, &hidden) : 0; i--;)
            waypoints_arm(frames[i].method);
    }
}

// This frees `field`.
static void report_waypoint(struct waypoint *waypoint, struct jvm_waypoint head, char *field)
{
    waypoint->number = ++waypoint_count;
    report_texts((struct message){.type = JVM_RESPONSE_WAYPOINT}, &head, sizeof head,
                 (char *[]){function_name(waypoint->name.method),
                            strdup(method_info_of(waypoint->name.method)->source), field, NULL});
}

void follower_flush(void)
{
    if (step_count)
        respond(JVM_RESPONSE_PATH, steps, step_count * sizeof *steps);
    steps_before += step_count;
    step_count = 0;
}

static void add_step(const struct waypoint *waypoint, uint64_t detail)
{
    if (step_count == STEPS_PER_RESPONSE)
        follower_flush();
    steps[step_count++] = (struct jvm_step){.event = present_event,
                                            .detail = detail,
                                            .waypoint = waypoint->number - 1,
                                            .thread = last_thread.number};
}

// JVMTI waits until a virtual thread is fully on or off its carrier, which a thread without its
// turn will never be. So nothing is asked about one.
static void note_leaving(JNIEnv *jni, jmethodID any_method)
{
    static jvmtiFrameInfo frames[MOST_FRAMES];
    jthread thread = JNI(NewLocalRef, last_reference);
    jint state = 0;
    int hidden;
    if (thread)
        JVMTI(GetThreadState, thread, &state);
    struct waypoint_name name = {.method = any_method, .index = -1, .kind = WAYPOINT_LEFT};
    if ((state & JVMTI_THREAD_STATE_ALIVE) && frames_of(thread, frames, &hidden))
        name = (struct waypoint_name){
            .method = frames->method,
            .index = (int32_t)frames->location,
            .kind = state & JVMTI_THREAD_STATE_RUNNABLE ? WAYPOINT_PREEMPTED : WAYPOINT_WAITING};
    struct waypoint *waypoint = waypoints_add(name);
    if (!waypoint->number)
        report_waypoint(waypoint, waypoints_describe(waypoint), strdup(""));
    add_step(waypoint, 0);
}

static struct known_thread know_thread(jthread thread)
{
    struct known_thread *known = malloc(sizeof *known);
    if (!known)
        abort();
    *known = (struct known_thread){.tid = tid_of(thread), .number = thread_count};
    struct known_thread *found = *(struct known_thread **)tsearch(known, &threads, compare_tids);
    if (found != known) {
        free(known);
        return *found;
    }
    thread_count++;
    report_texts((struct message){.type = JVM_RESPONSE_PATH_THREAD, .thread = (uint64_t)known->tid},
                 NULL, 0, (char *[]){thread_name(thread), NULL});
    return *known;
}

static void note_thread(JNIEnv *jni, jthread thread, jmethodID method)
{
    if (thread_count && tid_of(thread) == last_thread.tid)
        return;
    JNI(PushLocalFrame, LOCAL_REFERENCES);
    if (thread_count)
        note_leaving(jni, method);
    last_thread = know_thread(thread);
    if (last_reference)
        JNI(DeleteWeakGlobalRef, last_reference);
    bool is_virtual = OBJECT_FIELD(thread, "carrierThread");
    last_reference = is_virtual ? NULL : JNI(NewWeakGlobalRef, thread);
    JNI(PopLocalFrame, NULL);
}

static void park_if_done(JNIEnv *jni)
{
    if (steps_before + step_count >= MOST_PATH_STEPS || (thread_count > 1 && !wishes.has_fields))
        park(jni);
}

void follower_note_breakpoint(JNIEnv *jni, jthread thread, jvmtiFrameInfo place, uint64_t ordinal)
{
    struct waypoint *waypoint = waypoints_note_hit(place);
    if (!waypoint)
        return;
    if (!waypoint->number)
        report_waypoint(waypoint, waypoints_describe(waypoint), strdup(""));
    note_thread(jni, thread, place.method);
    add_step(waypoint, ordinal);
    park_if_done(jni);
}

static void report_access_waypoint(struct waypoint *waypoint, const struct hit_details *access)
{
    OWNED char *name = NULL, *type = NULL;
    jclass class = access->class;
    JVMTI(GetFieldDeclaringClass, class, access->field, &class);
    JVMTI(GetFieldName, class, access->field, &name, &type, NULL);
    FREED char *owner = class_name(class);
    struct jvm_waypoint head = waypoints_describe(waypoint);
    head.field = field_id(class, access->field);
    head.is_reference = type && is_reference(*type);
    report_waypoint(waypoint, head, format("%s.%s", owner, name ?: "?"));
}

// A local reference points to the object's address.
void follower_note_access(JNIEnv *jni, jthread thread, jvmtiFrameInfo place,
                          const struct hit_details *access)
{
    if (!waypoints_arm(place.method))
        return;
    struct waypoint *waypoint = waypoints_add(
        (struct waypoint_name){.method = place.method,
                               .index = (int32_t)place.location,
                               .kind = access->type ? WAYPOINT_WRITE : WAYPOINT_READ});
    if (!waypoint->number)
        report_access_waypoint(waypoint, access);
    note_thread(jni, thread, place.method);
    add_step(waypoint, access->object ? *(const uintptr_t *)access->object : 0);
    park_if_done(jni);
}

static void report_statics_of(jclass class)
{
    JNIEnv *jni;
    jint count = 0, flags = 0;
    OWNED jfieldID *fields = NULL;
    (*java_vm)->GetEnv(java_vm, (void **)&jni, JNI_VERSION_9);
    if (!waypoints_is_users(class) || JVMTI(GetClassStatus, class, &flags) ||
        !(flags & JVMTI_CLASS_STATUS_INITIALIZED))
        return;
    JVMTI(GetClassFields, class, &count, &fields);
    FREED char *owner = class_name(class);
    for (int i = 0; i < count; i++) {
        OWNED char *name = NULL, *type = NULL;
        if (JVMTI(GetFieldName, class, fields[i], &name, &type, NULL) ||
            waypoints_is_generated(name) || JVMTI(GetFieldModifiers, class, fields[i], &flags) ||
            !(flags & JVM_ACC_STATIC))
            continue;
        jvalue value = read_field(jni, class, NULL, fields[i], *type);
        report_texts((struct message){.type = JVM_RESPONSE_VARIABLE}, NULL, 0,
                     (char *[]){format("%s.%s", owner, name),
                                preview_value(jni, *type, value, DETAIL_LINE), NULL});
    }
}

void follower_report_statics(JNIEnv *jni, const char *files, size_t size)
{
    waypoints_take_files(files, size);
    for_each_class(jni, report_statics_of);
}
