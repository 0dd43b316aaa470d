// What the commands share about a run's failures.
#include "replayer/failures/failures.h"
#include "cli/command.h"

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

char *describe_failure(const struct failure *failure, bool brief)
{
    const char *message = failure->message;
    return format_text("%s%s%.*s", failure->test, *failure->test ? ": " : "",
                       (int)(brief ? strcspn(message, "\n") : strlen(message)), message);
}
