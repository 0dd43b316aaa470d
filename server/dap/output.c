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

// VS Code opens every entry as it comes, and shows its one variable in the text's place. So an
// entry has two references: the first gives its line, and the second its arguments. Neither takes a
// replay.
enum { REFERENCES_OF_ENTRY = 2, MOST_ENTRIES = DAP_FIRST_ENTRY_REFERENCE / REFERENCES_OF_ENTRY };

void dap_drop_entries(struct adapter *adapter)
{
    adapter->entries_dropped += adapter->entries.count;
    ARRAY_FREE(&adapter->entries);
}

// Gives 0 if the entry has nothing to open.
static int add_entry(struct adapter *adapter, const struct console_entry *entry,
                     const value_list *values)
{
    bool has_object = false;
    ARRAY_EACH (value, values)
        has_object |= value->kind == VALUE_OBJECT;
    size_t number = adapter->entries_dropped + adapter->entries.count;
    if (!has_object || !debugger_target(adapter->debugger)->ops->open_entry ||
        number >= MOST_ENTRIES)
        return 0;
    ARRAY_PUSH(&adapter->entries, entry->key);
    return DAP_FIRST_ENTRY_REFERENCE + (int)number * REFERENCES_OF_ENTRY;
}

static json_t *list_line(const struct adapter *adapter, const struct console_entry *entry,
                         int reference)
{
    value_list values = debugger_entry_arguments(adapter->debugger, entry);
    char *line = line_of(&values);
    value_list_free(&values);
    *strrchr(line, '\n') = 0;
    return json_pack("[{ss so si}]", "name", "", "value", json_take_text(line),
                     "variablesReference", reference + 1);
}

static json_t *list_arguments(struct adapter *adapter, const struct console_entry *entry)
{
    struct target *target = debugger_target(adapter->debugger);
    value_list values = target->ops->open_entry(target, entry);
    json_t *variables = json_array();
    ARRAY_EACH (value, &values) {
        json_t *fields = json_pack("{so}", "name", json_sprintf("%td", value - values.items));
        json_array_append_new(
            variables, dap_with_value(adapter, fields, "value", value, NULL, target->present->top));
    }
    value_list_free(&values);
    return variables;
}

bool dap_list_entry(struct adapter *adapter, struct dap_request *request)
{
    int reference = int_member(request->arguments, "variablesReference");
    size_t number = (size_t)(reference - DAP_FIRST_ENTRY_REFERENCE) / REFERENCES_OF_ENTRY;
    size_t index = number - adapter->entries_dropped;
    const struct console_entry *entry =
        index < adapter->entries.count ? console_find(&debugger_target(adapter->debugger)->console,
                                                      adapter->entries.items[index])
                                       : NULL;
    if (!entry)
        return fail_as(&request->error, ERROR_INVALID, "the console no longer has that entry");
    json_t *variables = reference % REFERENCES_OF_ENTRY ? list_arguments(adapter, entry)
                                                        : list_line(adapter, entry, reference);
    return dap_respond(adapter, request, json_pack("{so}", "variables", variables));
}

// VS Code empties its console at a terminal's code for that. Other editors keep all that they have
// been given, so they are only given it again if there is something new among it.
void dap_on_console_cleared(void *context, bool only_shrinks)
{
    struct adapter *adapter = context;
    if (flag_member(adapter->abilities, "supportsANSIStyling")) {
        dap_drop_entries(adapter);
        dap_send_event(adapter, "output", output_of("console", copy_text("\x1b[2J")));
        return;
    }
    if (!only_shrinks)
        dap_drop_entries(adapter);
    adapter->is_muted = only_shrinks;
    dap_send_note(adapter, only_shrinks ? "(some of the output above is now in the future)"
                                        : "(the output starts again here)");
}

// `entry` is NULL for a call that an evaluation has made.
static void send_call(struct adapter *adapter, const char *method, const value_list *values,
                      const struct console_entry *entry)
{
    if (text_is(method, "clear")) {
        dap_on_console_cleared(adapter, false);
        return;
    }
    if (adapter->is_muted)
        return;
    json_t *body = output_of(category_of(method), line_of(values));
    int reference = entry ? add_entry(adapter, entry, values) : 0;
    if (reference)
        json_object_set_new(body, "variablesReference", json_integer(reference));
    dap_send_event(adapter, "output",
                   entry ? dap_with_location(adapter, body, entry->location) : body);
}

void dap_on_console_entry(void *context, const struct console_entry *entry)
{
    struct adapter *adapter = context;
    if (entry->kind == ENTRY_CALL || entry->kind == ENTRY_LOGPOINT) {
        value_list values = debugger_entry_arguments(adapter->debugger, entry);
        send_call(adapter, entry->method, &values, entry);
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
    send_call(context, method, values, NULL);
}
