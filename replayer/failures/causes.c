// Decides which of the things that went wrong in a run are its failures, and which comes first.
#include "recorder/launcher/endings.h"
#include "replayer/failures/drafts.h"
#include "replayer/failures/failure_ops.h"

#include <stdlib.h>
#include <string.h>

// This is known of a process before any replay.
struct process_facts {
    bool ran_tests, knows_runner; // the second is also set if a descendant ran tests
    bool has_error;               // it has a failed test or an uncaught error
    bool is_below_tests;          // an ancestor ran tests, which may have provoked its end
    bool is_below_pass;           // an ancestor passed, so it may have expected that end
    bool was_run_again;           // the same command was run later, and passed
    bool is_explained;            // a descendant's failure explains its status
    bool hung, has_hung_child, lost_child;
};

struct triage {
    const struct run *run;
    struct process_facts *facts;
    bool any_error; // an error counts as a failure
    bool any_test;  // a test failed in its last attempt
};

static const struct process *process_of(const struct triage *triage, const struct draft *draft)
{
    return &triage->run->processes.items[draft->failure.process - 1];
}

static bool rethrows_in_parent(const struct process *process)
{
    return runtime_of(process)->failures->rethrows_in_parent;
}

static bool is_same_command(const struct process *a, const struct process *b)
{
    if (a->argv.count != b->argv.count || strcmp(a->directory, b->directory) != 0)
        return false;
    for (size_t i = 0; i < a->argv.count; i++)
        if (strcmp(a->argv.items[i], b->argv.items[i]) != 0)
            return false;
    return true;
}

static bool was_run_again(const struct run *run, const struct process *process)
{
    if (run->status != 0 || process->status <= 0 || status_is_cancelled(process->status))
        return false;
    for (size_t i = (size_t)process->id; i < run->processes.count; i++)
        if (!run->processes.items[i].status && is_same_command(process, &run->processes.items[i]))
            return true;
    return false;
}

// Children come after their parents.
static void relate_processes(const struct run *run, struct process_facts *facts)
{
    ARRAY_EACH (process, &run->processes) {
        struct process_facts *own = &facts[process->id], *parent = &facts[process->parent];
        own->hung = run_fact(run, process->id, FACT_TIMEOUT);
        if (process->parent) {
            own->is_below_tests = parent->is_below_tests || parent->ran_tests;
            own->is_below_pass =
                parent->is_below_pass || !run->processes.items[process->parent - 1].status;
            parent->has_hung_child |= own->hung;
        }
        own->was_run_again =
            !own->is_below_tests && (parent->was_run_again || was_run_again(run, process));
    }
    for (size_t id = run->processes.count; id; id--) {
        facts[id].knows_runner |= facts[id].ran_tests;
        facts[run->processes.items[id - 1].parent].knows_runner |= facts[id].knows_runner;
    }
}

// Says whether a process died while its parent hung, and so may be what the parent waited for.
// SIGTERM does not count, because a runner sends that to the workers that it is done with.
static bool is_lost_by_parent(const struct triage *triage, const struct draft *draft)
{
    enum { TERMINATED = 128 + 15 };
    const struct process *process = process_of(triage, draft);
    const struct process_facts *own = &triage->facts[process->id];
    return process->parent && triage->facts[process->parent].hung && !own->hung &&
           !own->is_below_tests && process->status > 0 && process->status != TERMINATED &&
           draft->failure.kind != FAILURE_TEST && draft->failure.kind != FAILURE_RETRIED;
}

// If a runtime throws a thread's error again in its parent, the error is listed once, for the
// thread where it began.
static bool uncaught_error_is_cause(const struct triage *triage, const draft_list *drafts,
                                    const struct draft *draft)
{
    const struct mark *mark = draft->errors.items[0];
    if (!rethrows_in_parent(process_of(triage, draft)))
        return process_of(triage, draft)->status != 0 || !triage->facts[mark->process].ran_tests;
    if (mark->thread)
        return process_of(triage, draft)->status != 0;
    ARRAY_EACH (other, drafts)
        if (other->failure.kind == FAILURE_UNCAUGHT && other->failure.process == mark->process &&
            other->errors.items[0]->thread && !strcmp(other->failure.message, mark->message))
            return false;
    return true;
}

static bool is_thrown_again(const draft_list *drafts, const struct mark *mark)
{
    ARRAY_EACH (other, drafts)
        if (other->failure.kind == FAILURE_UNCAUGHT && other->failure.process == mark->process &&
            !other->errors.items[0]->thread && !strcmp(other->failure.message, mark->message))
            return true;
    return false;
}

// The program caught a Worker's error, and may or may not have exited because of it.
static bool was_handled(const struct triage *triage, const draft_list *drafts,
                        const struct draft *draft)
{
    return draft->failure.kind == FAILURE_UNCAUGHT && draft->errors.items[0]->thread &&
           rethrows_in_parent(process_of(triage, draft)) &&
           !triage->facts[draft->failure.process].ran_tests &&
           !is_thrown_again(drafts, draft->errors.items[0]);
}

// A process was killed in a test, or exited there with 0. That may be the test's fault, or a runner
// may be giving up after another failure.
static bool was_cut_short(const struct triage *triage, const struct draft *draft)
{
    const struct process *process = process_of(triage, draft);
    return (draft->failure.kind == FAILURE_EXIT || draft->failure.kind == FAILURE_SIGNAL) &&
           *draft->failure.test && (!process->status || status_is_cancelled(process->status)) &&
           endings_find_fatal(triage->run, process->id).cause == ENDING_UNKNOWN;
}

