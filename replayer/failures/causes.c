// Decides which of the things that went wrong in a run are its failures, and which comes first.
#include "recorder/launcher/endings.h"
#include "replayer/failures/drafts.h"
#include "replayer/failures/failure_ops.h"

#include <stdlib.h>
#include <string.h>

// What is known of each process, by its id.
struct standing {
    bool ran_tests, knows_runner; // the second also if one below it ran tests
    bool has_error;               // a failed test or an uncaught error of its own
    bool is_below_tests;          // so a test may have provoked how it ended
    bool is_below_pass;           // likewise for a process that went on to pass
    bool was_run_again;           // and passed then
    bool is_explained;            // by a failure below it
    bool hung, has_hung_child, lost_child;
};

struct judge {
    const struct run *run;
    struct standing *standings;
    bool any_error; // that stands
    bool any_test;  // that failed in the end
};

static const struct process *process_of(const struct judge *judge, const struct draft *draft)
{
    return &judge->run->processes.items[draft->failure.process - 1];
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
    if (run->status != 0 || process->status <= 0 || is_cancelled_status(process->status))
        return false;
    for (size_t i = (size_t)process->id; i < run->processes.count; i++)
        if (!run->processes.items[i].status && is_same_command(process, &run->processes.items[i]))
            return true;
    return false;
}

// Children come after their parents.
static void relate_processes(const struct run *run, struct standing *standings)
{
    ARRAY_EACH (process, &run->processes) {
        struct standing *own = &standings[process->id], *parent = &standings[process->parent];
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
        standings[id].knows_runner |= standings[id].ran_tests;
        standings[run->processes.items[id - 1].parent].knows_runner |= standings[id].knows_runner;
    }
}

// A runner ends the workers that it is done with, and that is no loss.
static bool is_lost_by_parent(const struct judge *judge, const struct draft *draft)
{
    enum { TERMINATED = 128 + 15 };
    const struct process *process = process_of(judge, draft);
    const struct standing *own = &judge->standings[process->id];
    return process->parent && judge->standings[process->parent].hung && !own->hung &&
           !own->is_below_tests && process->status > 0 && process->status != TERMINATED &&
           draft->failure.kind != FAILURE_TEST && draft->failure.kind != FAILURE_RETRIED;
}

