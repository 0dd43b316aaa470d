#include "base/clock.h"
#include "replayer/node/search/course.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

// A checkpoint costs a fork, and a fault for each page that is written to afterwards. A leg lasts
// several times as long. In a long run legs grow, since there could be no checkpoint after each.
enum { SHORTEST_LEG_MS = 50, LEG_PER_COST = 6, LEGS_SO_FAR = 400 };

// Whatever the kernel takes beyond this much for each fault went on something else.
enum { SLOWEST_FAULT_US = 10 };

enum { FIRST_CHECKPOINTS = 12, MOST_LOSSES = 10, INTERRUPT_CHECK_MS = 10 };

// Far above what the scripts of any run take, unless a process is making them up.
enum { MOST_NEWS = 1 << 30 };

struct pass {
    struct course *course;
    struct replica *pioneer;
    struct buffer news;
    struct leg leg;              // under way
    struct replica_status event; // its last
    double elapsed_ms, cost_ms, fork_ms;
    struct upkeep upkeep;
};

static const char no_javascript[] = "the recording ends before any JavaScript ran";

static void free_leg(struct leg *leg)
{
    free(leg->activity);
    free(leg->events.data);
}

static void free_pass(struct pass *pass)
{
    replica_free(pass->pioneer);
    free_leg(&pass->leg);
    free(pass->news.data);
    free(pass);
}

static void note_event(struct pass *pass, uint64_t event, uint64_t block)
{
    uint8_t bytes[2 * VARINT_MAX_SIZE];
    if (event <= pass->event.event || block < pass->event.event_tick ||
        pass->leg.events.size > MOST_NEWS)
        return;
    uint8_t *end = encode_varint(encode_varint(bytes, event - pass->event.event),
                                 block - pass->event.event_tick);
    buffer_append(&pass->leg.events, bytes, (size_t)(end - bytes));
    pass->event = (struct replica_status){.event = event, .event_tick = block};
}

static void hear(void *context, struct message response, const void *data)
{
    struct pass *pass = context;
    if (response.type == RESPONSE_EVENT) {
        note_event(pass, response.progress.event, response.progress.tick);
    } else if (response.type == RESPONSE_ACTIVITY && !pass->leg.activity) {
        pass->leg.activity = memcpy(allocate(response.size), data, response.size);
    } else if (pass->news.size < MOST_NEWS) {
        buffer_append(&pass->news, &response, sizeof response);
        buffer_append(&pass->news, data, response.size + 1);
    }
}

// `checkpoint` may be NULL.
static void publish(struct pass *pass, uint64_t until, struct replica *checkpoint)
{
    struct course *course = pass->course;
    bool newsworthy = pass->news.size > 0;
    pass->leg.until = until;
    pass->leg.end_ms = pass->elapsed_ms;
    pass->leg.last_event = pass->event.event;
    pthread_mutex_lock(&course->lock);
    ARRAY_PUSH(&course->legs, pass->leg);
    if (checkpoint)
        checkpoints_add(course, checkpoint, until);
    if (course->news.size < MOST_NEWS)
        buffer_append(&course->news, pass->news.data, pass->news.size);
    pthread_cond_broadcast(&course->changed);
    pthread_mutex_unlock(&course->lock);
    pass->news.size = 0;
    pass->leg = (struct leg){.before = pass->event};
    if (newsworthy && course->client.nudge)
        course->client.nudge(course->client.context);
}

static uint64_t next_length(struct pass *pass)
{
    struct upkeep now = replica_upkeep(pass->pioneer);
    double spent = (double)now.milliseconds - (double)pass->upkeep.milliseconds;
    double most = ((double)now.faults - (double)pass->upkeep.faults) * SLOWEST_FAULT_US / 1000;
    if (pass->elapsed_ms)
        pass->cost_ms = (pass->cost_ms + pass->fork_ms + fmax(0, fmin(spent, most))) / 2;
    pass->upkeep = now;
    return (uint64_t)fmax(SHORTEST_LEG_MS,
                          fmax(pass->cost_ms * LEG_PER_COST, pass->elapsed_ms / LEGS_SO_FAR));
}

