#include "replayer/failures.h"

#include "recorder/boundary/kinds.h"
#include "replayer/jvm/history.h"
#include "replayer/node/runners.h"
#include "replayer/threads.h"
#include "replayer/timeline/timeline.h"

#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

enum { SIGNALLED = 128, MOST_PER_THREAD = 1000 };

// Finding the user's frame takes some tens of milliseconds, and nobody reads on beyond these.
enum { BLAMED_PER_THREAD = 100 };

static const char computing[] = "still computing";

struct candidate {
    struct failure failure;
    struct verdict verdict;
};

typedef ARRAY(struct candidate) candidate_list;

// One thread of one process.
struct job {
    const struct process *process;
    int thread;
    bool suspect;     // even if it passed
    bool computes_on; // when the time limit came
    candidate_list found;
};

struct hunt {
    struct reader *reader;
    uint64_t memory;
    ARRAY(struct job) jobs;
    atomic_size_t next_job;
    pthread_mutex_t lock; // for the reader and the error
    struct error *error;
    bool failed;
};

static void hear_verdict(void *context, struct message report, const void *data)
{
    struct job *job = context;
    struct candidate candidate;
    if (report.type != REPORT_FAILURE || report.size <= sizeof candidate.verdict ||
        job->found.count == MOST_PER_THREAD)
        return;
    memcpy(&candidate.verdict, data, sizeof candidate.verdict);
    const char *test = (const char *)data + sizeof candidate.verdict;
    const char *message = test + strnlen(test, report.size - sizeof candidate.verdict - 1) + 1;
    uint64_t kind = candidate.verdict.kind;
    if (kind == FAILURE_TIMEOUT)
        job->computes_on = true;
    if (kind != FAILURE_TEST && kind != FAILURE_UNCAUGHT && kind != FAILURE_RETRIED)
        return;
    candidate.failure =
        (struct failure){job->process->id, kind, copy_text(test), copy_text(message)};
    ARRAY_PUSH(&job->found, candidate);
}

static bool note_exit(void *exited, const uint8_t *data, size_t size, struct error *error)
{
    (void)error;
    struct decoder decoder = {data, data + size};
    for (struct event event = {0}; decoder.at < decoder.end && decode_event(&decoder, &event);)
        *(bool *)exited = event.kind == EVENT_SYSTEM_CALL + SYS_exit_group;
    return true;
}

// A status over 128 may be the program's own choice.
static struct candidate ending_of(struct hunt *hunt, const struct process *process)
{
    bool exited = process->status <= SIGNALLED;
    struct error ignored; // the replay has met it
    pthread_mutex_lock(&hunt->lock);
    if (!exited)
        reader_read_stream(hunt->reader, process->id, 0, note_exit, &exited, &ignored);
    pthread_mutex_unlock(&hunt->lock);
    const char *signal = !exited ? sigabbrev_np(process->status - SIGNALLED) : NULL;
    return (struct candidate){{process->id, signal ? FAILURE_SIGNAL : FAILURE_EXIT, copy_text(""),
                               signal ? format_text("killed by SIG%s", signal)
                                      : format_text("exited with status %d", process->status)}};
}

static struct candidate hang_of(const struct job *job, const char *limit_ms)
{
    return (struct candidate){{job->process->id, FAILURE_TIMEOUT, copy_text(""),
                               format_text("%s when the time limit of %g s ran out",
                                           job->computes_on ? computing : "still running",
                                           strtod(limit_ms, NULL) / 1000)}};
}

