// Hit counts. They count from the start of the run, so all the hits of a breakpoint that has a rule
// are found once, as a logpoint's are. The target then stops at those that meet the rule.
#include "server/debugger/state.h"

#include <stdlib.h>

enum { MOST_HITS = 1000000 };

static bool meets(struct hit_rule rule, size_t count)
{
    switch (rule.test) {
    case HIT_EQUAL:
        return count == rule.number;
    case HIT_BELOW:
        return count < rule.number;
    case HIT_ABOVE:
        return count > rule.number;
    default:
        return count % rule.number == 0;
    }
}

static bool count_once(struct target *target, struct breakpoint *breakpoint, struct error *error)
{
    struct hit_search search = {
        .breakpoint = breakpoint, .from = 1, .until = END_OF_TIME, .enough = MOST_HITS + 1};
    console_entry_list all = {0};
    bool is_fine = target->ops->collect_hits(target, &search, &all, error) &&
                   (all.count <= MOST_HITS ||
                    fail(error, "it is hit over %d times; use a condition instead", MOST_HITS));
    for (size_t i = 0; i < all.count; i++) {
        if (is_fine && meets(breakpoint->rule, i + 1))
            ARRAY_PUSH(&breakpoint->hits, all.items[i]);
        else
            free(all.items[i]);
    }
    free(all.items);
    return is_fine;
}

void hits_count(struct debugger *debugger)
{
    struct target *target = debugger->target;
    ARRAY_EACH (slot, &debugger->conditions.breakpoints) {
        struct breakpoint *breakpoint = *slot;
        if (breakpoint->rule.test == HIT_ALWAYS || breakpoint->has_counted_hits ||
            !breakpoint->sites.count)
            continue;
        struct error error;
        conditions_begin_change(debugger);
        breakpoint->has_counted_hits =
            RETRY_IF_KILLED(&error, count_once(target, breakpoint, &error));
        if (breakpoint->has_counted_hits)
            continue;
        if (error.code == ERROR_INTERRUPTED)
            return;
        char *place = breakpoint_describe_place(debugger, breakpoint);
        fail_context(&error, "cannot count the hits of the breakpoint at %s", place);
        free(place);
        debugger_complain(debugger, &error);
    }
}