static enum outcome run_leg(struct pass *pass, struct error *error)
{
    struct course *course = pass->course;
    uint64_t before = replica_status(pass->pioneer).tick;
    struct message request = {.type = REQUEST_RUN_LEG, .run.milliseconds = next_length(pass)};
    int64_t began = steady_ms();
    enum outcome outcome =
        replica_request(pass->pioneer, request, NULL, (struct observer){hear, pass}, error);
    pass->elapsed_ms += (double)(steady_ms() - began + 1);
    uint64_t block = replica_status(pass->pioneer).tick;
    if (outcome != OUTCOME_PARKED && outcome != OUTCOME_ENDED)
        return outcome;
    if (block < before + (outcome == OUTCOME_PARKED) || block >= END_OF_TIME / 2)
        return OUTCOME_STOPPED;

    struct replica *checkpoint = NULL;
    began = steady_ms();
    if (outcome == OUTCOME_PARKED && !(checkpoint = replica_fork(pass->pioneer, error)))
        return OUTCOME_FAILED;
    pass->fork_ms = (double)(steady_ms() - began);
    // The pioneer cannot park at the very end, so another process comes after it.
    if (outcome == OUTCOME_ENDED && block > before && !course->client.seeks_failures)
        replica_free(checkpoints_run_to(course, block, course->closing, error));
    publish(pass, block + 1, checkpoint);
    return outcome;
}

// It goes on from the last checkpoint, and so repeats only the leg that was under way.
static bool replace_pioneer(struct pass *pass, struct error *error)
{
    struct course *course = pass->course;
    replica_free(pass->pioneer);
    free_leg(&pass->leg);
    pass->event = pass->leg.before;
    pass->leg = (struct leg){.before = pass->event};
    pass->news.size = 0;
    pass->upkeep = (struct upkeep){0};
    uint64_t block = course->legs.count ? course->legs.items[course->legs.count - 1].until - 1 : 0;
    pthread_mutex_lock(&course->lock);
    pass->pioneer = checkpoints_copy_last(course, error);
    pthread_mutex_unlock(&course->lock);
    if (pass->pioneer && replica_status(pass->pioneer).tick < block) {
        replica_free(pass->pioneer);
        pass->pioneer = checkpoints_run_to(course, block, course->closing, error);
    }
    if (pass->pioneer)
        replica_heed(pass->pioneer, course->closing);
    return pass->pioneer;
}

static void *run_pass(void *context)
{
    struct pass *pass = context;
    struct course *course = pass->course;
    struct error error;
    enum outcome outcome = OUTCOME_PARKED;
    for (int lost = 0; outcome == OUTCOME_PARKED;) {
        outcome = run_leg(pass, &error);
        if ((outcome == OUTCOME_DIVERGED || outcome == OUTCOME_FAILED) &&
            error.code == ERROR_KILLED && lost++ < MOST_LOSSES &&
            RETRY_IF_KILLED(&error, replace_pioneer(pass, &error)))
            outcome = OUTCOME_PARKED;
    }
    free_pass(pass);
    if (outcome != OUTCOME_ENDED)
        replica_fail_unexpected(outcome, &error);
    pthread_mutex_lock(&course->lock);
    course->over = true;
    course->trouble = outcome == OUTCOME_ENDED ? NULL : copy_text(error.text);
    pthread_cond_broadcast(&course->changed);
    pthread_mutex_unlock(&course->lock);
    if (course->client.nudge)
        course->client.nudge(course->client.context);
    return NULL;
}

