// Two runs with threads nearly always have other switches, and most of those are harmless. So this
// looks in the failing run for the marks of a race, and keeps those that the passing run lacks:
//
// - A thread was *interrupted* between two uses of a field, and another used it meanwhile.
// - A read got its value from another write than it ever did in the passing run.
#pragma once

#include "replayer/jvm/queries/diff/partings.h"

enum suspicion {
    SAME_METHOD = 1, // the other thread ran it too
    SAME_OBJECT,
    OTHER_WRITER,
    INSIDE_JDK, // in a class that is not made for threads
    OTHER_WRITER_FOR_FAILURE = STRONG_SUSPICION,
    TWO_FIELDS,
    ONE_FIELD,
    LOST_UPDATE,
};

struct mark_of_race {
    enum suspicion suspicion;
    uint64_t where, what; // which say whether the other run has it too
    size_t leaving;       // the step at which the thread was left

    // The thread's steps on either side, and the other thread's in between; or NO_STEP_INDEX. For a
    // read with another writer, `after` is the read, and `other` is its like in the passing run.
    size_t before, other, after;
};

// Gives the strongest mark, whose suspicion is 0 if there is none. `effect` is as in partings.h.
struct mark_of_race races_find(const struct path paths[SIDES], size_t effect);

static inline enum waypoint_kind kind_at(const struct path *path, size_t step)
{
    return path_waypoint_at(path, step)->head.kind;
}

static inline bool is_access(const struct path *path, size_t step)
{
    return kind_at(path, step) == WAYPOINT_READ || kind_at(path, step) == WAYPOINT_WRITE;
}

static inline bool is_same_variable(const struct path *path, size_t a, size_t b)
{
    return is_access(path, a) && path->steps.items[a].detail == path->steps.items[b].detail &&
           path_waypoint_at(path, a)->head.field == path_waypoint_at(path, b)->head.field;
}
