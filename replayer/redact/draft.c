#include "replayer/redact/draft.h"

#include "store/copy.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

struct drafter {
    struct draft_plan plan;
    struct scrubber *scrubber;
    struct swaps *swaps;
};

secret_list draft_secrets(struct draft_plan plan)
{
    secret_list replaced = {0};
    ARRAY_EACH (secret, &plan.survey->secrets)
        if (!(secret->is_suspect || plan.keeps_sure) || !text_list_has(plan.kept, secret->value))
            ARRAY_PUSH(&replaced, *secret);
    return replaced;
}

static uint64_t tape_end(void *context, const struct process *process)
{
    const struct drafter *drafter = context;
    return !drafter->plan.only || process->id == drafter->plan.only ? WHOLE_TAPE : 0;
}

static void replace(void *context, uint8_t *data, size_t size)
{
    const struct drafter *drafter = context;
    swaps_apply(drafter->swaps, data, size);
    scrub(drafter->scrubber, data, size);
}

static bool has_echoes(void *context, uint64_t sequence)
{
    const struct drafter *drafter = context;
    struct echo *first;
    return echoes_of_read(&drafter->plan.survey->echoes, sequence, &first);
}

// An echo of the process's own write keeps its old bytes here, since the trial supplies the new
// ones. If the write does not change, it held no secret.
static void place_echoes(void *context, uint64_t sequence, const uint8_t *original, uint8_t *data,
                         size_t size)
{
    const struct drafter *drafter = context;
    struct echo *echo;
    size_t count = echoes_of_read(&drafter->plan.survey->echoes, sequence, &echo);
    for (; count && echo->offset + echo->size <= size; count--, echo++) {
        if (echo->writer == echo->reader)
            memcpy(data + echo->offset, original + echo->offset, echo->size);
        else if (echo->relayed)
            memcpy(data + echo->offset, echo->relayed, echo->size);
        if (!drafter->plan.only)
            echo->drafted_hash = XXH3_64bits(data + echo->offset, echo->size);
    }
}

struct reader *draft_make(struct draft_plan plan, struct error *error)
{
    secret_list replaced = draft_secrets(plan);
    struct drafter drafter = {.plan = plan, .scrubber = scrubber_create(&replaced, WITH_STAND_INS)};
    drafter.swaps = layers_swaps(plan.survey, drafter.scrubber);
    struct edits edits = {.context = &drafter,
                          .tape_end = tape_end,
                          .bytes = replace,
                          .has_patch = has_echoes,
                          .patch = place_echoes,
                          .without_fact = FACT_KEPT,
                          .without_output = true,
                          .is_nameless = plan.is_nameless,
                          .without_marks = plan.only};
    struct writer *writer = copy_recording(plan.survey->original, plan.path, true, &edits, error);
    struct reader *reader = writer ? writer_read_back(writer, error) : NULL;
    writer_close(writer);
    swaps_free(drafter.swaps);
    scrubber_free(drafter.scrubber);
    free(replaced.items);
    return reader;
}
