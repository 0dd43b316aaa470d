// A thread of a recorded process as something to move about in. It knows no protocol and no
// runtime.
//
// Replay processes play three roles. A *checkpoint* is parked and never touched. A *scout* is
// copied from one, runs ahead to find something, and dies. A *viewer* is copied at the present, for
// the client to do with as it likes, so nothing that the client does can change the run.
#pragma once

#include "replayer/replica.h"

struct timeline;

enum purpose {
    FOR_WALKING, // it needs to know what the user hides
    FOR_PAUSING, // and where the user wants to pause
};

// Tells a scout's debugger something, in its own protocol.
typedef bool briefing(void *context, struct replica *scout, enum purpose purpose,
                      struct error *error);

struct timeline_client {
    briefing *brief;
    struct observer first_pass; // hears what the runtime's debugger says over the whole run
    void *context;
    int interrupt; // a move is cut short while this is readable
};

enum back_move {
    BACK_INTO, // to where a step into would last have paused
    BACK_OVER, // likewise, in this frame or its callers
    BACK_OUT,  // to the call that made this frame
    BACK_TO_PAUSE,
};

enum { POINT_SIZE = 96 };

// Replays the whole process once. The present is then its end.
struct timeline *timeline_open(struct reader *reader, const struct process *process, int thread,
                               struct timeline_client client, struct error *error);
void timeline_close(struct timeline *timeline);

// A move that runs off either end stops there. One that fails leaves the present where it was.
// `launch` starts a step in a paused scout, and without it the run goes on to the next pause. Going
// back by `twin` straight afterwards undoes the move exactly.
bool timeline_forward(struct timeline *timeline, briefing *launch, enum back_move twin,
                      struct error *error);
bool timeline_back(struct timeline *timeline, enum back_move move, struct error *error);
bool timeline_go_to_start(struct timeline *timeline, struct error *error);
bool timeline_go_to_end(struct timeline *timeline, struct error *error);

// After a move was interrupted, goes to about where it had come.
bool timeline_go_to_progress(struct timeline *timeline, struct error *error);

// To be called when the user hides other scripts.
void timeline_hiding_changed(struct timeline *timeline);

// A copy of the process at the present, which ORDER_PAUSE can pause.
struct replica *timeline_viewer(struct timeline *timeline, struct error *error);
enum position_kind timeline_position_kind(const struct timeline *timeline);

// A point names a place in the same way on every machine: process.thread.event.blocks.position.
void timeline_point(const struct timeline *timeline, char point[POINT_SIZE]);
bool timeline_find_point(struct timeline *timeline, const char *point, struct position *position,
                         struct error *error);
bool timeline_go_to(struct timeline *timeline, struct position position, struct error *error);

// The process that a point is in, or 0 if it is no point.
int point_process(const char *point);
int point_thread(const char *point); // 0 too for the main thread
