#include "replayer/failures/drafts.h"

#include "recorder/launcher/endings.h"
#include "recorder/syscalls/kinds.h"
#include "replayer/failures/failure_ops.h"

#include <stdlib.h>
#include <string.h>

static struct draft draft_of(int process, enum failure_kind kind, char *message,
                             const struct mark *test)
{
    return (struct draft){
        .failure = {.process = process,
                    .kind = kind,
                    .test = copy_text(test ? test->name : ""),
                    .message = message,
                    .point = copy_text(""),
                    .file = copy_text(test ? test->file : ""),
                    .line = test ? test->line : 0,
                    .test_file = copy_text(test ? test->file : ""),
                    .test_line = test ? test->line : 0},
        .event = test ? test->event : UINT64_MAX,
    };
}

static void add_attempt(draft_list *drafts, const struct test_attempt *attempt,
                        enum failure_kind kind)
{
    const struct mark *first = attempt->errors.count ? attempt->errors.items[0] : attempt->end;
    const char *message = *first->message ? first->message : "its runner says that it failed";
    struct draft draft = draft_of(first->process, kind, copy_text(message), attempt->start);
    draft.event = first->event;
    ARRAY_EACH (error, &attempt->errors)
        if (draft.errors.count < MAX_RELATED_ERRORS)
            ARRAY_PUSH(&draft.errors, *error);
    if (!draft.errors.count)
        ARRAY_PUSH(&draft.errors, first);
    ARRAY_PUSH(drafts, draft);
}

// If a test failed in the end, only its last attempt is a failure.
static void add_test(draft_list *drafts, const struct test_log *log, const struct test *test)
{
    for (size_t i = test->attempts.count; i--;) {
        const struct test_attempt *attempt = &log->attempts.items[test->attempts.items[i]];
        bool failed = attempt->end ? attempt->end->kind == MARK_FAIL : attempt->errors.count > 0;
        if (!failed)
            continue;
        bool was_retried = test->status == TEST_FLAKY || test->status == TEST_SKIPPED;
        add_attempt(drafts, attempt, was_retried ? FAILURE_RETRIED : FAILURE_TEST);
        if (!was_retried)
            return;
    }
}

static bool note_exit(void *exited, const uint8_t *data, size_t size, struct error *error)
{
    (void)error;
    struct decoder decoder = {.at = data, .end = data + size};
    for (struct event event = {0}; decoder.at < decoder.end && decode_event(&decoder, &event);)
        *(bool *)exited = event.kind == EVENT_SYSTEM_CALL + SYS_exit_group;
    return true;
}

// `test` is the start of the test that was under way, or NULL.
static bool add_ending(draft_list *drafts, struct reader *reader, const struct process *process,
                       const struct mark *test, struct error *error)
{
    if (run_fact(reader_run(reader), process->id, FACT_TIMEOUT)) {
        char *message = failures_describe_timeout(reader_run(reader), process->id, "running");
        ARRAY_PUSH(drafts, draft_of(process->id, FAILURE_TIMEOUT, message, test));
        return true;
    }
    if (process->status < 0 || (!process->status && !test))
        return true;
    // A status over 128 may be the program's own choice.
    bool exited = process->status <= SIGNALLED;
    if (!exited && !reader_read_stream(reader, process->id, 0, note_exit, &exited, error))
        return false;
    const char *signal = exited ? NULL : sigabbrev_np(process->status - SIGNALLED);
    const char *before = !run_fact(reader_run(reader), process->id, FACT_EXEC) ? ""
                         : signal ? "became another program, which was "
                                  : "became another program, which ";
    char *message = signal ? format_text("%skilled by SIG%s", before, signal)
                           : format_text("%sexited with status %d", before, process->status);
    struct draft draft =
        draft_of(process->id, signal ? FAILURE_SIGNAL : FAILURE_EXIT, message, test);
    draft.event = endings_find_fatal(reader_run(reader), process->id).event ?: draft.event;
    ARRAY_PUSH(drafts, draft);
    return true;
}

// An ending gets a test's name only if no other test was running.
static bool add_endings(draft_list *drafts, struct reader *reader, const struct test_log *log,
                        struct error *error)
{
    const struct run *run = reader_run(reader);
    const struct mark **running = allocate((run->processes.count + 1) * sizeof(struct mark *));
    ARRAY_EACH (attempt, &log->attempts)
        if (!attempt->end && !attempt->has_company)
            running[attempt->start->process] = attempt->start;
    bool fine = true;
    ARRAY_EACH (process, &run->processes)
        fine = fine && add_ending(drafts, reader, process,
                                  process->complete ? running[process->id] : NULL, error);
    free(running);
    return fine;
}

// A runner may report a file that could not run both in its worker and in the parent.
static bool is_repeated_by_parent(const struct test_log *log, const struct mark *mark)
{
    if (!*mark->name || strcmp(mark->name, mark->file) != 0)
        return false;
    ARRAY_EACH (other, &log->errors)
        if ((*other)->process > mark->process && !strcmp((*other)->name, mark->name))
            return true;
    return false;
}

bool drafts_make(struct reader *reader, const struct test_log *log, draft_list *drafts,
                 struct error *error)
{
    ARRAY_EACH (test, &log->tests)
        add_test(drafts, log, test);
    ARRAY_EACH (each, &log->errors) {
        const struct mark *mark = *each;
        if (is_repeated_by_parent(log, mark))
            continue;
        struct draft draft = draft_of(mark->process, *mark->name ? FAILURE_TEST : FAILURE_UNCAUGHT,
                                      copy_text(mark->message), mark);
        ARRAY_PUSH(&draft.errors, mark);
        ARRAY_PUSH(drafts, draft);
    }
    return add_endings(drafts, reader, log, error);
}

void draft_free(struct draft *draft)
{
    failure_free(&draft->failure);
    free(draft->errors.items);
}
