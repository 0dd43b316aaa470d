#include "tests/unit/fake_runtime.h"

#include "base/log.h"
#include "replayer/runtime.h"
#include "replayer/timeline/timeline_ops.h"

#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

enum { RUN_SEGMENT = FIRST_OWN_MESSAGE, RUN_TO, RUN_NEAR };
enum { MARGIN = 16, FINE_TICKS_PER_MS = 1000, LONGEST_WAIT_SECONDS = 30 };

struct replica {
    struct replica_status status;
    int interrupt;
    bool is_inside_tick, is_prepared;
    _Atomic bool is_killed, is_in_use;
};

static struct fake_run run;
static int released = -1;
static _Thread_local double elapsed_ms;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // guards the rest
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static ARRAY(struct replica *) processes;
static size_t starts, changes;

void fake_begin(struct fake_run next)
{
    ASSERT(!processes.count);
    if (released >= 0)
        close(released);
    released = eventfd(0, EFD_CLOEXEC);
    run = next;
    starts = 0;
}

void fake_release(void)
{
    eventfd_write(released, 1);
}

// Time

double fake_elapsed_ms(void)
{
    return elapsed_ms;
}

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker chooses this name.
int __wrap_clock_gettime(clockid_t clock, struct timespec *now);

// NOLINTNEXTLINE(bugprone-reserved-identifier)
int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    long milliseconds = lround(elapsed_ms);
    *now =
        (struct timespec){.tv_sec = milliseconds / 1000, .tv_nsec = milliseconds % 1000 * 1000000};
    return 0;
}

static double duration_ms(uint64_t tick)
{
    return run.has_fine_clock ? 1.0 / FINE_TICKS_PER_MS : (double)(1 + tick * tick % 9);
}

uint64_t fake_next_stop(uint64_t tick)
{
    if (!run.has_fine_clock)
        tick = MAX(tick, FAKE_COARSE_START) + (tick > FAKE_COARSE_START && tick % 7 == 3);
    return MIN(tick, run.last_tick);
}

// The table of processes

static void note_change(void)
{
    changes++;
    pthread_cond_broadcast(&changed);
}

static struct replica *add_process(struct replica_status status, int interrupt)
{
    struct replica *replica = allocate(sizeof *replica);
    *replica = (struct replica){.status = status, .interrupt = interrupt};
    pthread_mutex_lock(&lock);
    ARRAY_PUSH(&processes, replica);
    note_change();
    pthread_mutex_unlock(&lock);
    return replica;
}

void replica_free(struct replica *replica)
{
    if (!replica)
        return;
    ASSERT(!replica->is_in_use);
    pthread_mutex_lock(&lock);
    struct replica **own = processes.items;
    while (*own != replica)
        own++;
    ARRAY_REMOVE(&processes, own);
    note_change();
    pthread_mutex_unlock(&lock);
    free(replica);
}

void fake_kill(unsigned percent, unsigned *seed)
{
    pthread_mutex_lock(&lock);
    ARRAY_EACH (process, &processes)
        if ((unsigned)rand_r(seed) % 100 < percent)
            (*process)->is_killed = true;
    pthread_mutex_unlock(&lock);
}

static size_t read_locked(const size_t *counter)
{
    pthread_mutex_lock(&lock);
    size_t value = *counter;
    pthread_mutex_unlock(&lock);
    return value;
}

size_t fake_process_count(void)
{
    return read_locked(&processes.count);
}

size_t fake_start_count(void)
{
    return read_locked(&starts);
}

bool fake_await(bool (*is_met)(void *context), void *context)
{
    struct timespec deadline = {.tv_sec = time(NULL) + LONGEST_WAIT_SECONDS};
    for (int failure = 0; !failure;) {
        size_t seen = read_locked(&changes);
        if (is_met(context))
            return true;
        pthread_mutex_lock(&lock);
        if (seen == changes)
            failure = pthread_cond_timedwait(&changed, &lock, &deadline);
        pthread_mutex_unlock(&lock);
    }
    return false;
}

struct process_table *supervisor_processes(const struct supervisor *supervisor)
{
    return NULL;
}

