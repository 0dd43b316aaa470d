// The objects in a console's entries. One that is in the entry itself is "said:KEY:ORDINAL", and
// any that a witness gives out later is "seen:SERIAL:" and V8's own id.
#include "base/json_text.h"
#include "server/cdp/interrupt.h"
#include "server/cdp/session.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WITNESSES = 16 };

// V8 escapes the quotes in a text, so this is only ever a key.
static const char id_key[] = "\"objectId\":\"";

// Puts `prefix` before each id, or with `by_ordinal` before its ordinal.
static char *rename_objects(const char *text, const char *prefix, bool by_ordinal)
{
    struct buffer out = {0};
    for (size_t ordinal = 0; strstr(text, id_key); ordinal++) {
        const char *id = strstr(text, id_key) + strlen(id_key);
        char *name = by_ordinal ? format_text("%s%zu", prefix, ordinal) : copy_text(prefix);
        buffer_append(&out, text, (size_t)(id - text));
        buffer_append(&out, name, strlen(name));
        free(name);
        text = by_ordinal ? strchrnul(id, '"') : id;
    }
    buffer_append(&out, text, strlen(text));
    return (char *)out.data;
}

char *name_said_objects(const struct entry *entry)
{
    char *prefix = format_text("said:%" PRIu64 ":", entry->key);
    char *text = rename_objects(entry->text, prefix, true);
    free(prefix);
    return text;
}

static void hear_objects(void *context, struct message report, const void *data)
{
    text_list *objects = context;
    struct entry *entry = report.type == RESPONSE_SAID ? entry_of(report, data) : NULL;
    for (const char *at = entry ? entry->text : ""; (at = strstr(at, id_key));) {
        at += strlen(id_key);
        ARRAY_PUSH(objects, format_text("%.*s", (int)strcspn(at, "\""), at));
    }
    free(entry);
}

static struct witness take_out(struct journal *journal, struct witness *witness)
{
    struct witness taken = *witness, *end = journal->witnesses.items + --journal->witnesses.count;
    memmove(witness, witness + 1, (size_t)(end - witness) * sizeof *witness);
    return taken;
}

static void dismiss(struct journal *journal, struct witness *witness)
{
    struct witness taken = take_out(journal, witness);
    replica_free(taken.replica);
    text_list_free(&taken.objects);
}

void witnesses_free(struct journal *journal)
{
    while (journal->witnesses.count)
        dismiss(journal, journal->witnesses.items);
    free(journal->witnesses.items);
}

static const struct entry *find_entry(const struct journal *journal, uint64_t key)
{
    if (key < journal->said.count)
        return journal->said.items[key];
    ARRAY_EACH (entry, &journal->logged)
        if ((*entry)->key == key)
            return *entry;
    return NULL;
}

static bool summon(struct session *session, const struct entry *entry, struct witness *witness,
                   struct error *error)
{
    *witness = (struct witness){entry->key, ++session->journal.witnesses_ever};
    forecast_stop(session);
    interrupt_allow();
    witness->replica = cursor_witness(session->scene.cursor, &entry->saying, entry->condition,
                                      (struct observer){hear_objects, &witness->objects}, error);
    interrupt_forbid();
    if (!witness->replica)
        text_list_free(&witness->objects);
    return witness->replica;
}

struct name {
    bool said;
    uint64_t number;
    const char *rest;
};

static bool parse_name(const char *id, struct name *name)
{
    char *end;
    if (!(name->said = starts_with(id, "said:")) && !starts_with(id, "seen:"))
        return false;
    name->number = strtoull(id + strlen("said:"), &end, 10);
    name->rest = end + 1;
    return *end == ':';
}

static bool is_of(const struct witness *witness, struct name name)
{
    return name.number == (name.said ? witness->key : witness->serial);
}

// It becomes the last of the list.
static struct witness *find_witness(struct session *session, struct name name, struct error *error)
{
    struct journal *journal = &session->journal;
    struct witness found = {0};
    ARRAY_EACH (witness, &journal->witnesses)
        if (!found.replica && is_of(witness, name) && !replica_is_lost(witness->replica))
            found = take_out(journal, witness);
    const struct entry *entry = name.said ? find_entry(journal, name.number) : NULL;
    fail(error, "that object is no longer at hand; fold its entry and open it again");
    if (!found.replica && !(entry && RETRY_IF_KILLED(error, summon(session, entry, &found, error))))
        return NULL;
    if (journal->witnesses.count == MOST_WITNESSES)
        dismiss(journal, journal->witnesses.items);
    ARRAY_PUSH(&journal->witnesses, found);
    return &journal->witnesses.items[journal->witnesses.count - 1];
}

static void restore_id(const struct witness *witness, json_t *object, const char *member)
{
    struct name name;
    if (!parse_name(string_member(object, member), &name) || !is_of(witness, name))
        return;
    size_t ordinal = strtoull(name.rest, NULL, 10);
    if (!name.said || ordinal < witness->objects.count)
        json_object_set_new(object, member,
                            json_string(name.said ? witness->objects.items[ordinal] : name.rest));
}

static char *question_witness(const struct witness *witness, const struct request *request,
                              const char *member, struct error *error)
{
    json_t *params = json_deep_copy(request->params), *argument;
    size_t index;
    restore_id(witness, params, member);
    json_array_foreach (json_object_get(params, "arguments"), index, argument)
        restore_id(witness, argument, "objectId");
    json_t *message =
        json_pack("{sI ss so}", "id", request->id, "method", request->method, "params", params);
    char *text = json_finish(message), *answer = NULL;
    fail(error, "that would have to wait, and time stands still in a replay");
    interrupt_allow();
    inspector_ask(witness->replica, text, &answer, (struct observer){0}, error);
    interrupt_forbid();
    free(text);
    return answer;
}

bool ask_witness(struct session *session, const struct request *request)
{
    const char *member =
        json_object_get(request->params, "errorObjectId") ? "errorObjectId" : "objectId";
    struct name name;
    if (!parse_name(string_member(request->params, member), &name))
        return false;
    if (!strcmp(request->method, "Runtime.releaseObject")) {
        reply_empty(session, request);
        return true;
    }
    struct error error;
    struct witness *witness = find_witness(session, name, &error);
    char *answer = witness ? question_witness(witness, request, member, &error) : NULL;
    if (!answer) {
        if (witness)
            dismiss(&session->journal, witness);
        reply_error(session, request, CDP_FAILED, error.text);
        return true;
    }
    char *prefix = format_text("seen:%" PRIu64 ":", witness->serial);
    char *renamed = rename_objects(answer, prefix, false);
    send_text(session, request->client,
              flag_member(request->params, "returnByValue") ? answer : renamed);
    free(renamed);
    free(prefix);
    free(answer);
    return true;
}
