#include "replayer/jvm/agent/flow/frames.h"

#include <search.h>

enum { SPARE_SLOTS = 16 };

static void *tasks; // a tree, by id
static struct task *newest;

static int compare_tasks(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(int64_t));
}

struct task *frames_task_of(jthread thread)
{
    static struct task *last;
    int64_t tid = tid_of(thread);
    if (last && last->tid == tid)
        return last;
    struct task **found = tfind(&tid, &tasks, compare_tasks);
    if (found)
        return last = *found;
    last = malloc(sizeof *last);
    if (!last)
        abort();
    *last = (struct task){.tid = tid, .older = newest};
    newest = last;
    tsearch(last, &tasks, compare_tasks);
    return last;
}

struct frame *frames_top(const struct task *task)
{
    return task->count ? &task->frames[task->count - 1] : NULL;
}

static void reserve_shadows(struct frame *frame, int depth)
{
    if (frame->code->variable_slots + depth < frame->capacity)
        return;
    frame->capacity = frame->code->variable_slots + 2 * depth + SPARE_SLOTS;
    frame->shadows = realloc(frame->shadows, (size_t)frame->capacity * sizeof *frame->shadows);
    if (!frame->shadows)
        abort();
}

void frame_push(struct frame *frame, uint32_t shadow, int slots)
{
    reserve_shadows(frame, frame->depth + slots);
    for (; slots > 0; slots--)
        frame_stack(frame)[frame->depth++] = shadow;
}

uint32_t frame_operand(const struct frame *frame, int number)
{
    int slot = frame->depth - frame->at->operand_slots;
    for (int i = 0; i < number; i++)
        slot += slots_of(frame->at->operands[i]);
    return slot >= 0 && slot < frame->depth ? frame_stack(frame)[slot] : 0;
}

uint32_t frame_log(const struct frame *frame, struct flow_operation operation)
{
    operation.site = frame->code->first_site + (uint32_t)(frame->at - frame->code->instructions);
    operation.frame = frame->enter;
    operation.time = frame->time;
    return flow_log_operation(operation);
}

uint32_t frame_log_same(const struct frame *frame, struct flow_operation operation, uint32_t source)
{
    operation.type = flow_log_at(source)->type;
    operation.value = flow_log_at(source)->value;
    uint32_t logged = frame_log(frame, operation);
    flow_log_input(ROLE_SAME, source);
    return logged;
}

void frame_log_operands(const struct frame *frame, int first)
{
    for (int i = first; frame->at->operands[i]; i++)
        flow_log_input(ROLE_OPERAND, frame_operand(frame, i));
}

// A frame that has been dropped leaves its memory to the next in its place.
struct frame *frames_push(const struct step *step, struct code *code, struct instruction *at,
                          uint64_t time)
{
    struct task *task = step->task;
    if (task->count == task->capacity) {
        task->capacity = 2 * task->count + 1;
        task->frames = realloc(task->frames, (size_t)task->capacity * sizeof *task->frames);
        if (!task->frames)
            abort();
        memset(task->frames + task->count, 0, ((size_t)task->count + 1) * sizeof *task->frames);
    }
    uint32_t call = task->count ? frames_top(task)->call : 0;
    struct frame *frame = &task->frames[task->count++];
    *frame = (struct frame){.code = code,
                            .address = step->real.address,
                            .shadows = frame->shadows,
                            .capacity = frame->capacity,
                            .at = at,
                            .time = time,
                            .call = call};
    frame_push(frame, 0, step->real.depth);
    memset(frame->shadows, 0, (size_t)code->variable_slots * sizeof *frame->shadows);
    frame->enter = frame_log(frame, (struct flow_operation){.kind = FLOW_ENTER});
    flow_log_input(ROLE_CALL, call);
    return frame;
}

// A throw may have left frames of the same method, which only their addresses tell apart.
struct frame *frames_find(const struct step *step, const struct code *code)
{
    struct task *task = step->task;
    struct frame *found = NULL;
    for (int i = task->count; i--;) {
        struct frame *frame = &task->frames[i];
        if (frame->code == code && (!found || frame->address == step->real.address))
            found = frame;
        if (found && found->address == step->real.address)
            break;
    }
    if (!found)
        return NULL;
    found->address = step->real.address;
    task->count = (int)(found - task->frames) + 1;
    return found;
}

struct task *frames_newest_task(void)
{
    return newest;
}

