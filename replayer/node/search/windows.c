// Searches a range of blocks in windows, which copies of checkpoints scan side by side.
//
// A copy reports its hits in the order of the run. So going backwards, windows start small, in case
// there are very many hits, and grow for as long as they are quick. Going forwards, a copy can stop
// at its first hit. Either way a window starts at a checkpoint if one is near.
#include "base/clock.h"
#include "replayer/node/search/state.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/param.h>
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

// The next two take a window from one end of what is left. They say whether it needs a scan.
static bool cut_last(struct window_search *search, struct window *window)
{
    struct cursor *cursor = search->cursor;
    uint64_t until = segments_skip_back(cursor, search->wanted, search->from, search->until);
    uint64_t from = until - MIN(search->width, until - search->from);
    uint64_t earlier = timeline_checkpoint_before(cursor->timeline, from),
             later = timeline_checkpoint_after(cursor->timeline, from - 1);
    if (later < until && until - later >= search->width / GROWTH && from > search->from)
        from = later;
    else if (search->width > FIRST_WIDTH && (until - earlier) / GROWTH <= search->width)
        from = MAX(earlier, search->from);
    search->until = from;
    window->from = segments_skip_forward(cursor, search->wanted, from, until);
    window->until = until;
    return window->from < until;
}

static bool cut_first(struct window_search *search, struct window *window)
{
    struct cursor *cursor = search->cursor;
    uint64_t from = segments_skip_forward(cursor, search->wanted, search->from, search->until);
    uint64_t width = MIN(search->width, search->until - from);
    uint64_t aligned = timeline_checkpoint_after(cursor->timeline, from + width);
    uint64_t until = MIN(aligned, search->until);
    search->from = until;
    window->from = from;
    window->until = segments_skip_back(cursor, search->wanted, from, until);
    return from < window->until;
}

// Makes a descriptor that is readable when either of these is.
static int either(int first, int second)
{
    int both = epoll_create1(EPOLL_CLOEXEC);
    epoll_ctl(both, EPOLL_CTL_ADD, first, &(struct epoll_event){.events = EPOLLIN});
    epoll_ctl(both, EPOLL_CTL_ADD, second, &(struct epoll_event){.events = EPOLLIN});
    return both;
}

// Once a window has a hit or an error, those beyond it are cancelled.
static bool run_jobs(struct window_search *search, struct error *error)
{
    struct window_job *jobs = allocate(MOST_CORES * sizeof *jobs);
    size_t started = search->count;
    int cancel = eventfd(0, EFD_CLOEXEC), interrupt = search->cursor->client.interrupt;
    int further = either(cancel, interrupt);
    for (size_t i = 0; i < started; i++) {
        jobs[i] = (struct window_job){
            .search = search, .window = &search->windows[i], .interrupt = i ? further : interrupt};
        jobs[i].thread = start_thread(run_job, &jobs[i]);
    }
    bool fine = true;
    for (size_t i = 0; i < started; i++) {
        pthread_join(jobs[i].thread, NULL);
        const struct window *window = jobs[i].window;
        if (i >= search->count || (jobs[i].fine && !window->positions.count))
            continue;
        fine = jobs[i].fine;
        if (!fine)
            *error = jobs[i].error;
        if (search->backward)
            search->until = window->from;
        else
            search->from = window->until;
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
    search->width = MAX(search->width, FIRST_WIDTH);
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
