// Carries changed writes from one recorded process to another. A trial replays only one process, so
// the reader gets the writer's new bytes in the next round.
#include "replayer/redact/survey.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static const char reads_cut_child[] =
    "it read what a process below it wrote after the end of its own copy, which may hold a secret";

static uint64_t end_of(const struct survey *survey, const struct trial *trials, int process)
{
    return MIN(trials[process].tape_end, survey->cuts[process].sequence);
}

static bool is_up_to_date(const struct echo *echo, const struct trial *trials)
{
    const struct rehash *rehash = trial_rehash(&trials[echo->writer], echo->write);
    return rehash ? (uint64_t)rehash->new == echo->drafted_hash : !echo->relayed;
}

bool relays_update(struct survey *survey, const struct trial *trials)
{
    bool has_changed = false;
    ARRAY_EACH (echo, &survey->echoes) {
        const struct trial *writer = &trials[echo->writer];
        if (echo->writer == echo->reader || echo->write >= writer->tape_end ||
            is_up_to_date(echo, trials))
            continue;
        const struct written *new = trial_echoed(writer, echo->write);
        free(echo->relayed);
        echo->relayed =
            new &&new->size == echo->size
                ? memcpy(allocate(new->size), writer->bytes.data + new->offset, new->size)
                : NULL;
        has_changed = true;
    }
    return has_changed;
}

static bool is_above(const struct run *run, int ancestor, int process)
{
    while (process && process != ancestor)
        process = run->processes.items[process - 1].parent;
    return process;
}

// Ends a process's copy where it read a descendant's write that no trial repeats. Such a write is
// output, in which a test may show a secret in any form. Writes in the other direction are mostly a
// runner's orders, and cutting there too would leave no process at all.
static void cut_readers_above(struct survey *survey, const struct trial *trials)
{
    const struct run *run = reader_run(survey->original);
    ARRAY_EACH (echo, &survey->echoes)
        if (echo->writer != echo->reader && echo->read < end_of(survey, trials, echo->reader) &&
            (echo->write >= end_of(survey, trials, echo->writer) || !is_up_to_date(echo, trials)) &&
            is_above(run, echo->reader, echo->writer))
            survey->cuts[echo->reader] = (struct cut){
                .sequence = echo->read, .reason = reads_cut_child, .is_for_another = true};
}

bool relays_distrust(struct survey *survey, const struct trial *trials)
{
    bool has_changed = false;
    cut_readers_above(survey, trials);
    ARRAY_EACH (echo, &survey->echoes) {
        if (echo->writer == echo->reader || echo->is_distrusted ||
            (echo->write < end_of(survey, trials, echo->writer) && is_up_to_date(echo, trials)))
            continue;
        echo->is_distrusted = true;
        has_changed |= echo->read < end_of(survey, trials, echo->reader);
    }
    return has_changed;
}