static void drop_in_task(struct task *task, const struct code *code)
{
    int kept = 0;
    for (int i = 0; i < task->count; i++) {
        struct frame frame = task->frames[i];
        if (frame.code == code)
            continue;
        task->frames[i] = task->frames[kept];
        task->frames[kept++] = frame;
    }
    task->count = kept;
}

void frames_drop(const struct code *code)
{
    for (struct task *task = newest; task; task = task->older)
        drop_in_task(task, code);
}

static void log_failed_inputs(const struct frame *frame)
{
    const struct instruction *at = frame->at;
    uint32_t first = frame_operand(frame, 0);
    bool has_null_holder = flow_log_at(first)->type == FLOW_NULL && has_receiver(at);
    if (at->action == ACTION_CALL && !has_null_holder)
        flow_log_input(ROLE_CALL, frame->call);
    else if (has_null_holder)
        flow_log_input(ROLE_OPERAND, first);
    else if (at->opcode >= JVM_OPC_iastore && at->opcode <= JVM_OPC_sastore)
        for (int i = 0; i < 2; i++)
            flow_log_input(ROLE_OPERAND, frame_operand(frame, i));
    else
        frame_log_operands(frame, 0);
}

// Untraced code may pass on what the user's code has thrown, as it is or as a cause, and in another
// thread too.
static void log_origin(JNIEnv *jni, const struct frame *frame, jthrowable thrown)
{
    uint32_t object = objects_id(jni, thrown), earlier = objects_at(object)->thrown;
    if (frame->at->action == ACTION_THROW &&
        object_of(flow_log_at(frame_operand(frame, 0))) == object) {
        flow_log_input(ROLE_SAME, frame_operand(frame, 0));
        return;
    }
    if (earlier > frame->call) {
        flow_log_input(ROLE_SAME, earlier);
        return;
    }
    jthrowable cause = throwable_cause(jni, thrown);
    if (cause && !earlier)
        earlier = objects_at(objects_id(jni, cause))->thrown;
    if (frame->at->action == ACTION_CALL || cause)
        flow_log_input(ROLE_OPERAND, earlier);
    log_failed_inputs(frame);
}

void frames_note_throw(JNIEnv *jni, struct task *task, jthrowable thrown)
{
    struct frame *frame = frames_top(task);
    struct flow_operation throw = {.kind = FLOW_THROW};
    objects_describe(jni, 'L', (jvalue){.l = thrown}, &throw);
    const struct flow_operation *outcome = flow_log_at(frame->outcome);
    if (outcome->kind == FLOW_THROW && is_same_value(outcome, &throw))
        return;
    objects_relabel(jni, object_of(&throw));
    frame->outcome = frame_log(frame, throw);
    log_origin(jni, frame, thrown);
    objects_at(object_of(&throw))->thrown = frame->outcome;
}

// Says whether the throwable goes on to the frame's caller. The JVM may wrap one that leaves a
// native method's callee or a class's initialiser, and then tells of another throw.
static bool unwind_frame(JNIEnv *jni, struct task *task, jthrowable thrown, jvmtiFrameInfo real,
                         bool may_catch)
{
    struct frame *frame = frames_top(task);
    bool is_traced = real.method == frame->code->method && real.location == frame->at->index;
    if (is_traced && !frame->is_mocked)
        frames_note_throw(jni, task, thrown);
    if (may_catch)
        return false;
    task->count -= is_traced;
    if (is_traced && task->count && frames_top(task)->enter == frame->caller)
        frames_top(task)->outcome = frame->outcome;
    return task->count && strcmp(method_info_of(real.method)->name, "<clinit>") != 0;
}

// Most throwables are caught nearby, so the frames are read in pages that grow.
void frames_unwind(JNIEnv *jni, struct task *task, jthrowable thrown, jmethodID catcher)
{
    enum { FIRST_PAGE = 16, GROWTH = 4 };
    bool goes_on = true;
    for (jint first = 0, size = FIRST_PAGE; goes_on; first += size, size *= GROWTH) {
        jvmtiFrameInfo *frames = malloc((size_t)size * sizeof *frames);
        if (!frames)
            abort();
        jint count = 0;
        JVMTI(GetStackTrace, NULL, first, size, frames, &count);
        for (int i = 0; i < count && goes_on; i++) {
            bool is_native_caller = first + i > 0 && frames[i].location < 0;
            goes_on = unwind_frame(jni, task, thrown, frames[i],
                                   frames[i].method == catcher || is_native_caller);
        }
        goes_on &= count == size;
        free(frames);
    }
}
