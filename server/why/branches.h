// Works out which branch let each operation run, and which code each branch has skipped.
//
// Both runtimes lay code out in the order of its source. So the arms of a branch are ranges of
// sites, and no graph of the function's blocks is needed.
#pragma once

#include "server/why/graph.h"

// Fills in `control`, `last_branch` and `last_in_frame`.
void branches_link(struct graph *graph);

struct site_range {
    uint32_t first, end;
};

uint32_t branches_end_of_function(const struct flow *flow, uint32_t site);

// Gives the arm that a branch did not take.
struct site_range branches_skipped(const struct graph *graph, uint32_t branch);

enum { ANY_TARGET = UINT32_MAX };

// Gives the first site of that arm with this kind and target, or 0.
uint32_t branches_find_skipped(const struct graph *graph, uint32_t branch, enum flow_site_kind kind,
                               uint32_t target);

// Gives the branch of a conditional expression that has just chosen the operation's input, or 0.
uint32_t branches_find_chooser(const struct graph *graph, uint32_t use, uint32_t input);

bool branches_is_loop(const struct graph *graph, uint32_t branch);

// Says whether all that the branch did was not to leave early, as `if (bad) return` mostly does.
bool branches_is_guard(const struct graph *graph, uint32_t branch);
