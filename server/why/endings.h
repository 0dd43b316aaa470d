// Tells how the calls of a flow have ended by its goal: by a return, by a throw, or not at all.
#pragma once

#include "server/why/graph.h"

struct frame_endings {
    const struct graph *graph;
    uint8_t *has_thrown; // by frame
    uint8_t *was_called; // by object
};

// It knows only of the frames that have run from operation `first` on.
struct frame_endings frame_endings_find(const struct graph *graph, uint32_t first);
void frame_endings_free(struct frame_endings *endings);

// If the operation enters a frame that is still waiting at the goal, this gives the call that has
// gone on without it. Otherwise it gives 0.
uint32_t frame_endings_unfinished_call(const struct frame_endings *endings, uint32_t operation);

// Says whether the operation makes a function that has never been called.
bool frame_endings_is_uncalled(const struct frame_endings *endings, uint32_t operation);

// Says whether the operation catches an error, or is given one by a promise, after which its frame
// has not thrown.
bool frame_endings_swallows(const struct frame_endings *endings, uint32_t operation);
