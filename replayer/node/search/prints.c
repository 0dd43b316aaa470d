// Runs print statements over the whole run, on every core and close behind the first pass. Each job
// scans one window. The earliest passes on what it prints at once, and the others write it to files
// until it is their turn.
#include "replayer/node/search/state.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Coming to the middle of a segment costs about as much as this many blocks with a print in each.
enum { NARROWEST_PIECE = 16384 };

struct print_job {
    struct cursor *cursor;
    uint64_t from, until;
    struct observer observer;
    pthread_t thread;
    pthread_mutex_t lock; // guards the next two
    bool leads;
    FILE *spool; // or NULL
    int spool_error;
    bool fine;
    struct error error;
};

struct queue {
    struct cursor *cursor;
    struct observer observer;
    struct print_job *jobs[MOST_CORES]; // in the order of the run
    size_t count;
};

static bool write_to_spool(struct print_job *job, struct message response, const void *data)
{
    if (!job->spool)
        job->spool = tmpfile();
    return job->spool && fwrite(&response, sizeof response, 1, job->spool) &&
           fwrite(data, response.size + 1, 1, job->spool);
}

static void collect_print(void *context, struct message response, const void *data)
{
    struct print_job *job = context;
    struct printed printed;
    if (response.type != RESPONSE_PRINTED)
        return;
    memcpy(&printed, data, sizeof printed);
    if (printed.hit.moment.block < job->from || printed.hit.moment.block >= job->until)
        return;
    pthread_mutex_lock(&job->lock);
    if (job->leads)
        job->observer.handle(job->observer.context, response, data);
    else if (!write_to_spool(job, response, data))
        job->spool_error = errno;
    pthread_mutex_unlock(&job->lock);
}

static void *run_job(void *context)
{
    struct print_job *job = context;
    job->fine = logs_scan(job->cursor, job->from, job->until, job->cursor->client.interrupt,
                          (struct observer){.handle = collect_print, .context = job}, &job->error);
    return NULL;
}

// Passes on what the job has written to its file, and lets it pass on the rest directly.
static void take_lead(struct print_job *job)
{
    struct buffer data = {0};
    pthread_mutex_lock(&job->lock);
    if (job->spool && fseek(job->spool, 0, SEEK_SET) != 0)
        job->spool_error = errno;
    struct message response;
    while (job->spool && !job->spool_error && fread(&response, sizeof response, 1, job->spool)) {
        data.size = 0;
        if (!fread(buffer_extend(&data, response.size + 1), response.size + 1, 1, job->spool))
            break;
        job->observer.handle(job->observer.context, response, data.data);
    }
    job->leads = !job->spool_error;
    pthread_mutex_unlock(&job->lock);
    free(data.data);
}

// Waits for the earliest job. `error` is NULL after an earlier failure, and then what the job has
// found is dropped.
static bool finish_first(struct queue *queue, struct error *error)
{
    struct print_job *job = *queue->jobs;
    pthread_join(job->thread, NULL);
    bool fine = error && job->fine && !job->spool_error;
    if (error && job->spool_error)
        fail(error, "cannot write a temporary file: %s", strerror(job->spool_error));
    else if (error && !job->fine)
        *error = job->error;
    if (job->spool)
        fclose(job->spool);
    free(job);
    queue->count--;
    memmove(queue->jobs, queue->jobs + 1, queue->count * sizeof(struct print_job *));
    if (fine && queue->count)
        take_lead(*queue->jobs);
    return fine;
}

static bool launch(struct queue *queue, uint64_t from, uint64_t until, struct error *error)
{
    if (queue->count && queue->count >= usable_cores() && !finish_first(queue, error))
        return false;
    struct print_job *job = allocate(sizeof *job);
    *job = (struct print_job){.cursor = queue->cursor,
                              .from = from,
                              .until = until,
                              .observer = queue->observer,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .leads = !queue->count};
    job->thread = start_thread(run_job, job);
    queue->jobs[queue->count++] = job;
    return true;
}

// Windows go from one checkpoint to the next. A lone one is shared out among the cores.
static bool launch_all(struct queue *queue, uint64_t from, uint64_t end, struct error *error)
{
    struct cursor *cursor = queue->cursor;
    struct activity interest;
    if (!pauses_ask_interest(queue->cursor, FOR_LOGGING, &interest, &(uint64_t){0}, error))
        return false;
    end = segments_skip_back(cursor, &interest, from, end);
    from = segments_skip_forward(cursor, &interest, from, end);
    while (from < end) {
        uint64_t until = timeline_checkpoint_after(cursor->timeline, from + 1);
        until = until < end ? until : end;
        uint64_t pieces = until < end ? 1 : usable_cores() - queue->count;
        uint64_t width = (until - from) / (pieces ? pieces : 1) + 1;
        for (width = width > NARROWEST_PIECE ? width : NARROWEST_PIECE; from < until; from += width)
            if (!launch(queue, from, until - from > width ? from + width : until, error))
                return false;
        from = segments_skip_forward(cursor, &interest, until, end);
    }
    return true;
}

bool cursor_print(struct cursor *cursor, print_binder *bind, struct observer observer,
                  struct error *error)
{
    struct queue queue = {.cursor = cursor, .observer = observer};
    bool fine = true, any;
    for (uint64_t from = 1, last_block; fine; from = last_block + 1) {
        fine = cursor_await_block(cursor, from, &last_block, error);
        if (!fine || last_block < from)
            break;
        fine = bind(observer.context, &any, error) &&
               (!any || launch_all(&queue, from, last_block + 1, error));
    }
    while (queue.count)
        fine = finish_first(&queue, fine ? error : NULL);
    return fine;
}
