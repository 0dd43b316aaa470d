// Logs calls, and links the parameters and results of those whose callee is traced.
#include "replayer/jvm/agent/flow/frames.h"
#include "replayer/jvm/agent/flow/library.h"

enum { MOST_ARGUMENTS = 512, MOST_SEARCHED_CLOSURES = 4096 };

// One time that a lambda was made. Its method takes what it has captured before its own arguments.
struct closure {
    uint32_t make;
    uint32_t earlier; // of the same class, or 0
    int count;
    uint32_t captured[];
};

struct arguments {
    uint32_t shadows[MOST_ARGUMENTS];
    int count;
};

static struct closure **closures;
static uint32_t closure_count = 1;

static bool is_unmade(uint32_t operation)
{
    return flow_log_at(operation)->kind == FLOW_MAKE && !flow_log_at(operation)->type;
}

void calls_begin(const struct step *step)
{
    struct frame *frame = step->frame;
    bool has_holder = has_receiver(frame->at);
    frame->call =
        frame_log(frame, (struct flow_operation){.kind = FLOW_CALL, .name = frame->at->name});
    if (has_holder && !is_unmade(frame_operand(frame, 0)))
        flow_log_input(ROLE_HOLDER, frame_operand(frame, 0));
    frame_log_operands(frame, has_holder);
    for (int i = has_holder; frame->at->operands[i]; i++)
        objects_at(object_of(flow_log_at(frame_operand(frame, i))))->handing = frame->call;
    library_begin(step);
}

uint32_t calls_make_lambda(const struct step *step)
{
    const struct frame *frame = step->frame;
    uint32_t make =
        frame_log(frame, steps_with_result(step, (struct flow_operation){.kind = FLOW_MAKE}));
    frame_log_operands(frame, 0);
    uint32_t lambda = object_of(flow_log_at(make));
    if (!lambda)
        return make;
    JNIEnv *jni = step->jni;
    uint32_t class = objects_id(jni, JNI(GetObjectClass, objects_at(lambda)->reference));
    int count = (int)strlen(frame->at->operands);
    struct closure *closure = malloc(sizeof *closure + (size_t)count * sizeof *closure->captured);
    bool is_power_of_two = !(closure_count & (closure_count - 1));
    if (is_power_of_two)
        closures = realloc(closures, 2 * (size_t)closure_count * sizeof(struct closure *));
    if (!closure || !closures)
        abort();
    *closure =
        (struct closure){.make = make, .earlier = objects_at(class)->closure, .count = count};
    for (int i = 0; i < count; i++)
        closure->captured[i] = frame_operand(frame, i);
    closures[closure_count] = closure;
    objects_at(class)->closure = objects_at(lambda)->closure = closure_count++;
    return make;
}

static void add_arguments(struct arguments *arguments, const struct frame *caller, int first)
{
    for (int i = first; caller->at->operands[i]; i++)
        arguments->shadows[arguments->count++] = frame_operand(caller, i);
}

static bool has_captured(const struct closure *closure, const struct flow_operation *values,
                         int count)
{
    for (int i = 0; i < closure->count; i++)
        if (i == count || !is_same_value(flow_log_at(closure->captured[i]), &values[i]))
            return false;
    return true;
}

// Between a lambda's caller and its method is a frame of the lambda's class. Its object is dear to
// read, so this takes the latest closure of that class that has captured these values.
static const struct closure *find_closure(JNIEnv *jni, jmethodID between,
                                          const struct flow_operation *values, int count)
{
    jclass class = NULL;
    if (!strstr(method_info_of(between)->class, "$$Lambda") ||
        JVMTI(GetMethodDeclaringClass, between, &class))
        return NULL;
    uint32_t number = objects_at(objects_id(jni, class))->closure;
    for (int tries = 0; number && tries < MOST_SEARCHED_CLOSURES; tries++) {
        if (has_captured(closures[number], values, count))
            return closures[number];
        number = closures[number]->earlier;
    }
    return NULL;
}

static bool is_in_call(const struct frame *frame)
{
    return frame && frame->at->action == ACTION_CALL && !frame->at->is_hidden;
}

// Lists the shadows of the first parameters, as far as they are known. Says whether the frame below
// is the direct caller.
static bool find_arguments(const struct step *step, const struct flow_operation *values, int count,
                           struct arguments *arguments)
{
    JNIEnv *jni = step->jni;
    const struct frame *frame = step->frame, *caller = step->task->count > 1 ? frame - 1 : NULL;
    const struct method_info *info = frame->code->info;
    if (is_in_call(caller) && caller->address == step->real.caller &&
        strcmp(caller->at->member, info->name) == 0 &&
        strcmp(caller->at->descriptor, info->signature) == 0) {
        add_arguments(arguments, caller, 0);
        return true;
    }
    jvmtiFrameInfo below[2];
    jint found = 0;
    JVMTI(GetStackTrace, NULL, 1, COUNT_OF(below), below, &found);
    int made = *info->name == '<'; // A reference to a constructor makes the object itself.
    if (found < 2 || count < made)
        return false;
    const struct closure *closure = find_closure(jni, below->method, values + made, count - made);
    if (!closure)
        return false;
    uint32_t own = 0;
    if (is_in_call(caller) && below[1].method == caller->code->method &&
        below[1].location == caller->at->index)
        own = objects_at(object_of(flow_log_at(frame_operand(caller, 0))))->closure;
    closure = own ? closures[own] : closure;
    flow_log_at(frame->enter)->type = FLOW_OBJECT;
    flow_log_at(frame->enter)->value = flow_log_at(closure->make)->value;
    arguments->shadows[0] = 0;
    arguments->count = made;
    for (int i = 0; i < closure->count; i++)
        arguments->shadows[arguments->count++] = closure->captured[i];
    if (own)
        add_arguments(arguments, caller, 1);
    return own && !made;
}

