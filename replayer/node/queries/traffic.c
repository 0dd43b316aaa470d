// Lists the inspector's messages, which recorder/node/agent/traffic.c has put on the tapes.
#include "replayer/node/queries/queries.h"
#include "replayer/run/tapes.h"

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
    struct entry entry = {.process = listing->process, .thread = listing->thread, .event = *event};
    entry.event.fields = memcpy(allocate(event->size), event->fields, event->size);
    ARRAY_PUSH(&listing->entries, entry);
}

static int by_sequence(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return (a->event.sequence > b->event.sequence) - (a->event.sequence < b->event.sequence);
}

// The text ends early at a lone surrogate.
static char *from_utf16(struct buffer wide)
{
    size_t room = wide.size / 2 * 3;
    char *text = allocate(room + 1), *out = text;
    iconv_t converter = iconv_open("UTF-8", "UTF-16LE");
    iconv(converter, (char **)&wide.data, &wide.size, &out, &room);
    iconv_close(converter);
    return text;
}

// Gives the message, to be freed, or NULL on failure.
static char *text_of(struct reader *reader, const struct entry *entry, struct error *error)
{
    struct field field = event_field(&entry->event, MESSAGE);
    struct buffer bytes = {0};
    buffer_append(&bytes, field.size ? field.data : (const uint8_t *)"", field.size);
    char *text = NULL;
    if (field.type != FIELD_BLOB || reader_load_blob(reader, field.integer, &bytes, error))
        text = event_field(&entry->event, IS_WIDE).integer
                   ? from_utf16(bytes)
                   : format_text("%.*s", (int)bytes.size, (char *)bytes.data);
    free(bytes.data);
    return text;
}

// Gives a reply the method of its request. `requests` has the index of each request's entry, by its
// session and its id.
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

static bool gather(struct listing *listing, const struct query_scope *scope, struct error *error)
{
    js_thread_list threads = js_threads_in(scope);
    bool ok = true;
    ARRAY_EACH (thread, &threads) {
        listing->process = thread->process->id;
        listing->thread = thread->number;
        ok = ok && tapes_scan_thread(listing->reader, thread->process, thread->number, note_entry,
                                     listing, error);
    }
    free(threads.items);
    if (listing->entries.count)
        qsort(listing->entries.items, listing->entries.count, sizeof(struct entry), by_sequence);
    return ok;
}

static bool pair_all(struct listing *listing, struct error *error)
{
    json_t *requests = json_object();
    bool ok = true;
    for (size_t i = 0; ok && i < listing->entries.count; i++) {
        char *text = text_of(listing->reader, &listing->entries.items[i], error);
        ok = text;
        json_t *message = text ? json_parse_loosely(text) : NULL;
        pair_up(listing, &listing->entries.items[i], message, requests);
        json_decref(message);
        free(text);
    }
    json_decref(requests);
    return ok;
}

// Large messages stay in the file until their turn, so this reads them a second time.
static bool report_all(const struct listing *listing, protocol_message_handler *on_message,
                       void *context, struct error *error)
{
    ARRAY_EACH (entry, &listing->entries) {
        char *text = text_of(listing->reader, entry, error);
        if (!text)
            return false;
        json_t *parsed = json_parse_loosely(text);
        struct protocol_message message = {
            .point = {.process = entry->process,
                      .thread = entry->thread,
                      .event = entry->event.sequence},
            .ms = (double)event_field(&entry->event, MICROSECONDS).integer / 1000 -
                  (double)reader_run(listing->reader)->started_ms,
            .peer = event_text(&entry->event, PEER),
            .method = entry->method,
            .from_client = event_field(&entry->event, FROM_CLIENT).integer,
            .is_answered = entry->is_answered,
            .text = text,
            .is_json = parsed && !strpbrk(text, "\r\n"),
        };
        on_message(context, &message);
        json_decref(parsed);
        free(text);
    }
    return true;
}

bool node_query_traffic(const struct query_scope *scope, protocol_message_handler *on_message,
                        void *context, struct error *error)
{
    struct listing listing = {.reader = scope->reader};
    bool ok = gather(&listing, scope, error) && pair_all(&listing, error) &&
              report_all(&listing, on_message, context, error);
    ARRAY_EACH (entry, &listing.entries) {
        free((void *)entry->event.fields);
        free(entry->method);
    }
    free(listing.entries.items);
    return ok;
}
