// Follows the interpreter from one instruction to the next, and moves the shadows as it moves the
// values.
#include "replayer/node/agent/flow/state.h"
#include "replayer/node/point_parts.h"

#include <string.h>

enum { STUB_COUNT = 768, STUB_SIZE = 16, UNTRACED_SLOTS = 8192 };

// A function's share of the flow is checked this often.
enum { STEPS_PER_CHECK = 256 };

_Static_assert(STUB_COUNT == DISPATCH_ROWS * DISPATCH_COLUMNS, "each handler has a stub");

NODE_FUNCTION(const void **, dispatch_table_of, struct isolate *);

// stubs.S has the first, and uses the others.
extern const char flow_stubs[STUB_COUNT][STUB_SIZE];
const void *untouched_table[STUB_COUNT], *bypass_table[STUB_COUNT];
v8_object untraced_code[UNTRACED_SLOTS]; // indexed by a few bits of their addresses
const void **flow_step(v8_handle base, v8_object accumulator, uintptr_t offset, v8_object code);

bool is_tracing;

static const void **real_table;
static bool is_bypass_closed;

static void take_operands(struct activation *frame, v8_object accumulator)
{
    const struct instruction *at = frame->at;
    unsigned count = at->traits & TAKES_ONE ? 1 : input_count(at);
    for (unsigned i = 0; i < count && i < MOST_OPERANDS - 2; i++)
        frame->operands[frame->operand_count++] = register_input(frame, input_slot(at, i));
    if (at->accumulator_use & READS_ACCUMULATOR)
        frame->operands[frame->operand_count++] = accumulator_input(frame, accumulator);
    if (at->traits & HAS_IMMEDIATE)
        frame->operands[frame->operand_count++] =
            log_plain(frame, FLOW_CONSTANT, integer_value(*at->numbers));
}

static void begin(struct activation *frame, v8_object accumulator)
{
    frame->has_begun = true;
    frame->operand_count = frame->call.operation = 0;
    switch ((enum action)frame->at->action) {
    case DO_BRANCH:
    case DO_SWITCH:
        if (!frame->at->is_hidden && !frame->at->register_count)
            take_operands(frame, accumulator);
        break;
    case DO_COMPUTE:
    case DO_CONVERT:
    case DO_THROW:
    case DO_YIELDING:
        take_operands(frame, accumulator);
        break;
    case DO_GET:
    case DO_SET:
    case DO_DELETE:
        members_begin(frame, accumulator);
        break;
    case DO_CALL:
        calls_begin(frame);
        break;
    case DO_COPY:
        take_operands(frame, accumulator);
        copies_begin(frame);
        break;
    case DO_AWAIT:
        frame->awaited = register_input(frame, input_slot(frame->at, 1));
        break;
    case DO_RESOLVE:
    case DO_REJECT:
        promises_settle_own(frame);
        break;
    case DO_RETURN:
        activations_return(frame, accumulator);
        break;
    case DO_SUSPEND:
        activations_suspend(frame, accumulator);
        break;
    default:
        break;
    }
}

static void store(struct activation *frame, uint32_t shadow)
{
    const struct instruction *at = frame->at;
    struct flow_operation assignment = {.kind = FLOW_ASSIGN,
                                        .key = (uint64_t)(at->out - frame->function->lowest_slot)};
    if (at->assigns && shadow)
        shadow = log_same(frame, assignment, shadow);
    *shadow_at(frame, at->out) = shadow;
}

// The user's own constants reach a test only through a variable. So these are flags of V8's, such
// as whether an iterator must be closed.
static bool tests_only_constants(const struct activation *frame)
{
    for (uint32_t i = 0; i < frame->operand_count; i++)
        if (flow_log_at(frame->operands[i])->kind != FLOW_CONSTANT)
            return false;
    return frame->operand_count && frame->function->is_users;
}

static uint32_t compute(struct activation *frame, v8_object result)
{
    struct flow_value value = describe_value(result);
    if (frame->at->action == DO_CONVERT && has_value(*frame->operands, value))
        return *frame->operands;
    if (value.type == FLOW_BOOLEAN && tests_only_constants(frame))
        return log_plain(frame, FLOW_CONSTANT, value);
    uint32_t operation = log_operation(
        frame, (struct flow_operation){.kind = FLOW_COMPUTE, .name = frame->at->name}, value);
    log_operands(frame);
    return operation;
}

