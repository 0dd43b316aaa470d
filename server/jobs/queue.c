#include "server/jobs/queue.h"

#include "base/log.h"
#include "base/threads.h"
#include "server/debugger/cancel.h"
#include "server/queries/cache.h"
#include "server/queries/findings.h"

#include <stdlib.h>

enum { MOST_WAITERS = 64 };

struct job {
    // The lock guards these.
    enum { JOB_QUEUED, JOB_RUNNING, JOB_ENDED } state;
    char *activity; // that the waiters have not heard of, or NULL

    // These are the thread's while the job runs.
    json_t *question;
    struct timeline *timeline;
    void *answer;
    struct error error;

    // These are the main thread's.
    ARRAY(struct job_waiter) waiters;
    bool is_abandoned;
};

struct job_queue {
    const struct job_kind *kind;
    struct job_queue_options options;

    struct job_context context; // its reader is NULL until the thread has started
    pthread_t thread;

    // Only the main thread changes the list, and it holds the lock for that.
    pthread_mutex_t lock;
    pthread_cond_t changed;
    ARRAY(struct job *) jobs; // the last that was asked for comes last
    struct job *running;
    bool is_closing;
};

// The queue's thread

static void note_progress(void *context, const char *activity)
{
    struct job_queue *queue = context;
    if (!activity)
        return;
    pthread_mutex_lock(&queue->lock);
    free(queue->running->activity);
    queue->running->activity = copy_text(activity);
    pthread_mutex_unlock(&queue->lock);
    queue->options.wake(queue->options.context);
}

// A query's notes are about the choices of a command line, which no client has made.
static void log_note(void *context, const char *text)
{
    (void)context;
    LOG("jobs", "%s", text);
}

static struct job *start_next(struct job_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    while (!queue->running && !queue->is_closing) {
        ARRAY_EACH (job, &queue->jobs)
            if (!queue->running && (*job)->state == JOB_QUEUED)
                queue->running = *job;
        if (!queue->running)
            pthread_cond_wait(&queue->changed, &queue->lock);
    }
    struct job *job = queue->running;
    if (job) {
        job->state = JOB_RUNNING;
        cancel_lower(queue->context.cancel);
    }
    pthread_mutex_unlock(&queue->lock);
    return job;
}

static void run_job(struct job_queue *queue, struct job *job)
{
    struct query_scope *scope = &queue->context.scope;
    if (!scope->cache)
        scope->cache = query_cache_open(scope->reader, &job->error);
    if (!scope->cache)
        return;
    timeline_pool_borrow(scope->cache->timelines, job->timeline);
    struct job_context context = queue->context;
    thread_set_interrupt(cancel_descriptor(context.cancel));
    job->answer = queue->kind->answer(&context, job->question, &job->error);
    thread_set_interrupt(-1);
    timeline_pool_borrow(scope->cache->timelines, NULL); // Its owner may want to close it.
    timeline_pool_rest(scope->cache->timelines, false);
}

static void *run_jobs(void *context)
{
    struct job_queue *queue = context;
    for (struct job *job = start_next(queue); job; job = start_next(queue)) {
        run_job(queue, job);
        LOG("jobs", "a job has ended: %s", job->answer ? "it is answered" : job->error.text);
        timeline_close(job->timeline);
        job->timeline = NULL;
        pthread_mutex_lock(&queue->lock);
        job->state = JOB_ENDED;
        queue->running = NULL;
        pthread_mutex_unlock(&queue->lock);
        queue->options.wake(queue->options.context);
    }
    query_cache_close(queue->context.scope.cache);
    return NULL;
}

// The main thread

struct job_queue *job_queue_open(const struct job_kind *kind, struct job_queue_options options)
{
    struct job_queue *queue = allocate(sizeof *queue);
    *queue = (struct job_queue){.kind = kind,
                                .options = options,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .changed = PTHREAD_COND_INITIALIZER};
    return queue;
}

static bool start(struct job_queue *queue, struct error *error)
{
    if (queue->context.scope.reader)
        return true;
    if (!queue->context.cancel)
        queue->context.cancel = cancel_open(error);
    struct reader *reader =
        queue->context.cancel ? findings_reopen(queue->options.reader, error) : NULL;
    if (!reader)
        return false;
    queue->context.scope = (struct query_scope){
        .reader = reader,
        .memory = queue->options.memory,
        .notifier = {.on_note = log_note, .on_progress = note_progress, .context = queue},
    };
    queue->thread = start_lasting_thread(run_jobs, queue);
    return true;
}

static void free_job(const struct job_queue *queue, struct job *job)
{
    if (job->answer)
        queue->kind->free_answer(job->answer);
    timeline_close(job->timeline);
    json_decref(job->question);
    free(job->activity);
    free(job->waiters.items);
    free(job);
}

