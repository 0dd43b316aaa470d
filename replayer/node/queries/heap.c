// Counts a heap snapshot as it streams past. It has a header, then a few numbers for each node, and
// at the end the strings that name them.
#include "replayer/node/queries/queries.h"

#include <uthash.h>

enum { TYPE, NAME, ID, SELF_SIZE, FIELDS_READ };
enum { LONGEST_TOKEN = 1 << 20 };

// The objects whose class has the name with this number. The names come last in a snapshot.
struct unnamed_class {
    uint32_t name;
    uint64_t objects, bytes;
    UT_hash_handle hh;
};

struct tally {
    FILE *copy; // or NULL
    struct class_counts *counts;

    enum { IN_HEADER, IN_NODES, PAST_NODES, BETWEEN_STRINGS, IN_STRING, IN_ESCAPE } part;
    struct buffer token; // the header, or a string
    size_t matched;      // how much of the key that starts the next part has been read
    json_t *meta;
    uint32_t fields[FIELDS_READ + 1]; // the last takes all the rest
    size_t field;
    struct unnamed_class *unnamed;
    uint32_t strings; // how many have been read
};

static void add_unnamed(struct tally *tally, uint32_t name, uint64_t bytes)
{
    struct unnamed_class *class;
    HASH_FIND(hh, tally->unnamed, &name, sizeof name, class);
    if (!class) {
        class = allocate(sizeof *class);
        class->name = name;
        HASH_ADD(hh, tally->unnamed, name, sizeof class->name, class);
    }
    class->objects++;
    class->bytes += bytes;
}

static void free_unnamed(struct tally *tally)
{
    struct unnamed_class *class = tally->unnamed;
    HASH_CLEAR(hh, tally->unnamed);
    for (struct unnamed_class *next; class; class = next) {
        next = class->hh.next;
        free(class);
    }
}

// The classes are those that DevTools shows.
static void count_node(struct tally *tally)
{
    const uint32_t *fields = tally->fields;
    const char *type = json_string_value(json_array_get(
        json_array_get(json_object_get(tally->meta, "node_types"), TYPE), fields[TYPE]));
    uint64_t bytes = fields[SELF_SIZE];
    if (text_is(type, "object") || text_is(type, "native")) {
        add_unnamed(tally, fields[NAME], bytes);
    } else if (type && !text_is(type, "synthetic")) {
        char name[64];
        snprintf(name, sizeof name, "(%.40s)",
                 text_is(type, "hidden") ? "system"
                 : text_is(type, "code") ? "compiled code"
                                         : type);
        class_counts_add(tally->counts, name, 1, bytes);
    }
}

static void name_class(struct tally *tally)
{
    uint32_t number = tally->strings++;
    struct unnamed_class *class;
    HASH_FIND(hh, tally->unnamed, &number, sizeof number, class);
    if (!class)
        return;
    char *text = format_text("[%.*s\"]", (int)tally->token.size, (char *)tally->token.data);
    json_t *parsed = json_parse_loosely(text);
    const char *name = json_string_value(json_array_get(parsed, 0));
    class_counts_add(tally->counts, name ?: "", class->objects, class->bytes);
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
    if (next != ',' && next != ']')
        return;
    tally->field++;
    if (tally->field == json_array_size(json_object_get(tally->meta, "node_fields"))) {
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

static void take_chunk(void *context, struct message response, const void *data)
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
bool node_query_heap(struct target *target, struct class_counts *counts, FILE *snapshot,
                     struct error *error)
{
    struct replica *copy = js_copy_present(target, error);
    if (!copy)
        return false;
    struct tally tally = {.counts = counts, .copy = snapshot};
    struct conversation inspector = {
        .replica = copy, .events = {.handle = take_chunk, .context = &tally}, .error = error};
    inspector.has_failed = !replica_park(copy, (struct message){.type = REQUEST_PAUSE}, error);
    conversation_ask(&inspector, "HeapProfiler.takeHeapSnapshot", NULL);
    json_decref(tally.meta);
    free_unnamed(&tally);
    free(tally.token.data);
    return conversation_end(&inspector) &&
           (tally.part == BETWEEN_STRINGS || fail(error, "V8 gave no heap snapshot"));
}