// A replay that never comes to the program makes a course with no checkpoints, and with trouble.
static bool start_pass(struct course *course, struct error *error)
{
    struct pass *pass = allocate(sizeof *pass);
    pass->course = course;
    pass->pioneer = replica_start(&course->image, course->closing, error);
    enum outcome outcome = pass->pioneer
                               ? replica_await(pass->pioneer, (struct observer){hear, pass}, error)
                               : OUTCOME_FAILED;
    struct replica *first = NULL;
    if (outcome == OUTCOME_PARKED && replica_follow_tests(pass->pioneer, &course->tests, error))
        first = replica_fork(pass->pioneer, error);
    if (first) {
        course->has_inspector = !node_status_of(replica_status(first)).lacks_inspector;
        pass->leg.before = pass->event = replica_status(first);
        checkpoints_add(course, first, replica_status(first).tick + 1);
        course->keeper = start_thread(keep_within_budget, course);
        course->pass = start_thread(run_pass, pass);
        return true;
    }
    free_pass(pass);
    if (outcome == OUTCOME_FAILED || outcome == OUTCOME_PARKED)
        return false;
    if (outcome != OUTCOME_ENDED)
        replica_fail_unexpected(outcome, error);
    course->trouble = copy_text(outcome == OUTCOME_ENDED ? no_javascript : error->text);
    return (course->over = true);
}

// Each checkpoint takes two descriptors, and the usual soft limit is 1,024.
static void allow_many_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

struct course *course_open(struct reader *reader, const struct process *process, int thread,
                           struct cursor_client client, struct error *error)
{
    allow_many_descriptors();
    struct course *course = allocate(sizeof *course);
    *course = (struct course){.client = client,
                              .closing = eventfd(0, EFD_CLOEXEC),
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER,
                              .most_checkpoints = FIRST_CHECKPOINTS};
    enum image_purpose purpose = client.seeks_failures ? TO_FIND_FAILURES : TO_REPLAY;
    if (image_open(&course->image, reader, process, thread, purpose, error) &&
        (client.seeks_failures ||
         thread_tests_read(&course->tests, reader, process->id, thread, error)) &&
        (course->closing >= 0 || fail_errno(error, "cannot make an eventfd")) &&
        start_pass(course, error))
        return course;
    course_close(course);
    return NULL;
}

void course_close(struct course *course)
{
    if (course->pass) {
        pthread_mutex_lock(&course->lock);
        course->closed = true;
        pthread_cond_broadcast(&course->changed);
        pthread_mutex_unlock(&course->lock);
        eventfd_write(course->closing, 1);
        pthread_join(course->pass, NULL);
        pthread_join(course->keeper, NULL);
    }
    ARRAY_EACH (checkpoint, &course->checkpoints)
        replica_free(checkpoint->replica);
    ARRAY_EACH (leg, &course->legs)
        free_leg(leg);
    free(course->checkpoints.items);
    free(course->legs.items);
    free(course->news.data);
    free(course->trouble);
    thread_tests_free(&course->tests);
    image_close(&course->image);
    close(course->closing);
    free(course);
}

bool course_is_empty(struct course *course)
{
    return !course->pass && strcmp(course->trouble, no_javascript) == 0;
}

// Under the lock. False if it is interrupted.
static bool await_change(struct course *course, struct error *error)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    long nanoseconds = deadline.tv_nsec + INTERRUPT_CHECK_MS * 1000000L;
    deadline =
        (struct timespec){deadline.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    course->awaited++;
    pthread_cond_clockwait(&course->changed, &course->lock, CLOCK_MONOTONIC, &deadline);
    course->awaited--;
    return poll(&(struct pollfd){course->client.interrupt, POLLIN}, 1, 0) <= 0 ||
           fail(error, "interrupted");
}

bool course_await(struct course *course, uint64_t block, uint64_t *last_block, struct error *error)
{
    bool fine = true;
    pthread_mutex_lock(&course->lock);
    do
        *last_block = course->legs.count ? course->legs.items[course->legs.count - 1].until - 1 : 0;
    while (*last_block < block && !course->over && (fine = await_change(course, error)));
    if (fine && !*last_block)
        fine = fail(error, "%s", course->trouble ? course->trouble : no_javascript);
    pthread_mutex_unlock(&course->lock);
    return fine;
}

bool course_find_event(struct course *course, uint64_t event, struct replica_status *found,
                       struct error *error)
{
    bool fine = true;
    pthread_mutex_lock(&course->lock);
    while (fine && !course->over &&
           (!course->legs.count || course->legs.items[course->legs.count - 1].last_event < event))
        fine = await_change(course, error);
    *found = course_place_of(course, event);
    pthread_mutex_unlock(&course->lock);
    return fine;
}
