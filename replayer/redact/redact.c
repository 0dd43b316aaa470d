#include "replayer/redact/redact.h"

#include "replayer/failures/failures.h"
#include "replayer/redact/publish.h"
#include "replayer/redact/suspects.h"
#include "store/copy.h"

#include <stdlib.h>
#include <string.h>

// Most runs take one round. A secret inside TLS takes a second, and so does a suspect that is put
// back.
enum { MOST_ROUNDS = 100 };

// Each such round passes what was made from a secret on to one more process.
enum { MOST_RELAY_ROUNDS = 4 };

#define BEFORE_PLACE " in "

struct redactor {
    const struct redaction *redaction;
    const struct run *run;
    struct survey survey;
    struct suspect_search suspects;
    struct reader *draft; // the last draft, which the trials replayed
    struct trial *trials; // by process
    uint64_t *stuck_at;   // by process: the divergence that no suspect cured, plus one
    int relay_rounds;
    bool has_withdrawn, has_blamed;
};

static struct draft_plan plan_of(struct redactor *redactor)
{
    return (struct draft_plan){.survey = &redactor->survey,
                               .path = redactor->redaction->path,
                               .is_nameless = redactor->redaction->is_nameless,
                               .kept = &redactor->suspects.kept};
}

static void forget_round(struct redactor *redactor)
{
    for (size_t id = 1; id <= redactor->run->processes.count; id++)
        trial_free(&redactor->trials[id]);
    reader_close(redactor->draft);
    redactor->draft = NULL;
}

// It stops at the first process that gets a suspect back, since the other trials are then out of
// date.
static bool put_back_suspects(struct redactor *redactor, bool *has_changed, struct error *error)
{
    size_t kept = redactor->suspects.kept.count;
    for (size_t id = 1; id <= redactor->run->processes.count && !*has_changed; id++) {
        uint64_t end = redactor->trials[id].tape_end;
        if (end >= redactor->survey.cuts[id].sequence || end + 1 == redactor->stuck_at[id])
            continue;
        if (!suspects_put_back(&redactor->suspects, (int)id, &end, error))
            return false;
        redactor->stuck_at[id] = end + 1;
        *has_changed = redactor->suspects.kept.count > kept;
    }
    return true;
}

// Once a process has been left out, the suspects that were put back are replaced again. One may
// have been needed only by that process, and may be the encoded form of the very data that held a
// secret.
static bool replace_suspects_again(struct redactor *redactor)
{
    if (redactor->has_withdrawn || !survey_has_lost_process(&redactor->survey))
        return false;
    redactor->has_withdrawn = true;
    bool had_any = redactor->suspects.kept.count;
    text_list_free(&redactor->suspects.kept);
    return had_any;
}

// Takes the first step that changes the next draft, if there is one. The steps that let more of the
// run replay come before survey_finish(), which gives up on the rest.
static bool improve(struct redactor *redactor, bool *has_changed, struct error *error)
{
    struct survey *survey = &redactor->survey;
    if (!survey_learn(survey, redactor->trials, has_changed, error))
        return false;
    *has_changed |= replace_suspects_again(redactor);
    if (!*has_changed && redactor->relay_rounds < MOST_RELAY_ROUNDS) {
        *has_changed = relays_update(survey, redactor->trials);
        redactor->relay_rounds += *has_changed;
    }
    if (!*has_changed && !put_back_suspects(redactor, has_changed, error))
        return false;
    return *has_changed || survey_finish(survey, redactor->trials, has_changed, error);
}

static bool run_rounds(struct redactor *redactor, struct error *error)
{
    for (int round = 0; round < MOST_ROUNDS; round++) {
        forget_round(redactor);
        redactor->draft = draft_make(plan_of(redactor), error);
        bool has_changed;
        if (!redactor->draft ||
            !trials_run(redactor->draft, &redactor->survey.echoes, redactor->trials, error) ||
            !improve(redactor, &has_changed, error))
            return false;
        if (!has_changed)
            return true;
    }
    return fail(error, "each of %d replays of %s has shown more to replace", MOST_ROUNDS,
                reader_path(redactor->survey.original));
}

