#include "base/clock.h"
#include "replayer/jvm/search/past.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

// Until a tender has measured what they cost.
enum { FIRST_MOST_CHECKPOINTS = 8 };

enum { PASS_CHECK_MS = 2 };

bool jvm_request(struct replica *replica, struct message request, const void *data,
                 struct observer observer, struct error *error)
{
    enum outcome outcome = replica_request(replica, request, data, observer, error);
    if (outcome == OUTCOME_DIVERGED)
        return fail_context(error, "the replay diverged");
    if (outcome == OUTCOME_ENDED || outcome == OUTCOME_STOPPED)
        return fail(error, "the replay ran past its end");
    return outcome == OUTCOME_PARKED || outcome == OUTCOME_DONE;
}

bool jvm_ask(struct replica *replica, struct message request, struct jvm_query query,
             const char *expression, struct observer observer, struct error *error)
{
    struct buffer data = {0};
    buffer_append(&data, &query, sizeof query);
    if (expression)
        buffer_append(&data, expression, strlen(expression));
    request.size = (uint32_t)data.size;
    bool fine = jvm_request(replica, request, data.data, observer, error);
    free(data.data);
    return fine;
}

struct history *history_open(struct reader *reader, const struct process *process,
                             struct error *error)
{
    struct image image;
    struct replica *first = image_open(&image, reader, process, 0, TO_REPLAY, error)
                                ? replica_start(&image, -1, error)
                                : NULL;
    image_close(&image);
    enum outcome outcome =
        first ? replica_await(first, (struct observer){0}, error) : OUTCOME_FAILED;
    if (outcome != OUTCOME_PARKED) {
        if (outcome == OUTCOME_ENDED)
            fail(error, "the recording of process %d ends before its JVM has started", process->id);
        replica_free(first);
        return NULL;
    }
    struct past *past = allocate(sizeof *past);
    *past = (struct past){replica_status(first).event,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER,
                          .most_checkpoints = FIRST_MOST_CHECKPOINTS,
                          .passed = END_OF_TIME,
                          .process = process->id};
    ARRAY_PUSH(&past->checkpoints, (struct checkpoint){first, past->start});
    return history_share(&(struct history){past}, -1);
}

struct history *history_share(const struct history *history, int interrupt)
{
    struct past *past = history->past;
    struct history *handle = allocate(sizeof *handle);
    pthread_mutex_lock(&past->lock);
    past->users++;
    *handle = (struct history){past, interrupt, past->moves};
    pthread_mutex_unlock(&past->lock);
    return handle;
}

void history_close(struct history *history)
{
    if (!history)
        return;
    struct past *past = history->past;
    free(history);
    pthread_mutex_lock(&past->lock);
    bool is_last = !--past->users;
    pthread_cond_broadcast(&past->changed);
    pthread_mutex_unlock(&past->lock);
    if (!is_last)
        return;
    if (past->tending.nudge) {
        eventfd_write(past->closing, 1);
        pthread_join(past->tender, NULL);
        close(past->closing);
    }
    ARRAY_EACH (checkpoint, &past->checkpoints)
        replica_free(checkpoint->replica);
    free(past->checkpoints.items);
    free(past->news.data);
    free(past->trouble);
    free(past);
}

uint64_t history_start(const struct history *history)
{
    return history->past->start;
}

// The last up to that event, or else the first.
static struct checkpoint *checkpoint_at(const struct past *past, uint64_t event)
{
    struct checkpoint *found = past->checkpoints.items;
    ARRAY_EACH (checkpoint, &past->checkpoints)
        found = checkpoint->event <= event ? checkpoint : found;
    return found;
}

uint64_t history_checkpoint_before(const struct history *history, uint64_t event)
{
    struct past *past = history->past;
    pthread_mutex_lock(&past->lock);
    uint64_t found = event > past->start ? checkpoint_at(past, event - 1)->event : 0;
    pthread_mutex_unlock(&past->lock);
    return found;
}

