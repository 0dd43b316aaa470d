// The recordings that are open: a `reprise debug` for each, which all its viewers share. It listens
// on sockets that only the library's own user can reach.
#pragma once

#include "server/library/state.h"

enum { SOCKET_NAME_SIZE = 64 };

struct replay {
    LIST_ENTRY(replay) link;
    char id[ID_LENGTH + 1]; // of the recording; empty once this is of no more use
    struct child *child;    // or NULL once it has ended
    char *path;
    const struct library_options *options;

    char host[SOCKET_NAME_SIZE];
    int ready_pipe; // the debugger's stdout; see ready.h
    char *target;   // the first part of its paths, once it is ready
    char *trouble;  // why it did not start

    int tunnels;           // that refer to it
    int64_t used_ms;       // when a viewer last did anything
    int64_t held_until_ms; // for a page that is on its way
};

enum { REPLAY_PORT = 1 };

// The one that is ready for viewers, or NULL.
struct replay *replay_find(struct library *library, const char *id);

// Keeps its place for a page that is about to connect.
void replay_hold(struct replay *replay);

enum replay_state { REPLAY_READY, REPLAY_STARTING, REPLAY_NO_ROOM, REPLAY_FAILED };

// Starts it if need be, in the place of one that nobody is looking at if there is no other. Ask
// again until it is ready. The last two states come with an error.
enum replay_state replay_ask(struct library *library, const char *id, struct error *error);

void replay_stop(struct library *library, const char *id);

// Stops those that have been idle too long.
void replays_tidy(struct library *library);
