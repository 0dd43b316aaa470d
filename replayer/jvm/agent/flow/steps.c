// Logs the operations of one instruction, and moves the frame's shadows as it moves the values.
//
// Most are logged at the next breakpoint. Only then is it known that the instruction has not
// thrown, and any class that it had to initialise has had its own writes.
#include "replayer/jvm/agent/flow/frames.h"

static struct flow_operation with_slot(const struct step *step, struct flow_operation operation,
                                       const intptr_t *slot, char type)
{
    objects_describe(step->jni, type, interpreter_read(step->jni, slot, type), &operation);
    return operation;
}

struct flow_operation steps_with_result(const struct step *step, struct flow_operation operation)
{
    const struct frame *frame = step->frame;
    int slot = frame->depth - frame->at->operand_slots;
    if (!frame->at->result || slot >= step->real.depth)
        return operation;
    return with_slot(step, operation, step->real.stack - slot, frame->at->result);
}

static bool is_boolean_array(uint32_t operation)
{
    const struct shape *shape = objects_at(object_of(flow_log_at(operation)))->shape;
    return shape && shape->element_type == 'Z';
}

// The JVM has only ints for booleans and chars, so what they are shows where they are used.
static bool fits(const struct flow_operation *operation, char type)
{
    if (type == 'Z' || type == 'C')
        return operation->type == (type == 'Z' ? FLOW_BOOLEAN : FLOW_STRING);
    return !strchr("BSI", type) || operation->type == FLOW_INTEGER;
}

// Makes sure that the slot has a shadow, whose value is of that type.
static void settle(const struct step *step, int slot, char type)
{
    uint32_t *shadow = &frame_stack(step->frame)[slot], source = *shadow;
    struct flow_operation *given = flow_log_at(source);
    if (source && fits(given, type))
        return;
    if (source && (given->kind == FLOW_CONSTANT || given->kind == FLOW_COMPUTE) &&
        given->type == FLOW_INTEGER) {
        *given = with_slot(step, *given, step->real.stack - slot, type);
        return;
    }
    struct flow_operation made = {.kind = source ? FLOW_COMPUTE : FLOW_UNSEEN,
                                  .name = source ? flow_text("cast") : 0};
    *shadow = frame_log(step->frame, with_slot(step, made, step->real.stack - slot, type));
    flow_log_input(ROLE_OPERAND, source);
}

static char type_of_operand(const struct frame *frame, int number)
{
    const struct instruction *at = frame->at;
    if (at->opcode == JVM_OPC_bastore && number == 2)
        return is_boolean_array(frame_operand(frame, 0)) ? 'Z' : 'B';
    bool is_like_first = number && at->action == ACTION_BRANCH && *at->operands == ANY_INT &&
                         flow_log_at(frame_operand(frame, 1))->kind == FLOW_CONSTANT;
    uint8_t first = is_like_first ? flow_log_at(frame_operand(frame, 0))->type : FLOW_NO_VALUE;
    return (char)(first == FLOW_STRING ? 'C' : first == FLOW_BOOLEAN ? 'Z' : at->operands[number]);
}

void steps_begin(const struct step *step)
{
    struct frame *frame = step->frame;
    const struct instruction *at = frame->at;
    frame->outcome = 0;
    frame->has_written = false;
    frame->call = step->task->count > 1 ? frame[-1].call : 0;

    // What `jsr` has pushed is stored as if it were a reference.
    bool has_values = at->action != ACTION_SHUFFLE && !at->is_hidden && !frame->is_mocked &&
                      (at->action != ACTION_STORE || frame_operand(frame, 0) || at->name);
    int slot = frame->depth - at->operand_slots;
    for (int i = 0; has_values && slot >= 0 && at->operands[i]; slot += slots_of(at->operands[i++]))
        settle(step, slot, type_of_operand(frame, i));
    if (at->action == ACTION_RETURN)
        calls_return(step);
    else if (at->answers_for_mock)
        calls_note_mock(step);
    else if (at->action == ACTION_CALL && !at->is_hidden)
        calls_begin(step);
}

static void shuffle(struct frame *frame)
{
    uint8_t opcode = frame->at->opcode;
    int copied = opcode >= JVM_OPC_dup2 && opcode != JVM_OPC_swap ? 2 : 1;
    int passed = opcode == JVM_OPC_swap ? 1 : (opcode - JVM_OPC_dup) % 3;
    if (opcode < JVM_OPC_dup || frame->depth < copied + passed)
        return;
    frame_push(frame, 0, copied);
    uint32_t *first = frame_stack(frame) + frame->depth - 2 * (ptrdiff_t)copied - passed;
    memmove(first + copied, first, (size_t)(copied + passed) * sizeof *first);
    memcpy(first, first + copied + passed, (size_t)copied * sizeof *first);
    frame->depth -= opcode == JVM_OPC_swap;
}

