// Logs a flow (replayer/flow/format.h) from the start of the run to its goal.
#include "replayer/jvm/agent/flow/arming.h"
#include "replayer/jvm/agent/flow/frames.h"
#include "replayer/jvm/agent/flow/patches.h"
#include "replayer/jvm/agent/waypoints.h"

#include <sys/param.h>

// A whole part of the flow may have this many operations. If they do not reach the goal, the next
// whole part is nearer to it and half as long. A whole program is less likely to fit than a test.
enum { FIRST_ALLOWANCE = 600000, ALLOWANCE_WITHOUT_TEST = 200000, LAST_ALLOWANCE = 100000 };

bool flowing;

static struct jvm_flow wishes;
static const char *fault; // or NULL

static struct {
    bool is_on;
    uint32_t allowance, first; // the operation that it began with
} whole;

static struct {
    bool is_watched, is_reached, is_passed;
    bool is_next; // it is the entry of a traced method, whose first breakpoint stands for it
    struct flow_goal logged;
    struct task *task;
    int depth, line; // of its frame
} goal;

static struct flow_stretch stretch;

static JNIEnv *own_jni(void)
{
    JNIEnv *jni;
    (*java_vm)->GetEnv(java_vm, (void **)&jni, JNI_VERSION_9);
    return jni;
}

uint64_t tracing_time_of(struct jvm_point point)
{
    return point.event << FLOW_ORDINAL_BITS | point.ordinal % (1 << FLOW_ORDINAL_BITS);
}

void tracing_enter_task(const struct task *task)
{
    if (stretch.event == present_event && stretch.task == (uint64_t)task->tid &&
        stretch.follows_gap == arming_has_gaps())
        return;
    bool follows_gap = stretch.follows_gap;
    stretch = (struct flow_stretch){.event = present_event,
                                    .task = (uint64_t)task->tid,
                                    .follows_gap = follows_gap || arming_has_gaps()};
    flow_log_stretch(stretch);
    stretch.follows_gap = arming_has_gaps();
}

static struct task *enter_task(jthread thread)
{
    struct task *task = frames_task_of(thread);
    tracing_enter_task(task);
    return task;
}

static void reach_goal(struct task *task)
{
    const struct frame *frame = task ? frames_top(task) : NULL;
    goal.is_reached = true;
    goal.is_passed = !frame || wishes.stops_at_goal;
    goal.task = task;
    goal.logged = (struct flow_goal){.first = flow_log_count(), .frame = frame ? frame->enter : 0};
    goal.depth = frame ? task->count : 0;
    goal.line = frame ? frame->at->line : 0;
}

// The operand stack is empty between two statements.
bool tracing_ends_before(const struct frame *frame, const struct instruction *next)
{
    goal.is_passed |= goal.is_reached && frame->enter == goal.logged.frame && !frame->depth &&
                      !frame->at->is_hidden && (next->line != goal.line || next <= frame->at);
    return goal.is_passed;
}

static void park_if_over(JNIEnv *jni)
{
    if (goal.is_reached && !goal.is_passed) {
        const struct frame *frame = &goal.task->frames[goal.depth - 1];
        goal.is_passed = goal.task->count < goal.depth || frame->enter != goal.logged.frame ||
                         flow_log_at(frame->outcome)->kind == FLOW_THROW ||
                         flow_log_count() - goal.logged.first > FIRST_ALLOWANCE;
    }
    if (!goal.is_reached && flow_log_is_full())
        fault = "the run has too many values to trace before that point";
    if (goal.is_passed || flow_log_is_full())
        park(jni);
}

// The next whole part starts where as many operations as it may have are likely to reach the goal.
static void limit_whole_part(void)
{
    if (!whole.is_on || goal.is_reached || flow_log_count() - whole.first < whole.allowance)
        return;
    uint64_t span = (present_event - MIN(present_event, wishes.whole_from)) / 3;
    whole.allowance /= 2;
    whole.is_on = false;
    wishes.whole_from = wishes.goal.event - MIN(wishes.goal.event, span);
    if (whole.allowance < LAST_ALLOWANCE)
        wishes.whole_from = wishes.goal.event;
    if (wishes.whole_from <= present_event)
        wishes.whole_from = present_event + 1;
}

// Some keys slow all code, so the goal's is watched only from its event on.
static void prepare_event(void)
{
    JNIEnv *jni = own_jni();
    JNI(PushLocalFrame, MOST_FRAMES);
    if (!whole.is_on && present_event >= wishes.whole_from) {
        arming_wake(jni);
        whole.is_on = true;
        whole.first = flow_log_count();
    }
    if (!goal.is_watched && present_event >= wishes.goal.event) {
        goal.is_watched = true;
        enum key_kind kind = kind_of_key(wishes.goal.key);
        if (kind != KEY_NONE && kind != KEY_THROW)
            hits_watch_keys(jni, &wishes.goal.key, 1, (struct jvm_point){0}, true);
    }
    JNI(PopLocalFrame, NULL);
}

void flow_note_event(void)
{
    if ((!whole.is_on && present_event >= wishes.whole_from) ||
        (!goal.is_watched && present_event >= wishes.goal.event))
        run_on_agent_thread(prepare_event);
    if (goal.is_passed ||
        (!goal.is_reached && present_event >= wishes.goal.event + (wishes.goal.key != 0)))
        park(NULL);
}

void flow_note_hit(struct jvm_point point)
{
    jthread thread;
    jvmtiFrameInfo place;
    if (!(goal.is_next || is_same_point(point, wishes.goal)) || JVMTI(GetCurrentThread, &thread))
        return;
    goal.is_next = kind_of_key(point.key) == KEY_ENTRY &&
                   !JVMTI(GetFrameLocation, thread, 0, &place.method, &place.location) &&
                   arming_find(place.method);
    if (goal.is_next)
        return;
    reach_goal(enter_task(thread));
    if (goal.is_passed)
        park(own_jni());
}

