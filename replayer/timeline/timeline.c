// Opens and closes a timeline, lets its users wait for it, and holds the present.
#include "replayer/runtime.h"
#include "replayer/timeline/state.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

// There may be this many checkpoints until their cost has been measured, or if it never is.
enum { CHECKPOINTS_BEFORE_MEASURING = 12, CHECKPOINTS_WITHOUT_BUDGET = 8 };

// Each checkpoint takes two descriptors, and the usual soft limit is 1,024.
static void allow_many_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static bool open_parts(struct timeline *timeline, struct reader *reader, struct error *error)
{
    enum image_purpose purpose = timeline->options.purpose;
    if (!image_open(&timeline->image, reader, timeline->process, timeline->thread, purpose, error))
        return false;
    if (timeline->ops->open) {
        timeline->own =
            timeline->ops->open(reader, timeline->process, timeline->thread, purpose, error);
        if (!timeline->own)
            return false;
    }
    timeline->closing = eventfd(0, EFD_CLOEXEC);
    if (timeline->closing < 0)
        return fail_errno(error, "cannot make an eventfd");
    return first_pass_start(timeline, error);
}

struct timeline *timeline_open(struct reader *reader, const struct process *process, int thread,
                               struct timeline_options options, struct error *error)
{
    allow_many_descriptors();
    const struct timeline_ops *ops = runtime_of(process)->timeline;
    options.has_first_pass |= ops->needs_first_pass;
    if (!options.has_first_pass)
        options.memory = 0;
    struct timeline *timeline = allocate(sizeof *timeline);
    *timeline = (struct timeline){
        .ops = ops,
        .process = process,
        .thread = thread,
        .options = options,
        .closing = -1,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .references = 1,
        .most_checkpoints =
            options.memory ? CHECKPOINTS_BEFORE_MEASURING : CHECKPOINTS_WITHOUT_BUDGET,
    };
    LOG("timeline", "opening process %d, thread %d, %s a first pass", process->id, thread,
        options.has_first_pass ? "with" : "without");
    if (open_parts(timeline, reader, error))
        return timeline;
    timeline_close(timeline);
    return NULL;
}

struct timeline *timeline_share(struct timeline *timeline)
{
    pthread_mutex_lock(&timeline->lock);
    ASSERT(timeline->references > 0);
    timeline->references++;
    pthread_mutex_unlock(&timeline->lock);
    return timeline;
}

void timeline_close(struct timeline *timeline)
{
    if (!timeline)
        return;
    pthread_mutex_lock(&timeline->lock);
    bool is_last = --timeline->references == 0;
    pthread_cond_broadcast(&timeline->changed);
    pthread_mutex_unlock(&timeline->lock);
    if (!is_last)
        return;

    if (timeline->closing >= 0) {
        eventfd_write(timeline->closing, 1);
        ARRAY_EACH (thread, &timeline->threads)
            pthread_join(*thread, NULL);
        close(timeline->closing);
    }
    ASSERT(!timeline->waiters.count);
    ARRAY_EACH (checkpoint, &timeline->checkpoints)
        replica_free(checkpoint->replica);
    while (timeline->last_segment) {
        struct segment *segment = timeline->last_segment;
        timeline->last_segment = (struct segment *)segment->shown.previous;
        segment_free(segment);
    }
    if (timeline->own)
        timeline->ops->close(timeline->own);
    image_close(&timeline->image);
    free(timeline->checkpoints.items);
    free(timeline->waiters.items);
    free(timeline->threads.items);
    free(timeline->pass_error);
    free(timeline);
}

const struct process *timeline_process(const struct timeline *timeline)
{
    return timeline->process;
}

int timeline_thread(const struct timeline *timeline)
{
    return timeline->thread;
}

void *timeline_own(const struct timeline *timeline)
{
    return timeline->own;
}

struct replica_status timeline_start(const struct timeline *timeline)
{
    return timeline->start;
}

uint64_t timeline_margin(const struct timeline *timeline)
{
    return timeline->image.interrupt_margin;
}

// A condition variable cannot be waited for together with a descriptor, so each waiter has an
// eventfd.
bool timeline_wait(struct timeline *timeline, int interrupt, struct error *error)
{
    int notified = eventfd(0, EFD_CLOEXEC);
    if (notified < 0)
        return fail_errno(error, "cannot make an eventfd");
    ARRAY_PUSH(&timeline->waiters, notified);
    if (timeline->is_aside)
        pthread_cond_broadcast(&timeline->changed);
    pthread_mutex_unlock(&timeline->lock);
    struct pollfd watched[] = {{.fd = interrupt, .events = POLLIN},
                               {.fd = thread_interrupt(), .events = POLLIN},
                               {.fd = notified, .events = POLLIN}};
    TEMP_FAILURE_RETRY(poll(watched, COUNT_OF(watched), -1));
    pthread_mutex_lock(&timeline->lock);
    int *own = timeline->waiters.items;
    while (*own != notified)
        own++;
    ARRAY_REMOVE(&timeline->waiters, own);
    close(notified);
    bool is_interrupted = watched[0].revents || watched[1].revents;
    return !is_interrupted || fail_as(error, ERROR_INTERRUPTED, "interrupted");
}

void timeline_notify(struct timeline *timeline)
{
    ARRAY_EACH (waiter, &timeline->waiters)
        eventfd_write(*waiter, 1);
}

void timeline_wake(const struct timeline *timeline)
{
    if (timeline->options.wake)
        timeline->options.wake(timeline->options.context);
}

struct timeline_bookmark timeline_bookmark(struct timeline *timeline)
{
    pthread_mutex_lock(&timeline->lock);
    struct timeline_bookmark bookmark = {.moves = timeline->moves};
    pthread_mutex_unlock(&timeline->lock);
    return bookmark;
}

void timeline_set_focus(struct timeline *timeline, uint64_t tick)
{
    pthread_mutex_lock(&timeline->lock);
    timeline->focus = tick;
    pthread_mutex_unlock(&timeline->lock);
}

void timeline_set_present(struct timeline *timeline, struct timeline_bookmark *bookmark,
                          struct point point)
{
    pthread_mutex_lock(&timeline->lock);
    bool moves = !point_equals(timeline->present, point);
    timeline->present = point;
    timeline->moves += moves;
    bookmark->moves = timeline->moves;
    if (!timeline->ops->needs_first_pass) {
        timeline->focus = point.event;
        pthread_cond_broadcast(&timeline->changed);
    }
    pthread_mutex_unlock(&timeline->lock);
    if (moves)
        timeline_wake(timeline);
}

bool timeline_was_moved(struct timeline *timeline, struct timeline_bookmark *bookmark,
                        struct point *present)
{
    pthread_mutex_lock(&timeline->lock);
    bool was_moved = bookmark->moves != timeline->moves;
    bookmark->moves = timeline->moves;
    *present = timeline->present;
    pthread_mutex_unlock(&timeline->lock);
    return was_moved;
}