static uint32_t load(const struct step *step)
{
    const struct instruction *at = step->frame->at;
    uint32_t *shadow = &step->frame->shadows[at->slot];
    struct flow_operation unseen = {.kind = FLOW_UNSEEN, .name = at->name};
    if (!*shadow && !at->is_hidden && !step->frame->is_mocked)
        *shadow = frame_log(step->frame,
                            with_slot(step, unseen, step->real.variables - at->slot, at->result));
    return *shadow;
}

static void store(struct frame *frame, uint32_t source)
{
    const struct instruction *at = frame->at;
    struct flow_operation assign = {
        .kind = FLOW_ASSIGN, .name = at->name, .key = (uint64_t)at->slot};
    frame->shadows[at->slot] =
        at->is_hidden || !source ? source : frame_log_same(frame, assign, source);
}

static void increment(const struct step *step)
{
    struct frame *frame = step->frame;
    uint32_t before = frame->shadows[frame->at->slot];
    int change = frame->at->increment;
    uint32_t amount = frame_log(frame, (struct flow_operation){.kind = FLOW_CONSTANT,
                                                               .type = FLOW_INTEGER,
                                                               .value.integer = abs(change)});
    struct flow_operation sum = {.kind = FLOW_COMPUTE, .name = flow_text(change < 0 ? "-" : "+")};
    uint32_t after =
        frame_log(frame, with_slot(step, sum, step->real.variables - frame->at->slot, 'I'));
    flow_log_input(ROLE_OPERAND, before);
    flow_log_input(ROLE_OPERAND, amount);
    store(frame, after);
}

static struct flow_operation member_of(const struct step *step, enum flow_kind kind)
{
    const struct frame *frame = step->frame;
    struct instruction *at = frame->at;
    struct flow_operation member = {.kind = kind, .name = at->name};
    if (at->opcode == JVM_OPC_getstatic || at->opcode == JVM_OPC_putstatic) {
        at->statics = at->statics ?: objects_statics_of(step->jni, at->owner, at->member);
        member.object = at->statics;
        return member;
    }
    member.object = object_of(flow_log_at(frame_operand(frame, 0)));
    if (!at->name)
        member.key = flow_log_at(frame_operand(frame, 1))->value.bits;
    return member;
}

static void log_place(const struct frame *frame)
{
    if (frame->at->opcode == JVM_OPC_getstatic || frame->at->opcode == JVM_OPC_putstatic)
        return;
    flow_log_input(ROLE_HOLDER, frame_operand(frame, 0));
    if (!frame->at->name)
        flow_log_input(ROLE_KEY, frame_operand(frame, 1));
}

static uint32_t log_read(const struct step *step)
{
    struct flow_operation member = steps_with_result(step, member_of(step, FLOW_READ));
    if (step->frame->at->opcode == JVM_OPC_baload &&
        is_boolean_array(frame_operand(step->frame, 0)))
        member.type = FLOW_BOOLEAN;
    uint32_t logged = frame_log(step->frame, member);
    log_place(step->frame);
    return logged;
}

void steps_log_write(const struct step *step)
{
    const struct frame *frame = step->frame;
    uint32_t value = frame_operand(frame, (int)strlen(frame->at->operands) - 1);
    frame_log_same(frame, member_of(step, FLOW_WRITE), value);
    log_place(frame);
}

// A compiler jumps forwards where the source's condition is false, and backwards where it is true.
static struct flow_operation condition_of(const struct frame *frame, bool has_jumped)
{
    static const char *const names[] = {"==", "!=", "<", ">=", ">", "<="}; // in opposite pairs
    const struct instruction *at = frame->at;
    bool is_opposite = frame->code->instructions + at->target > at;
    int first = at->opcode >= JVM_OPC_ifnull ? JVM_OPC_ifnull : JVM_OPC_ifeq;
    return (struct flow_operation){
        .kind = FLOW_COMPUTE,
        .name = flow_text(names[(size_t)(at->opcode - first) % COUNT_OF(names) ^ is_opposite]),
        .type = FLOW_BOOLEAN,
        .value.integer = has_jumped != is_opposite};
}

// Gives the operation that has the truth of the branch's condition.
static uint32_t log_condition(const struct frame *frame, bool has_jumped)
{
    const struct instruction *at = frame->at;
    uint32_t first = frame_operand(frame, 0), second = frame_operand(frame, 1);
    struct flow_operation *tested = flow_log_at(first);
    if (!at->operands[1] && *at->operands == ANY_INT && tested->type == FLOW_BOOLEAN)
        return first;
    struct flow_operation condition = condition_of(frame, has_jumped);
    bool follows_comparison = at > frame->code->instructions && at[-1].opcode >= JVM_OPC_lcmp &&
                              at[-1].opcode <= JVM_OPC_dcmpg && tested->kind == FLOW_COMPUTE;
    if (follows_comparison) {
        tested->name = condition.name;
        tested->type = condition.type;
        tested->value = condition.value;
        return first;
    }
    if (!at->operands[1])
        second = frame_log(frame, (struct flow_operation){
                                      .kind = FLOW_CONSTANT,
                                      .type = *at->operands == ANY_INT ? FLOW_INTEGER : FLOW_NULL});
    uint32_t logged = frame_log(frame, condition);
    flow_log_input(ROLE_OPERAND, first);
    flow_log_input(ROLE_OPERAND, second);
    return logged;
}

