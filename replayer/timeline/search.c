// Windows start small, since most searches end near where they began. They grow for as long as they
// are quick, and end at checkpoints where they can.
#include "replayer/timeline/scouts.h"
#include "store/clock.h"

#include <stdlib.h>

enum { FIRST_WIDTH = 512, GROWTH = 8, QUICK_MS = 40, SLOW_MS = 400 };

// Checkpoints that are nearer together than this share of the width are not worth stopping at.
enum { NEAREST_SHARE = 8 };

struct job {
    const struct search *search;
    struct window *window;
    pthread_t thread;
    bool fine;
    struct error error;
};

static void *run_job(void *context)
{
    struct job *job = context;
    job->fine = job->search->errand(job->search, job->window, &job->error);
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

static bool cut_last(struct search *search, struct window *window)
{
    struct course *course = search->timeline->course;
    uint64_t until = course_skip_back(course, search->wanted, search->from, search->until);
    uint64_t from = until - smaller(search->width, until - search->from);
    uint64_t aligned = checkpoint_after(course, from - 1);
    if (aligned < until && until - aligned >= search->width / NEAREST_SHARE && from > search->from)
        from = aligned;
    search->until = from;
    *window = (struct window){course_skip_forward(course, search->wanted, from, until), until,
                              window->positions};
    return window->from < until;
}

static bool cut_first(struct search *search, struct window *window)
{
    struct course *course = search->timeline->course;
    uint64_t from = course_skip_forward(course, search->wanted, search->from, search->until);
    uint64_t until = from + smaller(search->width, search->until - from);
    uint64_t aligned = checkpoint_before(course, until);
    if (aligned > from && aligned - from >= search->width / NEAREST_SHARE && until < search->until)
        until = aligned;
    search->from = until;
    *window = (struct window){from, course_skip_back(course, search->wanted, from, until),
                              window->positions};
    return from < window->until;
}

bool search_round(struct search *search, struct error *error)
{
    size_t most = search->width ? usable_cores() : 1;
    search->width = larger(search->width, FIRST_WIDTH);
    for (search->count = 0; search->count < most && search->from < search->until;)
        search->count +=
            (search->backward ? cut_last : cut_first)(search, &search->windows[search->count]);

    struct job *jobs = allocate(MOST_CORES * sizeof *jobs);
    int64_t began = steady_ms();
    for (size_t i = search->count; i--;) {
        jobs[i] = (struct job){search, &search->windows[i]};
        if (i)
            jobs[i].thread = start_thread(run_job, &jobs[i]);
        else
            run_job(jobs);
    }
    bool fine = true;
    for (size_t i = 0; i < search->count; i++) {
        if (i)
            pthread_join(jobs[i].thread, NULL);
        if (fine && !(fine = jobs[i].fine))
            *error = jobs[i].error;
    }
    free(jobs);

    int64_t took = steady_ms() - began;
    if (took < SLOW_MS && search->width < END_OF_TIME / GROWTH)
        search->width *= took < QUICK_MS ? GROWTH : 2;
    return fine;
}

void search_free(struct search *search)
{
    for (size_t i = 0; i < MOST_CORES; i++)
        free(search->windows[i].positions.items);
}
