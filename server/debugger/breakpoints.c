// Breakpoints and watchpoints.
#include "base/log.h"
#include "server/debugger/state.h"

#include <stdlib.h>

void conditions_begin_change(struct debugger *debugger)
{
    prefetch_stop(debugger);
}

void conditions_end_change(struct debugger *debugger, enum conditions_change change)
{
    struct target *target = debugger->target;
    debugger->conditions_edition++;
    if (target && target->ops->conditions_changed)
        target->ops->conditions_changed(target, change);
}

bool breakpoint_may_log(const struct debugger *debugger, const struct breakpoint *breakpoint)
{
    const struct target_ops *ops = debugger->target->ops;
    return breakpoint->log_arguments || (breakpoint->condition && ops->condition_logs &&
                                         ops->condition_logs(breakpoint->condition));
}

static char *copy_unless_empty(const char *text)
{
    return text && *text ? copy_text(text) : NULL;
}

uint32_t debugger_add_breakpoint(struct debugger *debugger, struct new_breakpoint wanted,
                                 struct error *error)
{
    if (debugger->conditions.breakpoints.count == MOST_BREAKPOINTS)
        return fail_as(error, ERROR_INVALID, "there are too many breakpoints");
    struct breakpoint *breakpoint = allocate(sizeof *breakpoint);
    *breakpoint = (struct breakpoint){
        .id = ++debugger->last_id,
        .client = wanted.client,
        .condition = copy_unless_empty(wanted.condition),
        .log_arguments = copy_unless_empty(wanted.log_arguments),
        .has_mapped_names = wanted.has_mapped_names,
        .rule = wanted.rule,
    };
    conditions_begin_change(debugger);
    ARRAY_PUSH(&debugger->conditions.breakpoints, breakpoint);
    return breakpoint->id;
}

static struct breakpoint **slot_of(const struct debugger *debugger, uint32_t id)
{
    ARRAY_EACH (slot, &debugger->conditions.breakpoints)
        if ((*slot)->id == id)
            return slot;
    return NULL;
}

struct breakpoint *debugger_find_breakpoint(const struct debugger *debugger, uint32_t id)
{
    struct breakpoint **slot = slot_of(debugger, id);
    return slot ? *slot : NULL;
}

static void site_free(struct site *site)
{
    free(site->url);
    free(site->url_regex);
    free(site->hash);
    free(site->name);
    site_forget_compiled(site);
}

static char *default_name(const struct site *site)
{
    const char *selector = site->url         ? "url"
                           : site->url_regex ? "regex"
                           : site->hash      ? "hash"
                                             : "id";
    return format_text("%s:%d:%d:%d:%s", selector, site->spot.line, site->spot.column, site->script,
                       site->url ?: site->url_regex ?: site->hash ?: "");
}

bool debugger_locate_site(struct debugger *debugger, struct site *site, location_list *locations,
                          struct error *error)
{
    struct target *target = debugger->target;
    return RETRY_IF_KILLED(error, target->ops->resolve_site(target, site, locations, error));
}

void breakpoint_forget_hits(struct debugger *debugger, struct breakpoint *breakpoint)
{
    console_entry_list_free(&breakpoint->hits);
    breakpoint->has_counted_hits = false;
    if (breakpoint_may_log(debugger, breakpoint))
        logpoints_forget(debugger);
}

bool debugger_add_site(struct debugger *debugger, uint32_t id, struct site wanted,
                       location_list *locations, struct error *error)
{
    struct breakpoint *breakpoint = debugger_find_breakpoint(debugger, id);
    ASSERT(breakpoint);
    struct site site = {
        .url = wanted.url ? copy_text(wanted.url) : NULL,
        .url_regex = wanted.url_regex ? copy_text(wanted.url_regex) : NULL,
        .hash = wanted.hash ? copy_text(wanted.hash) : NULL,
        .script = wanted.script,
        .spot = wanted.spot,
    };
    location_list unwanted = {0};
    bool is_resolved = debugger_locate_site(debugger, &site, locations ?: &unwanted, error);
    if (is_resolved)
        site_compile(debugger->target, breakpoint, &site, locations ?: &unwanted);
    free(unwanted.items);
    if (!is_resolved) {
        site_free(&site);
        return false;
    }
    site.name = site.name ?: default_name(&site);
    conditions_begin_change(debugger);
    ARRAY_PUSH(&breakpoint->sites, site);
    breakpoint_forget_hits(debugger, breakpoint);
    conditions_end_change(debugger, CHANGED_STOPS);
    return true;
}

