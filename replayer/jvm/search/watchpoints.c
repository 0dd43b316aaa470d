#include "replayer/jvm/search/watchpoints.h"

#include <stdlib.h>

enum { MOST_CHANGES = 1 << 24, LEAST_EVENTS_AHEAD = 64 };

struct aiming {
    struct jvm_subject *subject;
    struct error *error;
};

static void hear_aim(void *context, struct message response, const void *data)
{
    struct aiming *aiming = context;
    if (response.type == JVM_RESPONSE_FAULT)
        fail(aiming->error, "%s", (const char *)data);
    aiming->subject->has_owner = response.has_owner;
    add_keys(&aiming->subject->keys, response, data);
}

bool subject_open(struct jvm_subject *subject, struct replica *viewer, struct jvm_point anchor,
                  struct jvm_query frame, const char *expression, struct error *error)
{
    struct footing footing;
    frame.licence = WITHOUT_CALLS;
    *subject = (struct jvm_subject){anchor, frame, copy_text(expression)};
    fail(error, "nothing ever changes that");
    bool fine = find_footing(viewer, frame.thread, frame.frame, &footing, error) &&
                jvm_ask(viewer, (struct message){JVM_REQUEST_AIM}, frame, expression,
                        (struct observer){hear_aim, &(struct aiming){subject, error}}, error);
    subject->here = footing.here;
    free(footing.keys.items);
    return fine && subject->keys.count;
}

void subject_close(struct jvm_subject *subject)
{
    free(subject->expression);
    free(subject->keys.items);
    free(subject->changes.items);
    *subject = (struct jvm_subject){0};
}

bool subject_is_variable(const struct jvm_subject *subject)
{
    return kind_of_key(*subject->keys.items) != KEY_CHANGE;
}

static void hear_change(void *context, struct message response, const void *data)
{
    struct jvm_subject *subject = context;
    struct jvm_point point;
    if (response.type != JVM_RESPONSE_CHANGE || subject->changes.count == MOST_CHANGES)
        return;
    memcpy(&point, data, sizeof point);
    ARRAY_PUSH(&subject->changes, point);
}

static bool run_to(struct replica *scout, uint64_t event, struct observer observer,
                   struct error *error)
{
    return is_at_end(scout) || replica_status(scout).event >= event ||
           jvm_request(scout, (struct message){.type = JVM_REQUEST_RUN, .run.until = event}, NULL,
                       observer, error);
}

// The stretch always holds the anchor, where alone the object is known.
static bool list_changes(struct history *history, struct jvm_subject *subject, uint64_t event,
                         struct error *error)
{
    uint64_t anchor = subject->anchor.event;
    struct observer observer = {hear_change, subject};
    subject->from = history_checkpoint_before(history, (event < anchor ? event : anchor) + 1);
    subject->until = event < anchor ? anchor + 1 : event + (event - anchor) + LEAST_EVENTS_AHEAD;
    subject->changes.count = 0;
    struct replica *scout = history_visit(history, (struct jvm_point){subject->from}, error);
    bool fine =
        scout &&
        jvm_request(scout,
                    (struct message){.type = JVM_REQUEST_COLLECT, .key = *subject->keys.items},
                    NULL, observer, error) &&
        run_to(scout, anchor, observer, error) && jvm_reach(scout, subject->anchor, error) &&
        jvm_ask(scout, (struct message){JVM_REQUEST_SIFT}, subject->frame, subject->expression,
                observer, error) &&
        run_to(scout, subject->until, observer, error);
    replica_free(scout);
    subject->until = fine ? subject->until : 0;
    return fine;
}

bool subject_changes_at(struct history *history, struct jvm_subject *subject,
                        const struct sighting *sighting, struct error *error)
{
    struct jvm_point point = sighting->point;
    bool is_watched = false;
    ARRAY_EACH (key, &subject->keys)
        is_watched |= *key == point.key;
    if (is_watched && subject_is_variable(subject))
        return sighting->tid == subject->here.tid && sighting->depth == subject->here.depth;
    if (!is_watched || !subject->has_owner)
        return is_watched;
    if ((point.event < subject->from || point.event >= subject->until) &&
        !list_changes(history, subject, point.event, error))
        return false;
    return has_point(&subject->changes, point);
}
