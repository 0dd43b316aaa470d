// Checkpoints share most of their pages, so what one costs shows only in what all of them do. The
// keeper measures that, and sets how many there may be.
#include "replayer/census.h"
#include "replayer/timeline/course.h"
#include "store/clock.h"

#include <poll.h>

// Each is a process and two descriptors. This many put any point of a run within 1% of one.
enum { MOST_CHECKPOINTS = 200, FEWEST_CHECKPOINTS = 3 };

// The rest is for scouts, and for what grows between two measurements.
enum { TARGET_PERCENT = 80 };

// Measuring takes a quarter of a core at most.
enum { REST_PER_MEASURE = 3, LEAST_REST_MS = 20 };

static size_t affordable(size_t count, uint64_t used, uint64_t budget)
{
    double fits = (double)count * (double)budget / 100 * TARGET_PERCENT / (double)(used + 1);
    size_t most = 2 * count < MOST_CHECKPOINTS ? 2 * count : MOST_CHECKPOINTS;
    return fits < FEWEST_CHECKPOINTS ? FEWEST_CHECKPOINTS
           : fits < (double)most     ? (size_t)fits
                                     : most;
}

// False once the course is closed.
static bool await_change(struct course *course, size_t *count)
{
    pthread_mutex_lock(&course->lock);
    while (!course->closed &&
           (!course->unmeasured || course->checkpoints.count < FEWEST_CHECKPOINTS))
        pthread_cond_wait(&course->changed, &course->lock);
    course->unmeasured = false;
    *count = course->checkpoints.count;
    bool open = !course->closed;
    pthread_mutex_unlock(&course->lock);
    return open;
}

void *keep_within_budget(void *context)
{
    struct course *course = context;
    for (size_t count; await_change(course, &count);) {
        int64_t began = steady_ms();
        size_t most = affordable(count, census_memory(), course->client.memory);
        int rest = (int)(steady_ms() - began) * REST_PER_MEASURE + LEAST_REST_MS;
        pthread_mutex_lock(&course->lock);
        if (most < 2 * count || most > course->most_checkpoints)
            course->most_checkpoints = most;
        course->unmeasured |= course->checkpoints.count > most;
        checkpoints_thin_out(course);
        pthread_mutex_unlock(&course->lock);
        poll(&(struct pollfd){course->closing, POLLIN}, 1, rest);
    }
    return NULL;
}
