// A thread of a recorded process as something to move about in. It knows no protocol and no
// runtime.
//
// Replay processes play three roles. A *checkpoint* is parked and never touched. A *scout* is
// copied from one, runs ahead to find something, and dies. A *viewer* is copied at a stop, for
// the client to do with as it likes, so nothing that the client does can change the run.
//
// A move has two halves. Planning finds where it ends and changes nothing, so it can be done ahead
// of time, on any one thread at once. Arriving makes that the present.
#pragma once

#include "replayer/errands.h"

struct timeline;

enum purpose {
    FOR_WALKING, // it needs to know what the user hides
    FOR_PAUSING, // and where the user wants to pause
};

// Tells a scout's debugger something, in its own protocol. Several threads may do so at once.
typedef bool briefing(void *context, struct replica *scout, enum purpose purpose,
                      struct error *error);

struct timeline_client {
    briefing *brief;              // or NULL
    void (*nudge)(void *context); // from another thread, when there is news; or NULL
    void *context;
    int interrupt;   // planning is cut short while this is readable; or -1
    uint64_t memory; // for all of reprise and its replay processes, in bytes
    bool seeks_failures;
};

enum move_kind {
    FORWARD_TO_PAUSE,
    FORWARD_STEP,
    BACK_TO_PAUSE,
    BACK_INTO,      // to where a step into would last have paused
    BACK_OVER,      // likewise, in this call or its callers
    BACK_OUT,       // to the call that made this frame, or to where its task was scheduled
    BACK_TO_ENTRY,  // of the call in frame number `frame`
    BACK_TO_CHANGE, // to just before `expression`, in frame number `frame`, got its value
    TO_START,
    TO_END,
    TO_POSITION,
    TO_PROGRESS, // about as far as the last plan came before it was interrupted
};

struct move {
    enum move_kind kind;
    briefing *launch; // starts a step in a paused scout
    void *launch_context;
    enum move_kind twin; // of a step: the backward move that undoes it, or else 0
    size_t frame;        // from 0, the innermost
    const char *expression;
    struct position position;
};

// Where a move ends, with a process that is parked there.
struct stop {
    struct position position;
    struct replica *replica;
    enum move_kind twin;
    bool undoes_step;
};

// The first pass over the run goes on in the background. There is no present until a move arrives.
// All the replay processes die with the thread that calls this.
struct timeline *timeline_open(struct reader *reader, const struct process *process, int thread,
                               struct timeline_client client, struct error *error);
void timeline_close(struct timeline *timeline);

// A move that runs off either end stops there.
bool timeline_plan(struct timeline *timeline, const struct move *move, struct stop *stop,
                   struct error *error);
void timeline_arrive(struct timeline *timeline, struct stop stop); // takes its process
const struct stop *timeline_present(const struct timeline *timeline);

// Has steps back pass over what a step into from the present would, if that is more than usual.
bool timeline_note_leap(struct timeline *timeline, const struct move *step, struct error *error);

// Whether the expression of a move BACK_TO_CHANGE names something. It is quick.
bool timeline_can_follow(struct timeline *timeline, const struct move *move, struct error *error);

// To be called when a briefing for that purpose would say something else.
void timeline_settings_changed(struct timeline *timeline, enum purpose purpose);

// These two may be called while a plan is made. The first hands `observer` what the first pass has
// reported since the last call, and says whether there was any. The second has seen all of that.
bool timeline_take_news(struct timeline *timeline, struct observer observer);
struct replica *timeline_latest(struct timeline *timeline, struct error *error);

// Why the first pass ended before the tape did, or NULL. The run then ends where it last parked.
const char *timeline_trouble(struct timeline *timeline);
bool timeline_await_end(struct timeline *timeline, struct error *error);

// Reports the CALLERs that scheduled `task`, and gives the task that they ran in.
bool timeline_describe_task(struct timeline *timeline, struct task task, struct observer observer,
                            struct task *parent, struct error *error);

// The place in the user's own code that stands for a verdict, or for the end if that is NULL.
bool timeline_blame(struct timeline *timeline, const struct verdict *verdict,
                    struct position *position, struct error *error);

// A point names a place in the same way on every machine: process.thread.event.blocks.position.
enum { POINT_SIZE = 96 };
void timeline_point(const struct timeline *timeline, const struct stop *stop,
                    char point[POINT_SIZE]);
bool timeline_find_point(struct timeline *timeline, const char *point, struct position *position,
                         struct error *error);

// The process that a point is in, or 0 if it is no point.
int point_process(const char *point);
int point_thread(const char *point);     // 0 too for the main thread
uint64_t point_event(const char *point); // which orders those of all processes
