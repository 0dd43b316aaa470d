// A watch target is a field or a variable that an expression named at one point, the *anchor*. A
// search can stop where it changes.
#pragma once

#include "replayer/jvm/search/moves.h"

struct jvm_watch_target {
    struct jvm_point anchor;
    struct jvm_query frame;
    char *expression;
    key_list keys;
    struct jvm_hit here; // the frame, as it was at the anchor

    // If each object has such a field, `changes` lists those that are in the right object.
    bool has_owner;
    uint64_t from, until; // the events that the list covers
    point_list changes;
};

// `copy` is parked at the anchor. Close the target even if this fails.
bool jvm_watch_target_open(struct jvm_watch_target *target, struct replica *copy,
                           struct jvm_point anchor, struct jvm_query frame, const char *expression,
                           struct error *error);
void jvm_watch_target_close(struct jvm_watch_target *target);

bool jvm_watch_target_is_variable(const struct jvm_watch_target *target);

// Says whether the hit is a change of the target. If that cannot be found out, it gives false and
// fills in `error`, which it otherwise leaves as it is.
bool jvm_watch_target_changes_at(struct history *history, struct jvm_watch_target *target,
                                 const struct jvm_hit *hit, struct error *error);
