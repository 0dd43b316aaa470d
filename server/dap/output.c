// The debugger's console, as an editor's `output` events.
#include "server/dap/adapter.h"

#include <stdlib.h>

// It takes `text`.
static json_t *output_of(const char *category, char *text)
{
    return json_pack("{ss so}", "category", category, "output", json_take_text(text));
}

static const char *category_of(const char *method)
{
    return text_is(method, "error") || starts_with(method, "warn") ? "stderr" : "stdout";
}

void dap_send_note(struct adapter *adapter, const char *text)
{
    dap_send_event(adapter, "output", output_of("console", format_text("%s\n", text)));
}

// Fills in the format that is the first of the values. It gives how many of them it has used.
static size_t append_format(struct buffer *out, const value_list *values)
{
    size_t used = 1;
    for (const char *at = values->items[0].plain; *at; at++) {
        bool takes_value = *at == '%' && at[1] && strchr("sdifjoOc", at[1]) && used < values->count;
        if (!takes_value) {
            buffer_append(out, at, 1);
            at += starts_with(at, "%%");
            continue;
        }
        const struct value *value = &values->items[used++];
        at++;
        if (*at != 'c') // which sets a style
            dap_append(out, *at == 's' ? value->plain : value->text);
    }
    return used;
}

static char *line_of(const value_list *values)
{
    struct buffer out = {0};
    bool has_format = values->count > 1 && values->items[0].kind == VALUE_STRING;
    for (size_t i = has_format ? append_format(&out, values) : 0; i < values->count; i++) {
        dap_append(&out, i ? " " : "");
        dap_append(&out, values->items[i].plain);
    }
    dap_append(&out, "\n");
    return (char *)out.data;
}

// VS Code empties its console at a terminal's code for that. Other editors keep all that they have
// been given, so they are only given it again if there is something new among it.
void dap_on_console_cleared(void *context, bool only_shrinks)
{
    struct adapter *adapter = context;
    if (flag_member(adapter->abilities, "supportsANSIStyling")) {
        dap_send_event(adapter, "output", output_of("console", copy_text("\x1b[2J")));
        return;
    }
    adapter->is_muted = only_shrinks;
    dap_send_note(adapter, only_shrinks ? "(some of the output above is now in the future)"
                                        : "(the output starts again here)");
}

static void send_call(struct adapter *adapter, const char *method, const value_list *values,
                      struct location location)
{
    if (text_is(method, "clear"))
        dap_on_console_cleared(adapter, false);
    else if (!adapter->is_muted)
        dap_send_event(
            adapter, "output",
            dap_with_location(adapter, output_of(category_of(method), line_of(values)), location));
}

void dap_on_console_entry(void *context, const struct console_entry *entry)
{
    struct adapter *adapter = context;
    if (entry->kind == ENTRY_CALL || entry->kind == ENTRY_LOGPOINT) {
        value_list values = debugger_entry_arguments(adapter->debugger, entry);
        send_call(adapter, entry->method, &values, entry->location);
        value_list_free(&values);
    } else if (!adapter->is_muted) {
        dap_send_event(adapter, "output",
                       output_of(entry->kind == ENTRY_STDERR ? "stderr" : "stdout",
                                 text_without_nuls(entry->text, entry->size)));
    }
}

void dap_on_console_note(void *context, const char *method, const char *text)
{
    struct adapter *adapter = context;
    if (!adapter->is_muted)
        dap_send_event(adapter, "output",
                       output_of(category_of(method), format_text("%s\n", text)));
}

void dap_on_printed(void *context, const char *method, const value_list *values)
{
    send_call(context, method, values, (struct location){0});
}
