// Answers the JDWP commands about threads, thread groups and frames.
#include "replayer/jvm/agent/first_versions.h"
#include "replayer/jvm/agent/jdwp/jdwp.h"

enum { NAME = COMMAND(11, 1), STATUS = COMMAND(11, 4), GROUP, FRAMES, FRAME_COUNT, OWNED_MONITORS };
enum {
    CONTENDED = OWNED_MONITORS + 1,
    MONITORS_BY_FRAME = COMMAND(11, 13),
    IS_VIRTUAL = COMMAND(11, 15)
};
enum { GROUP_NAME = COMMAND(12, 1), PARENT, CHILDREN };
enum { LOCALS = COMMAND(16, 1), THIS_OBJECT = COMMAND(16, 3) };

static jvmtiFrameInfo frames[MOST_FRAMES];

bool is_thread(JNIEnv *jni, jobject object)
{
    return inherits_from(jni, object, "Ljava/lang/Thread;");
}

bool is_virtual_thread(JNIEnv *jni, jthread thread)
{
    return inherits_from(jni, thread, "Ljava/lang/VirtualThread;");
}

jthread platform_thread_numbered(JNIEnv *jni, int number)
{
    jthread thread = thread_numbered(number);
    return OBJECT_FIELD(thread, "carrierThread") ?: thread;
}

// Newer JDKs show the variables only of a suspended thread. Those with a number have been suspended
// already, but not a virtual thread that is not mounted.
jthread take_thread(struct exchange *exchange)
{
    jthread thread = take_object(exchange);
    if (!is_thread(exchange->jni, thread))
        return NULL;
    if (is_virtual_thread(exchange->jni, thread))
        JVMTI(SuspendThread, thread);
    return thread;
}

static int put_status(FILE *out, jthread thread)
{
    enum { ZOMBIE, RUNNING, SLEEPING, MONITOR, WAIT };
    jint state = 0;
    int error = (int)JVMTI(GetThreadState, thread, &state);
    put_int(out, !(state & JVMTI_THREAD_STATE_ALIVE)                   ? ZOMBIE
                 : state & JVMTI_THREAD_STATE_SLEEPING                 ? SLEEPING
                 : state & JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER ? MONITOR
                 : state & JVMTI_THREAD_STATE_WAITING                  ? WAIT
                                                                       : RUNNING);
    put_int(out, true); // it is suspended
    return error;
}

// A frame's id is its index among the frames that are shown, counted from 1.
int take_depth(struct exchange *exchange, jthread thread)
{
    int hidden;
    frames_of(thread, frames, &hidden);
    return (int)(wire_id(&exchange->in) - 1 + (uint64_t)hidden);
}

static int list_frames(struct exchange *exchange, jthread thread)
{
    int hidden, all = frames_of(thread, frames, &hidden);
    if (exchange->command == FRAME_COUNT) {
        put_int(exchange->out, all);
        return JDWP_NONE;
    }
    int32_t first = wire_int(&exchange->in), count = wire_int(&exchange->in);
    if (first < 0 || first > all || count < -1 || count > all - first)
        return JDWP_INVALID_INDEX;
    put_int(exchange->out, count = count < 0 ? all - first : count);
    for (int i = first; i < first + count; i++) {
        put_id(exchange->out, (uint64_t)i + 1);
        put_location(exchange, frames[i].method, frames[i].location);
    }
    return JDWP_NONE;
}

static int list_monitors_by_frame(struct exchange *exchange, jthread thread)
{
    jint count = 0;
    int hidden;
    OWNED jvmtiMonitorStackDepthInfo *monitors = NULL;
    int error = (int)JVMTI(GetOwnedMonitorStackDepthInfo, thread, &count, &monitors);
    frames_of(thread, frames, &hidden);
    put_int(exchange->out, count);
    for (int i = 0; i < count; i++) {
        put_value(exchange, 'L', (jvalue){.l = monitors[i].monitor}, true);
        put_int(exchange->out, monitors[i].stack_depth < 0 ? -1 : monitors[i].stack_depth - hidden);
    }
    return error;
}

