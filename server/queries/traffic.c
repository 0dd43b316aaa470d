// Reads what recorder/node/agent/traffic.c has put on the tapes.
#include "replayer/run/tapes.h"
#include "server/queries/jvm.h"
#include "server/queries/target.h"

#include <iconv.h>
#include <inttypes.h>

enum { FROM_CLIENT, SESSION, MICROSECONDS, PEER, IS_WIDE, MESSAGE };

struct entry {
    int process, thread;
    struct event event; // with its own copy of the fields
    char *method;
    bool is_answered;
};

struct listing {
    struct reader *reader;
    int process, thread;
    ARRAY(struct entry) entries;
};

static void note_entry(void *context, const struct event *event)
{
    struct listing *listing = context;
    if (event->kind != EVENT_TRAFFIC)
        return;
    struct entry entry = {listing->process, listing->thread, *event};
    entry.event.fields = memcpy(allocate(event->size), event->fields, event->size);
    ARRAY_PUSH(&listing->entries, entry);
}

static int by_sequence(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return (a->event.sequence > b->event.sequence) - (a->event.sequence < b->event.sequence);
}

// It ends early at a lone surrogate.
static char *from_utf16(struct buffer wide)
{
    size_t room = wide.size / 2 * 3;
    char *text = allocate(room + 1), *out = text;
    iconv_t converter = iconv_open("UTF-8", "UTF-16LE");
    iconv(converter, (char **)&wide.data, &wide.size, &out, &room);
    iconv_close(converter);
    return text;
}

// To be freed; or NULL.
static char *text_of(struct reader *reader, const struct entry *entry, struct error *error)
{
    struct field field = event_field(&entry->event, MESSAGE);
    struct buffer bytes = {0};
    buffer_append(&bytes, field.size ? field.data : (const uint8_t *)"", field.size);
    bool fine = field.type != FIELD_BLOB || reader_load_blob(reader, field.integer, &bytes, error);
    char *text = !fine ? NULL
                 : event_field(&entry->event, IS_WIDE).integer
                     ? from_utf16(bytes)
                     : format_text("%.*s", (int)bytes.size, (char *)bytes.data);
    free(bytes.data);
    return text;
}

// `requests` has the number of each request's entry, by its session and id.
static void pair_up(struct listing *listing, struct entry *entry, const json_t *message,
                    json_t *requests)
{
    const char *method = string_member(message, "method");
    char *key = format_text("%d %" PRId64 " %d", entry->process,
                            event_field(&entry->event, SESSION).integer, int_member(message, "id"));
    const json_t *request = method ? NULL : json_object_get(requests, key);
    if (event_field(&entry->event, FROM_CLIENT).integer) {
        json_object_set_new(requests, key, json_integer(entry - listing->entries.items));
    } else if (request) {
        listing->entries.items[json_integer_value(request)].is_answered = true;
        method = listing->entries.items[json_integer_value(request)].method;
    }
    entry->method = copy_text(method ? method : "");
    free(key);
}

static bool gather(struct listing *listing, const struct question *question, struct error *error)
{
    strand_list strands = strands_asked_about(question);
    bool fine = true;
    ARRAY_EACH (strand, &strands) {
        listing->process = strand->process->id;
        listing->thread = strand->thread;
        fine = fine && scan_thread(listing->reader, strand->process, strand->thread, note_entry,
                                   listing, error);
        strand_close(strand);
    }
    free(strands.items);
    if (listing->entries.count)
        qsort(listing->entries.items, listing->entries.count, sizeof(struct entry), by_sequence);
    return fine;
}

// Large messages stay in the file until their turn, and so are read twice.
bool answer_traffic(const struct question *question,
                    void (*hear)(void *context, const struct remark *remark), void *context,
                    struct error *error)
{
    struct listing listing = {question->recorded.reader};
    json_t *requests = json_object();
    bool fine = gather(&listing, question, error);
    for (int pass = 0; pass < 2; pass++) {
        ARRAY_EACH (entry, &listing.entries) {
            char *text = fine ? text_of(listing.reader, entry, error) : NULL, point[POINT_SIZE];
            json_t *message = (fine = text) ? json_parse_loosely(text) : NULL;
            snprintf(point, sizeof point, "%d.%d.%" PRIu64, entry->process, entry->thread,
                     entry->event.sequence);
            if (fine && !pass)
                pair_up(&listing, entry, message, requests);
            else if (fine)
                hear(context,
                     &(struct remark){
                         entry->process, point, event_text(&entry->event, PEER), entry->method,
                         event_field(&entry->event, FROM_CLIENT).integer, entry->is_answered,
                         (double)event_field(&entry->event, MICROSECONDS).integer / 1000 -
                             (double)reader_run(listing.reader)->started_ms,
                         text, message && !strpbrk(text, "\r\n")});
            json_decref(message);
            free(text);
        }
    }
    ARRAY_EACH (entry, &listing.entries) {
        free((void *)entry->event.fields);
        free(entry->method);
    }
    free(listing.entries.items);
    json_decref(requests);
    ARRAY_EACH (process, &reader_run(listing.reader)->processes)
        if (runs_java(process) && (!question->process || question->process == process->id))
            answer_jvm_traffic(question, process, hear, context);
    return fine;
}
