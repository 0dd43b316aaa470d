// Node's part in a search for failures.
#pragma once

#include "replayer/failures/failure_ops.h"
#include "replayer/node/search/cursor.h"

// node.c: a timeline whose first pass makes marks, and notes where errors are thrown.
struct cursor *node_open_for_search(struct process_search search, int thread, struct error *error);

// Replaces the point, and also the file and line if the position is in a file. It changes nothing
// if the thread cannot be debugged, as the parent of `node --test` cannot. It fails only if another
// try may succeed.
bool node_describe_position(struct process_search search, struct cursor *cursor,
                            struct position position, char **point, char **file, int *line,
                            struct error *error);

// Fails if the first pass has ended before the tape did.
bool node_first_pass_was_whole(struct cursor *cursor, struct error *error);

// From 1, or 0 if the thread is no Worker.
size_t node_worker_number(const struct process *process, int thread);

// node_errors.c
bool node_place_errors(struct process_search search, placed_error_list *errors,
                       struct error *error);

// node_exits.c
bool node_place_exit(struct process_search search, bool may_guess, ending_list *endings,
                     struct error *error);

// node_suspects.c: the Workers that may have been in JavaScript when their process was stopped, the
// likeliest first.
struct suspect {
    int thread;
    int likelihood;
};
typedef ARRAY(struct suspect) suspect_list;
bool node_list_suspects(struct process_search search, suspect_list *suspects, struct error *error);

// node_deaths.c
bool node_place_death(struct process_search search, ending_list *endings, struct error *error);

// Whether an error says that a Worker's heap was full. The second moves it into that Worker.
bool node_tells_of_full_worker(const struct mark *mark);
bool node_place_full_worker(struct process_search search, struct placed_error *placed,
                            struct error *error);
