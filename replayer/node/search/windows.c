// A scout reports what it meets in the order of the run. So going backwards, windows start small,
// in case it meets a great deal, and grow for as long as they are quick. Going forwards it can stop
// at the first. Either way a window starts at a checkpoint if one is near.
#include "base/clock.h"
#include "replayer/node/search/state.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { FIRST_WIDTH = 512, GROWTH = 8, QUICK_MS = 150, SLOW_MS = 500 };

struct window_job {
    const struct window_search *search;
    struct window *window;
    int interrupt;
    pthread_t thread;
    bool fine;
    struct error error;
};

static void *run_job(void *context)
{
    struct window_job *job = context;
    job->fine = job->search->scan(job->search, job->window, job->interrupt, &job->error);
    return NULL;
}

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static bool cut_last(struct window_search *search, struct window *window)
{
    struct cursor *cursor = search->cursor;
    uint64_t until = segments_skip_back(cursor, search->wanted, search->from, search->until);
    uint64_t from = until - smaller(search->width, until - search->from);
    uint64_t earlier = timeline_checkpoint_before(cursor->timeline, from),
             later = timeline_checkpoint_after(cursor->timeline, from - 1);
    if (later < until && until - later >= search->width / GROWTH && from > search->from)
        from = later;
    else if (search->width > FIRST_WIDTH && (until - earlier) / GROWTH <= search->width)
        from = larger(earlier, search->from);
    search->until = from;
    *window = (struct window){segments_skip_forward(cursor, search->wanted, from, until), until,
                              window->positions};
    return window->from < until;
}

static bool cut_first(struct window_search *search, struct window *window)
{
    struct cursor *cursor = search->cursor;
    uint64_t from = segments_skip_forward(cursor, search->wanted, search->from, search->until);
    uint64_t until =
        smaller(timeline_checkpoint_after(cursor->timeline,
                                          from + smaller(search->width, search->until - from)),
                search->until);
    search->from = until;
    *window = (struct window){from, segments_skip_back(cursor, search->wanted, from, until),
                              window->positions};
    return from < window->until;
}

// Readable when either is.
static int either(int first, int second)
{
    int both = epoll_create1(EPOLL_CLOEXEC);
    epoll_ctl(both, EPOLL_CTL_ADD, first, &(struct epoll_event){EPOLLIN});
    epoll_ctl(both, EPOLL_CTL_ADD, second, &(struct epoll_event){EPOLLIN});
    return both;
}

// Once a window has something, those beyond it are called off.
static bool run_jobs(struct window_search *search, struct error *error)
{
    struct window_job *jobs = allocate(MOST_CORES * sizeof *jobs);
    size_t started = search->count;
    int cancel = eventfd(0, EFD_CLOEXEC), interrupt = search->cursor->client.interrupt;
    int further = either(cancel, interrupt);
    for (size_t i = 0; i < started; i++) {
        jobs[i] = (struct window_job){search, &search->windows[i], i ? further : interrupt};
        jobs[i].thread = start_thread(run_job, &jobs[i]);
    }
    bool fine = true;
    for (size_t i = 0; i < started; i++) {
        pthread_join(jobs[i].thread, NULL);
        if (i >= search->count || ((fine = jobs[i].fine) && !jobs[i].window->positions.count))
            continue;
        if (!fine)
            *error = jobs[i].error;
        *(search->backward ? &search->until : &search->from) =
            search->backward ? jobs[i].window->from : jobs[i].window->until;
        search->count = i + 1;
        eventfd_write(cancel, 1);
    }
    close(further);
    close(cancel);
    free(jobs);
    return fine;
}

bool windows_run_round(struct window_search *search, struct error *error)
{
    size_t most = search->width || !search->backward ? usable_cores() : 1;
    search->width = larger(search->width, FIRST_WIDTH);
    for (search->count = 0; search->count < most && search->from < search->until;)
        search->count +=
            (search->backward ? cut_last : cut_first)(search, &search->windows[search->count]);

    int64_t began = steady_ms();
    bool fine = run_jobs(search, error);

    int64_t took = steady_ms() - began;
    if (took < SLOW_MS && search->width < END_OF_TIME / GROWTH)
        search->width *= took < QUICK_MS ? GROWTH : 2;
    return fine;
}

void windows_free(struct window_search *search)
{
    for (size_t i = 0; i < MOST_CORES; i++)
        free(search->windows[i].positions.items);
}
