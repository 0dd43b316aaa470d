#include "replayer/flow/flow.h"

#include <stdlib.h>
#include <string.h>

// No table of a sound flow is larger than that of its operations.
#define LARGEST_TABLE (FLOW_MOST_OPERATIONS * sizeof(struct flow_operation))

void flow_take(void *context, struct message response, const void *data)
{
    struct flow *flow = context;
    if (response.type != RESPONSE_FLOW)
        return;
    struct buffer *table = &flow->tables[response.kind];
    flow->is_too_large |= table->size + response.size > LARGEST_TABLE;
    if (!flow->is_too_large)
        buffer_append(table, data, response.size);
}

static void *open_table(struct flow *flow, enum flow_table kind, size_t item_size, uint32_t *count)
{
    *count = (uint32_t)(flow->tables[kind].size / item_size);
    if (*count)
        memset(flow->tables[kind].data, 0, item_size);
    return flow->tables[kind].data;
}

static bool open_tables(struct flow *flow)
{
    flow->operations =
        open_table(flow, TABLE_OPERATIONS, sizeof *flow->operations, &flow->operation_count);
    flow->inputs = open_table(flow, TABLE_INPUTS, sizeof *flow->inputs, &flow->input_count);
    flow->sites = open_table(flow, TABLE_SITES, sizeof *flow->sites, &flow->site_count);
    flow->functions =
        open_table(flow, TABLE_FUNCTIONS, sizeof *flow->functions, &flow->function_count);
    flow->objects = open_table(flow, TABLE_OBJECTS, sizeof *flow->objects, &flow->object_count);
    flow->stretches =
        open_table(flow, TABLE_STRETCHES, sizeof *flow->stretches, &flow->stretch_count);
    flow->texts = open_table(flow, TABLE_TEXTS, 1, &flow->text_size);
    if (flow->tables[TABLE_GOAL].size != sizeof flow->goal)
        return false;
    memcpy(&flow->goal, flow->tables[TABLE_GOAL].data, sizeof flow->goal);
    return flow->operation_count && flow->input_count && flow->site_count && flow->function_count &&
           flow->object_count && flow->stretch_count && flow->text_size;
}

static bool is_frame(const struct flow *flow, uint32_t frame, uint32_t before)
{
    return !frame || (frame < before && flow->operations[frame].kind == FLOW_ENTER);
}

static bool is_sound_operation(const struct flow *flow, uint32_t index)
{
    const struct flow_operation *operation = &flow->operations[index];
    uint32_t end = index + 1 < flow->operation_count ? operation[1].first_input : flow->input_count;
    if (operation->first_input > end || end > flow->input_count)
        return false;
    for (uint32_t at = operation->first_input; at < end; at++)
        if (flow->inputs[at].operation >= index || flow->inputs[at].role >= FLOW_ROLES)
            return false;
    return operation->kind < FLOW_KINDS && operation->type < FLOW_TYPES &&
           operation->source < FLOW_SOURCES && operation->site < flow->site_count &&
           is_frame(flow, operation->frame, index) && operation->name < flow->text_size &&
           operation->object < flow->object_count &&
           (operation->type != FLOW_STRING || operation->value.text < flow->text_size) &&
           (operation->type != FLOW_OBJECT || operation->value.object < flow->object_count);
}

static bool is_sound_site(const struct flow *flow, uint32_t index)
{
    const struct flow_site *site = &flow->sites[index];
    if (site->function >= flow->function_count || site->kind >= FLOW_SITE_KINDS)
        return false;
    const struct flow_function *function = &flow->functions[site->function];
    bool jumps = site->kind == SITE_JUMP || site->kind == SITE_BRANCH;
    return index - function->first_site < function->site_count &&
           (!jumps || site->target - function->first_site < function->site_count);
}

static bool is_sound_function(const struct flow *flow, uint32_t index)
{
    const struct flow_function *function = &flow->functions[index];
    return function->name < flow->text_size && function->first_site &&
           (uint64_t)function->first_site + function->site_count <= flow->site_count;
}

static bool is_sound_object(const struct flow *flow, uint32_t index)
{
    const struct flow_object *object = &flow->objects[index];
    return object->class < flow->text_size && object->label < flow->text_size &&
           object->kind < FLOW_OBJECT_KINDS;
}

static bool is_sound_stretch(const struct flow *flow, uint32_t index)
{
    return flow->stretches[index].first >= flow->stretches[index - 1].first;
}

bool flow_check(struct flow *flow, struct error *error)
{
    if (flow->is_too_large || !open_tables(flow))
        return fail(error, "the replay did not give a whole trace of its values");
    const struct {
        const char *what;
        uint32_t count;
        bool (*is_sound)(const struct flow *flow, uint32_t index);
    } checks[] = {
        {.what = "operation", .count = flow->operation_count, .is_sound = is_sound_operation},
        {.what = "function", .count = flow->function_count, .is_sound = is_sound_function},
        {.what = "site", .count = flow->site_count, .is_sound = is_sound_site},
        {.what = "object", .count = flow->object_count, .is_sound = is_sound_object},
        {.what = "stretch", .count = flow->stretch_count, .is_sound = is_sound_stretch},
    };
    for (size_t table = 0; table < COUNT_OF(checks); table++)
        for (uint32_t index = 1; index < checks[table].count; index++)
            if (!checks[table].is_sound(flow, index))
                return fail(error, "the replay's trace of its values has a malformed %s, number %u",
                            checks[table].what, index);
    if (flow->goal.first > flow->operation_count || flow->goal.value >= flow->operation_count ||
        !is_frame(flow, flow->goal.frame, flow->operation_count))
        return fail(error, "the replay's trace of its values has a malformed goal");
    return true;
}

void flow_free(struct flow *flow)
{
    for (size_t table = 0; table < FLOW_TABLES; table++)
        free(flow->tables[table].data);
    *flow = (struct flow){0};
}

struct flow_inputs flow_inputs_of(const struct flow *flow, uint32_t operation)
{
    if (!operation)
        return (struct flow_inputs){0};
    uint32_t first = flow->operations[operation].first_input;
    uint32_t end = operation + 1 < flow->operation_count
                       ? flow->operations[operation + 1].first_input
                       : flow->input_count;
    return (struct flow_inputs){.items = flow->inputs + first, .count = end - first};
}

uint32_t flow_input(const struct flow *flow, uint32_t operation, enum flow_role role)
{
    struct flow_inputs inputs = flow_inputs_of(flow, operation);
    for (size_t i = 0; i < inputs.count; i++)
        if (inputs.items[i].role == role)
            return inputs.items[i].operation;
    return 0;
}

const struct flow_stretch *flow_stretch_of(const struct flow *flow, uint32_t operation)
{
    uint32_t low = 0, high = flow->stretch_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (flow->stretches[middle].first <= operation)
            low = middle;
        else
            high = middle;
    }
    return &flow->stretches[low];
}

const struct flow_function *flow_function_of(const struct flow *flow, uint32_t operation)
{
    return &flow->functions[flow->sites[flow->operations[operation].site].function];
}
