// Node's part in a search for failures.
#pragma once

#include "replayer/failures/search.h"
#include "replayer/timeline/timeline.h"

// node.c: a timeline whose first pass makes marks, and notes where errors are thrown.
struct timeline *node_open_for_search(struct process_search search, int thread,
                                      struct error *error);

// Replaces the point, and the file and line if the position is in a file. False if that thread
// cannot be debugged, as the parent of `node --test` cannot.
bool node_describe_position(struct process_search search, struct timeline *timeline,
                            struct position position, char **point, char **file, int *line);

// Fails if the first pass has ended before the tape did.
bool node_first_pass_was_whole(struct timeline *timeline, struct error *error);

// node_errors.c
bool node_place_errors(struct process_search search, placed_error_list *errors,
                       struct error *error);

// node_exits.c
bool node_place_exit(struct process_search search, bool may_guess, ending_list *endings,
                     struct error *error);

// node_deaths.c
bool node_place_death(struct process_search search, ending_list *endings, struct error *error);

// Moves an error into the Worker whose heap was full, if that is what it tells of.
bool node_place_full_worker(struct process_search search, struct placed_error *placed,
                            struct error *error);