// Names the secret that a process depended on. That takes replays, so only the first process gets
// it.
static char *advice_for(struct redactor *redactor, int process)
{
    const char *name = redactor->has_blamed ? NULL
                                            : suspects_blame(&redactor->suspects, process,
                                                             redactor->trials[process].tape_end);
    redactor->has_blamed = true;
    return name ? format_text(" (%s, which --except keeps if it is only a test's)", name)
                : copy_text("");
}

// A divergence may quote what the program had made from a secret, which no mask would know.
static void blank_quotes(char *divergence)
{
    char *first = strchr(divergence, '"'), *last = strrchr(divergence, '"');
    if (!first || last <= first + 1)
        return;
    first[1] = '*';
    memmove(first + 2, last, strlen(last) + 1);
}

// Tells the user why a process's copy ends early, and returns the shorter reason that goes in the
// copy.
static const char *tell_why_cut(struct redactor *redactor, int process, const struct scrubber *mask)
{
    const struct trial *trial = &redactor->trials[process];
    struct cut cut = redactor->survey.cuts[process];
    const char *reason = "it went another way without its secrets";
    if (trial->divergence)
        blank_quotes(trial->divergence);
    char *text;
    if (!trial->divergence || !cut.sequence ||
        (cut.is_for_another && cut.sequence == trial->tape_end)) {
        reason = cut.reason;
        text = format_text("the copy of process %d ends early: %s", process, reason);
    } else if (redactor->survey.original_ends[process] <= trial->tape_end) {
        reason = "it does not replay exactly even with its secrets";
        text = format_text("the copy ends early, since %s: %s", reason, trial->divergence);
    } else if (layers_were_overwritten(&redactor->survey, process)) {
        reason = "a secret was in compressed data that has no room for its stand-in";
        text = format_text("the copy ends early, since %s: %s", reason, trial->divergence);
    } else {
        char *advice = advice_for(redactor, process);
        text = format_text("the run depended on a secret%s, so the copy ends early: %s", advice,
                           trial->divergence);
        free(advice);
    }
    scrub(mask, text, strlen(text));
    redactor->redaction->tell(text);
    free(text);
    return reason;
}

// Records the secrets' names and places. A place is a path, and may itself hold a secret.
static bool add_names(struct writer *writer, const char *fact, const secret_list *secrets,
                      const struct scrubber *mask, struct error *error)
{
    secret_place_list places = secret_places(secrets);
    bool added = true;
    ARRAY_EACH (each, &places) {
        char *text =
            format_text("%s%s%s", each->name, *each->place ? BEFORE_PLACE : "", each->place);
        scrub(mask, text + strlen(each->name), strlen(text) - strlen(each->name));
        added = added && writer_add_fact(writer, 0, fact, text, error);
        free(text);
    }
    free(places.items);
    return added;
}

static bool add_notes(struct redactor *redactor, struct redacted *result, struct writer *writer,
                      struct error *error)
{
    const struct run *run = redactor->run;
    struct scrubber *mask = scrubber_create(&redactor->survey.secrets, WITH_STARS);
    bool added = writer_add_fact(writer, 0, FACT_REDACTION, REDACTION_RULES, error) &&
                 add_names(writer, FACT_REDACTED, &result->replaced, mask, error) &&
                 add_names(writer, FACT_KEPT, &result->kept, mask, error) &&
                 add_names(writer, FACT_KEPT, &result->excepted, mask, error);
    ARRAY_EACH (process, &run->processes) {
        if (redactor->trials[process->id].tape_end == WHOLE_TAPE)
            continue;
        char *text = format_text("the recording of process %d stops early: %s", process->id,
                                 tell_why_cut(redactor, process->id, mask));
        added = added && writer_add_warning(writer, process->id, text, error);
        free(text);
    }
    scrubber_free(mask);
    writer_end_run(writer, run->duration_ms, run->status, run->complete && result->is_whole);
    return added;
}

