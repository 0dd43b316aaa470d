// Counts a heap snapshot as it streams past. V8 writes a line for each node, and at the end one for
// each string.
#include "server/questions/strand.h"

#include <inttypes.h>

enum { TYPE, NAME, ID, SELF_SIZE, FIELDS_READ };
enum { LONGEST_LINE = 1 << 20 };

struct tally {
    FILE *copy; // or NULL
    json_int_t sign;
    json_t *classes; // [count, bytes] by name

    struct buffer line;
    enum { IN_HEADER, IN_NODES, PAST_NODES, IN_STRINGS } part;
    json_t *header;
    json_t *by_string; // the same, by the number of the name
    uint64_t strings;
};

static void add_to(json_t *table, const char *key, json_int_t count, json_int_t bytes)
{
    json_t *sums = json_object_get(table, key);
    if (!sums)
        json_object_set_new_nocheck(table, key, sums = json_pack("[ii]", 0, 0));
    const json_int_t more[] = {count, bytes};
    for (size_t i = 0; i < COUNT_OF(more); i++)
        json_integer_set(json_array_get(sums, i),
                         (json_int_t)((uint64_t)json_integer_value(json_array_get(sums, i)) +
                                      (uint64_t)more[i]));
}

// Classes are as DevTools has them.
static void count_node(struct tally *tally, const char *line)
{
    uint32_t fields[FIELDS_READ];
    char *at = (char *)line, key[64];
    for (int i = 0; i < FIELDS_READ; i++)
        fields[i] = (uint32_t)strtoul(at + (*at == ','), &at, 10);
    const json_t *meta = json_object_get(json_object_get(tally->header, "snapshot"), "meta");
    const char *type = json_string_value(
        json_array_get(json_array_get(json_object_get(meta, "node_types"), TYPE), fields[TYPE]));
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

static void name_class(struct tally *tally, const char *line)
{
    char key[32];
    snprintf(key, sizeof key, "%" PRIu64, tally->strings++);
    const json_t *sums = json_object_get(tally->by_string, key);
    if (!sums)
        return;
    const char *end = strrchr(line, '"');
    char *text = format_text("[%.*s]", end ? (int)(end + 1 - line) : 0, line);
    json_t *parsed = message_parse(text);
    const char *name = json_string_value(json_array_get(parsed, 0));
    add_to(tally->classes, name ? name : "", json_integer_value(json_array_get(sums, 0)),
           json_integer_value(json_array_get(sums, 1)));
    json_decref(parsed);
    free(text);
}

static const char *past(const char *line, const char *key)
{
    return starts_with(line, key) ? line + strlen(key) : NULL;
}

static void read_line(struct tally *tally, const char *line)
{
    const char *rest;
    if (tally->part == IN_HEADER && !tally->header) {
        char *closed = format_text("%s\"\":0}", line);
        tally->header = message_parse(closed);
        free(closed);
    } else if (tally->part == IN_HEADER && (rest = past(line, "\"nodes\":["))) {
        tally->part = IN_NODES;
        count_node(tally, rest);
    } else if (tally->part == IN_NODES && *line == ']') {
        tally->part = PAST_NODES;
    } else if (tally->part == IN_NODES) {
        count_node(tally, line);
    } else if (tally->part == PAST_NODES && (rest = past(line, "\"strings\":["))) {
        tally->part = IN_STRINGS;
        name_class(tally, rest);
    } else if (tally->part == IN_STRINGS) {
        name_class(tally, line);
    }
}

static void read_text(struct tally *tally, const char *text)
{
    for (const char *end; *text; text = *end ? end + 1 : end) {
        end = strchrnul(text, '\n');
        if (tally->line.size < LONGEST_LINE)
            buffer_append(&tally->line, text, (size_t)(end - text));
        if (*end) {
            read_line(tally, (char *)tally->line.data);
            tally->line.size = 0;
        }
    }
}

static void hear_chunk(void *context, struct message report, const void *data)
{
    (void)report;
    struct tally *tally = context;
    json_t *event =
        is_event(data, "HeapProfiler.addHeapSnapshotChunk") ? message_parse(data) : NULL;
    const char *chunk = string_member(json_object_get(event, "params"), "chunk");
    if (chunk && tally->copy)
        fputs(chunk, tally->copy);
    if (chunk)
        read_text(tally, chunk);
    json_decref(event);
}

// Unless V8 is paused, it leaves a snapshot for a later turn.
static bool add_snapshot(struct strand *strand, const char *at, struct tally tally,
                         struct error *error)
{
    struct stop stop;
    if (!strand_go_to(strand, at, &stop, error))
        return false;
    struct conversation viewer = {stop.replica, {hear_chunk, &tally}, .error = error};
    tally.by_string = json_object();
    viewer.failed = !park_by(stop.replica, (struct message){ORDER_PAUSE}, error);
    converse(&viewer, "HeapProfiler.takeHeapSnapshot", NULL);
    read_text(&tally, "\n");
    json_decref(tally.header);
    json_decref(tally.by_string);
    free(tally.line.data);
    return conversation_end(&viewer) &&
           (tally.part == IN_STRINGS || fail(error, "V8 gave no heap snapshot"));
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
