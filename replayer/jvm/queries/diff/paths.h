// The *path* of a run is the list of its steps through the user's code, in all threads.
// replayer/jvm/protocol.h says what a step and its waypoint are.
#pragma once

#include "replayer/jvm/queries/queries.h"

enum { PASSING, FAILING, SIDES };

#define NO_STEP_INDEX SIZE_MAX

struct path_waypoint {
    struct jvm_waypoint head;
    char *function, *source, *field;
};

typedef ARRAY(uint32_t) index_list;

struct path_thread {
    int64_t tid;
    char *name;
    index_list steps, lines; // the second has those of its steps that are at a WAYPOINT_LINE
    const struct path_thread *counterpart; // in the other run, or NULL
};

struct path {
    ARRAY(struct path_waypoint) waypoints;
    ARRAY(struct path_thread) threads;
    ARRAY(struct jvm_step) steps;
    const struct path_thread *last_thread; // the one that its end is in, or NULL if it has no steps
    bool is_cut;                           // at MOST_PATH_STEPS
};

struct path_range {
    uint64_t from;
    struct jvm_point until;
    const struct buffer *files; // the user's, each followed by a NUL

    // Fields are slow to watch. Without them, a path ends as soon as it has a second thread.
    bool has_fields;
};

// Free the path even if this fails.
bool path_read(struct history *history, struct path_range range, struct path *path,
               struct error *error);
void path_free(struct path *path);

// Gives each thread its counterpart.
void paths_pair_threads(struct path paths[SIDES]);

static inline const struct path_waypoint *path_waypoint_at(const struct path *path, size_t step)
{
    return &path->waypoints.items[path->steps.items[step].waypoint];
}

static inline const struct path_thread *path_thread_at(const struct path *path, size_t step)
{
    return &path->threads.items[path->steps.items[step].thread];
}

// Such a step says where a thread was when another went on. It is the last before that one's.
static inline bool path_is_leaving(const struct path *path, size_t step)
{
    return path_waypoint_at(path, step)->head.kind >= WAYPOINT_PREEMPTED;
}
