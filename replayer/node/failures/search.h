// Node's part in a search for failures.
#pragma once

#include "replayer/failures/failure_ops.h"
#include "replayer/node/runtime.h"
#include "replayer/node/search/cursor.h"

// Opens a cursor whose first pass makes marks, and notes where errors are thrown.
struct cursor *node_open_for_search(struct process_search search, int thread, struct error *error);

// Replaces the point, and also the file and line if the position is in a file. It changes nothing
// if the thread cannot be debugged, as the parent of `node --test` cannot. It fails only if another
// try may succeed.
bool node_describe_position(struct process_search search, struct cursor *cursor,
                            struct position position, char **point, char **file, int *line,
                            struct error *error);

// Fails if the first pass has ended before the tape did.
bool node_first_pass_was_whole(struct cursor *cursor, struct error *error);

// errors.c and exits.c have these two operations of failure_ops.h.
bool node_place_errors(struct process_search search, placed_error_list *errors,
                       struct error *error);

bool node_place_exit(struct process_search search, bool may_guess, ending_list *endings,
                     struct error *error);

// node_list_busy_workers() lists the Workers that may have been running JavaScript when their
// process was stopped. The likeliest comes first.
struct busy_worker {
    int thread;
    int likelihood;
};
typedef ARRAY(struct busy_worker) busy_worker_list;
bool node_list_busy_workers(struct process_search search, busy_worker_list *workers,
                            struct error *error);

// deaths.c has the rest.
bool node_place_death(struct process_search search, ending_list *endings, struct error *error);

// The first says whether an error is Node's report of a Worker with a full heap. The second gives
// such an error a point inside that Worker.
bool node_tells_of_full_worker(const struct mark *mark);
bool node_place_full_worker(struct process_search search, struct placed_error *placed,
                            struct error *error);
