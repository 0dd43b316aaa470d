#include "server/queries/tracker.h"

#include "replayer/node/thread_tests.h"

enum { MOST_FUNCTIONS = 1 << 22 };

static void meet_function(struct tracker *tracker, struct message response, const void *data)
{
    struct function function;
    size_t at = sizeof function.where;
    const char *name = next_text(response, data, &at), *class = next_text(response, data, &at);
    if (tracker->functions.count == MOST_FUNCTIONS)
        return;
    memcpy(&function.where, data, sizeof function.where);
    function.place = strand_source(tracker->strand, function.where.script,
                                   (struct spot){function.where.line, function.where.column});
    if (!(function.code = function.place.source.code))
        return;
    function.name = format_text("%s%s%s", class, *class ? "." : "", *name ? name : "(anonymous)");
    function.bare_name = *class ? strlen(class) + 1 : 0;
    if ((tracker->next_order.follows = tracker->choose(tracker->observer.context, &function)))
        ARRAY_PUSH(&tracker->functions, function);
    else
        free(function.name);
}

static void hear(void *context, struct message response, const void *data)
{
    struct tracker *tracker = context;
    if (response.type == RESPONSE_FUNCTION)
        meet_function(tracker, response, data);
    else if (response.type == RESPONSE_INSPECTOR)
        strand_hear(tracker->strand, response, data);
    else
        tracker->observer.handle(tracker->observer.context, response, data);
}

static bool note_outcome(struct tracker *tracker, enum outcome outcome, enum outcome usual,
                         struct error *error)
{
    tracker->over = outcome != usual;
    return outcome == usual || outcome == OUTCOME_ENDED || replica_fail_unexpected(outcome, error);
}

bool tracker_start(struct tracker *tracker, enum node_request_type request, struct error *error)
{
    const struct strand *strand = tracker->strand;
    tracker->next_order = (struct message){request};
    struct reader *reader = strand->question->recorded.reader;
    struct thread_tests tests = {0};
    bool fine =
        image_open(&tracker->image, reader, strand->process, strand->thread, TO_REPLAY, error) &&
        thread_tests_read(&tests, reader, strand->process->id, strand->thread, error) &&
        (tracker->replica = replica_start(&tracker->image, -1, error)) &&
        note_outcome(tracker,
                     replica_await(tracker->replica, (struct observer){hear, tracker}, error),
                     OUTCOME_PARKED, error) &&
        (tracker->over || replica_follow_tests(tracker->replica, &tests, error));
    thread_tests_free(&tests);
    return fine;
}

bool tracker_advance(struct tracker *tracker, struct error *error)
{
    struct message request = tracker->next_order;
    tracker->next_order = (struct message){REQUEST_GO_ON};
    return tracker->over || note_outcome(tracker,
                                         replica_request(tracker->replica, request, NULL,
                                                         (struct observer){hear, tracker}, error),
                                         OUTCOME_DONE, error);
}

const struct function *tracker_function(const struct tracker *tracker, uint64_t number)
{
    return number - 1 < tracker->functions.count ? &tracker->functions.items[number - 1] : NULL;
}

void tracker_close(struct tracker *tracker)
{
    replica_free(tracker->replica);
    image_close(&tracker->image);
    ARRAY_EACH (function, &tracker->functions)
        free(function->name);
    free(tracker->functions.items);
}
