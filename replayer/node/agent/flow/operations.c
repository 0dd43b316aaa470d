// Logs operations at a frame's instruction, each in the right stretch.
#include "replayer/node/agent/flow/state.h"

#include <stdlib.h>
#include <sys/param.h>

enum { CHUNK_SIZE = 1 << 20, MOST_UNPLACED = 64 };

static struct flow_stretch stretch;
static bool is_stretch_new = true;
static bool is_in_gap; // some of the user's functions are not being traced

void *flow_allocate(size_t size)
{
    static char *next;
    static size_t left;
    size = (size + WORD - 1) / WORD * WORD;
    if (size > left) {
        left = size > CHUNK_SIZE ? size : CHUNK_SIZE;
        next = calloc(1, left);
        if (!next)
            abort();
    }
    left -= size;
    next += size;
    return next - size;
}

uint64_t stretches_note_task(void)
{
    struct node_status status = {0};
    describe_task(&status);
    uint64_t task = status.task.number * TASK_SERIES + status.task.series;
    uint32_t attempt = lineage_attempt();
    is_stretch_new |= task != stretch.task || attempt != stretch.attempt;
    stretch.task = task;
    stretch.attempt = attempt;
    return task;
}

void stretches_note_gap(bool is_open)
{
    stretch.follows_gap |= is_in_gap || is_open;
    is_stretch_new |= stretch.follows_gap;
    is_in_gap = is_open;
}

static void begin_stretch(void)
{
    stretches_note_task();
    stretch.event = current_event();
    flow_log_stretch(stretch);
    stretch.follows_gap = is_in_gap;
    is_stretch_new = false;
}

// A statement that spans lines may have had its last position on another line.
static uint64_t time_in(struct activation *frame)
{
    int32_t line = frame->at->line;
    if (frame->position.time && frame->position.line == line)
        return frame->position.time;
    if (frame->statement.time && frame->statement.line == line)
        return frame->statement.time;
    frame->unplaced = frame->unplaced ?: flow_log_count();
    return frame->position.time;
}

void log_position(struct activation *frame)
{
    const struct traced_function *function = frame->function;
    uint32_t end = MIN(flow_log_count(), frame->unplaced + MOST_UNPLACED);
    for (uint32_t at = frame->unplaced; at && at < end; at++) {
        struct flow_operation *operation = flow_log_at(at);
        if (operation->frame == frame->enter && operation->kind != FLOW_ENTER &&
            function->instructions[operation->site - function->first_site].line ==
                frame->position.line)
            operation->time = frame->position.time;
    }
    frame->unplaced = 0;
}

uint32_t log_operation(struct activation *frame, struct flow_operation operation,
                       struct flow_value value)
{
    if (is_stretch_new || stretch.event != current_event())
        begin_stretch();
    operation.site = site_of(frame, frame->at);
    operation.frame = frame->enter;
    operation.time = time_in(frame);
    operation.type = (uint8_t)value.type;
    operation.value = value.bits;
    return flow_log_operation(operation);
}

uint32_t log_same(struct activation *frame, struct flow_operation operation, uint32_t same)
{
    uint32_t index = log_operation(frame, operation, value_in(same));
    flow_log_input(ROLE_SAME, same);
    return index;
}

uint32_t log_plain(struct activation *frame, enum flow_kind kind, struct flow_value value)
{
    return log_operation(frame, (struct flow_operation){.kind = (uint8_t)kind}, value);
}

void log_operands(const struct activation *frame)
{
    for (uint32_t i = 0; i < frame->operand_count; i++)
        flow_log_input(ROLE_OPERAND, frame->operands[i]);
}

static uint32_t log_access(struct activation *frame, enum flow_kind kind, struct member member,
                           struct flow_value value)
{
    struct flow_operation operation = {
        .kind = (uint8_t)kind, .name = member.name, .object = member.object, .key = member.key};
    uint32_t index = log_operation(frame, operation, value);
    flow_log_input(ROLE_HOLDER, member.holder_input);
    flow_log_input(ROLE_KEY, member.key_input);
    return index;
}

uint32_t log_read(struct activation *frame, struct member member, struct flow_value value)
{
    return log_access(frame, FLOW_READ, member, value);
}

uint32_t log_unexplained_write(struct activation *frame, struct member member,
                               struct flow_value value)
{
    return log_access(frame, FLOW_WRITE, member, value);
}

uint32_t log_write(struct activation *frame, struct member member, uint32_t same)
{
    uint32_t index = log_access(frame, FLOW_WRITE, member, value_in(same));
    flow_log_input(ROLE_SAME, same);
    return index;
}

uint32_t register_input(struct activation *frame, int32_t slot)
{
    uint32_t *shadow = shadow_at(frame, slot);
    if (!*shadow)
        *shadow = log_plain(frame, FLOW_UNSEEN, describe_value(frame->base[slot]));
    return *shadow;
}

uint32_t accumulator_input(struct activation *frame, v8_object accumulator)
{
    if (!frame->accumulator)
        frame->accumulator = log_plain(frame, FLOW_UNSEEN, describe_value(accumulator));
    return frame->accumulator;
}
