// Checkpoints share most of their pages, so what one costs shows only in what all of them do. The
// keeper measures that, and sets how many there may be.
#include "base/clock.h"
#include "replayer/node/search/course.h"
#include "replayer/process/process_table.h"

#include <math.h>
#include <poll.h>

// Each is a process and two descriptors. This many put any point of a run within 1% of one.
enum { MOST_CHECKPOINTS = 200 };

// Measuring takes a quarter of a core at most, and less the more room there is.
enum { REST_PER_MEASURE = 3, LEAST_REST_MS = 20, LONGEST_REST_MS = 5000 };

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
        uint64_t used = process_table_memory() + 1, budget = course->client.memory;
        size_t most = process_table_affordable(count, MOST_CHECKPOINTS, used, budget);
        double rest = (double)(steady_ms() - began) * REST_PER_MEASURE *
                      fmax(1, (double)budget / (double)used);
        pthread_mutex_lock(&course->lock);
        course->most_checkpoints = most;
        course->unmeasured |= course->checkpoints.count > most;
        checkpoints_thin_out(course);
        pthread_mutex_unlock(&course->lock);
        poll(&(struct pollfd){course->closing, POLLIN}, 1,
             LEAST_REST_MS + (int)fmin(rest, LONGEST_REST_MS));
    }
    return NULL;
}
