// The first pass: a thread that replays the run once, and publishes it segment by segment.
#include "base/clock.h"
#include "replayer/timeline/state.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

// A checkpoint costs a fork, and a fault for each page that is written to afterwards. On a fine
// clock a segment lasts several times as long as that. In a long run segments grow, since there
// would be no room for a checkpoint after each.
enum { SHORTEST_SEGMENT_MS = 50, SEGMENT_PER_COST = 6, SEGMENTS_SO_FAR = 400 };

// Whatever the kernel takes beyond this much for each fault went on something else.
enum { SLOWEST_FAULT_US = 10 };

// After it has been killed this often, the first pass gives up.
enum { MOST_RESTARTS = 10 };

// This is far above what the events of any run take, unless a process is making them up.
enum { MOST_EVENT_BYTES = 1 << 30 };

struct first_pass {
    struct timeline *timeline;
    struct replica *replica;
    uint64_t last_tick;     // of the published segments
    size_t published_bytes; // of their events

    struct segment *segment; // under way
    struct timeline_event last_event;
    size_t start_up_bytes; // of its events, those from before the first checkpoint

    double elapsed_ms, cost_ms, fork_ms;
    struct upkeep upkeep;
};

static void free_pass(struct first_pass *pass)
{
    replica_free(pass->replica);
    segment_free(pass->segment);
    free(pass);
}

static void collect(void *context, struct message response, const void *data)
{
    struct first_pass *pass = context;
    struct segment *segment = pass->segment;
    struct buffer *events = &segment->shown.events;
    uint32_t details_type = pass->timeline->ops->details_type;
    if (response.type == RESPONSE_EVENT) {
        struct timeline_event event = {.event = response.progress.event,
                                       .tick = response.progress.tick};
        if (segment->event_ticks.size < MOST_EVENT_BYTES)
            segment_note_event(segment, &pass->last_event, event);
    } else if (details_type && response.type == details_type) {
        if (!segment->shown.details)
            segment->shown.details = memcpy(allocate(response.size), data, response.size);
    } else if (pass->published_bytes + events->size < MOST_EVENT_BYTES) {
        buffer_append(events, &response, sizeof response);
        buffer_append(events, data, response.size + 1);
    }
}

// A process that runs for a time parks in the middle of a tick of a fine clock.
static uint64_t reach_of(const struct timeline *timeline, const struct replica *replica)
{
    return replica_status(replica).tick + timeline_has_fine_clock(timeline);
}

// Takes `checkpoint`, which may be NULL.
static void publish(struct first_pass *pass, uint64_t last_tick, struct replica *checkpoint)
{
    struct timeline *timeline = pass->timeline;
    struct segment *segment = pass->segment;
    ASSERT(last_tick >= pass->last_tick);
    segment->shown.last_tick = last_tick;
    segment->shown.last_event = pass->last_event.event;
    segment->shown.end_ms = pass->elapsed_ms;
    LOG("timeline", "the first pass is at tick %" PRIu64 " after %.0f ms", last_tick,
        pass->elapsed_ms);

    pthread_mutex_lock(&timeline->lock);
    if (timeline->last_segment) {
        segment->shown.previous = &timeline->last_segment->shown;
        timeline->last_segment->shown.next = &segment->shown;
    } else {
        timeline->first_segment = segment;
    }
    timeline->last_segment = segment;
    if (checkpoint)
        checkpoints_add(timeline, checkpoint, reach_of(timeline, checkpoint),
                        &(double){pass->elapsed_ms});
    timeline_notify(timeline);
    pthread_mutex_unlock(&timeline->lock);

    pass->last_tick = last_tick;
    pass->published_bytes += segment->shown.events.size;
    pass->start_up_bytes = 0;
    pass->segment = allocate(sizeof *pass->segment);
    pass->segment->event_before = pass->last_event;
    if (segment->shown.events.size)
        timeline_wake(timeline);
}

// Forgets what the segment under way has collected, since it will be run again.
static void rewind_segment(struct first_pass *pass)
{
    struct segment *segment = pass->segment;
    pass->last_event = segment->event_before;
    segment->event_ticks.size = 0;
    segment->shown.events.size = pass->start_up_bytes;
    free(segment->shown.details);
    segment->shown.details = NULL;
}

