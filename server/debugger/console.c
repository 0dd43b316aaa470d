// Keeps each client's console in step with the present.
#include "server/debugger/state.h"

#include <stdlib.h>

static void note_to(const struct client *client, const char *method, const char *text)
{
    if (client->shows_console && client->ops->console_note)
        client->ops->console_note(client->context, method, text);
}

void debugger_note(struct debugger *debugger, const char *method, const char *text)
{
    ARRAY_EACH (client, &debugger->clients)
        note_to(client, method, text);
}

void debugger_complain(struct debugger *debugger, const struct error *error)
{
    if (debugger->options.on_error)
        debugger->options.on_error(debugger->options.context, error->text);
    TELL_CLIENTS(debugger, complained, error->text);
    char *line = format_text("reprise: %s", error->text);
    debugger_note(debugger, "error", line);
    free(line);
}

void console_tell_printed(void *context, const char *method, const value_list *values)
{
    struct debugger *debugger = context;
    ARRAY_EACH (client, &debugger->clients)
        if (client->shows_console && client->ops->printed)
            client->ops->printed(client->context, method, values);
}

// Takes the last entry off what lies between `from` and `*until`.
static const struct console_entry *
take_last(const struct console *console, struct console_extent from, struct console_extent *until)
{
    bool is_logged = until->logged > from.logged &&
                     (until->written == from.written ||
                      console->logged.items[until->logged - 1]->entries_before >= until->written);
    return is_logged ? console->logged.items[--until->logged]
                     : console->written.items[--until->written];
}

static void send_entries(const struct console *console, const struct client *client,
                         struct console_extent until)
{
    const struct console_entry *latest_first[ENTRIES_SHOWN];
    struct console_extent from = client->shown;
    size_t count = 0, waiting = until.written - from.written + until.logged - from.logged;
    while (count < waiting && count < ENTRIES_SHOWN)
        latest_first[count++] = take_last(console, from, &until);
    if (count < waiting)
        note_to(client, "info",
                "(earlier entries are left out here; the timeline has all of the output)");
    while (count--)
        if (latest_first[count]->size) // A write is left empty if it only repeats earlier calls.
            client->ops->console_entry(client->context, latest_first[count]);
}

static void update_client(const struct target *target, struct client *client,
                          struct console_extent now)
{
    struct console_extent *shown = &client->shown;
    bool is_same_edition = shown->edition == now.edition;
    if ((shown->written || shown->logged) &&
        (!is_same_edition || shown->written > now.written || shown->logged > now.logged)) {
        client->ops->console_cleared(client->context, is_same_edition);
        *shown = (struct console_extent){0};
    }
    if (target->console.is_full && shown->written < now.written &&
        now.written < target->present->console_entries)
        note_to(client, "warn",
                "reprise: the program has said more than can be kept, so this console ends before "
                "the present");
    send_entries(&target->console, client, now);
    *shown = now;
}

void console_update(struct debugger *debugger)
{
    bool is_shown = false;
    ARRAY_EACH (client, &debugger->clients)
        is_shown |= client->shows_console;
    if (!is_shown)
        return;
    logpoints_catch_up(debugger);
    const struct target *target = debugger->target;
    size_t written = target->present->console_entries, kept = target->console.written.count;
    struct console_extent now = {.written = written < kept ? written : kept,
                                 .logged = debugger->logged.passed,
                                 .edition = debugger->console_edition};
    ARRAY_EACH (client, &debugger->clients)
        if (client->shows_console)
            update_client(target, client, now);
}

void debugger_show_console(struct debugger *debugger, uint64_t id, bool shows)
{
    struct client *client = debugger_client(debugger, id);
    client->shows_console = shows;
    if (shows)
        console_update(debugger);
    else
        client->shown = (struct console_extent){0};
}