void job_queue_close(struct job_queue *queue)
{
    if (queue->context.scope.reader) {
        pthread_mutex_lock(&queue->lock);
        queue->is_closing = true;
        cancel_raise(queue->context.cancel);
        pthread_cond_signal(&queue->changed);
        pthread_mutex_unlock(&queue->lock);
        pthread_join(queue->thread, NULL);
        reader_close(queue->context.scope.reader);
    }
    if (queue->context.cancel)
        cancel_close(queue->context.cancel);
    ARRAY_EACH (job, &queue->jobs)
        free_job(queue, *job);
    free(queue->jobs.items);
    free(queue);
}

static void end_wait(struct job_waiter *waiter, const void *answer, const struct error *error)
{
    waiter->on_end(waiter, answer, answer ? NULL : error);
    json_decref(waiter->request);
}

// Takes the job for that question out of the list, or gives NULL.
static struct job *take_job(struct job_queue *queue, const json_t *question)
{
    ARRAY_EACH (slot, &queue->jobs) {
        struct job *job = *slot;
        if (!job->is_abandoned && json_equal(job->question, question)) {
            ARRAY_REMOVE(&queue->jobs, slot);
            return job;
        }
    }
    return NULL;
}

static size_t count_waiters(const struct job_queue *queue)
{
    size_t count = 0;
    ARRAY_EACH (job, &queue->jobs)
        count += (*job)->waiters.count;
    return count;
}

void job_queue_ask(struct job_queue *queue, json_t *question, struct timeline *timeline,
                   struct job_waiter waiter)
{
    struct error error;
    bool has_room = count_waiters(queue) < MOST_WAITERS ||
                    fail(&error, "%d such questions are waiting already", MOST_WAITERS);
    if (!has_room || !start(queue, &error)) {
        end_wait(&waiter, NULL, &error);
        json_decref(question);
        return;
    }
    pthread_mutex_lock(&queue->lock);
    struct job *job = take_job(queue, question);
    if (!job) {
        job = allocate(sizeof *job);
        job->question = json_incref(question);
        job->timeline = timeline ? timeline_share(timeline) : NULL;
    }
    json_decref(question);
    ARRAY_PUSH(&job->waiters, waiter);
    ARRAY_PUSH(&queue->jobs, job);
    pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
    job_queue_settle(queue);
}

static void abandon(struct job_queue *queue, struct job *job)
{
    pthread_mutex_lock(&queue->lock);
    job->is_abandoned = job->state != JOB_ENDED || !job->answer;
    if (job->state == JOB_RUNNING)
        cancel_raise(queue->context.cancel);
    else
        job->state = JOB_ENDED;
    pthread_mutex_unlock(&queue->lock);
}

void job_queue_withdraw(struct job_queue *queue, const void *client)
{
    struct error error;
    fail_as(&error, ERROR_INTERRUPTED, "the question was cancelled");
    ARRAY_EACH (slot, &queue->jobs) {
        struct job *job = *slot;
        size_t left = 0;
        ARRAY_EACH (waiter, &job->waiters) {
            if (waiter->client == client)
                end_wait(waiter, NULL, &error);
            else
                job->waiters.items[left++] = *waiter;
        }
        if (job->waiters.count && !left)
            abandon(queue, job);
        job->waiters.count = left;
    }
}

// Says whether the job has ended.
static bool tell_waiters(struct job_queue *queue, struct job *job)
{
    pthread_mutex_lock(&queue->lock);
    bool has_ended = job->state == JOB_ENDED;
    char *activity = job->activity;
    job->activity = NULL;
    pthread_mutex_unlock(&queue->lock);
    ARRAY_EACH (waiter, &job->waiters) {
        if (has_ended)
            end_wait(waiter, job->answer, &job->error);
        else if (activity && waiter->on_progress)
            waiter->on_progress(waiter->client, activity);
    }
    if (has_ended)
        job->waiters.count = 0;
    free(activity);
    return has_ended;
}

void job_queue_settle(struct job_queue *queue)
{
    size_t kept = 0;
    for (size_t i = queue->jobs.count; i--;) {
        struct job *job = queue->jobs.items[i];
        if (!tell_waiters(queue, job))
            continue;
        if (job->answer && !job->is_abandoned && ++kept <= queue->kind->most_kept)
            continue;
        pthread_mutex_lock(&queue->lock);
        ARRAY_REMOVE(&queue->jobs, &queue->jobs.items[i]);
        pthread_mutex_unlock(&queue->lock);
        free_job(queue, job);
    }
}
