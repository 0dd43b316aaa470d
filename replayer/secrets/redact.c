#include "replayer/secrets/redact.h"

#include "replayer/failures/failures.h"
#include "replayer/replay.h"
#include "replayer/secrets/marks.h"
#include "store/copy.h"

#include <stdlib.h>
#include <string.h>

struct rehash {
    uint64_t sequence;
    int64_t old, new;
};

struct written {
    uint64_t sequence;
    int process;
    enum sink sink;
    size_t offset, size;
};

struct redactor {
    struct reader *original;
    const struct redaction *redaction;
    struct scrubber *scrubber, *mask;

    // What the runs on stand-ins gave.
    int process;
    uint64_t *tape_ends; // by process
    ARRAY(struct rehash) rehashes;
    ARRAY(struct written) output;
    struct buffer output_bytes;
    bool whole;
};

static void scrub_bytes(void *context, uint8_t *data, size_t size)
{
    scrub(((struct redactor *)context)->scrubber, data, size);
}

// Gives a reader of a file that has no name.
static struct reader *with_stand_ins(struct redactor *redactor, struct error *error)
{
    struct edits edits = {redactor, .bytes = scrub_bytes, .without_output = true};
    struct writer *writer =
        copy_recording(redactor->original, redactor->redaction->path, true, &edits, error);
    struct reader *reader = writer ? writer_read_back(writer, error) : NULL;
    if (writer)
        writer_close(writer);
    return reader;
}

static void hear_amendment(void *context, struct message report, const void *data)
{
    struct redactor *redactor = context;
    if (report.type == REPORT_EVENT) {
        redactor->tape_ends[redactor->process] = report.a + 1;
    } else if (report.type == REPORT_REHASHED && report.size == sizeof(int64_t)) {
        struct rehash rehash = {report.a, (int64_t)report.b};
        memcpy(&rehash.new, data, sizeof rehash.new);
        ARRAY_PUSH(&redactor->rehashes, rehash);
    } else if (report.type == REPORT_OUTPUT) {
        enum sink sink = report.b == SINK_STDERR ? SINK_STDERR : SINK_STDOUT;
        ARRAY_PUSH(&redactor->output, (struct written){report.a, redactor->process, sink,
                                                       redactor->output_bytes.size, report.size});
        buffer_append(&redactor->output_bytes, data, report.size);
    }
}

static void tell(struct redactor *redactor, const char *what, const char *divergence)
{
    char *text = format_text("%s: %s", what, divergence);
    scrub(redactor->mask, text, strlen(text));
    redactor->redaction->tell(text);
    redactor->whole = false;
    free(text);
}

static bool amend(struct redactor *redactor, struct reader *scrubbed, int id, struct error *error)
{
    const struct process *process = &reader_run(scrubbed)->processes.items[id - 1];
    redactor->process = id;
    enum outcome outcome =
        replay_amending(scrubbed, process, (struct observer){hear_amendment, redactor}, error);
    if (outcome == OUTCOME_ENDED)
        redactor->tape_ends[id] = WHOLE_TAPE;
    if (outcome != OUTCOME_DIVERGED)
        return outcome == OUTCOME_ENDED;
    struct error ignored;
    uint64_t blocks;
    process = &reader_run(redactor->original)->processes.items[id - 1];
    tell(redactor,
         replay_as_debugged(redactor->original, process, &blocks, &ignored) == OUTCOME_ENDED
             ? "the run depended on a secret, so the copy ends early; --except keeps a secret that "
               "is only a test's"
             : "the run does not replay exactly even with its secrets, so the copy ends early",
         error->text);
    return true;
}

static int compare_rehashes(const void *left, const void *right)
{
    const struct rehash *a = left, *b = right;
    if (a->sequence != b->sequence)
        return a->sequence < b->sequence ? -1 : 1;
    return (a->old > b->old) - (a->old < b->old);
}