// Empty if there is none, as in a process that has no inspector.
static char *point_of(struct timeline *timeline, const struct candidate *candidate)
{
    enum failure_kind kind = candidate->failure.kind;
    bool is_ending = kind == FAILURE_EXIT || kind == FAILURE_SIGNAL || kind == FAILURE_TIMEOUT;
    struct move move = {TO_POSITION, .position.moment.block = candidate->verdict.block};
    struct stop stop = {0};
    struct error ignored;
    char point[POINT_SIZE] = "";
    if (timeline && !(is_ending && timeline_trouble(timeline)) &&
        timeline_blame(timeline, is_ending ? NULL : &candidate->verdict, &move.position,
                       &ignored) &&
        timeline_plan(timeline, &move, &stop, &ignored))
        timeline_point(timeline, &stop, point);
    replica_free(stop.replica);
    return copy_text(point);
}

static bool look_for_runner(void *context, const uint8_t *data, size_t size, struct error *error)
{
    (void)error;
    bool *found = context;
    for (size_t i = 0; i < probe_count && !*found; i++)
        *found = memmem(data, size, probes[i].script, strlen(probes[i].script));
    return true;
}

// A process that passed can have failed a test only if it opened a runner's files.
static bool open_if_suspect(struct hunt *hunt, const struct job *job, struct timeline **timeline)
{
    const struct process *process = job->process;
    struct timeline_client client = {
        .interrupt = -1, .memory = hunt->memory, .seeks_failures = true};
    bool suspect = job->suspect || process->status != 0;
    if (hunt->failed || !process->events)
        return !hunt->failed;
    if (!suspect && !reader_read_stream(hunt->reader, process->id, job->thread, look_for_runner,
                                        &suspect, hunt->error))
        return false;
    return !suspect ||
           (*timeline = timeline_open(hunt->reader, process, job->thread, client, hunt->error));
}

static void hear_jvm_verdict(void *context, struct message report, const void *data)
{
    struct job *job = context;
    struct jvm_point point;
    char text[JVM_POINT_SIZE];
    if (report.type != JVM_REPORT_FAILURE || report.size < sizeof point ||
        job->found.count == MOST_PER_THREAD)
        return;
    memcpy(&point, data, sizeof point);
    write_jvm_point(text, job->process->id, point);
    struct failure failure = {
        job->process->id, report.b == FAILURE_TEST ? FAILURE_TEST : FAILURE_UNCAUGHT,
        copy_text(report_text(report, data, sizeof point, 0)),
        copy_text(report_text(report, data, sizeof point, 1)), copy_text(text)};
    ARRAY_PUSH(&job->found, (struct candidate){failure});
}

static void run_jvm_job(struct hunt *hunt, struct job *job)
{
    struct error ignored; // what diverges is searched as far as it goes
    pthread_mutex_lock(&hunt->lock);
    struct history *history = history_open(hunt->reader, job->process, &ignored);
    pthread_mutex_unlock(&hunt->lock);
    struct replica *judge =
        history ? history_visit(history, history_point(history, "start"), &ignored) : NULL;
    char end[JVM_POINT_SIZE] = "";
    if (judge && jvm_order(judge, (struct message){JVM_ORDER_JUDGE}, NULL,
                           (struct observer){hear_jvm_verdict, job}, &ignored))
        write_jvm_point(end, job->process->id, (struct jvm_point){replica_place(judge).event});
    const char *limit_ms = run_fact(reader_run(hunt->reader), job->process->id, FACT_TIMEOUT);
    if (limit_ms || (!job->found.count && job->process->status > 0)) {
        struct candidate ending = limit_ms ? hang_of(job, limit_ms) : ending_of(hunt, job->process);
        ending.failure.point = copy_text(end);
        ARRAY_PUSH(&job->found, ending);
    }
    replica_free(judge);
    history_close(history);
}

