#include "server/why/branches.h"

#include <stdlib.h>

uint32_t branches_end_of_function(const struct flow *flow, uint32_t site)
{
    const struct flow_function *function = &flow->functions[flow->sites[site].function];
    return function->first_site + function->site_count;
}

// If an arm can leave the function or go round its loop, all that follows depends on the branch.
static uint32_t find_rejoin(const struct flow *flow, uint32_t branch)
{
    const struct flow_site *sites = flow->sites;
    uint32_t end = branches_end_of_function(flow, branch);
    if (sites[branch].kind != SITE_BRANCH)
        return end;
    uint32_t rejoin = sites[branch].target;
    if (rejoin <= branch)
        return branch + 1;
    for (uint32_t at = branch + 1; at < rejoin; at++) {
        bool jumps = sites[at].kind == SITE_JUMP || sites[at].kind == SITE_BRANCH;
        bool ends_own_loop = at + 1 == sites[branch].target;
        if (sites[at].kind == SITE_EXIT || (jumps && sites[at].target <= branch && !ends_own_loop))
            return end;
        if (jumps && sites[at].target > rejoin)
            rejoin = sites[at].target;
    }
    return rejoin;
}

static uint32_t rejoin_of(const struct graph *graph, uint32_t operation)
{
    uint32_t site = graph->operations[operation].site;
    if (graph->operations[operation].kind == FLOW_CATCH)
        return branches_end_of_function(graph->flow, site);
    if (!graph->rejoins[site])
        graph->rejoins[site] = find_rejoin(graph->flow, site);
    return graph->rejoins[site];
}

static bool decides(const struct graph *graph, uint32_t operation)
{
    uint8_t kind = graph->operations[operation].kind;
    return kind == FLOW_BRANCH || kind == FLOW_CATCH;
}

// The branches that are open in a frame form a stack, which is linked through `control`.
static uint32_t innermost_open(const struct graph *graph, uint32_t previous, uint32_t site)
{
    uint32_t open = previous;
    if (!decides(graph, open) && graph->operations[open].kind != FLOW_ENTER)
        open = graph->control[open];
    while (decides(graph, open) &&
           (site >= rejoin_of(graph, open) || site < graph->operations[open].site ||
            (site == graph->operations[open].site && graph->operations[open].kind == FLOW_BRANCH)))
        open = graph->control[open];
    return open;
}

void branches_link(struct graph *graph)
{
    for (uint32_t at = 1; at < graph->flow->operation_count; at++) {
        const struct flow_operation *operation = &graph->operations[at];
        if (operation->kind == FLOW_ENTER) {
            graph->last_in_frame[at] = at;
            continue;
        }
        if (!operation->frame)
            continue;
        uint32_t previous = graph->last_in_frame[operation->frame];
        graph->control[at] = innermost_open(graph, previous, operation->site);
        graph->last_branch[at] = decides(graph, previous) ? previous : graph->last_branch[previous];
        graph->last_in_frame[operation->frame] = at;
    }
}

struct site_range branches_skipped(const struct graph *graph, uint32_t branch)
{
    const struct flow_operation *operation = &graph->operations[branch];
    const struct flow_site *site = &graph->flow->sites[operation->site];
    if (operation->kind != FLOW_BRANCH || site->kind != SITE_BRANCH)
        return (struct site_range){0};
    bool falls_through = operation->key == operation->site + 1;
    if (site->target <= operation->site && falls_through)
        return (struct site_range){.first = site->target, .end = operation->site};
    if (falls_through)
        return (struct site_range){.first = site->target, .end = rejoin_of(graph, branch)};
    return (struct site_range){.first = operation->site + 1, .end = site->target};
}

uint32_t branches_find_skipped(const struct graph *graph, uint32_t branch, enum flow_site_kind kind,
                               uint32_t target)
{
    struct site_range arm = branches_skipped(graph, branch);
    for (uint32_t at = arm.first; at < arm.end; at++) {
        const struct flow_site *site = &graph->flow->sites[at];
        if (site->kind == kind && (target == ANY_TARGET || site->target == target))
            return at;
    }
    return 0;
}

// An arm that only names a variable has no operation of its own for the branch to control.
uint32_t branches_find_chooser(const struct graph *graph, uint32_t use, uint32_t input)
{
    uint32_t branch = graph->last_branch[use], site = graph->operations[use].site;
    if (branch <= input || rejoin_of(graph, branch) > site)
        return 0;
    const struct flow_site *sites = graph->flow->sites;
    bool is_on_line = sites[graph->operations[branch].site].line == sites[site].line;
    return is_on_line || rejoin_of(graph, branch) == site ? branch : 0;
}

bool branches_is_loop(const struct graph *graph, uint32_t branch)
{
    uint32_t site = graph->operations[branch].site;
    const struct flow_site *sites = graph->flow->sites;
    if (sites[site].kind != SITE_BRANCH)
        return false;
    const struct flow_site *last = &sites[sites[site].target - 1];
    return sites[site].target <= site || (last->kind == SITE_JUMP && last->target <= site);
}

bool branches_is_guard(const struct graph *graph, uint32_t branch)
{
    struct site_range arm = branches_skipped(graph, branch);
    return arm.first == graph->operations[branch].site + 1 && arm.first < arm.end &&
           graph->flow->sites[arm.end - 1].kind == SITE_EXIT;
}