static int compare_writes(const void *left, const void *right)
{
    const struct written *a = left, *b = right;
    if (a->sequence != b->sequence)
        return a->sequence < b->sequence ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static uint64_t tape_end(void *context, const struct process *process)
{
    return ((struct redactor *)context)->tape_ends[process->id];
}

static void rehash(void *context, const struct event *event, int index, int64_t *value)
{
    (void)index;
    const struct redactor *redactor = context;
    const struct rehash *found =
        bsearch(&(struct rehash){event->sequence, *value}, redactor->rehashes.items,
                redactor->rehashes.count, sizeof *found, compare_rehashes);
    if (found)
        *value = found->new;
}

// The program may have put a secret together from pieces that the tape does not show as one.
static bool add_output(struct redactor *redactor, struct writer *writer, struct error *error)
{
    if (redactor->output.count)
        qsort(redactor->output.items, redactor->output.count, sizeof(struct written),
              compare_writes);
    scrub(redactor->scrubber, redactor->output_bytes.data, redactor->output_bytes.size);
    ARRAY_EACH (piece, &redactor->output)
        if (piece->sequence < redactor->tape_ends[piece->process] &&
            !writer_add_output(writer, piece->process, piece->sequence, piece->sink,
                               redactor->output_bytes.data + piece->offset, piece->size, error))
            return false;
    return true;
}

static bool add_notes(const struct redactor *redactor, const secret_list *secrets,
                      struct writer *writer, struct error *error)
{
    const struct run *run = reader_run(redactor->original);
    text_list names = secret_names(secrets);
    bool added = writer_add_fact(writer, 0, FACT_REDACTION, REDACTION_RULES, error), cut = false;
    ARRAY_EACH (name, &names)
        added = added && writer_add_fact(writer, 0, FACT_REDACTED, *name, error);
    text_list_free(&names);
    ARRAY_EACH (process, &run->processes) {
        if (redactor->tape_ends[process->id] == WHOLE_TAPE)
            continue;
        char *text = format_text(
            "the recording of process %d stops early: it went another way without its secrets",
            process->id);
        added = added && writer_add_warning(writer, process->id, text, error);
        cut = true;
        free(text);
    }
    writer_end_run(writer, run->duration_ms, run->status, run->complete && !cut);
    return added;
}

static bool verify(struct redactor *redactor, struct reader *copy, struct error *error)
{
    ARRAY_EACH (process, &reader_run(copy)->processes) {
        uint64_t blocks;
        enum outcome outcome = replay_as_debugged(copy, process, &blocks, error);
        if (outcome == OUTCOME_FAILED)
            return false;
        if (outcome != OUTCOME_ENDED)
            tell(redactor, "the copy does not replay exactly", error->text);
    }
    return true;
}

static bool check_and_publish(struct redactor *redactor, struct writer *writer, struct error *error)
{
    const struct run *run = reader_run(redactor->original);
    struct reader *copy = writer_read_back(writer, error);
    failure_list failures = {0};
    struct failure_options options = {.memory = redactor->redaction->memory};
    struct error unfinished; // `verify` has told of it, and whoever opens the copy searches again
    bool published = copy && verify(redactor, copy, error);
    if (published && run->searched && failures_find(copy, options, &failures, &unfinished))
        published = writer_add_failures(writer, &failures, error);
    published = published && writer_flush(writer, run->duration_ms, error);
    failure_list_free(&failures);
    reader_close(copy);
    return published;
}

static bool write_copy(struct redactor *redactor, struct reader *scrubbed,
                       const secret_list *secrets, struct error *error)
{
    size_t rehashes = redactor->rehashes.count;
    if (rehashes)
        qsort(redactor->rehashes.items, rehashes, sizeof(struct rehash), compare_rehashes);
    // A tape that was dropped took its secrets' names with it, but not its marks.
    bool may_hold_secrets = secrets->count || !reader_run(scrubbed)->complete;
    struct edits edits = {redactor, tape_end, rehashes ? rehash : NULL,
                          .without_marks = may_hold_secrets};
    struct writer *writer = copy_recording(scrubbed, redactor->redaction->path,
                                           redactor->redaction->overwrite, &edits, error);
    if (!writer)
        return false;
    bool written =
        add_output(redactor, writer, error) && add_notes(redactor, secrets, writer, error) &&
        (!edits.without_marks || add_replayed_marks(scrubbed, writer, redactor->scrubber,
                                                    redactor->redaction->memory, error)) &&
        check_and_publish(redactor, writer, error);
    writer_close(writer);
    return written;
}

bool redact_recording(struct reader *reader, const secret_list *secrets,
                      const struct redaction *redaction, bool *whole, struct error *error)
{
    size_t processes = reader_run(reader)->processes.count;
    struct redactor redactor = {
        reader,
        redaction,
        scrubber_create(secrets, WITH_STAND_INS),
        scrubber_create(secrets, WITH_STARS),
        .tape_ends = allocate((processes + 1) * sizeof(uint64_t)),
        .whole = true,
    };
    struct reader *scrubbed = with_stand_ins(&redactor, error);
    bool done = scrubbed;
    for (size_t id = 1; done && id <= processes; id++)
        done = amend(&redactor, scrubbed, (int)id, error);
    done = done && write_copy(&redactor, scrubbed, secrets, error);
    *whole = redactor.whole;
    reader_close(scrubbed);
    scrubber_free(redactor.scrubber);
    scrubber_free(redactor.mask);
    free(redactor.tape_ends);
    free(redactor.rehashes.items);
    free(redactor.output.items);
    free(redactor.output_bytes.data);
    return done;
}
