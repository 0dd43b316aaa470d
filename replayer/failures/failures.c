#include "replayer/failures/failures.h"

#include "base/log.h"
#include "base/threads.h"
#include "recorder/syscalls/kinds.h"
#include "replayer/failures/drafts.h"
#include "replayer/failures/failure_ops.h"
#include "replayer/run/tapes.h"
#include "replayer/timeline/point.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

// Finding a point takes tens of milliseconds, so only this many failures get one at first. A later
// failure gets its point when a user asks for it.
enum { FAILURES_PLACED = 100, ERRORS_PLACED_PER_FAILURE = 10 };

// A job holds what to look for in one process, and then what was found.
struct process_job {
    uint64_t last_event; // that its tape has, or may have
    bool wants_marks;
    mark_list marks;
    placed_error_list errors;
    struct draft *ending; // or NULL
    ending_list endings;
};

struct job_queue {
    struct reader *reader;
    struct failure_options options;
    struct process_job *jobs; // by process, from 0
    atomic_size_t next;
    atomic_bool failed;
    struct error *error; // the first
};

void replace_text(char **text, char *with)
{
    free(*text);
    *text = with;
}

bool failures_can_skip(const char *what, const struct error *error)
{
    LOG("failures", "%s was not found, with error code %d", what, error->code);
    return error->code != ERROR_KILLED && error->code != ERROR_INTERRUPTED;
}

char *failures_describe_timeout(const struct run *run, int process, const char *doing)
{
    const char *limit_ms = run_fact(run, process, FACT_TIMEOUT);
    ASSERT(limit_ms);
    return format_text("still %s when the time limit of %g s ran out", doing,
                       strtod(limit_ms, NULL) / 1000);
}

bool failures_show_flakiness(const failure_list *failures)
{
    ARRAY_EACH (failure, failures)
        if (failure->kind == FAILURE_TEST || failure->kind == FAILURE_RETRIED)
            return true;
    return false;
}

static bool run_job(struct process_search search, struct process_job *job, struct error *error)
{
    const struct failure_ops *runtime = runtime_of(search.process)->failures;
    if (job->wants_marks)
        return runtime->replay_marks(search, &job->marks, error);
    bool fine = !job->errors.count || runtime->place_errors(search, &job->errors, error);
    if (!job->ending)
        return fine;
    ARRAY_PUSH(&job->endings, (struct ending){.failure = job->ending->failure});
    // What ended another program is placed at the call that started it.
    if (run_fact(reader_run(search.reader), search.process->id, FACT_EXEC))
        return search.without_replay ||
               (runtime->place_exit(search, false, &job->endings, error) && fine);
    if (job->ending->failure.kind == FAILURE_EXIT)
        return runtime->place_exit(search, job->ending->may_guess, &job->endings, error) && fine;
    return runtime->place_death(search, &job->endings, error) && fine;
}

static void note_event(void *job, const struct event *event)
{
    uint64_t *last = &((struct process_job *)job)->last_event;
    *last = event->sequence > *last ? event->sequence : *last;
}

static char *point_at_event(const struct process *process, int thread, uint64_t event)
{
    struct point point = {.process = process->id, .event = event};
    ARRAY_EACH (worker, &process->workers)
        if (worker->thread == thread)
            point.thread = thread;
    char text[POINT_SIZE];
    point_format(point, text);
    return copy_text(text);
}

void failures_place_at_event(struct process_search search, int thread, struct placed_error *placed)
{
    if (placed->point)
        return;
    placed->point = point_at_event(search.process, thread, placed->mark->event);
    placed->guessed = true;
}

static void place_at_events(struct process_search search, struct process_job *job)
{
    ARRAY_EACH (placed, &job->errors)
        failures_place_at_event(search, placed->mark->thread, placed);
    struct failure *ending = job->endings.count ? &job->endings.items->failure : NULL;
    if (!ending || *ending->point)
        return;
    struct error error;
    job->last_event = 0;
    if (tapes_scan_process(search.reader, search.process, note_event, job, &error)) {
        replace_text(&ending->point, point_at_event(search.process, 0, job->last_event));
        ending->guessed = true;
    }
}

static void *work(void *context)
{
    struct job_queue *queue = context;
    struct reader *reader = NULL;
    const struct run *run = reader_run(queue->reader);
    for (size_t i = queue->next++; i < run->processes.count; i = queue->next++) {
        struct process_job *job = &queue->jobs[i];
        const struct process *process = &run->processes.items[i];
        if (!process->events || !(job->wants_marks || job->errors.count || job->ending))
            continue;
        LOG("failures", "searching process %d for %zu errors%s%s", process->id, job->errors.count,
            job->ending ? ", its ending" : "", job->wants_marks ? ", its marks" : "");
        struct error error;
        reader = reader ?: reader_reopen(queue->reader, &error);
        struct process_search search = {.reader = reader,
                                        .process = process,
                                        .memory = queue->options.memory,
                                        .without_replay = queue->options.without_replay};
        bool fine = reader && run_job(search, job, &error);
        if (!fine)
            LOG("failures", "the search of process %d has failed with error code %d", process->id,
                error.code);
        if (!fine && error.code == ERROR_DIVERGED)
            place_at_events(search, job);
        if (!fine && !atomic_exchange(&queue->failed, true))
            *queue->error = error;
    }
    reader_close(reader);
    return NULL;
}

