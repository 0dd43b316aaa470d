// Runs a `reprise debug` for each recording that is being viewed, which all its viewers share. It
// listens on sockets that only the library's own user can reach.
#pragma once

#include "server/library/state.h"

enum { SOCKET_NAME_SIZE = 64 };

struct replay {
    LIST_ENTRY(replay) link;
    char id[ID_LENGTH + 1]; // the recording's id; empty once the replay has stopped
    struct child *child;    // or NULL once it has ended
    char *path;
    const struct library_options *options;

    char host[SOCKET_NAME_SIZE];
    int ready_pipe;   // the debugger's stdout; see ready.h
    char *target;     // the id that starts the debugger's paths, once it is ready
    char *error_text; // why it did not start

    int tunnels;           // how many tunnels refer to it
    int64_t used_ms;       // when a viewer last did anything
    int64_t held_until_ms; // until when it is kept for a page that is about to connect
};

enum { REPLAY_PORT = 1 };

// Returns a recording's replay if it is ready for viewers, or else NULL.
struct replay *replay_find(struct library *library, const char *id);

// Keeps a replay from being stopped while a page is about to connect.
void replay_hold(struct replay *replay);

enum replay_state { REPLAY_READY, REPLAY_STARTING, REPLAY_NO_ROOM, REPLAY_FAILED };

// Starts a recording's replay unless it is running. If there is no room, one that has no viewers is
// stopped. Call it again until it is ready. The last two states come with an error.
enum replay_state replay_request(struct library *library, const char *id, struct error *error);

void replay_stop(struct library *library, const char *id);

// Stops the replays that have been idle too long, and frees those that have stopped.
void replays_stop_idle(struct library *library);
