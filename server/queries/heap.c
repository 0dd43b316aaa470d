// Counts a heap snapshot as it streams past: a header, a few numbers for each node, and at the end
// the strings that name them.
#include "server/queries/target.h"

#include <inttypes.h>

enum { TYPE, NAME, ID, SELF_SIZE, FIELDS_READ };
enum { LONGEST_TOKEN = 1 << 20 };

struct tally {
    FILE *copy; // or NULL
    json_int_t sign;
    json_t *classes; // [count, bytes] by name

    enum { IN_HEADER, IN_NODES, PAST_NODES, BETWEEN_STRINGS, IN_STRING, IN_ESCAPE } part;
    struct buffer token; // the header, or a string
    size_t matched;      // of the key that starts the next part
    json_t *meta;
    uint32_t fields[FIELDS_READ + 1]; // the last takes all the rest
    size_t field;
    json_t *by_string; // the same, by the number of the name
    uint64_t strings;
};

static void add_to(json_t *table, const char *key, json_int_t count, json_int_t bytes)
{
    json_t *sums = json_object_get(table, key);
    if (!sums)
        json_object_set_new_nocheck(table, key, sums = json_pack("[ii]", 0, 0));
    const json_int_t more[] = {count, bytes};
    for (size_t i = 0; i < COUNT_OF(more); i++) {
        json_t *sum = json_array_get(sums, i);
        uint64_t wrapped = (uint64_t)json_integer_value(sum) + (uint64_t)more[i];
        json_integer_set(sum, (json_int_t)wrapped);
    }
}

// Classes are as DevTools has them.
static void count_node(struct tally *tally)
{
    const uint32_t *fields = tally->fields;
    char key[64];
    const char *type = json_string_value(json_array_get(
        json_array_get(json_object_get(tally->meta, "node_types"), TYPE), fields[TYPE]));
    if (!type || !strcmp(type, "synthetic"))
        return;
    bool is_named = !strcmp(type, "object") || !strcmp(type, "native");
    if (is_named)
        snprintf(key, sizeof key, "%" PRIu32, fields[NAME]);
    else
        snprintf(key, sizeof key, "(%.40s)",
                 !strcmp(type, "hidden") ? "system"
                 : !strcmp(type, "code") ? "compiled code"
                                         : type);
    add_to(is_named ? tally->by_string : tally->classes, key, tally->sign,
           tally->sign * fields[SELF_SIZE]);
}

static void name_class(struct tally *tally)
{
    char key[32];
    snprintf(key, sizeof key, "%" PRIu64, tally->strings++);
    const json_t *sums = json_object_get(tally->by_string, key);
    if (!sums)
        return;
    char *text = format_text("[%.*s\"]", (int)tally->token.size, (char *)tally->token.data);
    json_t *parsed = json_parse_loosely(text);
    const char *name = json_string_value(json_array_get(parsed, 0));
    add_to(tally->classes, name ? name : "", json_integer_value(json_array_get(sums, 0)),
           json_integer_value(json_array_get(sums, 1)));
    json_decref(parsed);
    free(text);
}

static bool completes(struct tally *tally, const char *key, char next)
{
    tally->matched = next == key[tally->matched] ? tally->matched + 1 : next == *key;
    bool is_whole = !key[tally->matched];
    if (is_whole)
        tally->matched = 0;
    return is_whole;
}

static void read_header(struct tally *tally)
{
    buffer_append(&tally->token, "]}", strlen("]}"));
    json_t *header = json_parse_loosely((char *)tally->token.data);
    tally->meta = json_incref(json_object_get(json_object_get(header, "snapshot"), "meta"));
    json_decref(header);
    tally->part = IN_NODES;
}