static void branch(struct activation *frame, const struct instruction *next)
{
    struct flow_operation operation = {.kind = FLOW_BRANCH, .key = site_of(frame, next)};
    log_operation(frame, operation, value_in(frame->operand_count ? *frame->operands : 0));
    log_operands(frame);
}

static uint32_t constant(struct activation *frame, v8_object result)
{
    struct flow_value value = describe_value(result);
    return value.type == FLOW_NO_VALUE ? 0 : log_plain(frame, FLOW_CONSTANT, value);
}

// Gives the shadow of the instruction's result, if it has one.
static uint32_t result_of(struct activation *frame, const struct instruction *next,
                          v8_object result)
{
    const struct instruction *at = frame->at;
    switch ((enum action)at->action) {
    case DO_LOAD:
    case DO_STORE:
        return at->register_count ? *shadow_at(frame, *at->registers) : frame->accumulator;
    case DO_CONSTANT:
        return constant(frame, result);
    case DO_MAKE:
        return log_plain(frame, FLOW_MAKE, describe_value(result));
    case DO_COMPUTE:
    case DO_CONVERT:
        return compute(frame, result);
    case DO_GET:
    case DO_SET:
    case DO_DELETE:
        return members_finish(frame, result);
    case DO_GET_SLOT:
    case DO_GET_CELL:
        return log_read(frame, scopes_member(frame), describe_value(result));
    case DO_SET_SLOT:
    case DO_SET_CELL:
        if (value_of(result).kind != VALUE_ABSENT)
            log_write(frame, scopes_member(frame), accumulator_input(frame, result));
        return 0;
    case DO_MAKE_SCOPE:
        scopes_note_made(frame, result);
        return 0;
    case DO_CALL:
        return calls_finish(frame, result);
    case DO_COPY:
        return copies_finish(frame, result);
    case DO_GATHER:
        return copies_gather(frame, result);
    case DO_YIELDING:
        return copies_wrap(frame, result);
    case DO_RESUME:
        return promises_resume(frame, result);
    case DO_BRANCH:
    case DO_SWITCH:
        if (!at->is_hidden && !tests_only_constants(frame))
            branch(frame, next);
        return 0;
    default:
        return 0;
    }
}

static void finish(struct activation *frame, const struct instruction *next, v8_object accumulator)
{
    const struct instruction *at = frame->at;
    uint32_t result = result_of(frame, next, at->out_count ? frame->base[at->out] : accumulator);
    if (at->accumulator_use & WRITES_ACCUMULATOR)
        frame->accumulator = result;
    for (int i = 1; i < at->out_count; i++)
        *shadow_at(frame, at->out - i) = 0;
    if (at->out_count)
        store(frame, result);
    if (at->traits & MAKES_RECEIVER &&
        frame->base[at->out] == v8_undefined(debugged)[TRUE_AFTER_UNDEFINED])
        *shadow_at(frame, at->out - 1) =
            log_plain(frame, FLOW_MAKE, describe_value(frame->base[at->out - 1]));
}

static void move_to(struct activation *frame, struct instruction *next)
{
    frame->at = next;
    frame->has_begun = false;
    next->has_run = true;
    if (!next->is_position)
        return;
    uint64_t block = current_block();
    next->hits = next->last_block == block ? next->hits + 1 : 0;
    next->last_block = block;
    union flow_time time = {.loose_hash = next->loose_hash, .index = next->hits, .block = block};
    frame->position = (struct hit){.time = time.bits, .line = next->line};
    if (frame->unplaced)
        log_position(frame);
    if (!next->is_statement)
        return;
    frame->statement = frame->position;
    zones_note_statement(frame);
}

