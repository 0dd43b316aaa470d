#include "replayer/redact/suspects.h"

#include "store/copy.h"

#include <stdlib.h>
#include <string.h>

// Finding one suspect among a thousand takes about a dozen trials. After this many, the copy ends
// where it has got to.
enum { MOST_TRIALS = 120 };

struct bisection {
    struct suspect_search *suspects;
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

static void add_candidates(struct bisection *bisection, bool are_sure)
{
    const secret_list *secrets = &bisection->suspects->survey->secrets;
    ARRAY_EACH (secret, secrets)
        if (is_sure(secrets, secret->value) == are_sure &&
            !text_list_has(&bisection->suspects->kept, secret->value) &&
            !text_list_has(&bisection->candidates, secret->value))
            ARRAY_PUSH(&bisection->candidates, secret->value);
}

// The sure ones are last, so that one of them is found if any is needed.
static void list_candidates(struct bisection *bisection)
{
    bisection->candidates.count = 0;
    add_candidates(bisection, false);
    if (bisection->takes_sure)
        add_candidates(bisection, true);
}

// Returns where the process diverges if the first `count` candidates are put back too. `stop` is as
// for trial_run().
static uint64_t try_with(struct bisection *bisection, size_t count, uint64_t stop)
{
    struct suspect_search *suspects = bisection->suspects;
    text_list kept = {0};
    ARRAY_EACH (value, &suspects->kept)
        ARRAY_PUSH(&kept, *value);
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(&kept, bisection->candidates.items[i]);
    struct draft_plan plan = {.survey = suspects->survey,
                              .path = suspects->path,
                              .is_nameless = suspects->is_nameless,
                              .kept = &kept,
                              .keeps_sure = bisection->takes_sure,
                              .only = bisection->process};
    struct reader *draft = bisection->failed ? NULL : draft_make(plan, bisection->error);
    struct trial trial = {0};
    bisection->failed = !draft || !trial_run(draft, bisection->process, &suspects->survey->echoes,
                                             stop, &trial, bisection->error);
    uint64_t end = trial.tape_end;
    suspects->trials++;
    trial_free(&trial);
    reader_close(draft);
    free(kept.items);
    return end;
}

static bool passes(struct bisection *bisection, size_t count, uint64_t end)
{
    return try_with(bisection, count, end ?: 1) == WHOLE_TAPE;
}

// Finds the shortest run of candidates that gets the process past `end`. The last of them is
// needed, though it may not be enough. Returns its value, or NULL.
static const char *find_needed(struct bisection *bisection, uint64_t end)
{
    list_candidates(bisection);
    size_t too_few = 0, enough = bisection->candidates.count;
    if (!enough || !passes(bisection, enough, end))
        return NULL;
    while (enough - too_few > 1) {
        size_t middle = too_few + (enough - too_few) / 2;
        if (passes(bisection, middle, end))
            enough = middle;
        else
            too_few = middle;
    }
    return bisection->failed ? NULL : bisection->candidates.items[enough - 1];
}

bool suspects_put_back(struct suspect_search *suspects, int process, uint64_t *end,
                       struct error *error)
{
    struct bisection bisection = {.suspects = suspects, .process = process, .error = error};
    while (*end != WHOLE_TAPE && suspects->trials < MOST_TRIALS) {
        const char *needed = find_needed(&bisection, *end);
        if (!needed)
            break;
        ARRAY_PUSH(&suspects->kept, copy_text(needed));
        *end = try_with(&bisection, 0, 0);
    }
    free(bisection.candidates.items);
    return !bisection.failed;
}

const char *suspects_blame(struct suspect_search *suspects, int process, uint64_t end)
{
    struct error ignored; // The name is only advice, and the copy is sound without it.
    struct bisection bisection = {
        .suspects = suspects, .process = process, .error = &ignored, .takes_sure = true};
    const char *needed = find_needed(&bisection, end);
    free(bisection.candidates.items);
    ARRAY_EACH (secret, &suspects->survey->secrets)
        if (needed && !strcmp(secret->value, needed))
            return secret->name;
    return NULL;
}