// Only the write is seen of a resting method, so it has a frame for that alone.
static void note_resting_write(struct step *step, struct code *code, struct instruction *at,
                               uint64_t time)
{
    step->frame = frames_push(step, code, at, time);
    steps_begin(step);
    steps_log_write(step);
    step->task->count--;
}

// A loop may go back to the first instruction too.
static bool is_entry(const struct step *step, const struct code *code, const struct instruction *at)
{
    const struct frame *top = frames_top(step->task);
    return at == code->instructions &&
           !(top && top->code == code && top->at->action >= ACTION_JUMP &&
             top->at->action <= ACTION_SWITCH);
}

static void come_to(struct step *step, struct code *code, struct instruction *at, uint64_t time)
{
    if (is_entry(step, code, at)) {
        calls_enter(step, code, time);
        return;
    }
    step->frame = frames_find(step, code);
    if (step->frame)
        steps_advance(step, at, time);
    else
        step->frame = frames_push(step, code, at, time);
}

void flow_note_breakpoint(JNIEnv *jni, jthread thread, jvmtiFrameInfo place, struct jvm_point point)
{
    struct code *code = arming_find(place.method);
    if (code) {
        bool has_goal =
            goal.is_watched && key_beside(wishes.goal.key, KEY_NONE, 0) == code->info->key;
        arming_note_hit(jni, code, whole.is_on || has_goal || goal.is_reached);
    }
    struct instruction *at = code ? code_instruction_at(code, place.location) : NULL;
    if (!at) {
        flow_note_hit(point);
        return;
    }
    struct step step = {.jni = jni, .task = enter_task(thread), .real = interpreter_frame(jni)};
    if (code->state == CODE_TRACED)
        come_to(&step, code, at, tracing_time_of(point));
    else if (at->opcode == JVM_OPC_putstatic && !at->is_hidden)
        note_resting_write(&step, code, at, tracing_time_of(point));
    flow_note_hit(point);
    if (code->state == CODE_TRACED && !goal.is_passed)
        steps_begin(&step);
    limit_whole_part();
    park_if_over(jni);
}

void flow_note_throw(JNIEnv *jni, jthread thread, jthrowable thrown, jmethodID catcher)
{
    if (frames_task_of(thread)->count)
        frames_unwind(jni, enter_task(thread), thrown, catcher);
    park_if_over(jni);
}

void flow_watch_class(jclass class)
{
    if (flowing && !fault && waypoints_is_users(class))
        arming_watch_class(own_jni(), class);
}

void flow_forget_method(jmethodID method)
{
    arming_forget(method);
}

void flow_start(JNIEnv *jni, const struct jvm_flow *given, size_t size)
{
    wishes = *given;
    whole.allowance = wishes.whole_from ? FIRST_ALLOWANCE : ALLOWANCE_WITHOUT_TEST;
    flowing = true;
    flow_log_start();
    if (!interpreter_prepare(jni))
        fault = "the values in this JVM's frames cannot be traced";
    patches_prepare();
    waypoints_take_files((const char *)(given + 1), size - sizeof *given);
    enable_event(JVMTI_EVENT_BREAKPOINT);
    enable_event(JVMTI_EVENT_CLASS_PREPARE);
    enable_event(JVMTI_EVENT_EXCEPTION);
    for_each_class(jni, flow_watch_class);
    prepare_event();
}

// Has the evaluation use the user's innermost frame, and gives its shadow or NULL. A frame that is
// just returning has none any more, and gets an empty one.
static const struct frame *choose_frame(struct evaluation *evaluation)
{
    static jvmtiFrameInfo frames[MOST_FRAMES];
    int hidden, count = goal.task ? frames_of(evaluation->thread, frames, &hidden) : 0;
    for (int i = 0; i < count; i++) {
        struct code *code = arming_find(frames[i].method);
        struct instruction *at = code ? code_instruction_at(code, frames[i].location) : NULL;
        if (!at)
            continue;
        evaluation->depth = hidden + i;
        evaluation->frame = frames[i];
        const struct frame *top = frames_top(goal.task);
        if (top && top->code == code && top->at == at)
            return top;
        top = frames_push(&(struct step){.task = goal.task}, code, at,
                          tracing_time_of((struct jvm_point){.event = present_event}));
        goal.logged.frame = top->enter;
        return top;
    }
    return NULL;
}

// A goal that is an event has no hit, and may name its thread.
void flow_report(JNIEnv *jni, const struct jvm_query *query)
{
    struct jvm_query place = *query;
    flowing = false;
    if (!goal.is_reached && wishes.goal.key && !fault)
        fault = "this run has no such point";
    if (fault) {
        respond(JVM_RESPONSE_FAULT, fault, strlen(fault) + 1);
        return;
    }
    if (!goal.is_reached) {
        place.thread = wishes.goal.ordinal < INT32_MAX ? (int32_t)wishes.goal.ordinal : 0;
        jthread thread = thread_numbered(place.thread);
        reach_goal(thread ? enter_task(thread) : NULL);
    }
    if (wishes.stops_at_goal) {
        struct evaluation evaluation = members_evaluation_of(jni, &place);
        evaluation.at = (const char *)(query + 1);
        const struct frame *frame = choose_frame(&evaluation);
        goal.logged.value = expression_log(&evaluation, frame);
        if (!goal.logged.value)
            return;
    }
    flow_log_send(goal.logged);
}
