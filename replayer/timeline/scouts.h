// The timeline's own parts: its state, and the errands that scouts run for it.
#pragma once

#include "replayer/timeline/checkpoints.h"
#include "replayer/timeline/timeline.h"

typedef ARRAY(struct position) position_list;
typedef ARRAY(struct function_id) function_list;

// All positions of the blocks from `from` up to `until`.
struct window {
    uint64_t from, until;
    position_list positions;
};

// A forward step. Where one ends can depend on where it began, so a search cannot always undo it.
struct step {
    struct position from;
    struct moment to;
    enum back_move twin;
};

struct timeline {
    int process, thread;
    struct timeline_client client;
    struct checkpoints checkpoints;
    struct window walked; // the last, which the next move mostly needs again
    struct position start, end, now;
    ARRAY(struct step) steps;
    struct replica *present; // parked at `now`
    uint64_t progress;       // the block that the move under way has come to
};

// Makes `timeline->walked` hold the block before `until`, walking from `from` if it does not yet.
bool walk_window(struct timeline *timeline, uint64_t from, uint64_t until, struct error *error);

// The last sightings in `functions` up to `depth`, among the blocks from `from` up to `until`.
bool walk_functions(struct timeline *timeline, uint64_t from, uint64_t until,
                    const function_list *functions, uint32_t depth, position_list *sightings,
                    struct error *error);

// Runs `scout`, and frees it. Gives the last sightings at which its debugger would pause.
bool scan(struct timeline *timeline, struct replica *scout, enum scan how, uint64_t until,
          position_list *sightings, struct error *error);

bool functions_on_stack(struct timeline *timeline, function_list *functions, struct error *error);

bool is_sighting_of(const struct position *sighting, const struct position *position);

// The first position at or after `moment`, or the end.
bool position_from(struct timeline *timeline, struct moment moment, struct position *position,
                   struct error *error);

// The last position of the run.
bool find_end(struct timeline *timeline, struct error *error);