static void drop(struct past *past, struct checkpoint *checkpoint)
{
    replica_free(checkpoint->replica);
    const struct checkpoint *end = past->checkpoints.items + --past->checkpoints.count;
    memmove(checkpoint, checkpoint + 1, (size_t)(end - checkpoint) * sizeof *checkpoint);
}

int64_t present_ms(const struct past *past)
{
    return checkpoint_at(past, past->present.event)->ms;
}

// They stay dense near the present: the one goes whose gap is smallest for its distance.
void thin_out(struct past *past)
{
    while (past->checkpoints.count > past->most_checkpoints) {
        struct checkpoint *all = past->checkpoints.items, *worst = all + 1;
        const struct checkpoint *present = checkpoint_at(past, past->present.event);
        double least = -1;
        for (struct checkpoint *each = all + 1; each + 1 < all + past->checkpoints.count; each++) {
            double worth = (double)(each[1].ms - each[-1].ms) /
                           (double)(llabs(each->ms - present->ms) + NEAR_MS);
            if (each != present && (least < 0 || worth < least))
                least = worth, worst = each;
        }
        drop(past, worst);
    }
}

// A second run over a stretch may be slower than the first, but the times must stay in order.
static void keep(struct past *past, struct checkpoint *runner)
{
    pthread_mutex_lock(&past->lock);
    size_t place = (size_t)(checkpoint_at(past, runner->event) - past->checkpoints.items) + 1;
    struct checkpoint *all = past->checkpoints.items, kept = *runner;
    if (place < past->checkpoints.count && kept.ms >= all[place].ms)
        kept.ms = (all[place - 1].ms + all[place].ms) / 2;
    kept.ms = runner->ms = kept.ms > all[place - 1].ms ? kept.ms : all[place - 1].ms;
    if (all[place - 1].event != kept.event &&
        (kept.replica = replica_fork(runner->replica, &(struct error){0}))) {
        ARRAY_PUSH(&past->checkpoints, kept);
        all = past->checkpoints.items;
        memmove(all + place + 1, all + place, (past->checkpoints.count - 1 - place) * sizeof *all);
        all[place] = kept;
        thin_out(past);
    }
    pthread_mutex_unlock(&past->lock);
}

struct checkpoint runner_for(struct past *past, uint64_t event, int interrupt, struct error *error)
{
    pthread_mutex_lock(&past->lock);
    struct checkpoint *nearest = checkpoint_at(past, event);
    while (nearest > past->checkpoints.items && replica_is_lost(nearest->replica))
        drop(past, nearest--);
    struct checkpoint runner = {replica_fork(nearest->replica, error), nearest->event, nearest->ms};
    pthread_mutex_unlock(&past->lock);
    if (runner.replica)
        replica_heed(runner.replica, interrupt);
    return runner;
}

bool run_leg(struct past *past, struct checkpoint *runner, struct message request,
             struct observer observer, struct error *error)
{
    int64_t began = steady_ms();
    if (!jvm_request(runner->replica, request, NULL, observer, error))
        return false;
    runner->ms += steady_ms() - began;
    runner->event = replica_status(runner->replica).event;
    keep(past, runner);
    return true;
}

// To overtake it would do its work twice.
static bool await_first_pass(struct history *history, uint64_t event, struct error *error)
{
    for (struct past *past = history->past;;) {
        pthread_mutex_lock(&past->lock);
        uint64_t passed = past->passed;
        pthread_mutex_unlock(&past->lock);
        if (passed > event || passed == END_OF_TIME)
            return true;
        history->progress = passed;
        if (poll(&(struct pollfd){history->interrupt, POLLIN}, 1, PASS_CHECK_MS) > 0)
            return fail(error, "interrupted");
    }
}