static void log_branch(const struct frame *frame, const struct instruction *next)
{
    uint32_t tested = frame->at->action == ACTION_SWITCH
                          ? frame_operand(frame, 0)
                          : log_condition(frame, next != frame->at + 1);
    frame_log(frame, (struct flow_operation){.kind = FLOW_BRANCH,
                                             .type = flow_log_at(tested)->type,
                                             .value = flow_log_at(tested)->value,
                                             .key = frame->code->first_site +
                                                    (next - frame->code->instructions)});
    flow_log_input(ROLE_OPERAND, tested);
}

static uint32_t log_result(const struct step *step, enum flow_kind kind)
{
    struct flow_operation operation = {.kind = kind, .name = step->frame->at->name};
    uint32_t logged = frame_log(step->frame, steps_with_result(step, operation));
    frame_log_operands(step->frame, 0);
    return logged;
}

// Gives the shadow of the result. A new object gets its value from its constructor.
static uint32_t log_operations(const struct step *step, const struct instruction *next)
{
    const struct frame *frame = step->frame;
    switch (frame->at->action) {
    case ACTION_CONSTANT:
        return log_result(step, FLOW_CONSTANT);
    case ACTION_COMPUTE:
        return log_result(step, FLOW_COMPUTE);
    case ACTION_ARRAY:
        return log_result(step, FLOW_MAKE);
    case ACTION_NEW:
        return frame_log(frame, (struct flow_operation){.kind = FLOW_MAKE});
    case ACTION_READ:
        return log_read(step);
    case ACTION_LAMBDA:
        return calls_make_lambda(step);
    case ACTION_CALL:
        return calls_complete(step);
    case ACTION_WRITE:
        steps_log_write(step);
        return 0;
    case ACTION_INCREMENT:
        increment(step);
        return 0;
    case ACTION_BRANCH:
    case ACTION_SWITCH:
        log_branch(frame, next);
        return 0;
    default:
        return 0;
    }
}

static void complete(const struct step *step, const struct instruction *next)
{
    struct frame *frame = step->frame;
    const struct instruction *at = frame->at;
    uint32_t result = 0;
    if (at->action == ACTION_LOAD)
        result = load(step);
    else if (at->action == ACTION_STORE)
        store(frame, frame_operand(frame, 0));
    else if (at->action == ACTION_SHUFFLE)
        shuffle(frame);
    else if (at->action == ACTION_PASS)
        result = frame_operand(frame, 0);
    else if (!at->is_hidden)
        result = log_operations(step, next);
    frame->depth = frame->depth > at->operand_slots ? frame->depth - at->operand_slots : 0;
    frame_push(frame, result, slots_of(at->result));
}

// Gives the instruction that has followed the frame's own, or NULL if it has thrown instead.
static struct instruction *successor(const struct frame *frame, struct instruction *reached)
{
    struct instruction *at = frame->at, *target = frame->code->instructions + at->target;
    bool may_jump = at->action == ACTION_JUMP || at->action == ACTION_BRANCH;
    if (at->action == ACTION_SWITCH || (may_jump && reached == target))
        return reached;
    if (at->action == ACTION_JUMP || at->action == ACTION_THROW)
        return NULL;
    const struct instruction *next = at + 1;
    while (next < reached && !next->has_breakpoint)
        next++;
    return next == reached ? at + 1 : NULL;
}

static void catch_thrown(const struct step *step, struct instruction *handler, uint64_t time)
{
    struct frame *frame = step->frame;
    jthrowable thrown = interpreter_read(step->jni, step->real.stack, 'L').l;
    frames_note_throw(step->jni, step->task, thrown);
    frame->at = handler;
    frame->time = time;
    frame->depth = 0;
    uint32_t caught =
        frame_log_same(frame, (struct flow_operation){.kind = FLOW_CATCH}, frame->outcome);
    frame_push(frame, caught, 1);
}

void steps_advance(const struct step *step, struct instruction *reached, uint64_t time)
{
    struct frame *frame = step->frame;
    struct instruction *next = successor(frame, reached);
    if (!next && step->real.depth == 1)
        catch_thrown(step, reached, time);
    while (next) {
        complete(step, next);
        if (tracing_ends_before(frame, next) || next == reached)
            break;
        frame->at = next++;
        frame->time = tracing_time_of(hits_count(frame->at->key));
    }
    frame->at = reached;
    frame->time = time;
    frame_push(frame, 0, step->real.depth - frame->depth);
    frame->depth = step->real.depth;
}
