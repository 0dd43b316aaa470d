#include "server/why/statuses.h"

#include "base/text.h"
#include "replayer/failures/failure_ops.h"
#include "server/why/previews.h"

#include <stdlib.h>

// An exit that has a file is at the user's own call.
bool statuses_may_have_write(const struct query_request *request, const struct failure *failure)
{
    return failure->kind == FAILURE_EXIT && !*failure->file &&
           query_runtime(&request->scope)->failures->status_setter;
}

static uint32_t find_last_write(const struct graph *graph, const char *setter)
{
    for (uint32_t at = graph->flow->operation_count; at-- > 1;) {
        const struct flow_site *site = &graph->flow->sites[graph->operations[at].site];
        if (graph->operations[at].kind == FLOW_CALL && site->kind == SITE_WRITE &&
            text_is(graph->flow->texts + site->target, setter))
            return at;
    }
    return 0;
}

// The value may be a string of digits, and only its lowest byte counts.
static bool gives_status(const struct graph *graph, uint32_t write, int status)
{
    char *value = preview_plain(graph, flow_input(graph->flow, write, ROLE_OPERAND));
    bool is_same = value && (uint8_t)strtol(value, NULL, 10) == status;
    free(value);
    return is_same;
}

bool statuses_find_write(struct query_request *request, struct point *point, struct error *error)
{
    struct target *target = debugger_target(request->debugger);
    const struct query_ops *ops = target->runtime->queries;
    struct flow flow = {0};
    struct graph graph = {0};
    bool fine = ops->flow(target, &(struct flow_options){.goal = *point}, &flow, error);
    if (fine) {
        debugger_catch_up(request->debugger);
        graph_build(&graph, &flow);
        uint32_t write = find_last_write(&graph, target->runtime->failures->status_setter);
        if (write && graph_is_users(&graph, write) &&
            gives_status(&graph, write, target->process->status))
            fine = ops->flow_point(target, &flow, write, point, error);
    }
    graph_free(&graph);
    flow_free(&flow);
    return fine;
}