static bool run_jobs(struct reader *reader, struct failure_options options,
                     struct process_job *jobs, struct error *error)
{
    struct job_queue queue = {.reader = reader, .options = options, .jobs = jobs, .error = error};
    run_on_each_core(work, &queue);
    return !queue.failed;
}

static struct process_job *make_jobs(const struct run *run)
{
    return allocate((run->processes.count + 1) * sizeof(struct process_job));
}

bool run_has_marks(const struct run *run)
{
    ARRAY_EACH (process, &run->processes)
        if (process->rules < RULES_WITH_MARKS)
            return false;
    return true;
}

static bool replay_marks(struct reader *reader, uint64_t memory, struct process_job *jobs,
                         mark_list *marks, struct error *error)
{
    bool fine = run_jobs(reader, (struct failure_options){.memory = memory}, jobs, error);
    for (size_t i = 0; i < reader_run(reader)->processes.count; i++) {
        ARRAY_EACH (mark, &jobs[i].marks)
            ARRAY_PUSH(marks, *mark);
        free(jobs[i].marks.items);
    }
    free(jobs);
    return fine;
}

bool failures_read_tests(struct reader *reader, struct failure_options options,
                         struct test_log *log, struct error *error)
{
    const struct run *run = reader_run(reader);
    mark_list marks;
    bool fine = reader_load_marks(reader, &marks, error);
    if (fine && !run_has_marks(run) && !options.without_replay) {
        struct process_job *jobs = make_jobs(run);
        ARRAY_EACH (process, &run->processes)
            jobs[process->id - 1].wants_marks = process->rules < RULES_WITH_MARKS;
        fine = replay_marks(reader, options.memory, jobs, &marks, error);
    }
    *log = test_log_make(run, marks);
    return fine;
}

static int compare_errors(const void *left, const void *right)
{
    const struct mark *a = ((const struct placed_error *)left)->mark;
    const struct mark *b = ((const struct placed_error *)right)->mark;
    if (a->event != b->event)
        return a->event < b->event ? -1 : 1;
    return (a > b) - (a < b);
}

// Marks outlast a tape that was cut, and an error after the cut has no point.
static bool find_last_events(struct reader *reader, struct process_job *jobs, struct error *error)
{
    ARRAY_EACH (process, &reader_run(reader)->processes) {
        struct process_job *job = &jobs[process->id - 1];
        job->last_event = process->complete ? UINT64_MAX : 0;
        if (!process->complete && !tapes_scan_process(reader, process, note_event, job, error))
            return false;
    }
    return true;
}

// Every hang is replayed, since only a replay can tell which of them was busy.
static void plan_jobs(draft_list *drafts, struct process_job *jobs)
{
    for (size_t i = 0; i < drafts->count; i++) {
        struct draft *draft = &drafts->items[i];
        struct process_job *job = &jobs[draft->failure.process - 1];
        bool is_wanted = i < FAILURES_PLACED;
        if (!draft->errors.count && (is_wanted || draft->failure.kind == FAILURE_TIMEOUT))
            job->ending = draft;
        for (size_t j = 0; is_wanted && j < draft->errors.count && j < ERRORS_PLACED_PER_FAILURE;
             j++)
            if (draft->errors.items[j]->event <= job->last_event)
                ARRAY_PUSH(&job->errors, (struct placed_error){.mark = draft->errors.items[j]});
    }
}

// Even without a replay, a runtime can say what a process died of. Returns false if none died.
static bool plan_descriptions(draft_list *drafts, struct process_job *jobs)
{
    bool any = false;
    ARRAY_EACH (draft, drafts) {
        if (draft->failure.kind != FAILURE_SIGNAL)
            continue;
        jobs[draft->failure.process - 1].ending = draft;
        any = true;
    }
    return any;
}

static char *take_text(char **text)
{
    char *taken = *text ?: copy_text("");
    *text = NULL;
    return taken;
}

// The first error is the failure's own, and the others are related to it.
static void take_errors(struct draft *draft, struct process_job *job)
{
    struct failure *failure = &draft->failure;
    for (size_t i = 0; i < draft->errors.count; i++) {
        struct placed_error unplaced = {.mark = draft->errors.items[i]}, *placed = NULL;
        if (job->errors.count)
            placed = bsearch(&unplaced, job->errors.items, job->errors.count, sizeof unplaced,
                             compare_errors);
        placed = placed ?: &unplaced;
        if (!i && placed->message)
            replace_text(&failure->message, take_text(&placed->message));
        replace_text(&placed->message, NULL);
        if (i) {
            ARRAY_PUSH(&failure->related, (struct related_error){
                                              .relation = RELATED_LATER,
                                              .message = copy_text(placed->mark->message),
                                              .point = take_text(&placed->point),
                                              .file = take_text(&placed->file),
                                              .line = placed->line,
                                          });
        } else if (placed->point) {
            replace_text(&failure->point, take_text(&placed->point));
            failure->guessed = placed->guessed;
        }
        // A runner's built-in script has no path, and is less useful than the test's file.
        if (!i && placed->file && (strchr(placed->file, '/') || !*failure->file)) {
            replace_text(&failure->file, take_text(&placed->file));
            failure->line = placed->line;
        }
        ARRAY_EACH (cause, &placed->causes)
            ARRAY_PUSH(&failure->related, *cause);
        free(placed->causes.items);
    }
}

