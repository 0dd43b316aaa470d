#include "server/queries/findings.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/threads.h"
#include "replayer/failures/failures.h"
#include "replayer/redact/redact.h"
#include "replayer/redact/scrubber.h"

#include <string.h>

void findings_search_failures(const struct query_scope *scope, bool always)
{
    const struct run *run = reader_run(scope->reader);
    if (run->searched || (run->status == 0 && !always && !run_has_marks(run)))
        return;
    failure_list failures;
    struct error error;
    query_scope_progress(scope, "finding what failed");
    bool found = failures_find(scope->reader, (struct failure_options){.memory = scope->memory},
                               &failures, &error);
    query_scope_progress(scope, NULL);
    if (thread_is_interrupted()) { // A later query must not take this for the result.
        failure_list_free(&failures);
        return;
    }
    if (!found)
        query_scope_note(scope, "cannot find where it failed: %s", error.text);
    if (!found || (!failures.count && run_has_marks(run)))
        reader_take_failures(scope->reader, failures);
    else if (!reader_keep_failures(scope->reader, failures, &error))
        LOG("queries", "the failures will be searched for again next time: %s", error.text);
}

void findings_list_failures(const struct query_scope *scope)
{
    const struct run *run = reader_run(scope->reader);
    if (run->searched || run->failures.count)
        return;
    failure_list failures;
    struct error error;
    if (!failures_find(scope->reader, (struct failure_options){.without_replay = true}, &failures,
                       &error))
        query_scope_note(scope, "cannot tell what failed: %s", error.text);
    if (thread_is_interrupted())
        failure_list_free(&failures);
    else
        reader_take_failures(scope->reader, failures);
}

void findings_locate_failure(const struct query_scope *scope, const struct failure *failure)
{
    if (*failure->point)
        return;
    const failure_list *failures = &reader_run(scope->reader)->failures;
    struct error error;
    query_scope_progress(scope, "finding where it failed");
    if (!failures_place(scope->reader, (struct failure_options){.memory = scope->memory},
                        &failures->items[failure - failures->items], &error))
        query_scope_note(scope, "cannot find where it failed: %s", error.text);
    query_scope_progress(scope, NULL);
}

char *describe_failure(const struct failure *failure, bool brief)
{
    const char *message = failure->message;
    return format_text("%s%s%s%.*s", failure->guessed ? GUESS_LABEL : "", failure->test,
                       *failure->test ? ": " : "",
                       (int)(brief ? strcspn(message, "\n") : strlen(message)), message);
}

const char *path_from_folder(const char *folder, const char *path)
{
    size_t length = strlen(folder);
    bool is_below = length > 1 && !strncmp(path, folder, length) && path[length] == '/';
    return is_below ? path + length + 1 : path;
}

// The run's own folder is not recorded. A build tool may start a helper elsewhere before its tests.
const char *path_from_run(const struct run *run, const char *path)
{
    ARRAY_EACH (process, &run->processes)
        if (!process->parent && path_from_folder(process->directory, path) != path)
            return path_from_folder(process->directory, path);
    return path;
}

char *describe_file_and_line(const struct run *run, const char *file, int line)
{
    return line ? format_text("%s:%d", path_from_run(run, file), line)
                : copy_text(path_from_run(run, file));
}

// Whatever else looks like a secret in a redacted copy is made again by any replay.
static void drop_all_but_kept(const struct run *run, secret_list *secrets)
{
    secret_list kept = {0};
    ARRAY_EACH (secret, secrets)
        if (run_keeps_secret(run, secret->name))
            ARRAY_PUSH(&kept, secret_copy(secret));
    secret_list_free(secrets);
    *secrets = kept;
}

secret_list findings_secrets(const struct query_scope *scope, int64_t limit_ms)
{
    secret_list secrets = {0};
    struct error error;
    struct secret_options options = {.skips_reads = !limit_ms,
                                     .deadline_ms = limit_ms > 0 ? steady_ms() + limit_ms : 0};
    if (!secrets_find(scope->reader, &options, &secrets, &error))
        query_scope_note(scope, "cannot name all of its secrets: %s", error.text);
    if (run_is_redacted(reader_run(scope->reader)))
        drop_all_but_kept(reader_run(scope->reader), &secrets);
    return secrets;
}

static struct failure copy_failure(const struct failure *failure)
{
    struct failure copy = *failure;
    copy.test = copy_text(failure->test);
    copy.message = copy_text(failure->message);
    copy.point = copy_text(failure->point);
    copy.file = copy_text(failure->file);
    copy.test_file = copy_text(failure->test_file);
    copy.related = (related_error_list){0};
    ARRAY_EACH (related, &failure->related) {
        struct related_error other = *related;
        other.message = copy_text(related->message);
        other.point = copy_text(related->point);
        other.file = copy_text(related->file);
        ARRAY_PUSH(&copy.related, other);
    }
    return copy;
}

struct reader *findings_reopen(const struct reader *reader, struct error *error)
{
    struct reader *other = reader_reopen(reader, error);
    if (!other)
        return NULL;
    failure_list failures = {0};
    ARRAY_EACH (failure, &reader_run(reader)->failures)
        ARRAY_PUSH(&failures, copy_failure(failure));
    reader_take_failures(other, failures);
    return other;
}

void mask_secrets(struct reader *reader, const secret_list *secrets)
{
    struct scrubber *mask = scrubber_create(secrets, WITH_STARS);
    scrub_run(mask, reader_run(reader));
    scrubber_free(mask);
}
