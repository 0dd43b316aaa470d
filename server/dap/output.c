// The session's console, as an editor's output events.
#include "server/dap/adapter.h"

#include <stdlib.h>
#include <string.h>

static json_t *output_of(const char *category, const char *text)
{
    return json_pack("{ss so}", "category", category, "output", json_text(text));
}

void emit_note(struct adapter *adapter, const char *text)
{
    emit(adapter, "output", output_of("console", keep_text(adapter, format_text("%s\n", text))));
}

static void append_value(struct buffer *out, const json_t *value, bool plain)
{
    char *text = value_text(value, plain);
    buffer_append(out, text, strlen(text));
    free(text);
}

// Gives how many arguments it has used.
static size_t append_format(struct buffer *out, const char *format, const json_t *arguments)
{
    size_t used = 1;
    for (const char *at = format; *at; at++) {
        bool escapes = *at == '%' && at[1] == '%';
        if (*at != '%' || !at[1] || !strchr("sdifjoOc", at[1]) ||
            used == json_array_size(arguments)) {
            buffer_append(out, at, 1);
            at += escapes;
            continue;
        }
        const json_t *argument = json_array_get(arguments, used++);
        if (*++at != 'c')
            append_value(out, argument, *at == 's');
    }
    return used;
}

static char *join_arguments(const json_t *arguments, bool ends_line)
{
    struct buffer out = {0};
    size_t count = json_array_size(arguments);
    const char *format = count > 1 ? string_member(json_array_get(arguments, 0), "value") : NULL;
    for (size_t i = format ? append_format(&out, format, arguments) : 0; i < count; i++) {
        buffer_append(&out, " ", i > 0);
        append_value(&out, json_array_get(arguments, i), true);
    }
    buffer_append(&out, "\n", ends_line);
    return (char *)out.data;
}

// VS Code empties its console at a terminal's code for that. Other editors keep all that they have
// been given, so they are only given it again if there is something new among it.
static void clear_console(struct adapter *adapter, bool only_shrinks)
{
    if (flag_member(adapter->abilities, "supportsANSIStyling"))
        emit(adapter, "output", output_of("console", "\x1b[2J"));
    else if ((adapter->muted = only_shrinks))
        emit_note(adapter, "(some of the output above is now in the future)");
    else
        emit_note(adapter, "(the output starts again here)");
}

void emit_output(struct adapter *adapter, const json_t *entry)
{
    const char *type = string_member(entry, "type"), *stream = string_member(entry, "stream");
    const json_t *arguments = json_object_get(entry, "args");
    if (starts_with(type, "clear")) {
        clear_console(adapter, flag_member(entry, "onlyShrinks"));
        return;
    }
    if (adapter->muted)
        return;
    bool is_error = starts_with(type, "error") || starts_with(type, "warning");
    char *text = join_arguments(arguments, !stream || flag_member(entry, "endsLine"));
    json_t *body = output_of(stream ? stream : is_error ? "stderr" : "stdout", text);
    free(text);
    const json_t *caller =
        json_array_get(json_object_get(json_object_get(entry, "stackTrace"), "callFrames"), 0);
    struct code *code = scripts_code(&adapter->session->scripts, inspector_location(caller).script);
    emit(adapter, "output",
         code ? with_place(adapter, body, code_original(code, inspector_spot(caller))) : body);
}
