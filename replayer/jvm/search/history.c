#include "replayer/jvm/search/history.h"

#include "replayer/process/requests.h"
#include "replayer/timeline/checkpoints.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

struct history {
    struct timeline *timeline;
    int process, interrupt;
    _Atomic uint64_t progress;
    _Atomic bool awaits_first_pass;
};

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
    struct timeline *timeline =
        timeline_open(reader, process, 0, (struct timeline_options){.purpose = TO_REPLAY}, error);
    struct history *history = timeline ? history_open_on(timeline, -1) : NULL;
    timeline_close(timeline);
    return history;
}

struct history *history_open_on(struct timeline *timeline, int interrupt)
{
    struct history *history = allocate(sizeof *history);
    *history = (struct history){
        .timeline = timeline_share(timeline),
        .process = timeline_process(timeline)->id,
        .interrupt = interrupt,
    };
    return history;
}

void history_close(struct history *history)
{
    if (!history)
        return;
    timeline_close(history->timeline);
    free(history);
}

uint64_t history_start(const struct history *history)
{
    return timeline_start(history->timeline).event;
}

uint64_t history_checkpoint_before(const struct history *history, uint64_t event)
{
    return event > history_start(history) ? timeline_checkpoint_before(history->timeline, event - 1)
                                          : 0;
}

// Waits for the first pass to go past `event`, so that this range is not replayed twice.
static bool await_first_pass(struct history *history, uint64_t event, struct error *error)
{
    struct timeline *timeline = history->timeline;
    struct first_pass_state pass = timeline_first_pass(timeline);
    if (pass.is_over || pass.last_tick > event)
        return true;
    history->awaits_first_pass = true;
    bool fine =
        timeline_await_tick(timeline, event + (event < END_OF_TIME), history->interrupt, error);
    history->progress = MIN(event, timeline_first_pass(timeline).last_tick);
    history->awaits_first_pass = false;
    return fine;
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

static struct replica *try_visit(struct history *history, struct jvm_point point,
                                 struct error *error)
{
    struct replica *copy = timeline_run_to(history->timeline, point.event, history->interrupt,
                                           &history->progress, error);
    if (!copy || jvm_reach(copy, point, error))
        return copy;
    if (error->code == ERROR_INVALID)
        point_fail_missing(point_from_jvm(history->process, point), error);
    replica_free(copy);
    return NULL;
}

struct replica *history_visit(struct history *history, struct jvm_point point, struct error *error)
{
    struct replica *copy = NULL;
    // With the focus far away, the checkpoints that are left on the way would be the first to go.
    timeline_set_focus(history->timeline, point.event);
    if (await_first_pass(history, point.event, error))
        RETRY_IF_KILLED(error, copy = try_visit(history, point, error));
    return copy;
}

bool history_ends_early(struct history *history, const struct error *error, uint64_t *last_event)
{
    if (error->code != ERROR_DIVERGED)
        return false;
    struct error ignored;
    if (!timeline_divergence(history->timeline))
        replica_free(history_visit(history, (struct jvm_point){.event = END_OF_TIME}, &ignored));
    *last_event = timeline_first_pass(history->timeline).last_tick;
    return timeline_ends_with(history->timeline, error);
}

uint64_t history_progress(const struct history *history)
{
    return history->awaits_first_pass ? timeline_first_pass(history->timeline).last_tick
                                      : history->progress;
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
    if (point_is_test(point) || is_call_under_way(point))
        return (struct jvm_point){.event = point.event};
    return (struct jvm_point){
        .event = point.event, .key = point.parts[0], .ordinal = point.parts[1]};
}

bool history_check_point(struct history *history, struct point point, struct error *error)
{
    if (!point_check_owner(point, history->process, 0, error))
        return false;
    if (!point.part_count || point_is_test(point))
        return true;
    if (point.event <= history_start(history))
        return true;
    struct replica *copy = history_visit(history, (struct jvm_point){.event = point.event}, error);
    if (!copy)
        return false;
    bool exists = replica_status(copy).event >= point.event; // A JVM cannot park at every event.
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
