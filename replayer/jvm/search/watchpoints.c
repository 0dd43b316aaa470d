#include "replayer/jvm/search/watchpoints.h"

#include <stdlib.h>

enum { MOST_CHANGES = 1 << 24, LEAST_EVENTS_AHEAD = 64 };

struct resolution {
    struct jvm_subject *target;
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

bool subject_open(struct jvm_subject *target, struct replica *copy, struct jvm_point anchor,
                  struct jvm_query frame, const char *expression, struct error *error)
{
    struct footing footing;
    frame.licence = WITHOUT_CALLS;
    *target =
        (struct jvm_subject){.anchor = anchor, .frame = frame, .expression = copy_text(expression)};
    struct resolution resolution = {.target = target, .error = error};

    // This error stands if the copy sends neither a key nor a fault.
    fail_as(error, ERROR_INVALID, "nothing ever changes that");
    bool fine = find_footing(copy, frame.thread, frame.frame, &footing, error) &&
                jvm_ask(copy, (struct message){.type = JVM_REQUEST_FIND_TARGET}, frame, expression,
                        (struct observer){.handle = take_keys, .context = &resolution}, error);
    target->here = footing.here;
    free(footing.keys.items);
    return fine && target->keys.count;
}

void subject_close(struct jvm_subject *target)
{
    free(target->expression);
    free(target->keys.items);
    free(target->changes.items);
    *target = (struct jvm_subject){0};
}

bool subject_is_variable(const struct jvm_subject *target)
{
    return kind_of_key(*target->keys.items) != KEY_CHANGE;
}

static void take_change(void *context, struct message response, const void *data)
{
    struct jvm_subject *target = context;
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
static bool list_changes(struct history *history, struct jvm_subject *target, uint64_t event,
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

bool subject_changes_at(struct history *history, struct jvm_subject *target,
                        const struct sighting *hit, struct error *error)
{
    struct jvm_point point = hit->point;
    bool is_watched = false;
    ARRAY_EACH (key, &target->keys)
        is_watched |= *key == point.key;
    if (is_watched && subject_is_variable(target))
        return hit->tid == target->here.tid && hit->depth == target->here.depth;
    if (!is_watched || !target->has_owner)
        return is_watched;
    if ((point.event < target->from || point.event >= target->until) &&
        !list_changes(history, target, point.event, error))
        return false;
    return has_point(&target->changes, point);
}