// An error that ends another thread is thrown again in a main thread, or else handled.
static bool uncaught_error_stands(const struct judge *judge, const draft_list *drafts,
                                  const struct draft *draft)
{
    const struct mark *mark = draft->errors.items[0];
    if (!rethrows_in_parent(process_of(judge, draft)))
        return process_of(judge, draft)->status != 0 || !judge->standings[mark->process].ran_tests;
    if (mark->thread)
        return process_of(judge, draft)->status != 0;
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

// The program took a Worker's error, and may or may not have exited because of it.
static bool was_handled(const struct judge *judge, const draft_list *drafts,
                        const struct draft *draft)
{
    return draft->failure.kind == FAILURE_UNCAUGHT && draft->errors.items[0]->thread &&
           rethrows_in_parent(process_of(judge, draft)) &&
           !judge->standings[draft->failure.process].ran_tests &&
           !is_thrown_again(drafts, draft->errors.items[0]);
}

// A process was killed in a test, or exited there with 0. That may be the test's fault, or a runner
// may be giving up after another failure.
static bool was_cut_short(const struct judge *judge, const struct draft *draft)
{
    const struct process *process = process_of(judge, draft);
    return (draft->failure.kind == FAILURE_EXIT || draft->failure.kind == FAILURE_SIGNAL) &&
           *draft->failure.test && (!process->status || is_cancelled_status(process->status)) &&
           endings_find_fatal(judge->run, process->id).cause == ENDING_UNKNOWN;
}

static bool stands(const struct judge *judge, const draft_list *drafts, const struct draft *draft)
{
    enum failure_kind kind = draft->failure.kind;
    const struct standing *own = &judge->standings[draft->failure.process];
    if (kind == FAILURE_TEST || kind == FAILURE_TIMEOUT)
        return true;
    if (kind == FAILURE_RETRIED)
        return !judge->any_test;
    if (own->is_below_tests || (own->is_below_pass && !own->was_run_again))
        return false;
    if (kind == FAILURE_UNCAUGHT)
        return uncaught_error_stands(judge, drafts, draft);
    // It was dying of its own accord, whatever status its parent then gave it.
    if (endings_find_fatal(judge->run, draft->failure.process).cause != ENDING_UNKNOWN)
        return true;
    if (was_cut_short(judge, draft) && judge->run->status > 0 &&
        !is_cancelled_status(judge->run->status))
        return true;
    if (!process_of(judge, draft)->status)
        return false;
    if (kind == FAILURE_EXIT) {
        // A process may exit in the middle of a test, whatever failed before.
        return !own->is_explained && (!own->has_error || *draft->failure.test);
    }
    // Runners kill their workers when they are done, so that counts only if nothing else does.
    if (is_cancelled_status(process_of(judge, draft)->status) && !is_lost_by_parent(judge, draft))
        return !judge->any_error && !own->is_explained && judge->run->status != 0;
    return true;
}

static int urgency_of(const struct judge *judge, const struct draft *draft)
{
    const struct standing *own = &judge->standings[draft->failure.process];
    if (draft->failure.kind != FAILURE_TIMEOUT)
        return is_lost_by_parent(judge, draft) ? URGENCY_DIED_BELOW_HANG : 0;
    if (*draft->failure.test)
        return URGENCY_IN_TEST;
    if (own->lost_child)
        return URGENCY_LOST_CHILD;
    return own->has_hung_child ? URGENCY_WAITS_FOR_CHILD : URGENCY_IDLE;
}

static void note_errors(struct judge *judge, const draft_list *drafts)
{
    ARRAY_EACH (draft, drafts) {
        enum failure_kind kind = draft->failure.kind;
        struct standing *own = &judge->standings[draft->failure.process];
        judge->any_test |= kind == FAILURE_TEST;
        if (is_lost_by_parent(judge, draft))
            judge->standings[process_of(judge, draft)->parent].lost_child = true;
        if (was_handled(judge, drafts, draft))
            continue;
        if (kind == FAILURE_TEST || kind == FAILURE_UNCAUGHT)
            judge->any_error |= stands(judge, drafts, draft);
        own->has_error |= kind == FAILURE_TEST || kind == FAILURE_UNCAUGHT ||
                          (kind == FAILURE_RETRIED && own->was_run_again);
    }
}

static void note_explained(struct judge *judge, const struct draft *draft)
{
    if (draft->failure.kind == FAILURE_RETRIED && judge->run->status != 0)
        return;
    for (int id = process_of(judge, draft)->parent; id && !judge->standings[id].is_explained;
         id = judge->run->processes.items[id - 1].parent)
        judge->standings[id].is_explained = true;
}

void drafts_keep_causes(const struct run *run, const struct test_log *log, draft_list *drafts)
{
    struct judge judge = {
        .run = run, .standings = allocate((run->processes.count + 1) * sizeof *judge.standings)};
    ARRAY_EACH (attempt, &log->attempts)
        judge.standings[attempt->start->process].ran_tests |=
            !attempt->end || attempt->end->kind != MARK_SKIP;
    relate_processes(run, judge.standings);
    note_errors(&judge, drafts);

    // Endings are at the back, by process. They are judged last, and children before parents.
    bool *is_kept = allocate(drafts->count + 1);
    size_t first_ending = 0;
    while (first_ending < drafts->count && drafts->items[first_ending].errors.count)
        first_ending++;
    for (size_t turn = 0; turn < drafts->count; turn++) {
        size_t i = turn < first_ending ? turn : drafts->count - 1 - (turn - first_ending);
        is_kept[i] = stands(&judge, drafts, &drafts->items[i]);
        if (is_kept[i])
            note_explained(&judge, &drafts->items[i]);
        drafts->items[i].is_doubtful = was_handled(&judge, drafts, &drafts->items[i]);
    }

    size_t kept = 0;
    for (size_t i = 0; i < drafts->count; i++) {
        struct draft draft = drafts->items[i];
        if (!is_kept[i]) {
            draft_free(&draft);
            continue;
        }
        const struct standing *own = &judge.standings[draft.failure.process];
        draft.urgency = urgency_of(&judge, &draft);
        draft.may_guess = draft.failure.kind == FAILURE_EXIT && !own->knows_runner;
        draft.was_retried = own->was_run_again;
        if (judge.any_error && was_cut_short(&judge, &draft)) {
            draft.is_doubtful = true;
            draft.event = UINT64_MAX;
        }
        drafts->items[kept++] = draft;
    }
    drafts->count = kept;
    free(is_kept);
    free(judge.standings);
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
