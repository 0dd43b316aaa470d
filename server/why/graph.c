#include "server/why/graph.h"

#include "base/text.h"
#include "server/why/branches.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// A branch is taken to skip only the writes that stand this near the start of its other arm.
enum { LONGEST_ARM = 200 };

static uint32_t *allocate_indexes(size_t count)
{
    return allocate(count * sizeof(uint32_t));
}

// Gives the list that an operation belongs in, or 0.
typedef uint32_t list_chooser(const struct flow *flow, uint32_t operation);

static struct operation_lists make_lists(const struct flow *flow, uint32_t list_count,
                                         list_chooser *choose)
{
    uint32_t *starts = allocate_indexes(list_count + 1);
    for (uint32_t at = 1; at < flow->operation_count; at++)
        starts[choose(flow, at)]++;
    starts[0] = 0;
    for (uint32_t list = 1; list <= list_count; list++)
        starts[list] += starts[list - 1];
    uint32_t *items = allocate_indexes(starts[list_count] + 1);
    for (uint32_t at = flow->operation_count - 1; at; at--) {
        uint32_t list = choose(flow, at);
        if (list)
            items[--starts[list]] = at;
    }
    return (struct operation_lists){.starts = starts, .items = items};
}

static uint32_t changed_object(const struct flow *flow, uint32_t at)
{
    const struct flow_operation *operation = &flow->operations[at];
    return operation->kind == FLOW_WRITE || operation->kind == FLOW_RESULT ? operation->object : 0;
}

static uint32_t receiver_of_result(const struct flow *flow, uint32_t at)
{
    if (flow->operations[at].kind != FLOW_RESULT)
        return 0;
    const struct flow_operation *receiver =
        &flow->operations[flow_input(flow, flow_input(flow, at, ROLE_CALL), ROLE_HOLDER)];
    return receiver->type == FLOW_OBJECT ? (uint32_t)receiver->value.object : 0;
}

static uint32_t passed_function(const struct flow *flow, uint32_t at)
{
    if (flow->operations[at].kind != FLOW_CALL || !flow_function_of(flow, at)->is_users)
        return 0;
    struct flow_inputs inputs = flow_inputs_of(flow, at);
    for (size_t i = inputs.count; i > 0; i--) {
        const struct flow_operation *input = &flow->operations[inputs.items[i - 1].operation];
        if (inputs.items[i - 1].role == ROLE_OPERAND && input->type == FLOW_OBJECT &&
            flow->objects[input->value.object].kind == OBJECT_FUNCTION)
            return (uint32_t)input->value.object;
    }
    return 0;
}

static uint32_t entering_call(const struct flow *flow, uint32_t at)
{
    return flow->operations[at].kind == FLOW_ENTER ? flow_input(flow, at, ROLE_CALL) : 0;
}

// `slots` is a hash table of the latest write of each member, whose size is a power of two.
static uint32_t *find_slot(const struct graph *graph, uint32_t *slots, size_t size, uint32_t at)
{
    const struct flow_operation *operation = &graph->operations[at];
    uint64_t member[] = {operation->object, operation->name, operation->name ? 0 : operation->key};
    size_t slot = XXH3_64bits(member, sizeof member) & (size - 1);
    while (slots[slot] && (graph->operations[slots[slot]].object != operation->object ||
                           !graph_same_member(graph, slots[slot], at)))
        slot = (slot + 1) & (size - 1);
    return &slots[slot];
}

static void note_skipped_writes(const struct graph *graph, uint32_t branch, uint32_t *by_name)
{
    struct site_range arm = branches_skipped(graph, branch);
    for (uint32_t at = arm.first; at < arm.end && at < arm.first + LONGEST_ARM; at++) {
        const struct flow_site *site = &graph->flow->sites[at];
        if (site->kind == SITE_WRITE && site->target && site->target < graph->flow->text_size)
            by_name[site->target] = branch;
    }
}

static void link_members(struct graph *graph)
{
    const struct flow *flow = graph->flow;
    size_t size = 2;
    while (size < 2 * (size_t)graph->changes.starts[flow->object_count] + 2)
        size *= 2;
    uint32_t *slots = allocate_indexes(size);
    uint32_t *skippers = allocate_indexes(flow->text_size);
    for (uint32_t at = 1; at < flow->operation_count; at++) {
        const struct flow_operation *operation = &flow->operations[at];
        uint32_t object = graph_object(graph, at);
        if (object && !graph->births[object])
            graph->births[object] = at;
        if (operation->kind == FLOW_BRANCH && graph_is_users(graph, at))
            note_skipped_writes(graph, at, skippers);
        if ((operation->kind != FLOW_READ && operation->kind != FLOW_WRITE) || !operation->object)
            continue;
        uint32_t *slot = find_slot(graph, slots, size, at);
        graph->last_write[at] = *slot;
        graph->skipper[at] = skippers[operation->name];
        if (operation->kind == FLOW_WRITE)
            *slot = at;
    }
    free(slots);
    free(skippers);
}

void graph_build(struct graph *graph, const struct flow *flow)
{
    *graph = (struct graph){.flow = flow,
                            .operations = flow->operations,
                            .control = allocate_indexes(flow->operation_count),
                            .last_branch = allocate_indexes(flow->operation_count),
                            .last_write = allocate_indexes(flow->operation_count),
                            .skipper = allocate_indexes(flow->operation_count),
                            .last_in_frame = allocate_indexes(flow->operation_count),
                            .births = allocate_indexes(flow->object_count),
                            .rejoins = allocate_indexes(flow->site_count),
                            .changes = make_lists(flow, flow->object_count, changed_object),
                            .calls_on = make_lists(flow, flow->object_count, receiver_of_result),
                            .handovers = make_lists(flow, flow->object_count, passed_function),
                            .callees = make_lists(flow, flow->operation_count, entering_call)};
    branches_link(graph);
    link_members(graph);
}