bool jvm_reach(struct replica *replica, struct jvm_point point, struct error *error)
{
    if (!point.key)
        return !point.ordinal ||
               jvm_request(replica,
                           (struct message){.type = JVM_REQUEST_FOCUS, .thread = point.ordinal},
                           NULL, (struct observer){0}, error);
    if (replica_status(replica).event == point.event && !is_at_end(replica) &&
        !jvm_request(replica,
                     (struct message){.type = JVM_REQUEST_REACH,
                                      .hit = {.key = point.key, .ordinal = point.ordinal}},
                     NULL, (struct observer){0}, error))
        return false;
    return (replica_status(replica).event == point.event && !is_at_end(replica)) ||
           fail_as(error, ERROR_INVALID, "this run has no such point");
}

struct replica *history_visit(struct history *history, struct jvm_point point, struct error *error)
{
    if (!await_first_pass(history, point.event, error))
        return NULL;
    struct checkpoint runner = runner_for(history->past, point.event, history->interrupt, error);
    bool fine = runner.replica;
    while (fine && runner.event < point.event && !is_at_end(runner.replica)) {
        history->progress = runner.event;
        fine = run_leg(history->past, &runner,
                       (struct message){.type = JVM_REQUEST_RUN,
                                        .run = {.until = point.event, .milliseconds = LEG_MS}},
                       (struct observer){0}, error);
    }
    if (fine && jvm_reach(runner.replica, point, error))
        return runner.replica;
    if (error->code == ERROR_INVALID)
        point_fail_missing(point_from_jvm(history->past->process, point), error);
    replica_free(runner.replica);
    return NULL;
}

void history_set_present(struct history *history, struct jvm_point point)
{
    struct past *past = history->past;
    pthread_mutex_lock(&past->lock);
    bool moves = !is_same_point(past->present, point);
    past->present = point;
    history->moves_seen = past->moves += moves;
    pthread_cond_broadcast(&past->changed);
    pthread_mutex_unlock(&past->lock);
    if (moves && past->tending.nudge)
        past->tending.nudge(past->tending.context);
}

bool history_was_moved(struct history *history, struct jvm_point *point)
{
    struct past *past = history->past;
    pthread_mutex_lock(&past->lock);
    bool moved = history->moves_seen != past->moves;
    history->moves_seen = past->moves;
    *point = past->present;
    pthread_mutex_unlock(&past->lock);
    return moved;
}

uint64_t history_progress(const struct history *history)
{
    return history->progress;
}

void history_note_progress(struct history *history, uint64_t event)
{
    history->progress = event;
}

struct point point_from_jvm(int process, struct jvm_point point)
{
    return (struct point){.process = process,
                          .event = point.event,
                          .parts = {point.key, point.ordinal},
                          .part_count = 2};
}

struct jvm_point point_to_jvm(struct point point)
{
    if (point_is_test(point))
        return (struct jvm_point){.event = point.event};
    return (struct jvm_point){
        .event = point.event, .key = point.parts[0], .ordinal = point.parts[1]};
}

struct jvm_point history_point(const struct history *history, const char *text)
{
    if (!strcmp(text, "start") || !strcmp(text, "end"))
        return (struct jvm_point){.event = *text == 's' ? history_start(history) : END_OF_TIME};
    return point_to_jvm(point_of(text));
}

bool history_check_point(struct history *history, struct point point, struct error *error)
{
    if (!point_check_owner(point, history->past->process, 0, error))
        return false;
    if (!point.part_count || point_is_test(point))
        return true;
    if (point.part_count > 2)
        return point_fail_missing(point, error);
    if (point.event <= history_start(history))
        return true;
    struct replica *copy = history_visit(history, (struct jvm_point){.event = point.event}, error);
    if (!copy)
        return false;
    bool exists = replica_status(copy).event >= point.event; // a JVM cannot park at every event
    replica_free(copy);
    return exists || point_fail_missing(point, error);
}

const char *jvm_response_text(struct message response, const void *data, size_t skipped, int number)
{
    const char *end = (const char *)data + response.size;
    const char *text = skipped < response.size ? (const char *)data + skipped : end;
    while (number-- && text < end)
        text += strlen(text) + 1;
    return text < end ? text : "";
}
