// A logpoint writes as if it had been there from the start of the run. Its hits are found from the
// present backwards, for as many as a console shows, and are kept while the present stays near.
#include "server/debugger/state.h"

enum { MOST_HITS_KEPT = 64 * ENTRIES_SHOWN };

static void start_over(struct debugger *debugger, uint64_t tick)
{
    console_entry_list *hits = &debugger->target->console.logged;
    debugger->console_edition += hits->count > 0;
    console_entry_list_free(hits);
    debugger->logged = (struct logged_range){.from = tick, .until = tick};
}

void logpoints_forget(struct debugger *debugger)
{
    if (debugger->target)
        start_over(debugger, 0);
}

static bool collect(struct target *target, struct hit_search *search, console_entry_list *hits,
                    struct error *error)
{
    search->enough = ENTRIES_SHOWN;
    if (!target->ops->collect_hits(target, search, hits, error)) {
        console_entry_list_free(hits);
        return false;
    }
    console_number(&target->console, hits);
    return true;
}

static bool extend_forwards(struct debugger *debugger, uint64_t until, struct error *error)
{
    struct hit_search search = {.from = debugger->logged.until, .until = until};
    console_entry_list later = {0};
    if (!collect(debugger->target, &search, &later, error))
        return false;
    if (search.from > debugger->logged.until) // it had enough before it came to the old hits
        start_over(debugger, search.from);
    console_entry_list_append(&debugger->target->console.logged, &later);
    debugger->logged.until = until;
    return true;
}

static bool extend_backwards(struct debugger *debugger, struct error *error)
{
    struct console *console = &debugger->target->console;
    struct hit_search search = {.from = 1, .until = debugger->logged.from};
    console_entry_list earlier = {0};
    if (!collect(debugger->target, &search, &earlier, error))
        return false;
    debugger->console_edition += earlier.count > 0;
    console_entry_list_append(&earlier, &console->logged);
    console->logged = earlier;
    debugger->logged.from = search.from;
    return true;
}

// Only the runtime can order the hits within the present's own tick.
static bool count_passed(struct debugger *debugger, struct error *error)
{
    struct target *target = debugger->target;
    const console_entry_list *hits = &target->console.logged;
    size_t before = 0, beside = 0, passed = 0;
    ARRAY_EACH (hit, hits) {
        before += (*hit)->tick < target->present->tick;
        beside += (*hit)->tick == target->present->tick;
    }
    if (beside && !target->ops->count_passed(target, hits->items + before, beside, &passed, error))
        return false;
    debugger->logged.passed = before + passed;
    return true;
}

static bool cover_present(struct debugger *debugger, struct error *error)
{
    const struct logged_range *range = &debugger->logged;
    uint64_t now = debugger->target->present->tick;
    bool has_too_many = debugger->target->console.logged.count > MOST_HITS_KEPT;
    if (!range->until || now < range->from || (now >= range->until && has_too_many))
        start_over(debugger, now + 1);
    if (now >= range->until && !extend_forwards(debugger, now + 1, error))
        return false;
    if (!count_passed(debugger, error))
        return false;
    if (range->passed >= ENTRIES_SHOWN || range->from <= 1)
        return true;
    return extend_backwards(debugger, error) && count_passed(debugger, error);
}

static bool has_logpoints(const struct debugger *debugger)
{
    if (debugger->conditions.breakpoints_are_off || debugger->conditions.skips_all)
        return false;
    ARRAY_EACH (breakpoint, &debugger->conditions.breakpoints)
        if ((*breakpoint)->sites.count && breakpoint_may_log(debugger, *breakpoint))
            return true;
    return false;
}

void logpoints_catch_up(struct debugger *debugger)
{
    struct point now = debugger->target->present->point;
    if (point_equals(debugger->logged.counted_at, now) || !has_logpoints(debugger))
        return;
    if (cancel_is_wanted(debugger->cancel)) { // the search waits until that request has been taken
        logpoints_forget(debugger);
        return;
    }
    struct error error;
    debugger_begin_work(debugger);
    bool is_covered = RETRY_IF_KILLED(&error, cover_present(debugger, &error));
    debugger_end_work(debugger);
    if (!is_covered) {
        logpoints_forget(debugger);
        fail_context(&error, "cannot find what the logpoints would have said");
        debugger_complain(debugger, &error);
    }
    debugger->logged.counted_at = now;
}
