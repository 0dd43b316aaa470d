#include "replayer/redact/suspects.h"

#include "store/copy.h"

#include <stdlib.h>
#include <string.h>

// Finding one suspect among a thousand takes about a dozen trials. After this many, the copy ends
// where it has got to.
enum { MOST_TRIALS = 120 };

struct inquiry {
    struct acquittal *acquittal;
    int process;
    text_list candidates; // the texts belong to the survey
    struct error *error;
    bool failed;
    bool takes_sure; // sure secrets are candidates too
};

static bool is_sure(const secret_list *secrets, const char *value)
{
    ARRAY_EACH (secret, secrets)
        if (!secret->is_suspect && !strcmp(secret->value, value))
            return true;
    return false;
}

static void add_candidates(struct inquiry *inquiry, bool are_sure)
{
    const secret_list *secrets = &inquiry->acquittal->survey->secrets;
    ARRAY_EACH (secret, secrets)
        if (is_sure(secrets, secret->value) == are_sure &&
            !text_list_has(&inquiry->acquittal->kept, secret->value) &&
            !text_list_has(&inquiry->candidates, secret->value))
            ARRAY_PUSH(&inquiry->candidates, secret->value);
}

// The sure ones are last, so that one of them is found if any is needed.
static void list_candidates(struct inquiry *inquiry)
{
    inquiry->candidates.count = 0;
    add_candidates(inquiry, false);
    if (inquiry->takes_sure)
        add_candidates(inquiry, true);
}

// Returns where the process diverges if the first `count` candidates are put back too. `stop` is as
// for trial_run().
static uint64_t try_with(struct inquiry *inquiry, size_t count, uint64_t stop)
{
    struct acquittal *acquittal = inquiry->acquittal;
    text_list kept = {0};
    ARRAY_EACH (value, &acquittal->kept)
        ARRAY_PUSH(&kept, *value);
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(&kept, inquiry->candidates.items[i]);
    struct draft_plan plan = {.survey = acquittal->survey,
                              .path = acquittal->path,
                              .kept = &kept,
                              .keeps_sure = inquiry->takes_sure,
                              .only = inquiry->process};
    struct reader *draft = inquiry->failed ? NULL : draft_make(plan, inquiry->error);
    struct trial trial = {0};
    inquiry->failed = !draft || !trial_run(draft, inquiry->process, &acquittal->survey->echoes,
                                           stop, &trial, inquiry->error);
    uint64_t end = trial.tape_end;
    acquittal->trials++;
    trial_free(&trial);
    reader_close(draft);
    free(kept.items);
    return end;
}

static bool passes(struct inquiry *inquiry, size_t count, uint64_t end)
{
    return try_with(inquiry, count, end ?: 1) == WHOLE_TAPE;
}

// Finds the shortest run of candidates that gets the process past `end`. The last of them is
// needed, though it may not be enough. Returns its value, or NULL.
static const char *find_needed(struct inquiry *inquiry, uint64_t end)
{
    list_candidates(inquiry);
    size_t too_few = 0, enough = inquiry->candidates.count;
    if (!enough || !passes(inquiry, enough, end))
        return NULL;
    while (enough - too_few > 1) {
        size_t middle = too_few + (enough - too_few) / 2;
        if (passes(inquiry, middle, end))
            enough = middle;
        else
            too_few = middle;
    }
    return inquiry->failed ? NULL : inquiry->candidates.items[enough - 1];
}

bool suspects_acquit(struct acquittal *acquittal, int process, uint64_t *end, struct error *error)
{
    struct inquiry inquiry = {.acquittal = acquittal, .process = process, .error = error};
    while (*end != WHOLE_TAPE && acquittal->trials < MOST_TRIALS) {
        const char *needed = find_needed(&inquiry, *end);
        if (!needed)
            break;
        ARRAY_PUSH(&acquittal->kept, copy_text(needed));
        *end = try_with(&inquiry, 0, 0);
    }
    free(inquiry.candidates.items);
    return !inquiry.failed;
}

const char *suspects_blame(struct acquittal *acquittal, int process, uint64_t end)
{
    struct error ignored; // The name is only advice, and the copy is sound without it.
    struct inquiry inquiry = {
        .acquittal = acquittal, .process = process, .error = &ignored, .takes_sure = true};
    const char *needed = find_needed(&inquiry, end);
    free(inquiry.candidates.items);
    ARRAY_EACH (secret, &acquittal->survey->secrets)
        if (needed && !strcmp(secret->value, needed))
            return secret->name;
    return NULL;
}