static uint64_t next_segment_ms(struct first_pass *pass)
{
    if (!timeline_has_fine_clock(pass->timeline))
        return COARSE_SEGMENT_MS;
    struct upkeep now = replica_upkeep(pass->replica);
    double spent = (double)now.milliseconds - (double)pass->upkeep.milliseconds;
    double most = ((double)now.faults - (double)pass->upkeep.faults) * SLOWEST_FAULT_US / 1000;
    if (pass->elapsed_ms)
        pass->cost_ms = (pass->cost_ms + pass->fork_ms + fmax(0, fmin(spent, most))) / 2;
    pass->upkeep = now;
    return (uint64_t)fmax(SHORTEST_SEGMENT_MS, fmax(pass->cost_ms * SEGMENT_PER_COST,
                                                    pass->elapsed_ms / SEGMENTS_SO_FAR));
}

// A process that has ended cannot be copied, so another one leaves a checkpoint in the last tick.
// If that fails, timeline_copy_latest() tries again and reports it.
static void leave_last_checkpoint(struct timeline *timeline, uint64_t tick)
{
    struct error error;
    struct replica *runner = timeline_run_to(timeline, tick, timeline->closing, NULL, &error);
    if (!runner)
        LOG("timeline", "the end has no checkpoint, after an error with code %d", error.code);
    replica_free(runner);
}

static bool run_segment(struct first_pass *pass, bool *is_at_end, struct error *error)
{
    struct timeline *timeline = pass->timeline;
    struct message request = timeline->ops->run_segment(next_segment_ms(pass));
    struct observer observer = {.handle = collect, .context = pass};
    int64_t began = steady_ms();
    enum outcome outcome = replica_request(pass->replica, request, NULL, observer, error);
    double took_ms = (double)(steady_ms() - began + 1);
    if (outcome != OUTCOME_PARKED && outcome != OUTCOME_ENDED)
        return replica_fail_unexpected(outcome, error);
    struct replica_status status = replica_status(pass->replica);
    if (status.tick < pass->last_tick + !status.is_at_end || status.tick >= END_OF_TIME / 2)
        return replica_fail_unexpected(OUTCOME_STOPPED, error);

    struct replica *checkpoint = NULL;
    if (outcome == OUTCOME_PARKED) {
        began = steady_ms();
        checkpoint = replica_fork(pass->replica, error);
        pass->fork_ms = (double)(steady_ms() - began);
        if (!checkpoint)
            return false;
    } else if (status.tick > pass->last_tick && timeline->options.purpose != TO_FIND_FAILURES) {
        leave_last_checkpoint(timeline, status.tick);
    }
    segment_note_event(pass->segment, &pass->last_event,
                       (struct timeline_event){.event = status.event, .tick = status.event_tick});
    pass->elapsed_ms += took_ms;
    publish(pass, status.tick, checkpoint);
    *is_at_end = status.is_at_end || outcome == OUTCOME_ENDED;
    return true;
}

// The new process goes on from the last checkpoint, so only the segment under way is repeated.
static bool replace_process(struct first_pass *pass, struct error *error)
{
    LOG("timeline", "the first pass was killed, and goes on from tick %" PRIu64, pass->last_tick);
    replica_free(pass->replica);
    rewind_segment(pass);
    pass->upkeep = (struct upkeep){0};
    pass->replica = timeline_copy_latest(pass->timeline, pass->timeline->closing, error);
    return pass->replica;
}

static bool run_to_end(struct first_pass *pass, struct error *error)
{
    bool is_at_end = pass->timeline->start.is_at_end;
    for (int restarts = 0; !is_at_end;) {
        aside_wait(pass->timeline);
        if (run_segment(pass, &is_at_end, error))
            continue;
        if (error->code != ERROR_KILLED || restarts++ == MOST_RESTARTS)
            return false;
        if (!RETRY_IF_KILLED(error, replace_process(pass, error)))
            return false;
    }
    return true;
}

