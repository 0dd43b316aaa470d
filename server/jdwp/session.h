// One client's present, and what it has asked to be told of. Questions about the present are passed
// on to the viewer, a copy of the process that is parked there.
#pragma once

#include "replayer/jvm/search/moves.h"
#include "replayer/jvm/wire.h"
#include "server/jdwp/jdwp.h"

enum { SUSPEND_NONE, SUSPEND_THREAD, SUSPEND_ALL };

struct event_request {
    int32_t id;
    uint8_t kind, suspend;
    int32_t count; // the hits to come before it speaks, once; -1 when it has
    uint64_t thread, key, thrown, class;
    bool caught, uncaught;
    text_list only, except, sources; // patterns of classes, and of files
    enum step_depth step;
    struct footing footing;
};

enum backward_move { BACK, BACK_INTO, BACK_OUT, REVERSE, FORWARDS }; // as TIME_METHODS has them

struct jdwp_session {
    const struct jdwp_server *server;
    struct history *history;
    int socket, interrupt;
    struct jvm_point present;
    struct replica *viewer;
    uint32_t era; // of the viewer
    enum backward_move next_move;
    uint64_t next_thread;
    bool has_paused; // the client has been shown where it opened
    ARRAY(struct event_request) requests;
    int32_t last_request, last_packet;
    void *announced;  // a tree of the ids of classes
    key_list threads; // that the client has been told of
};

// Bytes that are written through `file`, and are whole after it has been flushed.
struct draft {
    FILE *file;
    char *data;
    size_t size;
};
void draft_open(struct draft *draft);
void draft_close(struct draft *draft);

// packets.c
void serve_client(const struct jdwp_server *server, int socket);
bool is_interrupted(const struct jdwp_session *session);
void tell_of_trouble(const struct jdwp_session *session, const struct error *error);
bool go_to(struct jdwp_session *session, struct jvm_point point);
enum jdwp_error ask_jvm(struct jdwp_session *session, struct message request, const void *data,
                        struct draft *answer);
void send_events(struct jdwp_session *session, int suspend, int count, struct draft *events);

// requests.c
enum jdwp_error add_request(struct jdwp_session *session, struct wire *in, FILE *out);
void drop_requests(struct jdwp_session *session, int kind, int32_t id); // 0 is any
bool request_matches(const struct event_request *request, const struct candidate_stop *candidate);

// resuming.c
void resume(struct jdwp_session *session);
enum jdwp_error pop_frames(struct jdwp_session *session, struct wire *in);

// rosters.c: clients keep lists of threads and classes, which they expect events to keep up.
void update_rosters(struct jdwp_session *session, bool silently);
