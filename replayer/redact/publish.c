#include "replayer/redact/publish.h"

#include "replayer/redact/marks.h"
#include "store/copy.h"

#include <stdlib.h>
#include <string.h>

struct publisher {
    struct publish_plan plan;
    const struct trial *trial; // of the process that is being copied
};

static uint64_t begin_process(void *context, const struct process *process)
{
    struct publisher *publisher = context;
    publisher->trial = &publisher->plan.trials[process->id];
    return publisher->trial->tape_end;
}

// Replaces the hash of a write that has changed. One event may have several, if it sent several
// messages.
static void rehash(void *context, const struct event *event, int index, int64_t *value)
{
    (void)index;
    const struct trial *trial = ((struct publisher *)context)->trial;
    const struct rehash *each = trial_rehash(trial, event->sequence);
    const struct rehash *first = trial->rehashes.items, *end = first + trial->rehashes.count;
    while (each && each > first && each[-1].sequence == event->sequence)
        each--;
    for (; each && each < end && each->sequence == event->sequence; each++) {
        if (each->old == *value) {
            *value = each->new;
            return;
        }
    }
}

static bool has_echoes(void *context, uint64_t sequence)
{
    const struct publisher *publisher = context;
    struct echo *first;
    return publisher->trial->rehashes.count &&
           echoes_of_read(publisher->plan.echoes, sequence, &first);
}

// Puts a process's new writes into its own reads. The draft still has the old bytes there, so they
// are erased even if the trial gave no new ones.
static void update_echoes(void *context, uint64_t sequence, const uint8_t *original, uint8_t *data,
                          size_t size)
{
    (void)original;
    const struct publisher *publisher = context;
    const struct trial *trial = publisher->trial;
    struct echo *echo;
    for (size_t left = echoes_of_read(publisher->plan.echoes, sequence, &echo); left--; echo++) {
        if (echo->writer != echo->reader || echo->offset + echo->size > size ||
            !trial_rehash(trial, echo->write))
            continue;
        const struct written *new = trial_echoed(trial, echo->write);
        memset(data + echo->offset, 0, echo->size);
        if (new &&new->size == echo->size)
            memcpy(data + echo->offset, trial->bytes.data + new->offset, new->size);
    }
}

struct output_piece {
    struct written written;
    int process;
};

static int compare_pieces(const void *left, const void *right)
{
    const struct written *a = left, *b = right;
    if (a->sequence != b->sequence)
        return a->sequence < b->sequence ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

// The output is scrubbed too, since the program may have joined a secret from pieces that are apart
// on the tape.
static bool add_output(struct publish_plan plan, struct writer *writer, struct error *error)
{
    ARRAY(struct output_piece) pieces = {0};
    struct buffer bytes = {0};
    ARRAY_EACH (process, &reader_run(plan.draft)->processes) {
        const struct trial *trial = &plan.trials[process->id];
        ARRAY_EACH (written, &trial->output) {
            if (written->sequence >= trial->tape_end)
                continue;
            struct output_piece piece = {.written = *written, .process = process->id};
            piece.written.offset = bytes.size;
            ARRAY_PUSH(&pieces, piece);
            buffer_append(&bytes, trial->bytes.data + written->offset, written->size);
        }
    }
    scrub(plan.scrubber, bytes.data, bytes.size);
    if (pieces.count)
        qsort(pieces.items, pieces.count, sizeof *pieces.items, compare_pieces);
    bool added = true;
    ARRAY_EACH (piece, &pieces)
        added = added && writer_add_output(writer, piece->process, piece->written.sequence,
                                           piece->written.sink, bytes.data + piece->written.offset,
                                           piece->written.size, error);
    free(pieces.items);
    free(bytes.data);
    return added;
}

static bool add_marks(struct publish_plan plan, struct writer *writer, struct error *error)
{
    mark_list replayed = {0};
    ARRAY_EACH (process, &reader_run(plan.draft)->processes)
        ARRAY_EACH (mark, &plan.trials[process->id].marks)
            if (mark->event < plan.trials[process->id].tape_end)
                ARRAY_PUSH(&replayed, *mark);
    bool added = marks_add_replayed(plan.draft, writer, plan.scrubber, &replayed, error);
    free(replayed.items);
    return added;
}

struct writer *publish_copy(struct publish_plan plan, const char *path, bool overwrite,
                            struct error *error)
{
    struct publisher publisher = {.plan = plan};
    struct edits edits = {.context = &publisher,
                          .tape_end = begin_process,
                          .integer = rehash,
                          .has_patch = has_echoes,
                          .patch = update_echoes,
                          .is_nameless = plan.is_nameless,
                          .without_marks = !plan.keeps_marks};
    struct writer *writer = copy_recording(plan.draft, path, overwrite, &edits, error);
    if (!writer ||
        (add_output(plan, writer, error) && (plan.keeps_marks || add_marks(plan, writer, error))))
        return writer;
    writer_close(writer);
    return NULL;
}
