// Follows data that a thread has received back to the user's code that sent it: through a socket,
// a pipe or a message between threads, in any process of the run.
#pragma once

#include "server/queries/query.h"

// What the receiver has made of the data. Each may be NULL.
struct crossing_search {
    struct point before; // the data had come by then, to this thread
    const char *text;    // a part of it as it was decoded, such as what JSON.parse was given
    const char *member;  // the name of the member that is followed
    const char *value;   // that member's, as plain text
};

struct crossing {
    enum {
        CROSSING_NONE,    // the thread has received nothing like it
        CROSSING_OUTSIDE, // it came from a file, or from a program that was not recorded
        CROSSING_SENT,
        CROSSING_BY_LIBRARY, // the run has sent it, but no call of the user's had it as an argument
    } kind;
    char *channel; // to be freed, as in "a socket to 127.0.0.1:8080" or "the file rates.json"

    // The user's call that sent it is about to be made here, in the innermost frame.
    struct point sender;
    bool is_guess; // other data looked the same
};

// It replays the sender, and leaves the request's debugger alone.
bool crossing_find(struct query_request *request, struct crossing_search search,
                   struct crossing *crossing, struct error *error);