static void run_job(struct hunt *hunt, struct job *job)
{
    if (runs_java(job->process)) {
        run_jvm_job(hunt, job);
        return;
    }
    struct timeline *timeline = NULL;
    struct error ignored; // what diverges is searched as far as it goes
    pthread_mutex_lock(&hunt->lock);
    hunt->failed = !open_if_suspect(hunt, job, &timeline);
    pthread_mutex_unlock(&hunt->lock);
    if (timeline && timeline_await_end(timeline, &ignored))
        timeline_take_news(timeline, (struct observer){hear_verdict, job});
    const char *limit_ms = run_fact(reader_run(hunt->reader), job->process->id, FACT_TIMEOUT);
    bool has_verdict = false;
    ARRAY_EACH (candidate, &job->found)
        has_verdict |= candidate->failure.kind != FAILURE_RETRIED;
    if (limit_ms && (!job->thread || job->computes_on))
        ARRAY_PUSH(&job->found, hang_of(job, limit_ms));
    else if (!has_verdict && !job->thread && job->process->status > 0)
        ARRAY_PUSH(&job->found, ending_of(hunt, job->process));
    for (size_t i = 0; i < job->found.count; i++)
        job->found.items[i].failure.point =
            point_of(i < BLAMED_PER_THREAD ? timeline : NULL, &job->found.items[i]);
    if (timeline)
        timeline_close(timeline);
}

static void *work(void *context)
{
    struct hunt *hunt = context;
    for (size_t job; (job = hunt->next_job++) < hunt->jobs.count;)
        run_job(hunt, &hunt->jobs.items[job]);
    return NULL;
}

// Runs the jobs that have been added, and moves what they find to `failures`.
static void run_jobs(struct hunt *hunt, failure_list *failures)
{
    pthread_t threads[MOST_CORES];
    size_t count = usable_cores();
    for (size_t i = 0; i < count; i++)
        threads[i] = start_thread(work, hunt);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    ARRAY_EACH (job, &hunt->jobs) {
        ARRAY_EACH (candidate, &job->found)
            ARRAY_PUSH(failures, candidate->failure);
        free(job->found.items);
    }
    hunt->next_job = hunt->jobs.count = 0;
}

// What is known of each process, by its id.
struct standing {
    bool failed_test, has_error; // of its own
    bool provoked;               // something above it passed, or went on to judge tests
    bool explained;              // by a failure below it
};

static bool is_sent_from_outside(int status)
{
    int signal = status - SIGNALLED;
    return signal == SIGTERM || signal == SIGKILL || signal == SIGINT || signal == SIGHUP ||
           signal == SIGPIPE;
}

static struct standing *judge(const struct run *run, const failure_list *failures)
{
    struct standing *standings = allocate((run->processes.count + 1) * sizeof *standings);
    ARRAY_EACH (failure, failures) {
        standings[failure->process].failed_test |= failure->kind == FAILURE_TEST;
        standings[failure->process].has_error |=
            failure->kind == FAILURE_TEST ||
            (failure->kind == FAILURE_UNCAUGHT && !point_thread(failure->point));
    }
    ARRAY_EACH (process, &run->processes) {
        const struct standing *parent = &standings[process->parent];
        standings[process->id].provoked =
            process->parent && (parent->provoked || parent->failed_test ||
                                run->processes.items[process->parent - 1].status == 0);
    }
    return standings;
}

// Runners kill their workers when they are done, so that counts only if nothing else does.
static bool stands(const struct run *run, const struct standing *standings,
                   const struct failure *failure, bool any_cause)
{
    const struct standing *standing = &standings[failure->process];
    int status = run->processes.items[failure->process - 1].status;
    if (failure->kind == FAILURE_TEST || failure->kind == FAILURE_TIMEOUT)
        return true;
    if (failure->kind == FAILURE_RETRIED)
        return run->status == 0;
    if (standing->provoked ||
        (failure->kind == FAILURE_UNCAUGHT && point_thread(failure->point) && !status))
        return false;
    if (failure->kind == FAILURE_UNCAUGHT)
        return true;
    if (failure->kind == FAILURE_SIGNAL && is_sent_from_outside(status))
        return !any_cause && !standing->explained;
    return failure->kind == FAILURE_SIGNAL || !(standing->explained || standing->has_error);
}