uint64_t process_table_memory(struct process_table *table)
{
    return fake_process_count() * FAKE_PROCESS_BYTES;
}

double process_table_load(struct process_table *table, uint64_t budget)
{
    return (double)process_table_memory(table) / (double)budget;
}

size_t process_table_affordable(struct process_table *table, size_t count, size_t most,
                                uint64_t used, uint64_t budget)
{
    return MAX(FEWEST_CHECKPOINTS, MIN(most, count * budget / used));
}

// Processes

bool image_open(struct image *image, struct reader *reader, const struct process *process,
                int debugged_thread, enum image_purpose purpose, struct error *error)
{
    *image = (struct image){.process = process, .interrupt_margin = MARGIN};
    return true;
}

void image_close(struct image *image)
{
    *image = (struct image){0};
}

struct replica *replica_start(const struct image *image, int interrupt, struct error *error)
{
    struct replica *replica = add_process((struct replica_status){0}, interrupt);
    pthread_mutex_lock(&lock);
    replica->is_killed = starts++ < (size_t)run.kills_at_start_up;
    pthread_mutex_unlock(&lock);
    return replica;
}

static enum outcome fail_killed(struct error *error)
{
    fail_as(error, ERROR_KILLED, "the fake process was killed");
    return OUTCOME_DIVERGED;
}

// It gives other threads a turn, to catch one that uses or frees the original meanwhile.
struct replica *replica_fork(struct replica *replica, struct error *error)
{
    ASSERT(!atomic_exchange(&replica->is_in_use, true));
    struct replica *copy = NULL;
    if (replica->is_killed) {
        fail_killed(error);
    } else {
        copy = add_process(replica->status, replica->interrupt);
        copy->is_inside_tick = replica->is_inside_tick;
        copy->is_prepared = replica->is_prepared;
    }
    if (fake_process_count() % 16 == 0)
        sched_yield();
    replica->is_in_use = false;
    return copy;
}

static void move_to(struct replica *replica, uint64_t tick)
{
    uint64_t ticks_per_event = run.has_fine_clock ? FAKE_TICKS_PER_EVENT : 1;
    replica->status = (struct replica_status){.tick = tick,
                                              .event = tick / ticks_per_event,
                                              .event_tick = tick - tick % ticks_per_event,
                                              .is_at_end = tick == run.last_tick};
}

static void write_output(struct observer observer, uint64_t tick)
{
    uint64_t data[] = {tick, 0}; // The second word is the NUL that follows a response.
    struct message response = {.type = RESPONSE_OUTPUT, .size = sizeof tick};
    if (observer.handle)
        observer.handle(observer.context, response, data);
}

enum outcome replica_await(struct replica *replica, struct observer observer, struct error *error)
{
    write_output(observer, 0);
    if (replica->is_killed)
        return fail_killed(error);
    move_to(replica, run.has_fine_clock ? 0 : FAKE_COARSE_START);
    replica->is_inside_tick = run.has_fine_clock;
    return run.last_tick ? OUTCOME_PARKED : OUTCOME_ENDED;
}

// Gives the tick at which the request ends, and lets the time pass.
static uint64_t run_from(uint64_t tick, struct message request)
{
    uint64_t until = fake_next_stop(request.run.until);
    if (request.type == RUN_NEAR) // Now and then it passes even the margin.
        until = MIN(until + until % MARGIN * (until % 5 ? 1 : 40), run.last_tick);
    if (run.has_fine_clock) {
        if (request.type == RUN_SEGMENT)
            until = MIN(until, tick + request.run.milliseconds * FINE_TICKS_PER_MS);
        elapsed_ms += (double)(until - tick) * duration_ms(tick);
        return until;
    }
    double deadline = elapsed_ms + (double)request.run.milliseconds;
    do
        elapsed_ms += duration_ms(tick++);
    while (tick < until && (elapsed_ms < deadline || fake_next_stop(tick) != tick));
    return tick;
}