static int answer_about_frame(struct exchange *exchange, jthread thread)
{
    int depth = take_depth(exchange, thread);
    jvalue value = {.l = NULL};
    if (exchange->command == THIS_OBJECT) {
        JVMTI(GetLocalInstance, thread, depth, &value.l);
        put_value(exchange, 'L', value, true);
        return JDWP_NONE;
    }
    int32_t count = wire_int(&exchange->in);
    put_int(exchange->out, count);
    for (; count > 0; count--) {
        int slot = first_version_find_slot(thread, depth, wire_int(&exchange->in));
        char type = (char)wire_number(&exchange->in, 1);
        if (exchange->in.failed || !read_local(thread, depth, slot, type, &value))
            return JDWP_INVALID_FRAME;
        put_value(exchange, type, value, true);
    }
    return JDWP_NONE;
}

static int answer_about_group(struct exchange *exchange, jthreadGroup group)
{
    jvmtiThreadGroupInfo info = {0};
    jint thread_count = 0, group_count = 0, listed = 0;
    OWNED jthread *threads = NULL;
    OWNED jthreadGroup *groups = NULL;
    int error = (int)JVMTI(GetThreadGroupInfo, group, &info);
    if (exchange->command == GROUP_NAME)
        put_text(exchange->out, info.name);
    if (exchange->command == PARENT)
        put_object(exchange, info.parent);
    release(info.name);
    if (error || exchange->command != CHILDREN)
        return error;
    JVMTI(GetThreadGroupChildren, group, &thread_count, &threads, &group_count, &groups);
    for (int i = 0; i < thread_count; i++)
        if (number_of_thread(exchange->jni, threads[i]))
            threads[listed++] = threads[i];
    put_int(exchange->out, listed);
    for (int i = 0; i < listed; i++)
        put_thread(exchange, threads[i]);
    put_int(exchange->out, group_count);
    for (int i = 0; i < group_count; i++)
        put_object(exchange, groups[i]);
    return JDWP_NONE;
}

int jdwp_answer_thread(struct exchange *exchange)
{
    FILE *out = exchange->out;
    if (exchange->command >> 8 == GROUP_NAME >> 8) {
        jthreadGroup group = take_object(exchange);
        return group ? answer_about_group(exchange, group) : JDWP_INVALID_OBJECT;
    }
    jthread thread = take_thread(exchange);
    jvmtiThreadInfo info = {0};
    jint count = 0;
    jvalue monitor = {.l = NULL};
    OWNED jobject *monitors = NULL;
    if (!thread || JVMTI(GetThreadInfo, thread, &info))
        return JDWP_INVALID_THREAD;
    OWNED char *name = info.name;
    switch (exchange->command) {
    case NAME:
        put_text(out, name);
        return JDWP_NONE;
    case STATUS:
        return put_status(out, thread);
    case GROUP:
        put_object(exchange, info.thread_group);
        return JDWP_NONE;
    case FRAMES:
    case FRAME_COUNT:
        return list_frames(exchange, thread);
    case OWNED_MONITORS:
        JVMTI(GetOwnedMonitorInfo, thread, &count, &monitors);
        put_int(out, count);
        for (int i = 0; i < count; i++)
            put_value(exchange, 'L', (jvalue){.l = monitors[i]}, true);
        return JDWP_NONE;
    case MONITORS_BY_FRAME:
        return list_monitors_by_frame(exchange, thread);
    case CONTENDED:
        JVMTI(GetCurrentContendedMonitor, thread, &monitor.l);
        put_value(exchange, 'L', monitor, true);
        return JDWP_NONE;
    case IS_VIRTUAL:
        fputc(is_virtual_thread(exchange->jni, thread), out);
        return JDWP_NONE;
    case LOCALS:
    case THIS_OBJECT:
        return answer_about_frame(exchange, thread);
    default:
        return JDWP_NOT_IMPLEMENTED;
    }
}