static bool is_cause(const struct triage *triage, const draft_list *drafts,
                     const struct draft *draft)
{
    enum failure_kind kind = draft->failure.kind;
    const struct process_facts *own = &triage->facts[draft->failure.process];
    if (kind == FAILURE_TEST || kind == FAILURE_TIMEOUT)
        return true;
    if (kind == FAILURE_RETRIED)
        return !triage->any_test;
    if (own->is_below_tests || (own->is_below_pass && !own->was_run_again))
        return false;
    if (kind == FAILURE_UNCAUGHT)
        return uncaught_error_is_cause(triage, drafts, draft);
    // The process was dying by itself, whatever status its parent then gave it.
    if (endings_find_fatal(triage->run, draft->failure.process).cause != ENDING_UNKNOWN)
        return true;
    if (was_cut_short(triage, draft) && triage->run->status > 0 &&
        !status_is_cancelled(triage->run->status))
        return true;
    if (!process_of(triage, draft)->status)
        return false;
    if (kind == FAILURE_EXIT) {
        // A process may exit in the middle of a test, whatever failed before.
        return !own->is_explained && (!own->has_error || *draft->failure.test);
    }
    // Runners kill their workers when they are done, so that counts only if nothing else does.
    if (status_is_cancelled(process_of(triage, draft)->status) && !is_lost_by_parent(triage, draft))
        return !triage->any_error && !own->is_explained && triage->run->status != 0;
    return true;
}

static int urgency_of(const struct triage *triage, const struct draft *draft)
{
    const struct process_facts *own = &triage->facts[draft->failure.process];
    if (draft->failure.kind != FAILURE_TIMEOUT)
        return is_lost_by_parent(triage, draft) ? URGENCY_DIED_BELOW_HANG : 0;
    if (*draft->failure.test)
        return URGENCY_IN_TEST;
    if (own->lost_child)
        return URGENCY_LOST_CHILD;
    return own->has_hung_child ? URGENCY_WAITS_FOR_CHILD : URGENCY_IDLE;
}

static void note_errors(struct triage *triage, const draft_list *drafts)
{
    ARRAY_EACH (draft, drafts) {
        enum failure_kind kind = draft->failure.kind;
        struct process_facts *own = &triage->facts[draft->failure.process];
        triage->any_test |= kind == FAILURE_TEST;
        if (is_lost_by_parent(triage, draft))
            triage->facts[process_of(triage, draft)->parent].lost_child = true;
        if (was_handled(triage, drafts, draft))
            continue;
        if (kind == FAILURE_TEST || kind == FAILURE_UNCAUGHT)
            triage->any_error |= is_cause(triage, drafts, draft);
        own->has_error |= kind == FAILURE_TEST || kind == FAILURE_UNCAUGHT ||
                          (kind == FAILURE_RETRIED && own->was_run_again);
    }
}

static void note_explained(struct triage *triage, const struct draft *draft)
{
    if (draft->failure.kind == FAILURE_RETRIED && triage->run->status != 0)
        return;
    for (int id = process_of(triage, draft)->parent; id && !triage->facts[id].is_explained;
         id = triage->run->processes.items[id - 1].parent)
        triage->facts[id].is_explained = true;
}

void drafts_keep_causes(const struct run *run, const struct test_log *log, draft_list *drafts)
{
    struct triage triage = {.run = run,
                            .facts = allocate((run->processes.count + 1) * sizeof *triage.facts)};
    ARRAY_EACH (attempt, &log->attempts)
        triage.facts[attempt->start->process].ran_tests |=
            !attempt->end || attempt->end->kind != MARK_SKIP;
    relate_processes(run, triage.facts);
    note_errors(&triage, drafts);

    // The endings of processes are last in the list, in order of process. They are judged last, and
    // children before parents.
    bool *is_kept = allocate(drafts->count + 1);
    size_t first_ending = 0;
    while (first_ending < drafts->count && drafts->items[first_ending].errors.count)
        first_ending++;
    for (size_t turn = 0; turn < drafts->count; turn++) {
        size_t i = turn < first_ending ? turn : drafts->count - 1 - (turn - first_ending);
        is_kept[i] = is_cause(&triage, drafts, &drafts->items[i]);
        if (is_kept[i])
            note_explained(&triage, &drafts->items[i]);
        drafts->items[i].is_doubtful = was_handled(&triage, drafts, &drafts->items[i]);
    }

    size_t kept = 0;
    for (size_t i = 0; i < drafts->count; i++) {
        struct draft draft = drafts->items[i];
        if (!is_kept[i]) {
            draft_free(&draft);
            continue;
        }
        const struct process_facts *own = &triage.facts[draft.failure.process];
        draft.urgency = draft.is_doubtful ? URGENCY_HANDLED : urgency_of(&triage, &draft);
        draft.may_guess = draft.failure.kind == FAILURE_EXIT && !own->knows_runner;
        draft.was_retried = own->was_run_again;
        if (triage.any_error && was_cut_short(&triage, &draft)) {
            draft.is_doubtful = true;
            draft.event = UINT64_MAX;
        }
        drafts->items[kept++] = draft;
    }
    drafts->count = kept;
    free(is_kept);
    free(triage.facts);
}

static int compare_drafts(const void *left, const void *right)
{
    const struct draft *a = left, *b = right;
    if (a->urgency != b->urgency)
        return b->urgency - a->urgency;
    if (a->event != b->event)
        return a->event < b->event ? -1 : 1;
    if (a->errors.count && b->errors.count)
        return (a->errors.items[0] > b->errors.items[0]) -
               (a->errors.items[0] < b->errors.items[0]);
    if (a->failure.process != b->failure.process)
        return b->failure.process - a->failure.process;
    return strverscmp(a->failure.point, b->failure.point);
}

void drafts_sort(draft_list *drafts)
{
    if (drafts->count)
        qsort(drafts->items, drafts->count, sizeof *drafts->items, compare_drafts);
}
