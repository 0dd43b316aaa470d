// Turns an editor's breakpoint in a source into one of the debugger's, which has a site in each
// script that was made from that source.
#include "server/dap/adapter.h"

#include "server/debugger/client.h"

#include <stdlib.h>

static uint32_t add_to_debugger(struct adapter *adapter, const struct dap_breakpoint *breakpoint,
                                struct error *error)
{
    char *log_arguments = dap_log_arguments(breakpoint->options);
    struct new_breakpoint added = {
        .client = adapter->client,
        .condition = string_member(breakpoint->options, "condition"),
        .log_arguments = log_arguments,
        .rule = breakpoint->rule,
    };
    uint32_t id = debugger_add_breakpoint(adapter->debugger, added, error);
    free(log_arguments);
    return id;
}

// The site names a hash, so that it also holds for each later script with the same text.
static bool add_site(struct adapter *adapter, struct dap_breakpoint *breakpoint,
                     struct source source, struct breakable breakable, struct error *error)
{
    uint32_t id = breakpoint->bound ?: add_to_debugger(adapter, breakpoint, error);
    struct site site = {.hash = source.code->hash, .spot = breakable.generated};
    if (!id)
        return false;
    bool added = debugger_add_site(adapter->debugger, id, site, NULL, error);
    if (breakpoint->bound)
        return added;
    if (!added) {
        debugger_remove_breakpoint(adapter->debugger, id);
        return false;
    }
    breakpoint->bound = id;
    breakpoint->shown = (struct source_spot){.source = source, .spot = breakable.original};
    return true;
}

static void bind_at(struct adapter *adapter, struct dap_breakpoint *breakpoint,
                    struct source source, struct spot wanted)
{
    struct breakable breakable;
    struct error error;
    bool found = debugger_find_breakable(adapter->debugger, source, wanted, &breakable, &error);
    if (!found && error.code == ERROR_INVALID) {
        breakpoint->obstacle = "No code runs at or after this line.";
    } else if (!found || !add_site(adapter, breakpoint, source, breakable, &error)) {
        breakpoint->obstacle = "This breakpoint could not be set. The console says why.";
        fail_context(&error, "cannot set a breakpoint on line %d", wanted.line + 1);
        debugger_complain(adapter->debugger, &error);
    }
}

// Only the user's own sources are searched, and not what a compiler made of them.
static void bind_to_functions(struct adapter *adapter, struct dap_breakpoint *breakpoint,
                              struct source source)
{
    const char *url = source_url(source), *name = string_member(breakpoint->options, "name");
    bool is_compiled = source.original == OWN_TEXT && source.code->originals.count;
    if (!name || !*url || source.code->kind != CODE_PROGRAM || is_compiled ||
        source_is_library(source))
        return;
    json_t *text = dap_source_text(adapter, source);
    spot_list spots = dap_find_functions(json_string_value(text) ?: "", name);
    ARRAY_EACH (spot, &spots)
        bind_at(adapter, breakpoint, source, *spot);
    free(spots.items);
    json_decref(text);
}

static void bind_to_line(struct adapter *adapter, struct dap_breakpoint *breakpoint,
                         struct source source)
{
    enum dap_likeness likeness = dap_compare_source(adapter, source, breakpoint->file);
    if (likeness == FILE_THE_SAME)
        bind_at(adapter, breakpoint, source, dap_read_spot(adapter, breakpoint->options));
    else if (likeness == FILE_EDITED)
        breakpoint->obstacle = "This file differs from the one that was recorded. Set the "
                               "breakpoint in the recorded one, which is under Loaded Scripts.";
}

void dap_bind(struct adapter *adapter, struct dap_breakpoint *breakpoint)
{
    const struct scripts *scripts = dap_scripts(adapter);
    while (breakpoint->codes_tried < scripts->codes.count) {
        struct code *code = scripts->codes.items[breakpoint->codes_tried++];
        EACH_SOURCE (source, code) {
            if (breakpoint->file)
                bind_to_line(adapter, breakpoint, source);
            else
                bind_to_functions(adapter, breakpoint, source);
        }
    }
}

void dap_unbind(struct adapter *adapter, struct dap_breakpoint *breakpoint)
{
    debugger_remove_breakpoint(adapter->debugger, breakpoint->bound);
    breakpoint->bound = 0;
    breakpoint->codes_tried = 0;
    breakpoint->obstacle = NULL;
}
