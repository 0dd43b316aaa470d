// A watch target is a variable or a *slot* that an expression named at one point, the *anchor*. A
// slot is a field or an element of one object.
#pragma once

#include "replayer/jvm/search/moves.h"

struct jvm_watch_target {
    struct jvm_point anchor;
    struct jvm_query frame;
    char *expression;

    struct jvm_slot slot; // its size is 0 for a variable

    // A search for a variable's changes watches these keys.
    key_list keys;
    struct jvm_hit here; // the frame, as it was at the anchor
};

// `copy` is parked at the anchor. Close the target even if this fails.
bool jvm_watch_target_open(struct jvm_watch_target *target, struct replica *copy,
                           struct jvm_point anchor, struct jvm_query frame, const char *expression,
                           struct error *error);
void jvm_watch_target_close(struct jvm_watch_target *target);

// Gives the number of the slot's object in a copy that is parked at the anchor, or 0 if it has
// none.
bool jvm_watch_target_number(const struct jvm_watch_target *target, struct replica *copy,
                             uint64_t *number, struct error *error);

static inline bool jvm_watch_target_is_variable(const struct jvm_watch_target *target)
{
    return !target->slot.size;
}

bool jvm_variable_changes_at(const struct jvm_watch_target *target, const struct jvm_hit *hit);

// changes.c

struct jvm_change_search {
    const struct jvm_watch_target *target; // a slot
    struct jvm_point from, limit;          // the second's event is 0 if there is none
    bool backwards;
    bool counts_making; // of the object, as a change
};

struct jvm_change {
    struct jvm_point point; // just before the write; its event is 0 if there is none
    const char *doubt;      // why a nearer change may have been missed, or NULL
};

bool jvm_find_change(struct history *history, struct jvm_change_search search,
                     struct jvm_change *found, struct error *error);

// Gives a copy at the start of the run, which follows the target's object if it has one.
struct replica *jvm_follow_from_start(struct history *history,
                                      const struct jvm_watch_target *target, struct error *error);

// Goes back from the anchor, and follows a value that a collection has moved from slot to slot.
bool jvm_find_last_change(struct history *history, const struct jvm_watch_target *target,
                          struct jvm_change *found, struct error *error);
