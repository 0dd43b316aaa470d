#include "server/why/arrivals.h"

#include "server/why/previews.h"

#include <stdlib.h>

// Only a value that is close to the subject is worth another replay.
#define FURTHEST 1.6F

// Says whether a built-in function has made the value from bytes, or from a text that was made so.
static bool is_decoded(const struct graph *graph, uint32_t origin)
{
    static const char *const byte_classes[] = {"Buffer", "FastBuffer", "Uint8Array", "ArrayBuffer"};
    while (graph->operations[origin].kind == FLOW_RESULT) {
        uint32_t call = flow_input(graph->flow, origin, ROLE_CALL);
        uint32_t input = flow_input(graph->flow, call, ROLE_OPERAND);
        const char *class =
            graph->flow->texts + graph->flow->objects[graph_object(graph, input)].class;
        for (size_t i = 0; i < COUNT_OF(byte_classes); i++)
            if (text_is(class, byte_classes[i]))
                return true;
        origin =
            graph->operations[input].type == FLOW_STRING ? links_first_source(graph, input) : 0;
    }
    return false;
}

// Says whether the result is a later stage of a Java future of outside input.
static bool is_later_stage(const struct graph *graph, uint32_t at)
{
    while (graph->operations[at].kind == FLOW_RESULT) {
        uint32_t call = flow_input(graph->flow, at, ROLE_CALL);
        if (!starts_with(graph_name(graph, call), "CompletableFuture.then"))
            return false;
        at = links_first_source(graph, flow_input(graph->flow, call, ROLE_HOLDER));
        if (graph->operations[at].source == SOURCE_OUTSIDE)
            return true;
    }
    return false;
}

// Nothing that the user's code computes is input. Nor is what a library computes for it with no
// event in between, unless that is from bytes which it had received before.
static bool comes_from_outside(const struct graph *graph, uint32_t origin)
{
    const struct flow_operation *operation = &graph->operations[origin];
    if (operation->source)
        return operation->source == SOURCE_OUTSIDE;
    if (is_later_stage(graph, origin))
        return true;
    if (operation->kind == FLOW_CONSTANT || operation->kind == FLOW_UNSEEN)
        return false;
    if (!graph_is_users(graph, origin))
        return is_decoded(graph, origin) ||
               flow_stretch_of(graph->flow, graph_users_operation(graph, origin))->event !=
                   flow_stretch_of(graph->flow, origin)->event;
    if (operation->kind == FLOW_RESULT)
        return flow_stretch_of(graph->flow, flow_input(graph->flow, origin, ROLE_CALL))->event !=
                   flow_stretch_of(graph->flow, origin)->event &&
               (operation->type == FLOW_STRING || operation->key);
    return operation->kind == FLOW_RESUME ||
           (operation->kind == FLOW_PARAMETER &&
            !graph_users_operation(graph, flow_input(graph->flow, origin, ROLE_CALL)));
}

static char *string_of(const struct graph *graph, uint32_t at)
{
    return graph->operations[at].type == FLOW_STRING ? preview_plain(graph, at) : NULL;
}

// Gives what a byte[] of Java's held after that result, or NULL.
static char *bytes_of(const struct graph *graph, uint32_t at)
{
    const struct flow_operation *operation = &graph->operations[at];
    if (operation->kind != FLOW_RESULT || !operation->key ||
        operation->key >= graph->flow->text_size)
        return NULL;
    const char *digits = graph->flow->texts + operation->key;
    size_t size = strlen(digits) / 2;
    char *bytes = allocate(size + 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)strtol((char[]){digits[2 * i], digits[2 * i + 1], 0}, NULL, 16);
    return bytes;
}

static struct arrival describe(struct inquiry *inquiry, uint32_t visit, uint32_t origin)
{
    const struct graph *graph = &inquiry->graph;
    uint32_t call = flow_input(graph->flow, origin, ROLE_CALL);
    struct arrival arrival = {.text = string_of(graph, origin)};
    if (!arrival.text && graph->operations[origin].kind == FLOW_RESULT &&
        !graph->operations[origin].source)
        arrival.text = string_of(graph, flow_input(graph->flow, call, ROLE_OPERAND));
    for (uint32_t at = visit; at; at = inquiry->slice.items[at].parent) {
        uint32_t operation = inquiry->slice.items[at].operation;
        bool had_text = arrival.text;
        arrival.text = arrival.text ?: string_of(graph, operation) ?: bytes_of(graph, operation);
        if (!arrival.visit && inquiry_line_number(inquiry, operation)) {
            arrival.visit = at;
            arrival.operation = graph_users_operation(graph, operation);
        }
        // A stream or a future is there before its data.
        bool comes_later =
            is_later_stage(graph, origin) ||
            (graph->operations[origin].source && graph->operations[operation].kind == FLOW_RESULT);
        if (!had_text && arrival.text && comes_later && graph_is_users(graph, operation))
            arrival.operation = operation;
        if (arrival.value || graph->operations[operation].kind != FLOW_READ ||
            !*graph_name(graph, operation))
            continue;
        arrival.value = preview_plain(graph, operation);
        arrival.member = arrival.value ? copy_text(graph_name(graph, operation)) : NULL;
    }
    return arrival;
}

// The deepest visit of the user's on the value's way is where it came in.
struct arrival arrivals_find(struct inquiry *inquiry)
{
    const struct graph *graph = &inquiry->graph;
    uint32_t found = 0, origin = 0;
    for (uint32_t index = 1; index < inquiry->slice.count; index++) {
        const struct visit *visit = &inquiry->slice.items[index];
        if (visit->distance > FURTHEST)
            break;
        if (!visit->is_data || visit->is_via || !graph_is_users(graph, visit->operation) ||
            graph->operations[visit->operation].type == FLOW_NO_VALUE)
            continue;
        uint32_t its_origin = links_origin(graph, visit->operation);
        if (found ? its_origin == origin && visit->operation < inquiry->slice.items[found].operation
                  : its_origin >= inquiry->test_first && comes_from_outside(graph, its_origin)) {
            found = index;
            origin = its_origin;
        }
    }
    return found ? describe(inquiry, found, origin) : (struct arrival){0};
}

void arrival_free(struct arrival *arrival)
{
    free(arrival->text);
    free(arrival->member);
    free(arrival->value);
}