// Gives the lambda or the object whose method the frame runs, or 0.
static uint32_t worker_of(const struct frame *frame)
{
    bool has_this = frame->code->parameter_names[0] == flow_text("this");
    const struct flow_operation *first = flow_log_at(frame->enter + 1);
    return object_of(flow_log_at(frame->enter))
               ?: has_this && first->kind == FLOW_PARAMETER ? object_of(first)
                                                            : 0;
}

void calls_enter(struct step *step, struct code *code, uint64_t time)
{
    static struct flow_operation values[MOST_ARGUMENTS];
    static struct arguments arguments;
    struct frame *frame = step->frame = frames_push(step, code, code->instructions, time);
    int count = 0;
    for (int slot = 0; code->parameters[count]; slot += slots_of(code->parameters[count++])) {
        char type = code->parameters[count];
        values[count] = (struct flow_operation){
            .kind = FLOW_PARAMETER, .name = code->parameter_names[count], .key = (uint64_t)slot};
        objects_describe(step->jni, type,
                         interpreter_read(step->jni, step->real.variables - slot, type),
                         &values[count]);
    }
    arguments.count = 0;
    if (find_arguments(step, values, count, &arguments)) {
        frame->caller = frame[-1].enter;
        flow_log_at(frame->call)->name = 0;
    }

    // On a thread of a pool no call is under way, and the one that was given the lambda stands in.
    uint32_t giver = frame->call ?: objects_at(object_of(flow_log_at(frame->enter)))->handing;
    for (int i = 0; i < count; i++) {
        uint32_t source = i < arguments.count ? arguments.shadows[i] : 0;
        if (source && is_unmade(source)) {
            flow_log_at(source)->type = values[i].type;
            flow_log_at(source)->value = values[i].value;
        }
        frame->shadows[values[i].key] = frame_log(frame, values[i]);
        flow_log_input(source ? ROLE_SAME : ROLE_CALL, source ?: giver);
    }
}

void calls_note_mock(const struct step *step)
{
    struct frame *frame = step->frame;
    if (*frame->code->parameters == 'L' && frame->code->parameter_names[0] == flow_text("this"))
        objects_at(object_of(flow_log_at(frame->enter + 1)))->is_mock = true;
    if (step->task->count > 1 && frame[-1].enter == frame->caller)
        flow_log_at(frame[-1].call)->name = frame[-1].at->name;
    frame->is_mocked = true;
    frame->caller = 0;
}

void calls_return(const struct step *step)
{
    const struct frame *frame = step->frame;
    uint32_t value = *frame->at->operands ? frame_operand(frame, 0) : 0;
    uint32_t returned =
        frame->is_mocked
            ? 0
            : frame_log_same(frame, (struct flow_operation){.kind = FLOW_RETURN}, value);
    step->task->count--;
    struct frame *caller = frames_top(step->task);
    if (caller && caller->enter == frame->caller)
        caller->outcome = returned;
    else if (value)
        objects_at(worker_of(frame))->returned = returned;
}

// The result of an untraced constructor stands for its object, which `dup` has left on the stack.
static void complete_construction(const struct step *step)
{
    struct frame *frame = step->frame;
    uint32_t made = frame_operand(frame, 0);
    struct flow_operation result = {.kind = FLOW_RESULT, .source = library_source(frame)};
    int slot = frame->depth - frame->at->operand_slots - 1;
    bool is_kept = is_unmade(made) && slot >= 0 && frame_stack(frame)[slot] == made;
    if (is_kept)
        objects_describe(step->jni, 'L', interpreter_read(step->jni, step->real.stack - slot, 'L'),
                         &result);
    else if (frame->at->operands[1])
        result.object = object_of(flow_log_at(made));
    objects_relabel(step->jni, result.object);
    library_note_made(frame, object_of(&result));
    uint32_t logged = frame_log(frame, result);
    flow_log_input(ROLE_CALL, frame->call);
    if (is_kept)
        frame_stack(frame)[slot] = logged;
}

uint32_t calls_complete(const struct step *step)
{
    const struct frame *frame = step->frame;
    if (flow_log_at(frame->outcome)->kind == FLOW_RETURN)
        return frame->outcome;
    if (*frame->at->member != '<')
        return library_complete(step);
    complete_construction(step);
    return 0;
}
