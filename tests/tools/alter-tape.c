// alter-tape IN OUT KIND OCCURRENCE FIELD DELTA
// alter-tape IN OUT OLD NEW
//
// Copies a recording, with valid checksums, and adds DELTA to one integer field of one event of
// KIND in the main thread of process 1. Prints that event's sequence number. OCCURRENCE counts
// events of that kind, and FIELD integer fields only: both from 0, or back from -1 for the last.
// The second form instead replaces each argument or environment entry that is OLD.
// The copy has no rows of output, which replay does not use.
#include "store/reader.h"
#include "store/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct change {
    int64_t kind, occurrence, field, delta;
};

struct copier {
    struct reader *reader;
    struct writer *writer;
    struct change change;
    uint64_t target; // the sequence number of the event to change
};

static bool collect(void *buffer, const uint8_t *data, size_t size, struct error *error)
{
    (void)error;
    buffer_append(buffer, data, size);
    return true;
}

static bool resolve_index(int64_t *index, size_t count)
{
    if (*index < 0)
        *index += (int64_t)count;
    return *index >= 0 && (size_t)*index < count;
}

static size_t count_integers(const struct event *event)
{
    struct decoder decoder = event_fields(event);
    size_t count = 0;
    for (struct field field; (field = decode_field(&decoder)).type != FIELD_END;)
        count += field.type == FIELD_INTEGER;
    return count;
}

static bool pick_target(struct copier *copier, const struct event *events, size_t count,
                        struct error *error)
{
    struct change *change = &copier->change;
    if (!resolve_index(&change->occurrence, count))
        return fail(error, "there are only %zu events of that kind", count);
    const struct event *event = &events[change->occurrence];
    copier->target = event->sequence;
    return resolve_index(&change->field, count_integers(event)) ||
           fail(error, "that event has only %zu integer fields", count_integers(event));
}

static bool find_target(struct copier *copier, struct error *error)
{
    struct buffer stream = {0};
    ARRAY(struct event) matches = {0};
    bool found = reader_read_stream(copier->reader, 1, 0, collect, &stream, error);
    struct decoder decoder = {stream.data, stream.data + stream.size};
    for (struct event event = {0}; decode_event(&decoder, &event);)
        if (event.kind == (uint64_t)copier->change.kind)
            ARRAY_PUSH(&matches, event);
    found = found && pick_target(copier, matches.items, matches.count, error);
    free(matches.items);
    free(stream.data);
    return found;
}

// Turns an id in the original into that of the same content in the copy.
static bool copy_blob(struct copier *copier, int64_t *id, struct error *error)
{
    struct buffer content = {0};
    bool copied = reader_read_blob(copier->reader, *id, collect, &content, error) &&
                  writer_add_blob(copier->writer, content.data, content.size, id, error);
    free(content.data);
    return copied;
}

static bool copy_fields(struct copier *copier, const struct event *event, bool is_target,
                        struct buffer *out, struct error *error)
{
    struct decoder decoder = event_fields(event);
    struct field field;
    int64_t integers = 0;
    do {
        field = decode_field(&decoder);
        if (field.type == FIELD_BLOB && !copy_blob(copier, &field.integer, error))
            return false;
        if (field.type == FIELD_INTEGER && is_target && integers++ == copier->change.field)
            field.integer = (int64_t)((uint64_t)field.integer + (uint64_t)copier->change.delta);
        uint8_t head[1 + VARINT_MAX_SIZE];
        buffer_append(out, head, (size_t)(encode_field_head(head, field) - head));
        buffer_append(out, field.data, field.size);
    } while (field.type != FIELD_END);
    return true;
}

static bool copy_stream(struct copier *copier, int process, int thread, struct error *error)
{
    struct buffer stream = {0}, fields = {0};
    bool copied = reader_read_stream(copier->reader, process, thread, collect, &stream, error);
    struct decoder decoder = {stream.data, stream.data + stream.size};
    for (struct event event = {0}; copied && decode_event(&decoder, &event); fields.size = 0) {
        bool is_target = process == 1 && thread == 0 && event.sequence == copier->target;
        copied = copy_fields(copier, &event, is_target, &fields, error);
        struct event copy = {event.sequence, event.kind, fields.data, fields.size};
        copied = copied && writer_add_event(copier->writer, process, thread, &copy, error);
    }
    free(stream.data);
    free(fields.data);
    return copied;
}

static bool copy_process(struct copier *copier, const struct process *original, struct error *error)
{
    struct process process = *original;
    process.modules = (__typeof__(process.modules)){0};
    bool copied = true;
    for (size_t i = 0; copied && i < original->modules.count; i++) {
        struct module module = original->modules.items[i];
        copied = !module.blob || copy_blob(copier, &module.blob, error);
        ARRAY_PUSH(&process.modules, module);
    }
    copied = copied && writer_add_process(copier->writer, &process, error);
    free(process.modules.items);
    for (int thread = 0; copied && thread < process.threads; thread++)
        copied = copy_stream(copier, process.id, thread, error);
    return copied &&
           writer_end_process(copier->writer, process.id, process.status, process.complete, error);
}

static bool copy_run(struct copier *copier, const char *path, struct error *error)
{
    const struct run *run = reader_run(copier->reader);
    copier->writer = writer_create(path, true, run, error);
    if (!copier->writer)
        return false;
    bool copied = true;
    for (size_t i = 0; copied && i < run->processes.count; i++)
        copied = copy_process(copier, &run->processes.items[i], error);
    for (size_t i = 0; copied && i < run->warnings.count; i++)
        copied = writer_add_warning(copier->writer, run->warnings.items[i].process,
                                    run->warnings.items[i].text, error);
    copied = copied &&
             writer_finish(copier->writer, run->duration_ms, run->status, run->complete, error);
    (copied ? writer_close : writer_discard)(copier->writer);
    return copied;
}

static bool parse_integer(const char *text, int64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return *text && !*end && !errno;
}

static void replace_texts(const text_list *texts, const char *old, const char *new)
{
    ARRAY_EACH (text, texts) {
        if (strcmp(*text, old) == 0) {
            free(*text);
            *text = copy_text(new);
        }
    }
}

int main(int argc, char **argv)
{
    struct change change = {0};
    bool replacing = argc == 5;
    if (!replacing &&
        (argc != 7 || !parse_integer(argv[3], &change.kind) ||
         !parse_integer(argv[4], &change.occurrence) || !parse_integer(argv[5], &change.field) ||
         !parse_integer(argv[6], &change.delta))) {
        fputs("usage: alter-tape IN OUT (KIND OCCURRENCE FIELD DELTA | OLD NEW)\n", stderr);
        return 2;
    }
    struct error error;
    struct copier copier = {.reader = reader_open(argv[1], &error), .change = change};
    if (copier.reader && replacing) {
        ARRAY_EACH (process, &reader_run(copier.reader)->processes) {
            replace_texts(&process->argv, argv[3], argv[4]);
            replace_texts(&process->environment, argv[3], argv[4]);
        }
    }
    bool done = copier.reader && (replacing || find_target(&copier, &error)) &&
                copy_run(&copier, argv[2], &error);
    reader_close(copier.reader);
    if (done)
        printf("%" PRIu64 "\n", copier.target);
    else
        fprintf(stderr, "alter-tape: %s\n", error.text);
    return !done;
}
