// What a thread was waiting for when its time ran out, as a list of *links*. Each link waits for
// the next one, except that handles stand side by side.
#pragma once

#include "replayer/target/scripts.h"
#include "replayer/timeline/point.h"

enum { WAITING_MOST_LINKS = 6 };

struct waiting_options {
    struct point failure; // or no point

    // The events after which the test starts, and at which its runner says that it has failed. They
    // are 0 and END_OF_TIME where there is no such event.
    uint64_t start, until;
    uint64_t attempt;    // at that test, or 0
    int64_t deadline_ns; // on the steady clock: its time cannot have run out before; or 0
};

enum link_kind {
    LINK_AWAIT,   // an `await`, or a call such as `then`
    LINK_PROMISE, // that the user's code has made
    LINK_RESULT,  // a promise that a library or the runtime has given
    LINK_HANDLE,  // that keeps an event loop alive

    // These are threads.
    LINK_BUSY,
    LINK_MONITOR,
    LINK_LOCK,
    LINK_NOTIFICATION,
    LINK_JOIN,
    LINK_PARKED, // for what has no owner, such as a latch
    LINK_SYSTEM_CALL,
    LINK_SLEEP,
    LINK_CLASS,
};

struct wait_link {
    enum link_kind kind;

    // The user's statement that waits, or that made what is waited for. A thread that runs none of
    // the user's code has neither.
    struct point point;
    struct location location;
    location_list callers; // the user's frames of a thread, from that one outwards

    uint64_t time;    // of a flow's operations, just after that statement's call; or 0
    uint64_t task;    // of a thread, as in a flow's stretches
    uint64_t attempt; // that it is known to work for, or 0
    size_t others;    // how many more things it waits for besides the next link
    bool is_guess;    // that the link before waits for this one

    // Each may be NULL.
    char *thread;
    char *subject; // a handle or an object
    char *call;    // the library's function that the user's code is in
    char *holder;  // the thread that has the subject, or that is joined
    bool holder_has_ended;
};

struct waiting_thread {
    uint64_t task;
    char *name;
};

struct waiting {
    ARRAY(struct wait_link) links;
    size_t cycle;        // the number, from 1, of the link that the last one waits for; or 0
    struct point until;  // a goal for a flow that has all that the user's code did during the wait
    uint64_t last_event; // of the wait
    ARRAY(struct waiting_thread) threads; // all that were alive, if they have names
};

// Asks when a thread last came to a line, before a point.
struct line_search {
    struct source source;
    int line; // from 0
    uint64_t task;
    struct point before;
};

void wait_link_free(struct wait_link *link);
void waiting_free(struct waiting *waiting);