// A job's first ending replaces its draft, and any others become new drafts.
static void take_endings(draft_list *drafts, struct process_job *jobs, size_t job_count)
{
    draft_list added = {0};
    for (struct process_job *job = jobs; job < jobs + job_count; job++) {
        if (!job->endings.count)
            continue;
        ASSERT(job->ending);
        struct draft original = *job->ending;
        for (size_t i = 0; i < job->endings.count; i++) {
            struct draft draft = original;
            draft.failure = job->endings.items[i].failure;
            if (!draft.failure.test_file) {
                draft.failure.test_file = copy_text(original.failure.test_file);
                draft.failure.test_line = original.failure.test_line;
            }
            if (job->endings.items[i].is_busy || job->endings.items[i].is_deadlocked)
                draft.urgency = URGENCY_BUSY;
            if (i)
                ARRAY_PUSH(&added, draft);
            else
                *job->ending = draft;
        }
    }
    ARRAY_EACH (draft, &added)
        ARRAY_PUSH(drafts, *draft);
    free(added.items);
}

// Where several processes were merely idle, nothing says which of them the others waited for.
static void note_guessed_hang(draft_list *drafts)
{
    if (drafts->count > 1 && drafts->items[0].urgency == URGENCY_IDLE &&
        drafts->items[1].urgency == URGENCY_IDLE)
        drafts->items[0].failure.guessed = true;
}

static bool is_same_failure(const struct failure *a, const struct failure *b)
{
    return a->process == b->process && a->test_line == b->test_line && !strcmp(a->test, b->test) &&
           !strcmp(a->test_file, b->test_file) && !strcmp(a->message, b->message);
}

static void keep_only(draft_list *drafts, const struct failure *only)
{
    size_t kept = 0;
    ARRAY_EACH (draft, drafts) {
        if (!kept && is_same_failure(&draft->failure, only))
            drafts->items[kept++] = *draft;
        else
            draft_free(draft);
    }
    drafts->count = kept;
}

// With `only`, all other failures are left out.
static bool find(struct reader *reader, struct failure_options options, const struct failure *only,
                 failure_list *failures, struct error *error)
{
    const struct run *run = reader_run(reader);
    struct test_log log;
    draft_list drafts = {0};
    bool fine = failures_read_tests(reader, options, &log, error);
    fine = drafts_make(reader, &log, &drafts, error) && fine;
    size_t candidates = drafts.count;
    drafts_keep_causes(run, &log, &drafts);
    LOG("failures", "%zu of %zu things that went wrong are causes", drafts.count, candidates);
    drafts_sort(&drafts);
    if (only)
        keep_only(&drafts, only);

    struct process_job *jobs = make_jobs(run);
    if (fine && drafts.count && !options.without_replay) {
        fine = find_last_events(reader, jobs, error);
        plan_jobs(&drafts, jobs);
        for (struct process_job *job = jobs; job < jobs + run->processes.count; job++)
            if (job->errors.count)
                qsort(job->errors.items, job->errors.count, sizeof *job->errors.items,
                      compare_errors);
        fine = fine && run_jobs(reader, options, jobs, error);
    } else if (fine && plan_descriptions(&drafts, jobs)) {
        fine = run_jobs(reader, options, jobs, error);
    }
    ARRAY_EACH (draft, &drafts)
        take_errors(draft, &jobs[draft->failure.process - 1]);
    take_endings(&drafts, jobs, run->processes.count);
    for (struct process_job *job = jobs; job < jobs + run->processes.count; job++) {
        free(job->errors.items);
        free(job->endings.items);
    }
    free(jobs);

    drafts_sort(&drafts);
    note_guessed_hang(&drafts);
    *failures = (failure_list){0};
    ARRAY_EACH (draft, &drafts) {
        draft->failure.guessed |= draft->is_doubtful;
        if (draft->was_retried)
            draft->failure.kind = FAILURE_RETRIED;
        ARRAY_PUSH(failures, draft->failure);
        free(draft->errors.items);
    }
    free(drafts.items);
    test_log_free(&log);
    return fine;
}

bool failures_find(struct reader *reader, struct failure_options options, failure_list *failures,
                   struct error *error)
{
    return find(reader, options, NULL, failures, error);
}

bool failures_place(struct reader *reader, struct failure_options options, struct failure *failure,
                    struct error *error)
{
    failure_list found;
    bool fine = find(reader, options, failure, &found, error);
    if (found.count && *found.items->point && !thread_is_interrupted()) {
        struct failure unplaced = *failure;
        *failure = *found.items;
        *found.items = unplaced;
    }
    failure_list_free(&found);
    return fine;
}
