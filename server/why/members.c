#include "server/why/members.h"

#include "base/text.h"

// These bound the search for one value.
enum { MOST_CHANGES = 2000, DEEPEST_COPY = 6 };

static bool is_result(const struct graph *graph, uint32_t operation)
{
    return graph->operations[operation].kind == FLOW_RESULT;
}

// A value such as 0 or true is too common to be known again under another name.
static bool is_distinctive(const struct flow_operation *operation)
{
    if (operation->type == FLOW_INTEGER)
        return operation->value.integer < -1 || operation->value.integer > 1;
    return operation->type >= FLOW_FLOAT;
}

static uint32_t find_in_inputs(const struct graph *graph, uint32_t result, uint32_t read,
                               int depth);

// Elements move about as arrays are copied, so those are known by their value alone.
static uint32_t find_in_object(const struct graph *graph, uint32_t object, uint32_t time,
                               uint32_t read, int depth)
{
    const struct flow_operation *wanted = &graph->operations[read];
    struct operations changes = graph_changes(graph, object, time);
    for (size_t i = changes.count; i > 0 && changes.count - i < MOST_CHANGES; i--) {
        uint32_t change = changes.items[i - 1];
        if (is_result(graph, change)) {
            if (wanted->name)
                return find_in_inputs(graph, change, read, depth);
            continue;
        }
        bool is_member = graph_same_member(graph, change, read);
        if (graph_same_value(graph, change, read) && (is_member || is_distinctive(wanted)))
            return change;
        if (is_member && wanted->name)
            return 0;
    }
    uint32_t birth = graph->births[object];
    return birth < time && is_result(graph, birth) ? find_in_inputs(graph, birth, read, depth) : 0;
}

// Later arguments win, as they do in Object.assign and in a spread.
static uint32_t find_in_inputs(const struct graph *graph, uint32_t result, uint32_t read, int depth)
{
    uint32_t call = flow_input(graph->flow, result, ROLE_CALL);
    struct flow_inputs inputs = flow_inputs_of(graph->flow, call);
    for (size_t i = inputs.count; i > 0 && depth < DEEPEST_COPY; i--) {
        uint32_t object = graph_object(graph, inputs.items[i - 1].operation);
        if (!object || inputs.items[i - 1].role == ROLE_CALLEE)
            continue;
        uint32_t write = find_in_object(graph, object, call, read, depth + 1);
        if (write)
            return write;
    }
    return 0;
}

static uint32_t last_whole_change(const struct graph *graph, uint32_t read, uint32_t after)
{
    struct operations changes = graph_changes(graph, graph->operations[read].object, read);
    for (size_t i = changes.count; i > 0 && changes.count - i < MOST_CHANGES; i--) {
        if (changes.items[i - 1] <= after)
            break;
        if (is_result(graph, changes.items[i - 1]))
            return changes.items[i - 1];
    }
    return 0;
}

// An object that was first seen as a member came with its holder, as in a nested literal.
static uint32_t find_making(const struct graph *graph, uint32_t object, uint32_t before)
{
    uint32_t birth = graph->births[object];
    while (birth < before && graph->operations[birth].kind == FLOW_READ) {
        before = birth;
        birth =
            last_whole_change(graph, birth, 0) ?: graph->births[graph->operations[birth].object];
    }
    const struct flow_operation *found = &graph->operations[birth];
    bool is_unknown = found->kind == FLOW_UNSEEN ||
                      (found->kind == FLOW_PARAMETER && text_is(graph_name(graph, birth), "this"));
    return birth < before && !is_unknown ? birth : 0;
}

struct member_source members_find_source(const struct graph *graph, uint32_t read)
{
    uint32_t write = graph->last_write[read];
    uint32_t whole = last_whole_change(graph, read, write);
    bool was_deleted = write && graph->operations[write].type == FLOW_NO_VALUE;
    if (write && (graph_same_value(graph, write, read) || was_deleted))
        return (struct member_source){.write = write, .whole = whole};
    bool is_lost = write && !whole;
    if (!whole)
        whole = find_making(graph, graph->operations[read].object, read);
    write = is_result(graph, whole) ? find_in_inputs(graph, whole, read, 0) : 0;
    return (struct member_source){.write = write, .whole = whole, .is_lost = is_lost};
}