static void arrive(struct activation *frame, struct instruction *next, v8_object accumulator)
{
    if (frame->at && frame->at == next && !frame->has_begun)
        return;
    if (frame->is_catching) {
        activations_catch(frame, next);
    } else if (frame->at) {
        finish(frame, next, accumulator);
        // Many handlers do the work of a short Star that follows, with no dispatch.
        bool jumps = frame->at->action >= DO_JUMP && frame->at->action <= DO_CONTINUE;
        while (!jumps && frame->at + 1 < next) {
            move_to(frame, frame->at + 1);
            finish(frame, next, accumulator);
        }
    }
    move_to(frame, next);
}

static struct instruction *instruction_at(const struct traced_function *function, uintptr_t offset)
{
    return &function->instructions[function->index_at[offset + HEAP_OBJECT_TAG -
                                                      layout.bytecode_start]];
}

// At the end of a loop, the frame of a dropped function may go on in optimised code.
static bool goes_on(struct activation *frame, uintptr_t offset)
{
    struct traced_function *function = frame->function;
    if (!function->is_dropped)
        return ++function->steps % STEPS_PER_CHECK || zones_want(function);
    if (!(instruction_at(function, offset)->traits & IS_BACKWARD))
        return true;
    instruction_at(function, offset)->has_run = true;
    activations_drop(function);
    return false;
}

// Gives NULL if the frame is not traced. `*is_watched` then says whether it may yet be.
static struct activation *activation_at(v8_handle base, uintptr_t offset, bool *is_watched)
{
    struct activation *frame = innermost;
    *is_watched = true;
    if (frame && frame->base == base)
        return goes_on(frame, offset) ? frame : NULL;
    struct traced_function *function = function_of(base[FUNCTION_SLOT]);
    if (!zones_want(function)) {
        *is_watched = zones_watch(function);
        struct instruction *at = *is_watched ? instruction_at(function, offset) : NULL;
        if (!at || !activations_is_cold(function, base, at))
            return NULL;
    }
    if (!function->instructions)
        function_decode(function, base[FUNCTION_SLOT]);
    return activations_open(function, base, instruction_at(function, offset));
}

static const void **pass_over(v8_object code)
{
    untraced_code[code / WORD % UNTRACED_SLOTS] = code;
    if (is_bypass_closed)
        memcpy(bypass_table, untouched_table, sizeof bypass_table);
    is_bypass_closed = false;
    return bypass_table;
}

// Gives the table with which the frame goes on.
const void **flow_step(v8_handle base, v8_object accumulator, uintptr_t offset, v8_object code)
{
    if (!is_debugged_thread())
        return real_table;
    outside_enter();
    bool is_watched;
    struct activation *frame = activation_at(base, offset, &is_watched);
    if (frame) {
        arrive(frame, instruction_at(frame->function, offset), accumulator);
        begin(frame, accumulator);
    }
    outside_leave();
    return is_watched ? real_table : pass_over(code);
}

struct activation *steps_catch_up(v8_handle base, v8_object accumulator)
{
    uintptr_t offset = (uintptr_t)smi_value(base[BYTECODE_OFFSET_SLOT]);
    struct activation *frame = activation_at(base, offset, &(bool){0});
    if (frame)
        arrive(frame, instruction_at(frame->function, offset), accumulator);
    return frame;
}

void steps_reconsider(void)
{
    memset(untraced_code, 0, sizeof untraced_code);
    memcpy(bypass_table, real_table, sizeof bypass_table);
    is_bypass_closed = true;
}

static void forget_addresses(void)
{
    memset(untraced_code, 0, sizeof untraced_code);
    functions_forget_addresses();
    texts_forget_addresses();
    objects_note_collection();
}

bool steps_start(void)
{
    if (!dispatch_table_of || !bytecodes_prepare() || !texts_prepare() || !functions_prepare() ||
        !scopes_prepare() || !builtins_are_known())
        return false;
    objects_prepare();
    promises_prepare();
    real_table = dispatch_table_of(debugged);
    memcpy(untouched_table, real_table, sizeof untouched_table);
    for (unsigned entry = 0; entry < STUB_COUNT; entry++)
        if (bytecodes_is_instruction(entry % DISPATCH_COLUMNS))
            real_table[entry] = flow_stubs[entry];
    steps_reconsider();
    after_collection = forget_addresses;
    is_tracing = true;
    return true;
}