static void read_in_nodes(struct tally *tally, char next)
{
    uint32_t *field = &tally->fields[tally->field < FIELDS_READ ? tally->field : FIELDS_READ];
    if (next >= '0' && next <= '9')
        *field = *field * 10 + (uint32_t)(next - '0');
    if ((next == ',' || next == ']') &&
        ++tally->field == json_array_size(json_object_get(tally->meta, "node_fields"))) {
        count_node(tally);
        memset(tally->fields, 0, sizeof tally->fields);
        tally->field = 0;
    }
    if (next == ']')
        tally->part = PAST_NODES;
}

static void read_character(struct tally *tally, char next)
{
    if (tally->part == IN_STRING && next == '"') {
        name_class(tally);
        tally->part = BETWEEN_STRINGS;
        return;
    }
    if (tally->part == BETWEEN_STRINGS)
        tally->token.size = 0;
    if (tally->part != IN_NODES && tally->part != PAST_NODES && tally->token.size < LONGEST_TOKEN)
        buffer_append(&tally->token, &next, 1);
    if (tally->part == IN_HEADER && completes(tally, "\"nodes\":[", next))
        read_header(tally);
    else if (tally->part == IN_NODES)
        read_in_nodes(tally, next);
    else if (tally->part == PAST_NODES && completes(tally, "\"strings\":[", next))
        tally->part = BETWEEN_STRINGS;
    else if (tally->part == IN_STRING && next == '\\')
        tally->part = IN_ESCAPE;
    else if (tally->part == IN_ESCAPE || (tally->part == BETWEEN_STRINGS && next == '"'))
        tally->part = IN_STRING;
}

static void hear_chunk(void *context, struct message response, const void *data)
{
    (void)response;
    struct tally *tally = context;
    json_t *event = inspector_is_event(data, "HeapProfiler.addHeapSnapshotChunk")
                        ? json_parse_loosely(data)
                        : NULL;
    const char *chunk = string_member(json_object_get(event, "params"), "chunk");
    if (chunk && tally->copy)
        fputs(chunk, tally->copy);
    for (const char *at = chunk; at && *at; at++)
        read_character(tally, *at);
    json_decref(event);
}

// Unless V8 is paused, it leaves a snapshot for a later turn.
static bool add_snapshot(struct strand *strand, const char *at, struct tally tally,
                         struct error *error)
{
    struct cursor_stop stop;
    if (!strand_go_to(strand, at, &stop, error))
        return false;
    struct conversation viewer = {stop.replica, {hear_chunk, &tally}, .error = error};
    tally.by_string = json_object();
    viewer.failed = !replica_park(stop.replica, (struct message){REQUEST_PAUSE}, error);
    converse(&viewer, "HeapProfiler.takeHeapSnapshot", NULL);
    json_decref(tally.meta);
    json_decref(tally.by_string);
    free(tally.token.data);
    return conversation_end(&viewer) &&
           (tally.part == BETWEEN_STRINGS || fail(error, "V8 gave no heap snapshot"));
}

static json_t *rank(json_t *classes)
{
    json_t *rows = json_object(), *sums;
    const char *name;
    json_object_foreach (classes, name, sums)
        if (json_integer_value(json_array_get(sums, 0)) ||
            json_integer_value(json_array_get(sums, 1)))
            json_object_set_new_nocheck(rows, name,
                                        json_pack("{so sO sO}", "name", json_text(name), "count",
                                                  json_array_get(sums, 0), "bytes",
                                                  json_array_get(sums, 1)));
    return json_pack("{so}", "classes", ranked_by(rows, "bytes"));
}

json_t *answer_heap(const struct question *question, const char *at, const char *since,
                    FILE *snapshot, struct error *error)
{
    struct strand strand = strand_of(question, question->process, question->thread);
    json_t *classes = json_object();
    bool fine =
        strand_open(&strand, NULL, NULL, error) &&
        (!since || add_snapshot(&strand, since, (struct tally){NULL, -1, classes}, error)) &&
        add_snapshot(&strand, at, (struct tally){snapshot, 1, classes}, error);
    json_t *answer = fine ? rank(classes) : NULL;
    json_decref(classes);
    strand_close(&strand);
    return answer;
}