static void remove_at(struct debugger *debugger, struct breakpoint **slot)
{
    struct breakpoint *breakpoint = *slot;
    conditions_begin_change(debugger);
    ARRAY_REMOVE(&debugger->conditions.breakpoints, slot);
    breakpoint_forget_hits(debugger, breakpoint);
    ARRAY_EACH (site, &breakpoint->sites)
        site_free(site);
    free(breakpoint->sites.items);
    free(breakpoint->condition);
    free(breakpoint->log_arguments);
    free(breakpoint);
    conditions_end_change(debugger, CHANGED_STOPS);
}

void debugger_remove_breakpoint(struct debugger *debugger, uint32_t id)
{
    struct breakpoint **slot = slot_of(debugger, id);
    if (slot)
        remove_at(debugger, slot);
}

static struct watch *open_watch(struct debugger *debugger, struct new_watchpoint wanted,
                                struct error *error)
{
    struct target *target = debugger->target;
    struct watch *watch = NULL;
    if (!point_check_owner(wanted.point, target->process->id, target->thread, error))
        return NULL;
    debugger_begin_work(debugger);
    RETRY_IF_KILLED(error, watch = target->ops->open_watch(target, wanted.point, wanted.frame,
                                                           wanted.expression, error));
    debugger_end_work(debugger);
    return watch;
}

bool debugger_can_watch(struct debugger *debugger, struct new_watchpoint wanted,
                        struct error *error)
{
    struct watch *watch = open_watch(debugger, wanted, error);
    if (!watch)
        return false;
    debugger->target->ops->close_watch(watch);
    return true;
}

uint32_t debugger_add_watchpoint(struct debugger *debugger, struct new_watchpoint wanted,
                                 struct error *error)
{
    if (debugger->conditions.watchpoints.count == MOST_WATCHPOINTS)
        return fail_as(error, ERROR_INVALID, "there are too many data breakpoints");
    struct watch *watch = open_watch(debugger, wanted, error);
    if (!watch)
        return 0;
    struct watchpoint watchpoint = {
        .id = ++debugger->last_id, .client = wanted.client, .watch = watch};
    conditions_begin_change(debugger);
    ARRAY_PUSH(&debugger->conditions.watchpoints, watchpoint);
    conditions_end_change(debugger, CHANGED_STOPS);
    return watchpoint.id;
}

static void remove_watchpoint(struct debugger *debugger, struct watchpoint *watchpoint)
{
    conditions_begin_change(debugger);
    debugger->target->ops->close_watch(watchpoint->watch);
    ARRAY_REMOVE(&debugger->conditions.watchpoints, watchpoint);
    conditions_end_change(debugger, CHANGED_STOPS);
}

void debugger_remove_watchpoints(struct debugger *debugger, uint64_t client)
{
    for (size_t i = debugger->conditions.watchpoints.count; i--;)
        if (debugger->conditions.watchpoints.items[i].client == client)
            remove_watchpoint(debugger, &debugger->conditions.watchpoints.items[i]);
}

void breakpoints_remove_client(struct debugger *debugger, uint64_t client)
{
    debugger_remove_watchpoints(debugger, client);
    for (size_t i = debugger->conditions.breakpoints.count; i--;)
        if (debugger->conditions.breakpoints.items[i]->client == client)
            remove_at(debugger, &debugger->conditions.breakpoints.items[i]);
}

static bool names_script_by_id(const struct breakpoint *breakpoint)
{
    ARRAY_EACH (site, &breakpoint->sites)
        if (site->script)
            return true;
    return false;
}

void breakpoints_leave_target(struct debugger *debugger)
{
    struct stop_conditions *conditions = &debugger->conditions;
    while (conditions->watchpoints.count)
        remove_watchpoint(debugger, conditions->watchpoints.items);
    for (size_t i = conditions->breakpoints.count; i--;) {
        struct breakpoint **slot = &conditions->breakpoints.items[i];
        ARRAY_EACH (site, &(*slot)->sites)
            site_forget_compiled(site);
        if (names_script_by_id(*slot))
            remove_at(debugger, slot);
        else
            breakpoint_forget_hits(debugger, *slot);
    }
}
