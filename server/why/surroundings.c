#include "server/why/surroundings.h"

#include "server/why/endings.h"

#include <stdlib.h>

enum { MOST_SURROUNDINGS = 20000 };

// These are distances, as in slice.h.
#define TO_LOST_UPDATE 0.5F
#define TO_UNFINISHED_CALL 1.5F
#define TO_SWALLOWED_ERROR 1.8F
#define TO_UNCALLED_FUNCTION 2.0F
#define TO_ANY_BRANCH 3.0F
#define TO_ANYTHING 4.5F

// An error in a callback rejects a promise, whose handler need not even look at it.
static bool is_lost_throw(const struct graph *graph, uint32_t at)
{
    return graph->operations[at].kind == FLOW_THROW &&
           graph->last_in_frame[graph->operations[at].frame] == at &&
           !graph_users_operation(graph,
                                  flow_input(graph->flow, graph->operations[at].frame, ROLE_CALL));
}

// A counter may have lost an update thousands of writes ago, which the slice would not come to.
static void add_lost_update(struct subject *subject, const struct graph *graph)
{
    uint32_t write = subject->actual;
    while (write && graph->operations[write].kind != FLOW_WRITE)
        write = links_same(graph, write);
    for (uint32_t read; (read = links_updated_read(graph, write));
         write = graph->last_write[read]) {
        if (graph->last_write[read] == graph->last_write[write])
            continue;
        struct link link = {.kind = LINK_INPUT, .to = read, .via = write};
        ARRAY_PUSH(&subject->seeds, (struct seed){.link = link, .distance = TO_LOST_UPDATE});
        return;
    }
}

void surroundings_add(struct subject *subject, const struct graph *graph, uint32_t first)
{
    add_lost_update(subject, graph);
    size_t most = subject->seeds.count + MOST_SURROUNDINGS;
    uint8_t *is_seen = allocate(graph->flow->site_count);
    struct frame_endings endings = frame_endings_find(graph, first);
    for (uint32_t at = subject->time; at >= first && at && subject->seeds.count < most; at--) {
        const struct flow_operation *operation = &graph->operations[at];

        // A parameter matters only through its uses. A test's own lead into the runner.
        if (!graph_is_users(graph, at) || operation->kind == FLOW_PARAMETER)
            continue;
        uint32_t call = frame_endings_unfinished_call(&endings, at);
        if (call) {
            struct link link = {.kind = LINK_PENDING, .to = graph->last_in_frame[at], .via = call};
            ARRAY_PUSH(&subject->seeds,
                       (struct seed){.link = link, .distance = TO_UNFINISHED_CALL});
        } else if (frame_endings_is_uncalled(&endings, at) && !is_seen[operation->site]) {
            subject_add_seed(subject, LINK_PENDING, at, TO_UNCALLED_FUNCTION);
        } else if (frame_endings_swallows(&endings, at) || is_lost_throw(graph, at)) {
            subject_add_seed(subject, LINK_NEARBY, at, TO_SWALLOWED_ERROR);
        } else if (!is_seen[operation->site] && !graph_is_function(graph, at)) {
            subject_add_seed(subject, LINK_NEARBY, at,
                             operation->kind == FLOW_BRANCH ? TO_ANY_BRANCH : TO_ANYTHING);
        }
        is_seen[operation->site] = true;
    }
    frame_endings_free(&endings);
    free(is_seen);
}
