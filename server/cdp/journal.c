#include "base/json_text.h"
#include "server/cdp/session.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 512 << 20 };

struct entry *entry_of(struct message report, const void *data)
{
    size_t size = report.size - sizeof(struct saying);
    struct entry *entry = allocate(sizeof *entry + size + 1);
    memcpy(&entry->saying, data, sizeof entry->saying);
    memcpy(entry->data, (const char *)data + sizeof entry->saying, size);
    entry->text = entry->data;
    if (entry->saying.how == SAID_BY_LOGPOINT) {
        entry->condition = entry->data;
        entry->text += strlen(entry->data) + 1;
    }
    entry->size = size - (size_t)(entry->text - entry->data);
    return entry;
}

void entries_free(entry_list *entries)
{
    ARRAY_EACH (entry, entries)
        free(*entry);
    free(entries->items);
    *entries = (entry_list){0};
}

entry_list entries_joined(entry_list first, entry_list second)
{
    ARRAY_EACH (entry, &second)
        ARRAY_PUSH(&first, *entry);
    free(second.items);
    return first;
}

void journal_hear(struct journal *journal, struct message report, const void *data)
{
    struct entry *entry = journal->bytes < MOST_BYTES ? entry_of(report, data) : NULL;
    if (!entry || entry->condition || entry->saying.said_before != journal->said.count) {
        free(entry);
        return;
    }
    entry->key = journal->said.count;
    journal->bytes += sizeof *entry + entry->size;
    ARRAY_PUSH(&journal->said, entry);
}

void journal_forget(struct journal *journal)
{
    witnesses_free(journal);
    entries_free(&journal->said);
    entries_free(&journal->logged);
    *journal = (struct journal){.edition = journal->edition + 1,
                                .witnesses_ever = journal->witnesses_ever};
}

// A console ends each entry with a new line. An editor needs to know whether the program did.
static json_t *describe_write(const struct entry *entry)
{
    bool ends_line = entry->size && entry->text[entry->size - 1] == '\n';
    char *text = text_without_nuls(entry->text, entry->size - ends_line);
    json_t *params = console_line("log", text);
    json_object_set_new(params, "stream",
                        json_string(entry->saying.how == SAID_TO_STDERR ? "stderr" : "stdout"));
    json_object_set_new(params, "endsLine", json_boolean(ends_line));
    free(text);
    return params;
}

static json_t *describe_call(const struct session *session, const struct entry *entry)
{
    const struct saying *saying = &entry->saying;
    char *arguments = name_said_objects(entry), script[16];
    json_t *list = json_parse_loosely(arguments);
    json_t *params = json_pack(
        "{so so}", "type", json_text(strcmp(saying->method, "warn") ? saying->method : "warning"),
        "args", list ? list : json_array());
    snprintf(script, sizeof script, "%d", saying->caller.script);
    const struct code *code = scripts_code(&session->scripts, saying->caller.script);
    if (code)
        json_object_set_new(params, "stackTrace",
                            json_pack("{s[{ss ss so si si}]}", "callFrames", "functionName", "",
                                      "scriptId", script, "url", json_text(code->url), "lineNumber",
                                      saying->caller.line, "columnNumber", saying->caller.column));
    free(arguments);
    return params;
}

// Takes the last entry off what lies between `from` and `*to`.
static const struct entry *take_last(const struct journal *journal, struct shown from,
                                     struct shown *to)
{
    bool logged = to->logged > from.logged &&
                  (to->said == from.said ||
                   journal->logged.items[to->logged - 1]->saying.said_before >= to->said);
    return logged ? journal->logged.items[--to->logged] : journal->said.items[--to->said];
}

static void send_between(struct session *session, uint64_t client, struct shown from,
                         struct shown to)
{
    const struct entry *latest_first[ENTRIES_SHOWN];
    size_t count = 0, waiting = to.said - from.said + to.logged - from.logged;
    while (count < waiting && count < ENTRIES_SHOWN)
        latest_first[count++] = take_last(&session->journal, from, &to);
    if (count < waiting)
        tell_console(session, client,
                     console_line("info", "reprise: earlier entries are left out here; the "
                                          "timeline has all of the output"));
    while (count--) {
        const struct entry *entry = latest_first[count];
        bool is_write = entry->saying.how == SAID_TO_STDOUT || entry->saying.how == SAID_TO_STDERR;
        tell_console(session, client,
                     is_write ? describe_write(entry) : describe_call(session, entry));
    }
}

// No single entry can be taken back, so a console that has too many is filled anew.
void journal_show(struct session *session)
{
    const struct journal *journal = &session->journal;
    const struct replica *present =
        session->scene.jvm ? session->viewer : cursor_present(session->scene.cursor)->replica;
    uint64_t said = present ? replica_status(present).console_entries : 0;
    struct shown now = {said < journal->said.count ? said : journal->said.count,
                        journal->logged_so_far, journal->edition};
    ARRAY_EACH (client, &session->clients) {
        struct shown *shown = &client->shown;
        if (!client->has_runtime)
            continue;
        if ((shown->said || shown->logged) &&
            (shown->edition != now.edition || shown->said > now.said ||
             shown->logged > now.logged)) {
            json_t *clearing = console_line("clear", "console.clear");
            json_object_set_new(clearing, "onlyShrinks",
                                json_boolean(shown->edition == now.edition));
            tell_console(session, client->id, clearing);
            *shown = (struct shown){0};
        }
        if (shown->said < now.said && said > now.said && journal->bytes >= MOST_BYTES)
            tell_console(session, client->id,
                         console_line("warning", "reprise: the program has said more than can be "
                                                 "kept, so this console ends before the present"));
        send_between(session, client->id, *shown, now);
        *shown = now;
    }
}