// A Worker's uncaught error is thrown again in the main thread.
static bool is_echo(const failure_list *failures, const struct failure *failure)
{
    if (failure->kind != FAILURE_UNCAUGHT || point_thread(failure->point))
        return false;
    ARRAY_EACH (other, failures)
        if (other->process == failure->process && point_thread(other->point) &&
            strcmp(other->message, failure->message) == 0)
            return true;
    return false;
}

static int compare_processes_downwards(const void *left, const void *right)
{
    return ((const struct failure *)right)->process - ((const struct failure *)left)->process;
}

// A hang comes first. Those that only wait may well be waiting for it, or for a later process.
static int urgency(const struct failure *failure)
{
    if (failure->kind != FAILURE_TIMEOUT)
        return 0;
    return strncmp(failure->message, computing, strlen(computing)) == 0 ? INT_MAX
                                                                        : failure->process;
}

static int compare_times(const void *left, const void *right)
{
    const struct failure *a = left, *b = right;
    if (urgency(a) != urgency(b))
        return urgency(b) - urgency(a);
    if (!*a->point != !*b->point)
        return !*a->point - !*b->point;
    uint64_t first = point_event(a->point), second = point_event(b->point);
    return first != second ? (first > second) - (first < second) : strverscmp(a->point, b->point);
}

// Children come after their parents, so it goes from the last process up.
static void keep_causes(const struct run *run, failure_list *failures)
{
    struct standing *standings = judge(run, failures);
    failure_list kept = {0}, dropped = {0};
    bool any_cause = false;
    ARRAY_EACH (failure, failures)
        any_cause |= failure->kind <= FAILURE_UNCAUGHT && stands(run, standings, failure, false);
    qsort(failures->items, failures->count, sizeof *failures->items, compare_processes_downwards);
    ARRAY_EACH (failure, failures) {
        bool counts = stands(run, standings, failure, any_cause) && !is_echo(failures, failure);
        ARRAY_PUSH(counts ? &kept : &dropped, *failure);
        for (int id = failure->process; counts && (id = run->processes.items[id - 1].parent);)
            standings[id].explained = true;
    }
    failure_list_free(&dropped);
    free(failures->items);
    free(standings);
    if (kept.count)
        qsort(kept.items, kept.count, sizeof *kept.items, compare_times);
    *failures = kept;
}

// Each Worker takes a replay of its own. A child of `node --test` can fail a hook and yet pass.
static void add_unlikely_jobs(struct hunt *hunt, const struct process *process)
{
    static const char mark[] = "NODE_TEST_CONTEXT=";
    ARRAY_EACH (worker, &process->workers)
        ARRAY_PUSH(&hunt->jobs, (struct job){process, worker->thread});
    ARRAY_EACH (variable, &process->environment)
        if (!process->status && strncmp(*variable, mark, strlen(mark)) == 0)
            ARRAY_PUSH(&hunt->jobs, (struct job){process, .suspect = true});
}

bool failures_find(struct reader *reader, uint64_t memory, failure_list *failures,
                   struct error *error)
{
    const struct run *run = reader_run(reader);
    struct hunt hunt = {reader, memory, .lock = PTHREAD_MUTEX_INITIALIZER, .error = error};
    *failures = (failure_list){0};
    ARRAY_EACH (process, &run->processes)
        ARRAY_PUSH(&hunt.jobs, (struct job){process});
    run_jobs(&hunt, failures);

    bool failed_test = false;
    ARRAY_EACH (failure, failures)
        failed_test |= failure->kind == FAILURE_TEST;
    ARRAY_EACH (process, &run->processes)
        if (!failed_test || run_fact(run, process->id, FACT_TIMEOUT))
            add_unlikely_jobs(&hunt, process);
    run_jobs(&hunt, failures);
    free(hunt.jobs.items);

    if (hunt.failed)
        failure_list_free(failures);
    else if (failures->count)
        keep_causes(run, failures);
    return !hunt.failed;
}