// Reports what happens after tick `from`, up to and with `until`.
static void report(struct observer observer, uint64_t from, uint64_t until)
{
    for (uint64_t n = from / run.output_every + 1; n * run.output_every <= until; n++)
        write_output(observer, n * run.output_every);
    for (uint64_t n = from / FAKE_TICKS_PER_EVENT + 1;
         run.has_fine_clock && n * FAKE_TICKS_PER_EVENT <= until; n++) {
        struct message response = {.type = RESPONSE_EVENT,
                                   .progress = {.event = n, .tick = n * FAKE_TICKS_PER_EVENT}};
        observer.handle(observer.context, response, "");
    }
}

static bool is_between(uint64_t tick, uint64_t from, uint64_t until)
{
    return from < tick && tick <= until;
}

enum outcome replica_request(struct replica *replica, struct message request, const void *data,
                             struct observer observer, struct error *error)
{
    ASSERT(!replica->is_in_use && request.run.until > replica->status.tick);
    uint64_t from = replica->status.tick, until = run_from(from, request);
    bool is_first_pass = request.type == RUN_SEGMENT;
    struct pollfd watched[] = {{.fd = replica->interrupt, .events = POLLIN},
                               {.fd = released, .events = POLLIN}};
    poll(watched, COUNT_OF(watched),
         is_first_pass && is_between(run.held_at, from, until) ? -1 : 0);
    if (watched[0].revents) {
        fail_as(error, ERROR_INTERRUPTED, "interrupted");
        return OUTCOME_INTERRUPTED;
    }

    bool diverges = is_between(run.diverges_at, from, until);
    if (is_first_pass)
        report(observer, from, diverges ? run.diverges_at - 1 : until);
    if (is_first_pass && is_between(run.killed_at, from, until) && run.kills-- > 0)
        replica->is_killed = true;
    if (replica->is_killed)
        return fail_killed(error);
    if (diverges) {
        fail_as(error, ERROR_DIVERGED, "the fake process went another way");
        return OUTCOME_DIVERGED;
    }
    move_to(replica, until);
    replica->is_inside_tick = run.has_fine_clock && request.type != RUN_TO;
    return replica->is_inside_tick && replica->status.is_at_end ? OUTCOME_ENDED : OUTCOME_PARKED;
}

void replica_set_interrupt(struct replica *replica, int interrupt)
{
    replica->interrupt = interrupt;
}

struct replica_status replica_status(const struct replica *replica)
{
    return replica->status;
}

struct upkeep replica_upkeep(const struct replica *replica)
{
    return (struct upkeep){0};
}

bool replica_is_lost(const struct replica *replica)
{
    return replica->is_killed;
}

bool fake_is_ready(const struct replica *replica)
{
    return replica->is_prepared && !replica->is_inside_tick;
}

// The runtime

static struct message run_segment(uint64_t milliseconds)
{
    return (struct message){.type = RUN_SEGMENT,
                            .run = {.until = END_OF_TIME, .milliseconds = milliseconds}};
}

static struct message run_to(uint64_t tick, uint64_t milliseconds)
{
    return (struct message){.type = RUN_TO, .run = {.until = tick, .milliseconds = milliseconds}};
}

static struct message run_near(uint64_t tick)
{
    return (struct message){.type = RUN_NEAR, .run.until = tick};
}

static bool fail_empty(const struct process *process, struct error *error)
{
    return fail(error, "the fake run is empty");
}

static bool prepare(void *own, struct replica *replica, struct error *error)
{
    replica->is_prepared = true;
    return true;
}

const struct runtime_ops *runtime_of(const struct process *process)
{
    static const struct timeline_ops fine = {.run_segment = run_segment,
                                             .run_to = run_to,
                                             .run_near = run_near,
                                             .most_checkpoints = 200,
                                             .needs_first_pass = true,
                                             .fail_empty = fail_empty,
                                             .prepare = prepare};
    static const struct timeline_ops coarse = {.run_segment = run_segment,
                                               .run_to = run_to,
                                               .most_checkpoints = 64,
                                               .fail_empty = fail_empty,
                                               .prepare = prepare};
    static const struct runtime_ops runtimes[] = {{.title = "coarse", .timeline = &coarse},
                                                  {.title = "fine", .timeline = &fine}};
    return &runtimes[run.has_fine_clock];
}
