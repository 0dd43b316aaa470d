// For a runtime that can answer the Java Debug Wire Protocol. Its commands name classes, methods
// and objects in the runtime's own terms, so those packets pass through. Moves never do: the server
// asks next_move() what a resume means, makes that move with the debugger, and calls report_stop().
//
// One target serves one client. From attach() on, the client's event requests decide where its
// moves end.
#pragma once

#include "replayer/target/jdwp_wire.h"
#include "replayer/target/target.h"

// The events of one composite command.
struct jdwp_events {
    enum jdwp_suspend suspend;
    uint64_t thread; // that they are about, if they suspend any
    int count;
    struct wire data;
};

struct jdwp_peer {
    // A client can pause only in a frame. So a forward move that meets no request ends at this
    // point, or else at the end of the run if that has a frame. Any other such move stays where it
    // began.
    struct point failure; // or no point

    void (*send_events)(void *context, struct jdwp_events events);
    void *context;
};

// How the program stands, as far as the client knows.
enum jdwp_state { JDWP_IS_RUNNING, JDWP_IS_PAUSED, JDWP_HAS_ENDED };

struct jdwp_ops {
    // This comes before the first move. MOVE_TO_START then goes to before any of the program's
    // classes is loaded, where a live client would find the program.
    void (*attach)(struct target *target, struct jdwp_peer peer);

    // Sends the event that begins a session, and says whether the present is in a frame.
    bool (*report_start)(struct target *target, bool *has_frame, struct error *error);

    // Answers any command that does not move, suspend or end the session.
    enum jdwp_error (*answer)(struct target *target, int command, struct wire in, FILE *out);

    // Says whether the client has asked for a step of that thread.
    bool (*is_stepping)(struct target *target, uint64_t thread);

    // Comes before each move of a running program, and sends any events that are still due here.
    enum jdwp_state (*report_due)(struct target *target);

    // The move that the client has asked its next resume to be. It can be taken only once.
    struct move (*next_move)(struct target *target);

    // Gives the move that stands for a PopFrames command. No event follows that move.
    enum jdwp_error (*pop_move)(struct target *target, struct wire in, struct move *move);

    // Sends the events of the requests that the last move has met, or else that of a step. Before
    // them come the threads and classes that have changed. The program runs on if none of the
    // events suspends a thread, and ends if the client cannot pause here.
    enum jdwp_state (*report_stop)(struct target *target);
};
