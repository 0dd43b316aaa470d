// Turns a breakpoint in a source into V8's breakpoints in the scripts that were made from it.
#include "server/dap/adapter.h"

#include <stdlib.h>
#include <string.h>

static const json_t *ask_session(void *adapter, const char *method, json_t *params)
{
    return call(adapter, method, params);
}

struct asker asker_of(struct adapter *adapter)
{
    return (struct asker){ask_session, adapter};
}

static void append_text(struct buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text));
}

// A message has its expressions in braces, which may hold more braces.
static char *logging_condition(const char *message, const char *condition)
{
    struct buffer format = {0}, arguments = {0};
    append_text(&format, "%s"); // so that the message is a format even without any
    append_text(&arguments, ", \"\"");
    for (const char *at = message; *at; at++) {
        const char *end = at + 1;
        int depth = *at == '{';
        for (; depth && *end; end++)
            depth += (*end == '{') - (*end == '}');
        if (*at != '{' || depth || end == at + 2) {
            buffer_append(&format, *at == '%' ? "%%" : at, *at == '%' ? 2 : 1);
            continue;
        }
        append_text(&format, "%s");
        append_text(&arguments, ", (");
        buffer_append(&arguments, at + 1, (size_t)(end - at) - 2);
        append_text(&arguments, ")");
        at = end - 1;
    }
    char *quoted = json_finish(json_take_text((char *)format.data));
    char *text =
        format_text(ONLY_LOGS " if (%s\n) console.log(%s%s)",
                    condition && *condition ? condition : "true", quoted, (char *)arguments.data);
    free(arguments.data);
    free(quoted);
    return text;
}

static const char *condition_for(struct adapter *adapter, const json_t *wish)
{
    const char *message = string_member(wish, "logMessage"),
               *condition = string_member(wish, "condition");
    if (message && *message)
        return keep_text(adapter, logging_condition(message, condition));
    return condition ? condition : "";
}

// V8 takes a condition that cannot be parsed for a false one, and says nothing.
const char *syntax_error_in(struct adapter *adapter, const json_t *wish)
{
    const char *condition = condition_for(adapter, wish);
    char *text = *condition ? syntax_error_of(asker_of(adapter), condition) : NULL;
    return text ? keep_text(adapter, text) : NULL;
}

static char *set_in_v8(struct adapter *adapter, const json_t *wish, const json_t *place)
{
    json_t *params = json_deep_copy(place);
    json_object_set_new(params, "condition", json_text(condition_for(adapter, wish)));
    const char *id =
        string_member(call(adapter, "Debugger.setBreakpointByUrl", params), "breakpointId");
    return id ? copy_text(id) : NULL;
}

// By its hash it also holds for each later script with the same text.
static void add_binding(struct adapter *adapter, struct breakpoint *breakpoint,
                        struct source source, struct spot wanted)
{
    struct stopover stopover;
    if (!find_stopover(asker_of(adapter), source, wanted, &stopover)) {
        breakpoint->obstacle = "No code runs at or after this line.";
        return;
    }
    struct binding binding = {json_pack("{ss si si}", "scriptHash", source.code->hash, "lineNumber",
                                        stopover.generated.line, "columnNumber",
                                        stopover.generated.column)};
    if (breakpoint->rule.test == HIT_ALWAYS)
        binding.id = set_in_v8(adapter, breakpoint->wish, binding.place);
    if (!breakpoint->bindings.count)
        breakpoint->shown = (struct source_spot){source, stopover.original};
    ARRAY_PUSH(&breakpoint->bindings, binding);
    breakpoint->counted = false;
}

static void bind_to_functions(struct adapter *adapter, struct breakpoint *breakpoint,
                              struct source source)
{
    const char *url = source_url(source), *name = string_member(breakpoint->wish, "name");
    if (!name || !*url || starts_with(url, "node:") || strstr(url, "/node_modules/") ||
        (source.original == OWN_TEXT && source.code->originals.count))
        return;
    const char *text = json_string_value(source_content(adapter, source));
    spot_list spots = find_functions(text ? text : "", name);
    ARRAY_EACH (spot, &spots)
        add_binding(adapter, breakpoint, source, *spot);
    free(spots.items);
}

static void bind_to_line(struct adapter *adapter, struct breakpoint *breakpoint,
                         struct source source)
{
    enum likeness likeness = compare_source(adapter, source, breakpoint->file);
    if (likeness == THE_SAME)
        add_binding(adapter, breakpoint, source, spot_from_editor(adapter, breakpoint->wish));
    else if (likeness == EDITED)
        breakpoint->obstacle = "This file differs from the one that was recorded. Set the "
                               "breakpoint in the recorded one, which is under Loaded Scripts.";
}

bool bind_breakpoint(struct adapter *adapter, struct breakpoint *breakpoint)
{
    const struct scripts *scripts = &adapter->session->scripts;
    size_t before = breakpoint->bindings.count;
    for (; breakpoint->codes_tried < scripts->codes.count; breakpoint->codes_tried++)
        EACH_SOURCE (source, scripts->codes.items[breakpoint->codes_tried])
            (breakpoint->file ? bind_to_line : bind_to_functions)(adapter, breakpoint, source);
    return breakpoint->bindings.count > before;
}

void unbind_breakpoint(struct adapter *adapter, struct breakpoint *breakpoint)
{
    ARRAY_EACH (binding, &breakpoint->bindings) {
        if (binding->id)
            call(adapter, "Debugger.removeBreakpoint",
                 json_pack("{ss}", "breakpointId", binding->id));
        free(binding->id);
        json_decref(binding->place);
    }
    free(breakpoint->bindings.items);
    free(breakpoint->hits.items);
    free(breakpoint->jvm_hits.items);
    *breakpoint = (struct breakpoint){breakpoint->id, breakpoint->group, breakpoint->wish,
                                      breakpoint->file, breakpoint->rule};
}
