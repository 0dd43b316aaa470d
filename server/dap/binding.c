// Turns a breakpoint in a source into V8's breakpoints in the scripts that were made from it.
#include "server/dap/adapter.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

// A breakpoint on a line with no code moves down to the next that has some.
enum { FURTHEST_LINES = 200 };

struct stretch {
    struct spot from, until;
};

// The generated code that holds all of a line. It is empty if there is none.
static struct stretch stretch_of(struct source source, int line)
{
    if (source.original == OWN_TEXT)
        return (struct stretch){{line, 0}, {line + 1, 0}};
    const segment_list *segments = code_segments(source.code);
    struct stretch stretch = {{INT_MAX, 0}, {0, 0}};
    ARRAY_EACH (segment, segments) {
        if (segment->source != source.original || segment->original.line != line)
            continue;
        if (compare_spots(segment->generated, stretch.from) < 0)
            stretch.from = segment->generated;
        stretch.until = segment + 1 < segments->items + segments->count
                            ? segment[1].generated
                            : (struct spot){segment->generated.line + 1, 0};
    }
    return stretch;
}

static json_t *location_in(const struct code *code, struct spot spot)
{
    return json_pack("{so si si}", "scriptId", json_sprintf("%d", code->script), "lineNumber",
                     spot.line, "columnNumber", spot.column);
}

stopover_list stopovers_in(struct adapter *adapter, struct source source, int line)
{
    struct stretch stretch = stretch_of(source, line);
    stopover_list stopovers = {0};
    if (compare_spots(stretch.from, stretch.until) >= 0)
        return stopovers;
    const json_t *found = call(adapter, "Debugger.getPossibleBreakpoints",
                               json_pack("{so so}", "start", location_in(source.code, stretch.from),
                                         "end", location_in(source.code, stretch.until)));
    json_t *location;
    size_t index;
    json_array_foreach (json_object_get(found, "locations"), index, location) {
        struct source_spot place = source.original == OWN_TEXT
                                       ? (struct source_spot){source, spot_of(location)}
                                       : code_original(source.code, spot_of(location));
        if (place.source.original == source.original && place.spot.line == line)
            ARRAY_PUSH(&stopovers, (struct stopover){spot_of(location), place.spot});
    }
    return stopovers;
}

static bool find_stopover(struct adapter *adapter, struct source source, struct spot wanted,
                          struct stopover *chosen)
{
    bool found = false;
    for (int line = wanted.line; !found && line < wanted.line + FURTHEST_LINES; line++) {
        stopover_list stopovers = stopovers_in(adapter, source, line);
        ARRAY_EACH (stopover, &stopovers)
            if (!found && (found = compare_spots(stopover->original, wanted) >= 0))
                *chosen = *stopover;
        free(stopovers.items);
    }
    return found;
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
    append_text(&arguments, ", ''");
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
    static const char *const right_in_a_class[] = {"Private", "super", "new.target"};
    const char *condition = condition_for(adapter, wish);
    if (!*condition)
        return NULL;
    const json_t *answer = call(adapter, "Runtime.compileScript",
                                json_pack("{so ss sb}", "expression", json_text(condition),
                                          "sourceURL", "", "persistScript", false));
    const char *text = string_member(
        json_object_get(json_object_get(answer, "exceptionDetails"), "exception"), "description");
    for (size_t i = 0; text && i < COUNT_OF(right_in_a_class); i++)
        if (strstr(text, right_in_a_class[i]))
            return NULL;
    return text ? keep_text(adapter, format_text("%.*s", (int)strcspn(text, "\n"), text)) : NULL;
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
    if (!find_stopover(adapter, source, wanted, &stopover)) {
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
    *breakpoint = (struct breakpoint){breakpoint->id, breakpoint->group, breakpoint->wish,
                                      breakpoint->file, breakpoint->rule};
}
