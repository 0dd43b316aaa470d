// What each client has chosen about throws, switches and ignored code, and how the choices of all
// clients become one set of stop conditions.
#include "server/debugger/state.h"

#include <stdlib.h>

enum { MOST_IGNORED_SCRIPTS = 10000 };

void choices_combine(struct debugger *debugger)
{
    static const struct ignore_list nothing;
    struct stop_conditions *conditions = &debugger->conditions;
    unsigned throws_order = 0, ignore_order = 0;
    conditions->throws = 0;
    conditions->ignore_list = &nothing;
    conditions->breakpoints_are_off = conditions->skips_all = false;
    ARRAY_EACH (client, &debugger->clients) {
        conditions->breakpoints_are_off |= client->breakpoints_are_off;
        conditions->skips_all |= client->skips_all;
        if (client->throws_order > throws_order) {
            throws_order = client->throws_order;
            conditions->throws = client->throws;
        }
        if (client->ignore_order > ignore_order) {
            ignore_order = client->ignore_order;
            conditions->ignore_list = &client->ignore_list;
        }
    }
}

static void end_choice(struct debugger *debugger, enum conditions_change change)
{
    choices_combine(debugger);
    conditions_end_change(debugger, change);
}

void debugger_set_throws(struct debugger *debugger, uint64_t id, unsigned throws)
{
    struct client *client = debugger_client(debugger, id);
    if (!throws && !client->throws)
        return;
    conditions_begin_change(debugger);
    client->throws = throws;
    client->throws_order = throws ? ++debugger->last_order : 0;
    end_choice(debugger, CHANGED_STOPS);
}

static void set_switch(struct debugger *debugger, bool *state, bool wanted)
{
    if (*state == wanted)
        return;
    conditions_begin_change(debugger);
    *state = wanted;
    logpoints_forget(debugger);
    end_choice(debugger, CHANGED_STOPS);
}

void debugger_set_breakpoints_off(struct debugger *debugger, uint64_t id, bool are_off)
{
    set_switch(debugger, &debugger_client(debugger, id)->breakpoints_are_off, are_off);
}

void debugger_set_skips_all(struct debugger *debugger, uint64_t id, bool skips)
{
    set_switch(debugger, &debugger_client(debugger, id)->skips_all, skips);
}

static bool ignores_anything(const struct ignore_list *list)
{
    return list->url_regexes.count || list->has_anonymous || list->has_runtime ||
           list->has_libraries;
}

static void replace_ignore_list(struct debugger *debugger, struct client *client,
                                const struct ignore_list *list)
{
    if (!ignores_anything(list) && !client->ignore_order)
        return;
    conditions_begin_change(debugger);
    text_list_free(&client->ignore_list.url_regexes);
    client->ignore_list = *list;
    client->ignore_list.url_regexes = (text_list){0};
    ARRAY_EACH (pattern, &list->url_regexes)
        ARRAY_PUSH(&client->ignore_list.url_regexes, copy_text(*pattern));
    client->ignore_order = ignores_anything(list) ? ++debugger->last_order : 0;
    end_choice(debugger, CHANGED_IGNORING);
}

bool debugger_set_ignore_list(struct debugger *debugger, uint64_t id,
                              const struct ignore_list *list, struct error *error)
{
    struct target *target = debugger->target;
    if (list->url_regexes.count &&
        !RETRY_IF_KILLED(error, target->ops->check_ignore_list(target, list, error)))
        return false;
    replace_ignore_list(debugger, debugger_client(debugger, id), list);
    return true;
}

// A client or a script of 0 stands for any.
static void remove_ranges(struct debugger *debugger, uint64_t client, int script)
{
    for (size_t i = debugger->conditions.ignored_ranges.count; i--;) {
        struct ignored_ranges *ranges = &debugger->conditions.ignored_ranges.items[i];
        if ((client && ranges->client != client) || (script && ranges->script != script))
            continue;
        conditions_begin_change(debugger);
        free(ranges->edges.items);
        ARRAY_REMOVE(&debugger->conditions.ignored_ranges, ranges);
        conditions_end_change(debugger, CHANGED_IGNORING);
    }
}

static bool check_ranges(const struct debugger *debugger, struct ignored_ranges ranges,
                         struct error *error)
{
    if (!scripts_find(&debugger->target->scripts, ranges.script))
        return fail_as(error, ERROR_INVALID, "there is no such script");
    for (size_t i = 1; i < ranges.edges.count; i++)
        if (spot_compare(ranges.edges.items[i - 1], ranges.edges.items[i]) >= 0)
            return fail_as(error, ERROR_INVALID, "the ignored ranges are not in order");
    return debugger->conditions.ignored_ranges.count < MOST_IGNORED_SCRIPTS ||
           fail_as(error, ERROR_INVALID, "too many scripts have ignored ranges");
}

bool debugger_set_ignored_ranges(struct debugger *debugger, struct ignored_ranges ranges,
                                 struct error *error)
{
    if (!check_ranges(debugger, ranges, error))
        return false;
    remove_ranges(debugger, ranges.client, ranges.script);
    if (!ranges.edges.count)
        return true;
    struct ignored_ranges copy = {.client = ranges.client, .script = ranges.script};
    ARRAY_EACH (edge, &ranges.edges)
        ARRAY_PUSH(&copy.edges, *edge);
    conditions_begin_change(debugger);
    ARRAY_PUSH(&debugger->conditions.ignored_ranges, copy);
    conditions_end_change(debugger, CHANGED_IGNORING);
    return true;
}

void choices_leave_target(struct debugger *debugger)
{
    remove_ranges(debugger, 0, 0);
}

void debugger_set_async_depth(struct debugger *debugger, int depth)
{
    if (depth == debugger->conditions.async_depth)
        return;
    conditions_begin_change(debugger);
    debugger->conditions.async_depth = depth;
    conditions_end_change(debugger, CHANGED_ASYNC_DEPTH);
}

void debugger_reset_client(struct debugger *debugger, uint64_t id)
{
    breakpoints_remove_client(debugger, id);
    remove_ranges(debugger, id, 0);
    replace_ignore_list(debugger, debugger_client(debugger, id), &(struct ignore_list){0});
    debugger_set_throws(debugger, id, 0);
    debugger_set_breakpoints_off(debugger, id, false);
    debugger_set_skips_all(debugger, id, false);
}
