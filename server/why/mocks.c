#include "server/why/mocks.h"

#include "base/text.h"
#include "server/why/branches.h"

#include <stdlib.h>

enum { MOST_SEEDS = 100 };

#define CALL_DISTANCE 0.1F

static void add_seed(struct inquiry *inquiry, struct link link)
{
    ARRAY_PUSH(&inquiry->subject.seeds, (struct seed){.link = link, .distance = CALL_DISTANCE});
}

static void add_arguments(struct inquiry *inquiry, uint32_t call)
{
    struct flow_inputs inputs = flow_inputs_of(&inquiry->flow, call);
    for (size_t i = 0; i < inputs.count; i++)
        if (inputs.items[i].role == ROLE_OPERAND)
            add_seed(
                inquiry,
                (struct link){.kind = LINK_INPUT, .to = inputs.items[i].operation, .via = call});
    add_seed(inquiry, (struct link){.kind = LINK_CALLER, .to = call});
}

// A call that never ran is known only by its text, such as ".send(".
static uint32_t find_skipped_call(struct inquiry *inquiry, uint32_t branch, const char *written)
{
    struct site_range arm = branches_skipped(&inquiry->graph, branch);
    for (uint32_t site = arm.first; site < arm.end; site++) {
        if (inquiry->flow.sites[site].kind != SITE_CALL)
            continue;
        uint32_t number = source_lines_find(&inquiry->lines, site);
        char *line = source_lines_text(&inquiry->lines, inquiry->lines.lines.items[number]);
        bool is_found = line && strstr(line, written);
        free(line);
        if (is_found)
            return site;
    }
    return 0;
}

void mocks_add_calls(struct inquiry *inquiry)
{
    const struct graph *graph = &inquiry->graph;
    uint32_t verified = inquiry->subject.operation;
    uint32_t mock = graph_verified_mock(graph, verified);
    const char *method = strrchr(graph_callee_name(graph, verified), '.');
    if (!mock || !method)
        return;
    char *written = format_text("%s(", method);
    uint8_t *is_seen = allocate(graph->flow->site_count);
    size_t most = inquiry->subject.seeds.count + MOST_SEEDS;
    for (uint32_t at = verified - 1;
         at >= inquiry->test_first && inquiry->subject.seeds.count < most; at--) {
        const struct flow_operation *operation = &graph->operations[at];

        // The test's own calls of the mock set it up, or verify something else.
        if (operation->frame == graph->operations[verified].frame)
            continue;
        if (operation->kind == FLOW_CALL &&
            graph_object(graph, flow_input(graph->flow, at, ROLE_HOLDER)) == mock &&
            text_is(strrchr(graph_callee_name(graph, at), '.'), method))
            add_arguments(inquiry, at);
        if (operation->kind != FLOW_BRANCH || is_seen[operation->site])
            continue;
        is_seen[operation->site] = true;
        uint32_t site = find_skipped_call(inquiry, at, written);
        if (site)
            add_seed(inquiry, (struct link){.kind = LINK_SKIPPED, .to = at, .site = site});
    }
    free(is_seen);
    free(written);
}
