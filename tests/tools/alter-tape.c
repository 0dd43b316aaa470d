// alter-tape IN OUT KIND OCCURRENCE FIELD DELTA
// alter-tape IN OUT OLD NEW
// alter-tape IN OUT RULES
// alter-tape IN OUT RUNTIME
//
// Copies a recording, with valid checksums, and adds DELTA to one integer field of one event of
// KIND, in the first thread of process 1 that has any. Prints that event's sequence number.
// OCCURRENCE counts events of that kind, and FIELD integer fields only: both from 0, or back from
// -1 for the last. The second form instead replaces each argument or environment entry that is OLD.
// The third sets the version of the rules that each process was recorded under, and the fourth its
// runtime. The copy has no rows of output, which replay does not use.
#include "store/copy.h"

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
    int threads = reader_run(copier->reader)->processes.items->threads;
    bool found = true;
    for (int thread = 0; found && !matches.count && thread < threads; thread++) {
        stream.size = 0;
        found = reader_read_stream(copier->reader, 1, thread, collect, &stream, error);
        struct decoder decoder = {.at = stream.data, .end = stream.data + stream.size};
        for (struct event event = {0}; decode_event(&decoder, &event);)
            if (event.kind == (uint64_t)copier->change.kind)
                ARRAY_PUSH(&matches, event);
    }
    found = found && pick_target(copier, matches.items, matches.count, error);
    free(matches.items);
    free(stream.data);
    return found;
}

static void change_integer(void *context, const struct event *event, int index, int64_t *value)
{
    const struct copier *copier = context;
    if (event->sequence == copier->target && index == copier->change.field)
        *value = (int64_t)((uint64_t)*value + (uint64_t)copier->change.delta);
}

static bool copy_run(struct copier *copier, const char *path, struct error *error)
{
    struct edits edits = {.context = copier, .integer = change_integer, .without_output = true};
    struct writer *writer = copy_recording(copier->reader, path, true, &edits, error);
    bool copied = writer && writer_flush(writer, reader_run(copier->reader)->duration_ms, error);
    writer_close(writer);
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

static bool parse_change(char **words, struct change *change)
{
    return parse_integer(words[0], &change->kind) && parse_integer(words[1], &change->occurrence) &&
           parse_integer(words[2], &change->field) && parse_integer(words[3], &change->delta);
}

// `words` are the arguments after IN and OUT.
static bool alter(struct copier *copier, char **words, int count, struct error *error)
{
    if (count == 4 && parse_change(words, &copier->change))
        return find_target(copier, error);
    int64_t rules = 0;
    if (count > 2)
        return fail(error, "the arguments fit none of its forms");
    ARRAY_EACH (process, &reader_run(copier->reader)->processes) {
        if (count == 1 && parse_integer(words[0], &rules)) {
            process->rules = (int)rules;
        } else if (count == 1) {
            free(process->runtime);
            process->runtime = copy_text(words[0]);
        } else {
            replace_texts(&process->argv, words[0], words[1]);
            replace_texts(&process->environment, words[0], words[1]);
        }
    }
    return true;
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        fputs(
            "usage: alter-tape IN OUT (KIND OCCURRENCE FIELD DELTA | OLD NEW | RULES | RUNTIME)\n",
            stderr);
        return 2;
    }
    struct error error;
    struct copier copier = {.reader = reader_open(argv[1], &error)};
    bool done = copier.reader && alter(&copier, argv + 3, argc - 3, &error) &&
                copy_run(&copier, argv[2], &error);
    reader_close(copier.reader);
    if (done)
        printf("%" PRIu64 "\n", copier.target);
    else
        fprintf(stderr, "alter-tape: %s\n", error.text);
    return !done;
}
