// What the commands share about a run's failures.
#include "replayer/failures/failures.h"
#include "cli/command.h"
#include "server/queries/tests.h"

#include <stdlib.h>
#include <string.h>

void know_failures(struct reader *reader, bool always)
{
    const struct run *run = reader_run(reader);
    if (run->searched || (run->status == 0 && !always && !run_has_marks(run)))
        return;
    failure_list failures;
    struct error error;
    show_progress("finding what failed");
    bool found = failures_find(reader, (struct failure_options){.memory = default_memory()},
                               &failures, &error);
    show_progress(NULL);
    if (found && (failures.count || !run_has_marks(run)))
        reader_keep_failures(reader, failures, &error); // or else they are found again next time
    else
        reader_take_failures(reader, failures);
    if (!found)
        say("cannot find where it failed: %s", error.text);
}

void list_failures(struct reader *reader)
{
    failure_list failures;
    struct error error;
    if (reader_run(reader)->searched || reader_run(reader)->failures.count)
        return;
    if (!failures_find(reader, (struct failure_options){.without_replay = true}, &failures, &error))
        say("cannot tell what failed: %s", error.text);
    reader_take_failures(reader, failures);
}

void place_failure(struct reader *reader, const struct failure *failure)
{
    const failure_list *failures = &reader_run(reader)->failures;
    struct error error;
    if (*failure->point)
        return;
    show_progress("finding where it failed");
    if (!failures_place(reader, (struct failure_options){.memory = default_memory()},
                        &failures->items[failure - failures->items], &error))
        say("cannot find where it failed: %s", error.text);
    show_progress(NULL);
}

char *describe_failure(const struct failure *failure, bool brief)
{
    const char *message = failure->message;
    return format_text("%s%s%s%.*s", failure->guessed ? GUESS_LABEL : "", failure->test,
                       *failure->test ? ": " : "",
                       (int)(brief ? strcspn(message, "\n") : strlen(message)), message);
}

char *describe_file_and_line(const struct run *run, const char *file, int line)
{
    return line ? format_text("%s:%d", short_path(run, file), line)
                : copy_text(short_path(run, file));
}

void print_file_and_line(const struct run *run, const char *file, int line)
{
    char *text = describe_file_and_line(run, file, line);
    print_untrusted(stdout, text, false);
    free(text);
}
