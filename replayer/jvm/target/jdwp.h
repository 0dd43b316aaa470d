// What a JVM's target keeps for its JDWP client (replayer/target/jdwp_ops.h).
#pragma once

#include "base/hash_map.h"
#include "replayer/jvm/target/target.h"
#include "replayer/target/jdwp_ops.h"

// What the client has asked to be told of.
struct event_request {
    int32_t id;
    enum jdwp_event kind;
    enum jdwp_suspend suspend;

    // With a count, it makes one event, at that hit from now, and is then spent.
    int32_t count;
    int64_t hits; // that the last search has passed
    bool is_spent;

    // Its filters. A zero or an empty list lets everything through.
    uint64_t thread, key, thrown, class;
    bool caught, uncaught;
    text_list only, except, sources; // patterns of classes, and of files

    enum step_depth step;
    struct step_origin step_origin; // a step goes on from here after a pause at a new class
};

struct jdwp_session {
    struct jdwp_peer peer;
    ARRAY(struct event_request) requests;
    int32_t last_request;

    struct move chosen_move; // for the next resume, if it is backwards
    bool was_backward;       // the last search

    // What the client has been told of.
    struct hash_map classes; // a set of ids
    key_list threads;
};

extern const struct jdwp_ops jvm_jdwp_ops;

// jdwp.c

void jdwp_session_free(struct jdwp_session *session); // NULL is fine

// Passes a command to the present's inspection process, and writes the data of its reply to `out`.
enum jdwp_error jdwp_ask(struct jvm_target *jvm, int command, struct wire in, FILE *out);

// Where a move ends that has met no request. `struct jdwp_peer` has the rule.
struct jvm_stop *jdwp_stop_without_match(struct jvm_target *jvm, bool is_backward,
                                         struct error *error);

// jdwp_requests.c

enum jdwp_error jdwp_requests_add(struct jvm_target *jvm, struct wire *in, FILE *out);
void jdwp_requests_remove(struct jdwp_session *session, int kind, int32_t id); // 0 is any

// The request for a step that is still to be made, or NULL.
const struct event_request *jdwp_requests_step(const struct jdwp_session *session);

// Begins a search: adds the keys of the requests, and for a forward step its origin.
void jdwp_requests_watch(struct jdwp_session *session, struct jvm_search *search);

// Counts the candidate as a hit of each request that it meets, and says whether the search ends.
bool jdwp_requests_count_hit(struct jdwp_session *session, const struct candidate_stop *candidate,
                             bool is_backward);

// Ends a search for one request, and says whether it makes an event for what was found.
bool jdwp_request_settle(struct event_request *request, const struct candidate_stop *found,
                         bool is_backward);

// jdwp_lists.c

// Clients keep lists of threads and classes, and expect an event for each change. They fetch the
// first lists themselves, so those are taken `silently`.
void jdwp_lists_update(struct jvm_target *jvm, bool silently);
