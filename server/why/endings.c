#include "server/why/endings.h"

#include "server/why/links.h"

#include <stdlib.h>

struct frame_endings frame_endings_find(const struct graph *graph, uint32_t first)
{
    uint8_t *has_thrown = allocate(graph->flow->operation_count);
    uint8_t *was_called = allocate(graph->flow->object_count);
    for (uint32_t at = first; at < graph->flow->operation_count; at++) {
        const struct flow_operation *operation = &graph->operations[at];
        has_thrown[operation->frame] = false;
        was_called[graph_object(graph, at)] |= operation->kind == FLOW_ENTER;
        if (operation->kind != FLOW_THROW && !operation->is_rejection)
            continue;

        // The frame that catches it is the next to do something, which takes its mark away.
        for (uint32_t frame = operation->frame; frame && !has_thrown[frame];
             frame = graph_caller(graph, frame))
            has_thrown[frame] = true;
    }
    return (struct frame_endings){
        .graph = graph, .has_thrown = has_thrown, .was_called = was_called};
}

void frame_endings_free(struct frame_endings *endings)
{
    free(endings->has_thrown);
    free(endings->was_called);
}

// A mocked method is entered, but then the mock answers in its place, and it has no return.
static bool was_mocked(const struct graph *graph, uint32_t frame)
{
    uint32_t last = graph->last_in_frame[frame];
    uint32_t call = flow_input(graph->flow, frame, ROLE_CALL);
    bool is_empty = last == frame || graph->operations[last].kind == FLOW_PARAMETER;
    return is_empty && call && graph->last_in_frame[graph->operations[call].frame] > last;
}

static bool is_unfinished(const struct frame_endings *endings, uint32_t frame)
{
    const struct graph *graph = endings->graph;
    return graph->operations[graph->last_in_frame[frame]].kind != FLOW_RETURN &&
           !endings->has_thrown[frame] && !was_mocked(graph, frame) &&
           !graph_is_under(graph, graph->flow->goal.frame, frame);
}

uint32_t frame_endings_unfinished_call(const struct frame_endings *endings, uint32_t operation)
{
    const struct graph *graph = endings->graph;
    if (graph->operations[operation].kind != FLOW_ENTER || !is_unfinished(endings, operation))
        return 0;
    uint32_t frame = operation;
    while (graph_caller(graph, frame) && is_unfinished(endings, graph_caller(graph, frame)))
        frame = graph_caller(graph, frame);
    return graph_users_operation(graph, flow_input(graph->flow, frame, ROLE_CALL));
}

bool frame_endings_is_uncalled(const struct frame_endings *endings, uint32_t operation)
{
    const struct graph *graph = endings->graph;
    return graph->operations[operation].kind == FLOW_MAKE && graph_is_function(graph, operation) &&
           !endings->was_called[graph_object(graph, operation)];
}

bool frame_endings_swallows(const struct frame_endings *endings, uint32_t operation)
{
    const struct graph *graph = endings->graph;
    const struct flow_operation *found = &graph->operations[operation];
    if (endings->has_thrown[found->frame])
        return false;
    if (found->kind != FLOW_PARAMETER)
        return found->kind == FLOW_CATCH;
    uint32_t source = flow_input(graph->flow, operation, ROLE_SAME);
    return graph->operations[source].kind == FLOW_THROW || graph->operations[source].is_rejection;
}
