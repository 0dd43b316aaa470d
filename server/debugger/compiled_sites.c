// A breakpoint's expressions have names as they were written. The target rewrites them for each
// script that a site stands in, which only the main thread may ask of it, so the site keeps them.
#include "base/text.h"
#include "server/debugger/state.h"

#include <stdlib.h>

void site_forget_compiled(struct site *site)
{
    ARRAY_EACH (compiled, &site->compiled) {
        free(compiled->hash);
        free(compiled->condition);
        free(compiled->log_arguments);
    }
    ARRAY_FREE(&site->compiled);
}

static bool may_need_compiling(const struct target *target, const struct breakpoint *breakpoint)
{
    return target->ops->compile_expression && (breakpoint->condition || breakpoint->log_arguments);
}

// `written` may be NULL.
static char *compile(struct target *target, const struct breakpoint *breakpoint,
                     struct location location, const char *written)
{
    return written ? target->ops->compile_expression(target, location, written,
                                                     breakpoint->has_mapped_names)
                   : NULL;
}

static bool differs(const char *compiled, const char *written)
{
    return written && !text_is(compiled, written);
}

static bool has_hash(const struct site *site, const char *hash)
{
    ARRAY_EACH (compiled, &site->compiled)
        if (text_is(compiled->hash, hash))
            return true;
    return false;
}

void site_compile(struct target *target, const struct breakpoint *breakpoint, struct site *site,
                  const location_list *locations)
{
    bool has_changed = false;
    for (size_t i = 0; may_need_compiling(target, breakpoint) && i < locations->count; i++) {
        struct location location = locations->items[i];
        const struct code *code = scripts_code(&target->scripts, location.script);
        if (has_hash(site, code->hash))
            continue;
        struct compiled_expressions compiled = {
            .hash = copy_text(code->hash),
            .condition = compile(target, breakpoint, location, breakpoint->condition),
            .log_arguments = compile(target, breakpoint, location, breakpoint->log_arguments)};
        has_changed |= differs(compiled.condition, breakpoint->condition) ||
                       differs(compiled.log_arguments, breakpoint->log_arguments);
        ARRAY_PUSH(&site->compiled, compiled);
    }
    if (!has_changed)
        site_forget_compiled(site);
}

static void compile_again(struct debugger *debugger, struct breakpoint *breakpoint,
                          struct site *site)
{
    location_list locations = {0};
    struct error error;
    struct site fresh = {0};
    if (debugger_locate_site(debugger, site, &locations, &error))
        site_compile(debugger->target, breakpoint, &fresh, &locations);
    else
        debugger_complain(debugger, &error);
    free(locations.items);
    if (fresh.compiled.count <= site->compiled.count) {
        site_forget_compiled(&fresh);
        return;
    }
    conditions_begin_change(debugger);
    // A search may have come to the new script, and have tried the names as they were written.
    failed_conditions_drop(&debugger->target->failed_conditions, breakpoint->id);
    site_forget_compiled(site);
    site->compiled = fresh.compiled;
    breakpoint_forget_hits(debugger, breakpoint);
    conditions_end_change(debugger, CHANGED_STOPS);
}

void sites_compile_for_new_scripts(struct debugger *debugger, size_t first)
{
    const struct target *target = debugger->target;
    bool has_map = false;
    for (size_t i = first; i < target->scripts.list.count; i++)
        has_map |= target->scripts.list.items[i]->code->originals.count > 0;
    ARRAY_EACH (breakpoint, &debugger->conditions.breakpoints)
        ARRAY_EACH (site, &(*breakpoint)->sites)
            if (may_need_compiling(target, *breakpoint) && (has_map || site->compiled.count))
                compile_again(debugger, *breakpoint, site);
}
