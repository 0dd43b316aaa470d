// For a runtime that can answer the Java Debug Wire Protocol. Its commands name classes, methods
// and objects in the runtime's own terms, so those packets pass through. Moves never do: the server
// asks next_move() what a resume means, makes that move with the debugger, and calls report_stop().
//
// One target serves one client. From attach() on, the client's event requests decide where its
// moves end. A thread's id is its number, and a frame's id is its index plus one.
#pragma once

#include "replayer/target/jdwp_wire.h"
#include "replayer/target/target.h"

struct jdwp_peer {
    // A client can pause only in a frame. So a forward move that meets no request ends at this
    // point, or else at the end of the run if that has a frame. Any other such move stays where it
    // began.
    struct point failure; // or no point

    // Sends one composite command, which holds `count` events.
    void (*send_events)(void *context, enum jdwp_suspend suspend, int count, struct wire events);
    void *context;
};

struct jdwp_ops {
    // This comes before the first move. MOVE_TO_START then goes to before any of the program's
    // classes is loaded, where a live client would find the program.
    void (*attach)(struct target *target, struct jdwp_peer peer);

    // Sends the event that begins a session, and says whether the present is in a frame.
    bool (*report_start)(struct target *target, bool *has_frame, struct error *error);

    // Answers any command that does not move, suspend or end the session.
    enum jdwp_error (*answer)(struct target *target, int command, struct wire in, FILE *out);

    // The move that the client has asked its next resume to be. It can be taken only once.
    struct move (*next_move)(struct target *target);

    // Sends the events of the requests that the last move has met, or else that of a step. Before
    // them come the threads and classes that have changed. Gives false, and sends nothing, if the
    // client cannot pause here.
    bool (*report_stop)(struct target *target);
};
