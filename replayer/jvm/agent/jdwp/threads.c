// Answers the JDWP commands about threads, thread groups and frames, and writes the data of events.
#include "replayer/jvm/agent/jdwp/jdwp.h"

enum { NAME = COMMAND(11, 1), SUSPEND, RESUME, STATUS, GROUP, FRAMES, FRAME_COUNT, OWNED_MONITORS };
enum {
    CONTENDED = OWNED_MONITORS + 1,
    SUSPEND_COUNT = COMMAND(11, 12),
    MONITORS_BY_FRAME,
    IS_VIRTUAL = COMMAND(11, 15)
};
enum { GROUP_NAME = COMMAND(12, 1), PARENT, CHILDREN };
enum { LOCALS = COMMAND(16, 1), THIS_OBJECT = COMMAND(16, 3) };

static jvmtiFrameInfo frames[MOST_FRAMES];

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
        int slot = wire_int(&exchange->in);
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
        put_object(exchange, threads[i]);
    put_int(exchange->out, group_count);
    for (int i = 0; i < group_count; i++)
        put_object(exchange, groups[i]);
    return JDWP_NONE;
}

int jdwp_answer_thread(struct exchange *exchange)
{
    FILE *out = exchange->out;
    jthread thread = take_object(exchange);
    jvmtiThreadInfo info = {0};
    jint count = 0;
    jvalue monitor = {.l = NULL};
    OWNED jobject *monitors = NULL;
    if (exchange->command >> 8 == GROUP_NAME >> 8)
        return thread ? answer_about_group(exchange, thread) : JDWP_INVALID_OBJECT;
    if (!thread || JVMTI(GetThreadInfo, thread, &info))
        return JDWP_INVALID_THREAD;
    OWNED char *name = info.name;
    switch (exchange->command) {
    case NAME:
        put_text(out, name);
        return JDWP_NONE;
    case SUSPEND:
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
    case SUSPEND_COUNT:
        put_int(out, 1);
        return JDWP_NONE;
    case IS_VIRTUAL:
        fputc(false, out);
        return JDWP_NONE;
    case LOCALS:
    case THIS_OBJECT:
        return answer_about_frame(exchange, thread);
    default:
        return JDWP_NOT_IMPLEMENTED;
    }
}

int jdwp_describe_event(struct exchange *exchange, enum jdwp_event kind)
{
    jthread thread = thread_numbered(present_thread);
    int hidden;
    put_id(exchange->out, (uint64_t)present_thread);
    if (kind == JDWP_CLASS_PREPARE) {
        OWNED char *signature = NULL;
        JVMTI(GetClassSignature, last_hit.class, &signature, NULL);
        put_type(exchange, last_hit.class);
        put_text(exchange->out, signature);
        put_int(exchange->out, JVMTI_CLASS_STATUS_VERIFIED | JVMTI_CLASS_STATUS_PREPARED);
        return JDWP_NONE;
    }
    if (!thread || !frames_of(thread, frames, &hidden))
        return JDWP_NO_MORE_FRAMES;
    put_location(exchange, frames->method, frames->location);
    if (kind == JDWP_EXCEPTION) {
        put_value(exchange, 'L', (jvalue){.l = last_hit.object}, true);
        put_location(exchange, last_hit.catcher, last_hit.catch_index);
    }
    if (kind == JDWP_FIELD_MODIFICATION || kind == JDWP_FIELD_ACCESS) {
        put_type(exchange, last_hit.class);
        put_id(exchange->out, field_id(last_hit.class, last_hit.field));
        put_value(exchange, 'L', (jvalue){.l = last_hit.object}, true);
    }
    if (kind == JDWP_FIELD_MODIFICATION || kind == JDWP_METHOD_RESULT)
        put_value(exchange, last_hit.type, last_hit.value, true);
    return JDWP_NONE;
}