void graph_free(struct graph *graph)
{
    free(graph->control);
    free(graph->last_branch);
    free(graph->last_write);
    free(graph->skipper);
    free(graph->last_in_frame);
    free(graph->births);
    free(graph->rejoins);
    free(graph->changes.starts);
    free(graph->changes.items);
    free(graph->calls_on.starts);
    free(graph->calls_on.items);
    free(graph->handovers.starts);
    free(graph->handovers.items);
    free(graph->callees.starts);
    free(graph->callees.items);
    *graph = (struct graph){0};
}

bool graph_is_users(const struct graph *graph, uint32_t operation)
{
    return flow_function_of(graph->flow, operation)->is_users;
}

const char *graph_name(const struct graph *graph, uint32_t operation)
{
    return graph->flow->texts + graph->operations[operation].name;
}

const char *graph_text(const struct graph *graph, uint32_t operation)
{
    const struct flow_operation *found = &graph->operations[operation];
    return graph->flow->texts + (found->type == FLOW_STRING ? found->value.text : 0);
}

uint32_t graph_object(const struct graph *graph, uint32_t operation)
{
    const struct flow_operation *found = &graph->operations[operation];
    return found->type == FLOW_OBJECT ? (uint32_t)found->value.object : 0;
}

bool graph_is_function(const struct graph *graph, uint32_t operation)
{
    return graph->flow->objects[graph_object(graph, operation)].kind == OBJECT_FUNCTION;
}

bool graph_same_value(const struct graph *graph, uint32_t a, uint32_t b)
{
    const struct flow_operation *first = &graph->operations[a], *second = &graph->operations[b];
    if (first->type != second->type)
        return false;

    // A string whose characters were not read can be compared only by its length.
    if (first->type == FLOW_STRING && (!first->value.text || !second->value.text))
        return first->value.length == second->value.length;
    return first->value.bits == second->value.bits;
}

bool graph_same_member(const struct graph *graph, uint32_t a, uint32_t b)
{
    const struct flow_operation *first = &graph->operations[a], *second = &graph->operations[b];
    return first->name == second->name && (first->name || first->key == second->key);
}

uint32_t graph_frame(const struct graph *graph, uint32_t operation)
{
    const struct flow_operation *found = &graph->operations[operation];
    return found->kind == FLOW_ENTER ? operation : found->frame;
}

uint32_t graph_caller(const struct graph *graph, uint32_t frame)
{
    return graph->operations[flow_input(graph->flow, frame, ROLE_CALL)].frame;
}

bool graph_is_under(const struct graph *graph, uint32_t operation, uint32_t frame)
{
    uint32_t at = graph_frame(graph, operation);
    while (at > frame)
        at = graph_caller(graph, at);
    return at && at == frame;
}

uint32_t graph_users_operation(const struct graph *graph, uint32_t operation)
{
    while (operation && !graph_is_users(graph, operation))
        operation = flow_input(graph->flow, graph_frame(graph, operation), ROLE_CALL);
    return operation;
}

static struct operations list_at(struct operation_lists lists, uint32_t list)
{
    if (!list)
        return (struct operations){0};
    return (struct operations){.items = lists.items + lists.starts[list],
                               .count = lists.starts[list + 1] - lists.starts[list]};
}

static struct operations cut_before(struct operations list, uint32_t before)
{
    size_t low = 0;
    while (low < list.count) {
        size_t middle = low + (list.count - low) / 2;
        if (list.items[middle] < before)
            low = middle + 1;
        else
            list.count = middle;
    }
    return list;
}

struct operations graph_changes(const struct graph *graph, uint32_t object, uint32_t before)
{
    return cut_before(list_at(graph->changes, object), before);
}

struct operations graph_calls_on(const struct graph *graph, uint32_t object, uint32_t before)
{
    return cut_before(list_at(graph->calls_on, object), before);
}

struct operations graph_handovers(const struct graph *graph, uint32_t function, uint32_t before)
{
    return cut_before(list_at(graph->handovers, function), before);
}

struct operations graph_callees(const struct graph *graph, uint32_t call)
{
    return list_at(graph->callees, call);
}

const char *graph_callee_name(const struct graph *graph, uint32_t call)
{
    struct operations frames = graph_callees(graph, call);
    if (*graph_name(graph, call) || !frames.count)
        return graph_name(graph, call);
    return graph->flow->texts + flow_function_of(graph->flow, frames.items[0])->name;
}

bool graph_calls_require(const struct graph *graph, uint32_t call)
{
    // Compilers and runners wrap it, and name their wrappers after it.
    const char *name = graph_callee_name(graph, call);
    return text_is(name, "require") || text_is(name, "moduleRequire") ||
           starts_with(name, "__import") || starts_with(name, "_interopRequire");
}

// An inline mock has the class that it stands for, so only the call before tells what it is.
uint32_t graph_verified_mock(const struct graph *graph, uint32_t call)
{
    uint32_t holder = flow_input(graph->flow, call, ROLE_HOLDER);
    const char *giver = graph_name(graph, flow_input(graph->flow, holder, ROLE_CALL));
    bool is_verified = text_is(giver, "Mockito.verify") || text_is(giver, "InOrder.verify");
    return is_verified ? graph_object(graph, holder) : 0;
}
