// Moves, and the stops at which they end.
#pragma once

#include "replayer/target/scripts.h"
#include "replayer/timeline/point.h"

// A call on a stack. Thread 0 is the one that has stopped, and index 0 is the innermost call.
struct frame_id {
    int thread;
    size_t index;
};

enum move_kind {
    // These go in either direction, and end early at a breakpoint or a chosen throw.
    MOVE_CONTINUE, // only this one also ends at watchpoints and counted hits
    MOVE_STEP_INTO,
    MOVE_STEP_OVER,
    MOVE_STEP_OUT,
    MOVE_TO_LOCATION,

    // These pass over breakpoints.
    MOVE_TO_FRAME_START, // back to the first statement of the call in `frame`
    MOVE_TO_CALLER,      // back to the call that made `frame`
    MOVE_TO_LAST_CHANGE, // back to just before `expression`, in `frame`, got its value
    MOVE_TO_START,
    MOVE_TO_END,
    MOVE_TO_POINT,
    MOVE_TO_PROGRESS, // about as far as the last move came before it was interrupted
    MOVE_NOWHERE,     // stops at the present again, with all that was done to it undone
};

struct script_range {
    int script;
    struct spot from, until;
};

struct move {
    enum move_kind kind;
    bool backward;
    struct frame_id frame; // a step uses only its thread
    struct point point;
    struct location location;
    const char *expression;

    // A step goes on until the original source shows a new place. Backward steps always do.
    bool steps_in_source;

    // It goes on with the step before, so that one step back undoes both.
    bool prolongs_step;

    // The present stays where it is if the move is interrupted, and does not go as far as it came.
    bool stays_if_interrupted;

    // The start or the end is that of the process, even if none of the program's own code runs
    // there.
    bool leaves_own_code;

    // The point is in a log call or a write, and the move ends at the code that has made that: the
    // user's innermost frame, or else a library's.
    bool goes_to_writer;

    // These are for forward moves, and a runtime that has no use for one ignores it.
    const struct script_range *skipped; // a step does not end in these
    size_t skipped_count;
    bool enters_next_task; // a step into ends in the first task that is scheduled on its way
    bool keeps_to_frame;   // a location counts only in the call that is running now
};

// The two ends of a run, as clients know them: the first and the last statement of the user's code,
// where there is any.
enum run_edge { EDGE_NONE, EDGE_START, EDGE_END };

// A runtime's target puts this at the start of a struct of its own.
struct stop {
    struct point point;
    uint64_t tick;          // on the timeline's clock
    size_t console_entries; // how many the program has written before it
    bool undoes_step;       // it is where the last forward step began
    bool is_users_write;    // a move to a writer has found the user's own code on the stack
    uint32_t watchpoint;    // the id of the one that ended the move, or 0

    enum run_edge reached; // which the move went to, or ran off

    // The move has run off the edge in `reached`, and the rest of the stop is empty. The debugger
    // plans a move to that edge instead, which it never does ahead of time.
    bool has_run_off;

    // If the move was to a point or an end after a divergence, this tells the user that it ended
    // here instead, and why. Otherwise it is NULL. The debugger sets and frees it.
    char *shortfall;

    // If a search for a change may have ended in the wrong place, this says why. Otherwise it is
    // NULL.
    const char *doubt;

    // A client goes on from here by itself, so others should not follow it here.
    bool is_transient;

    // The rest is known once the target has described the stop.
    bool is_described;
    enum { STOP_PLAIN, STOP_AT_THROW, STOP_AT_DEBUGGER_STATEMENT } kind;
    struct frame_id top; // the innermost frame that is shown
    struct location location;
    size_t depth; // of that thread's stack

    // The ids of the breakpoints that it stands on, which are never logpoints. One with a hit rule
    // is there only if that hit ended the move. The debugger frees the list.
    ARRAY(uint32_t) breakpoints;

    // The values that clients were given here are gone, so they must be told of the stop again.
    bool is_stale;
};
