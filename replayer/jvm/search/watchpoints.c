#include "replayer/jvm/search/watchpoints.h"

#include <stdlib.h>

enum { MOST_CHANGES = 1 << 24, LEAST_EVENTS_AHEAD = 64 };

struct resolution {
    struct jvm_watch_target *target;
    struct error *error;
};

static void take_keys(void *context, struct message response, const void *data)
{
    struct resolution *resolution = context;
    if (response.type == JVM_RESPONSE_FAULT)
        fail_as(resolution->error, ERROR_INVALID, "%s", (const char *)data);
    resolution->target->has_owner = response.has_owner;
    jvm_add_keys(&resolution->target->keys, response, data);
}

bool jvm_watch_target_open(struct jvm_watch_target *target, struct replica *copy,
                           struct jvm_point anchor, struct jvm_query frame, const char *expression,
                           struct error *error)
{
    frame.licence = WITHOUT_CALLS;
    *target = (struct jvm_watch_target){
        .anchor = anchor, .frame = frame, .expression = copy_text(expression)};
    struct resolution resolution = {.target = target, .error = error};

    // This error stands if the copy sends neither a key nor a fault.
    fail_as(error, ERROR_INVALID, "nothing ever changes that");
    bool fine = jvm_find_frame(copy, frame.thread, frame.frame, &target->here, error) &&
                jvm_ask(copy, (struct message){.type = JVM_REQUEST_FIND_TARGET}, frame, expression,
                        (struct observer){.handle = take_keys, .context = &resolution}, error);
    return fine && target->keys.count;
}

void jvm_watch_target_close(struct jvm_watch_target *target)
{
    free(target->expression);
    free(target->keys.items);
    free(target->changes.items);
    *target = (struct jvm_watch_target){0};
}

bool jvm_watch_target_is_variable(const struct jvm_watch_target *target)
{
    return kind_of_key(*target->keys.items) != KEY_CHANGE;
}

static void take_change(void *context, struct message response, const void *data)
{
    struct jvm_watch_target *target = context;
    struct jvm_point point;
    if (response.type != JVM_RESPONSE_CHANGE || target->changes.count == MOST_CHANGES)
        return;
    memcpy(&point, data, sizeof point);
    ARRAY_PUSH(&target->changes, point);
}

static bool run_to(struct replica *copy, uint64_t event, struct observer observer,
                   struct error *error)
{
    return is_at_end(copy) || replica_status(copy).event >= event ||
           jvm_request(copy, (struct message){.type = JVM_REQUEST_RUN, .run.until = event}, NULL,
                       observer, error);
}

// Lists the changes in a range that holds `event`. The range always holds the anchor too, since
// only there is the object known.
static bool list_changes(struct history *history, struct jvm_watch_target *target, uint64_t event,
                         struct error *error)
{
    uint64_t anchor = target->anchor.event;
    struct observer observer = {.handle = take_change, .context = target};
    target->from = history_checkpoint_before(history, (event < anchor ? event : anchor) + 1);
    target->until = event < anchor ? anchor + 1 : event + (event - anchor) + LEAST_EVENTS_AHEAD;
    target->changes.count = 0;
    struct replica *copy = history_visit(history, (struct jvm_point){.event = target->from}, error);
    bool fine =
        copy &&
        jvm_request(copy, (struct message){.type = JVM_REQUEST_COLLECT, .key = *target->keys.items},
                    NULL, observer, error) &&
        run_to(copy, anchor, observer, error) && jvm_reach(copy, target->anchor, error) &&
        jvm_ask(copy, (struct message){.type = JVM_REQUEST_SIFT}, target->frame, target->expression,
                observer, error) &&
        run_to(copy, target->until, observer, error);
    replica_free(copy);
    target->until = fine ? target->until : 0;
    return fine;
}

bool jvm_watch_target_changes_at(struct history *history, struct jvm_watch_target *target,
                                 const struct jvm_hit *hit, struct error *error)
{
    struct jvm_point point = hit->point;
    bool is_watched = false;
    ARRAY_EACH (key, &target->keys)
        is_watched |= *key == point.key;
    if (is_watched && jvm_watch_target_is_variable(target))
        return hit->tid == target->here.tid && hit->depth == target->here.depth;
    if (!is_watched || !target->has_owner)
        return is_watched;
    if ((point.event < target->from || point.event >= target->until) &&
        !list_changes(history, target, point.event, error))
        return false;
    return jvm_has_point(&target->changes, point);
}