// `error` is NULL if the first pass has come to the end of the tape.
static void finish(struct timeline *timeline, const struct error *error)
{
    LOG("timeline", "the first pass is over, %s", error ? "with an error" : "at the end");
    pthread_mutex_lock(&timeline->lock);
    timeline->pass_is_over = true;
    if (error)
        timeline->pass_error = memcpy(allocate(sizeof *error), error, sizeof *error);
    timeline_notify(timeline);
    pthread_mutex_unlock(&timeline->lock);
}

// Publishes the segment that failed, as far as it replays. A process that died has not said where.
static void publish_rest(struct first_pass *pass, const struct error *error)
{
    struct timeline *timeline = pass->timeline;
    uint64_t last_tick = pass->last_tick;
    if (error->code == ERROR_DIVERGED && pass->replica) {
        uint64_t reported = MAX(replica_status(pass->replica).tick, pass->last_event.tick);
        last_tick = divergence_find_last_tick(timeline, last_tick, reported, timeline->closing);
    }
    // Searches that do not need the first pass can enter the segment anyway.
    if (last_tick == pass->last_tick && timeline->ops->needs_first_pass)
        return;
    pass->last_event = segment_cut(pass->segment, last_tick);
    pass->elapsed_ms++;
    publish(pass, last_tick, NULL);
}

static void *run_pass(void *context)
{
    struct first_pass *pass = context;
    struct timeline *timeline = pass->timeline;
    struct error error;
    bool is_whole = run_to_end(pass, &error);
    bool is_closing = !is_whole && error.code == ERROR_INTERRUPTED;

    if (!is_whole && !is_closing)
        publish_rest(pass, &error);
    free_pass(pass);
    finish(timeline, is_whole ? NULL : &error);
    if (is_closing)
        return NULL;
    timeline_wake(timeline);
    if (!timeline_has_fine_clock(timeline))
        timeline_fill_gaps(timeline);
    return NULL;
}

// Makes the first checkpoint, and leaves a process there for the first pass if there is to be one.
static bool start_up(struct first_pass *pass, enum outcome *outcome, struct error *error)
{
    struct timeline *timeline = pass->timeline;
    struct observer observer = {.handle = collect, .context = pass};
    struct replica *first;
    rewind_segment(pass);
    *outcome = timeline_start_process(timeline, observer, timeline->closing, &first, error);
    if (*outcome != OUTCOME_PARKED)
        return false;
    if (timeline->options.has_first_pass) {
        struct replica *copy = replica_fork(first, error);
        if (!copy) {
            replica_free(first);
            *outcome = OUTCOME_FAILED;
            return false;
        }
        pass->replica = first;
        first = copy;
    }
    timeline->start = replica_status(first);
    pthread_mutex_lock(&timeline->lock);
    checkpoints_add(timeline, first, reach_of(timeline, first), &(double){0});
    pthread_mutex_unlock(&timeline->lock);

    pass->last_tick = timeline->start.tick;
    pass->start_up_bytes = pass->segment->shown.events.size;
    pass->segment->event_before =
        (struct timeline_event){.event = timeline->start.event, .tick = timeline->start.event_tick};
    rewind_segment(pass);
    return true;
}

bool first_pass_start(struct timeline *timeline, struct error *error)
{
    struct first_pass *pass = allocate(sizeof *pass);
    *pass = (struct first_pass){.timeline = timeline, .segment = allocate(sizeof *pass->segment)};
    enum outcome outcome;
    bool has_started = RETRY_IF_KILLED(error, start_up(pass, &outcome, error));
    if (has_started && timeline->options.has_first_pass) {
        if (timeline->options.memory)
            ARRAY_PUSH(&timeline->threads, start_lasting_thread(budget_enforce, timeline));
        ARRAY_PUSH(&timeline->threads, start_lasting_thread(run_pass, pass));
        return true;
    }
    free_pass(pass);
    if (!has_started && (outcome == OUTCOME_FAILED || !timeline->ops->needs_first_pass))
        return false;
    timeline->is_empty = outcome == OUTCOME_ENDED;
    finish(timeline, has_started ? NULL : error);
    return true;
}