// If the search fails, the copy has no failures, and whoever opens it searches again and sees the
// error.
static bool add_failures(struct redactor *redactor, struct writer *writer, struct error *error)
{
    struct reader *copy = writer_read_back(writer, error);
    failure_list failures = {0};
    struct failure_options options = {.memory = redactor->redaction->memory};
    bool added = copy && (!failures_find(copy, options, &failures, &(struct error){0}) ||
                          writer_add_failures(writer, &failures, error));
    failure_list_free(&failures);
    reader_close(copy);
    return added;
}

static void sum_up(struct redactor *redactor, struct redacted *result)
{
    ARRAY_EACH (secret, &redactor->survey.excepted)
        ARRAY_PUSH(&result->excepted, secret_copy(secret));
    result->is_whole = true;
    for (size_t id = 1; id <= redactor->run->processes.count; id++) {
        struct trial *trial = &redactor->trials[id];
        if (redactor->survey.cuts[id].sequence < trial->tape_end)
            trial->tape_end = redactor->survey.cuts[id].sequence;
        result->is_whole &= trial->tape_end == WHOLE_TAPE;
    }
    ARRAY_EACH (secret, &redactor->survey.secrets) {
        bool is_kept = secret->is_suspect && text_list_has(&redactor->suspects.kept, secret->value);
        ARRAY_PUSH(is_kept ? &result->kept : &result->replaced, secret_copy(secret));
    }
}

static bool write_copy(struct redactor *redactor, struct redacted *result, struct error *error)
{
    const struct run *run = redactor->run;
    struct scrubber *scrubber = scrubber_create(&result->replaced, WITH_STAND_INS);
    // An incomplete run may have lost a tape with secrets that its marks still hold.
    struct publish_plan plan = {.draft = redactor->draft,
                                .echoes = &redactor->survey.echoes,
                                .trials = redactor->trials,
                                .scrubber = scrubber,
                                .is_nameless = redactor->redaction->is_nameless,
                                .keeps_marks =
                                    !result->replaced.count && result->is_whole && run->complete};
    struct writer *writer =
        publish_copy(plan, redactor->redaction->path, redactor->redaction->overwrite, error);
    bool written = writer && add_notes(redactor, result, writer, error) &&
                   (!run->searched || add_failures(redactor, writer, error)) &&
                   writer_flush(writer, run->duration_ms, error);
    if (written && plan.is_nameless) {
        result->file = writer_share_file(writer, error);
        written = result->file >= 0;
    }
    writer_close(writer);
    scrubber_free(scrubber);
    return written;
}

bool redact_recording(struct reader *reader, const struct redaction *redaction,
                      struct redacted *result, struct error *error)
{
    size_t room = reader_run(reader)->processes.count + 1;
    struct redactor redactor = {.redaction = redaction,
                                .run = reader_run(reader),
                                .suspects = {.survey = &redactor.survey,
                                             .path = redaction->path,
                                             .is_nameless = redaction->is_nameless},
                                .trials = allocate(room * sizeof(struct trial)),
                                .stuck_at = allocate(room * sizeof(uint64_t))};
    *result = (struct redacted){0};
    bool done = survey_open(&redactor.survey, reader, &redaction->secret_options, error) &&
                run_rounds(&redactor, error);
    if (done)
        sum_up(&redactor, result);
    done = done && write_copy(&redactor, result, error);
    forget_round(&redactor);
    survey_close(&redactor.survey);
    text_list_free(&redactor.suspects.kept);
    free(redactor.trials);
    free(redactor.stuck_at);
    return done;
}

void redacted_free(struct redacted *result)
{
    secret_list_free(&result->replaced);
    secret_list_free(&result->kept);
    secret_list_free(&result->excepted);
}

bool run_keeps_secret(const struct run *run, const char *name)
{
    size_t size = strlen(name);
    ARRAY_EACH (fact, &run->facts)
        if (!strcmp(fact->name, FACT_KEPT) && !strncmp(fact->value, name, size) &&
            (!fact->value[size] ||
             !strncmp(fact->value + size, BEFORE_PLACE, strlen(BEFORE_PLACE))))
            return true;
    return false;
}

bool run_is_redacted(const struct run *run)
{
    ARRAY_EACH (fact, &run->facts)
        if (!strcmp(fact->name, FACT_REDACTION) && !strcmp(fact->value, REDACTION_RULES))
            return true;
    return false;
}
