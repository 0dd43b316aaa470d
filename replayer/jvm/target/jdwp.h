// What a JVM's target keeps for its JDWP client (replayer/target/jdwp_ops.h).
#pragma once

#include "base/hash_map.h"
#include "replayer/jvm/jdwp_protocol.h"
#include "replayer/jvm/target/target.h"
#include "replayer/target/jdwp_ops.h"

// JDWP calls these modifiers, and gives them these numbers.
enum filter_kind {
    FILTER_COUNT = 1,
    FILTER_THREAD = 3,
    FILTER_SUPERTYPE,
    FILTER_CLASS_MATCH,
    FILTER_CLASS_EXCLUDE,
    FILTER_LOCATION,
    FILTER_THROWN,
    FILTER_FIELD,
    FILTER_STEP,
    FILTER_INSTANCE,
    FILTER_SOURCE_MATCH,
    FILTER_PLATFORM_THREADS,
};

struct filter {
    enum filter_kind kind;
    uint64_t id;       // of a thread, a class or an object
    size_t classifier; // the index of that class among those of the last search
    char *pattern;
    bool caught, uncaught;

    // A count lets one hit through, which is that many from now, and then its request is spent.
    int32_t count;
    int32_t passed; // hits that the last search has passed
};

// What the client has asked to be told of.
struct event_request {
    int32_t id;
    enum jdwp_event kind;
    enum jdwp_suspend suspend;
    ARRAY(struct filter) filters; // which apply in this order
    bool is_spent;

    uint64_t key;        // to watch, or 0
    bool reaches_jdk;    // it may be met in a method of the JDK's own
    bool has_boot_class; // it awaits a class of the JDK, which has not been loaded for it yet

    struct request_step {
        enum step_depth depth;
        bool is_by_bytecode;
        uint64_t thread;
        struct step_origin origin; // once it has begun; it goes on from there after other events
        int32_t linking_depth;     // of a frame in which the JVM links the program's code, or 0
        int32_t inner_stops;       // at entries and exits of the calls that it passes over
    } step;
};

// Why the last move has ended where it has.
enum jdwp_arrival {
    ARRIVAL_NOWHERE, // it has met nothing, or has failed
    ARRIVAL_AT_CANDIDATE,
    ARRIVAL_AT_FAILURE,
    ARRIVAL_AT_END,
    ARRIVAL_BACKWARDS, // by a step, or by staying where it was
    ARRIVAL_AT_POINT,  // where the recording opens, or where another client is
};

// An object that the client has an id for. It can be found at its *anchor*, by its path there.
struct known_object {
    uint64_t id;
    struct jvm_point anchor;
    uint32_t anchor_generation; // of the inspection process that was there
    uint32_t sought_generation; // of the last one for which it has been looked for
    struct buffer path;
    bool is_astray; // a search of the whole heap has failed since it was anchored
};

typedef ARRAY(struct known_object *) known_object_list;

struct known_thread {
    uint64_t id;
    struct buffer name; // as JDWP gives it
    bool is_listed;     // in the present
};

struct logged_command {
    struct message request;
    struct buffer data;
    uint64_t reply_hash;
};

// A fork of an inspection process, from before a client first changed that.
struct witness {
    struct replica *process; // or NULL
    uint32_t generation;

    // What the inspection process has been asked since, as long as that is all.
    bool can_repeat;
    ARRAY(struct logged_command) commands;
    size_t logged_bytes;
};

struct jdwp_session {
    struct jdwp_peer peer;
    ARRAY(struct event_request) requests;
    int32_t last_request;

    // The next move, and the last.
    struct move chosen_move; // if it is backwards
    uint64_t chosen_thread;
    struct jvm_hit popped_to; // the frame that is to be the innermost
    bool was_backward, would_suspend;
    bool has_gone_back; // in any move so far
    enum jdwp_arrival arrival;
    int64_t search_ms;

    // What the client has been told of.
    struct hash_map classes; // a set of ids
    ARRAY(struct known_thread) threads;
    struct jvm_point told_point; // that of the last event
    enum jdwp_arrival told_arrival;
    bool is_stop_unheeded; // it was of no request, and the client has not asked for its frames
    int standstills;       // how many moves in a row have met nothing

    // jdwp_objects.c has these.
    known_object_list objects;
    struct hash_map objects_by_id; // gives an index
    bool may_have_new_ids;         // since they were last anchored
    bool carries_no_ids;           // to the stops that are opened
    uint32_t reach; // how near an anchor must be to come along with a move, or 0 at first
    struct witness witness;
};

extern const struct jdwp_ops jvm_jdwp_ops;

// jdwp.c

void jdwp_session_free(struct jdwp_session *session); // NULL is fine

// The answer to a command, which starts zeroed. jdwp_reply_free() leaves it so again.
struct jdwp_reply {
    struct buffer data;
    struct step_origin origin; // for OWN_FIND_ORIGIN
    enum jdwp_error code;
};

void jdwp_reply_free(struct jdwp_reply *reply);
bool jdwp_request(struct replica *copy, struct message request, const void *data,
                  struct jdwp_reply *reply, struct error *error);

static inline struct wire wire_of(struct buffer bytes)
{
    return bytes.size ? (struct wire){.at = bytes.data, .end = bytes.data + bytes.size}
                      : (struct wire){0};
}

// Each of these asks the present's inspection process, and gives the reply's code. The first takes
// a command's data, the second a command whose data is one id, and the third gives an event's data.
enum jdwp_error jdwp_ask(struct jvm_target *jvm, int command, struct wire in,
                         struct jdwp_reply *reply);
enum jdwp_error jdwp_ask_about(struct jvm_target *jvm, int command, uint64_t id,
                               struct jdwp_reply *reply);
enum jdwp_error jdwp_describe(struct jvm_target *jvm, enum jdwp_event kind,
                              struct jdwp_reply *reply);

enum jdwp_error jdwp_find_origin(struct jvm_target *jvm, uint64_t thread, int32_t frame,
                                 struct step_origin *origin);

// Gives the id of the thread that runs, or 0. `has_frame` may be NULL.
uint64_t jdwp_present_thread(struct jvm_target *jvm, bool *has_frame);

// jdwp_requests.c

enum jdwp_error jdwp_requests_add(struct jvm_target *jvm, struct wire *in, FILE *out);
void jdwp_requests_remove(struct jdwp_session *session, int kind, int32_t id); // 0 is any

// The request for a step that is still to be made, or NULL.
struct event_request *jdwp_requests_step(const struct jdwp_session *session);

// Makes each step begin again, from wherever the next move does.
void jdwp_requests_restart_steps(struct jdwp_session *session);

// Says whether the request has been met so often in the calls that a step passes over, that it is
// left out there for the rest of the step.
bool jdwp_requests_skip_calls(const struct jdwp_session *session,
                              const struct event_request *request);

// Begins a search: adds the keys and the classes of the requests.
void jdwp_requests_watch(struct jdwp_session *session, struct jvm_search *search);

// jdwp_filters.c

const struct filter *jdwp_filter_of(const struct event_request *request, enum filter_kind kind);
bool jdwp_matches_pattern(const char *pattern, const char *name);

// Says whether a search in that direction, and for that step, looks for the request at all.
bool jdwp_filters_are_sought(const struct event_request *request, const struct jvm_search *search);

// Says whether the search ends at the candidate. If not, the candidate counts as a passed hit.
bool jdwp_filters_judge(struct jdwp_session *session, const struct jvm_search *search,
                        const struct candidate_stop *candidate);

// Ends a search for one request. It says whether the request makes an event for the candidate,
// which is in the present.
bool jdwp_filters_settle(struct jvm_target *jvm, struct event_request *request,
                         const struct candidate_stop *found, bool is_backward);

// The same for a thread or a class that no search has found. It counts nothing.
bool jdwp_filters_admit(const struct event_request *request,
                        const struct candidate_stop *candidate);

// jdwp_moves.c

struct jvm_stop *jdwp_moves_search(struct jvm_target *jvm, const struct move *move,
                                   struct error *error);
void jdwp_moves_note_stop(struct jvm_target *jvm, const struct move *move, struct jvm_stop *stop);

// Finds out what a search would have said of the present point.
void jdwp_moves_look_at_present(struct jvm_target *jvm, struct candidate_stop *found);

// jdwp_events.c fills in the operations of these names.

bool jdwp_op_report_start(struct target *target, bool *has_frame, struct error *error);
enum jdwp_state jdwp_op_report_due(struct target *target);
enum jdwp_state jdwp_op_report_stop(struct target *target);

// jdwp_lists.c

// Clients keep lists of threads and classes, and expect an event for each change. They fetch the
// first lists themselves.
void jdwp_lists_start(struct jvm_target *jvm);

// `told_class` is one that gets its events from the caller, or 0.
void jdwp_lists_update(struct jvm_target *jvm, uint64_t told_class);

// Answers a command about a thread that has ended, or is yet to start. Gives false for any other.
bool jdwp_lists_answer(const struct jdwp_session *session, int command, struct wire in, FILE *out);
void jdwp_lists_free(struct jdwp_session *session);

// jdwp_objects.c keeps the ids of objects across moves.

// Like history_visit(), but the objects near that point have their ids in the process.
struct replica *jdwp_objects_visit(struct jvm_target *jvm, struct jvm_point point,
                                   struct error *error);

// Looks for an object that the present lacks. Gives true if it may be there now.
bool jdwp_objects_fetch(struct jvm_target *jvm, uint64_t id);
void jdwp_objects_free(struct jdwp_session *session);

// jdwp_witness.c

// Call these around each request to the present's inspection process. The second gives false if
// that process has been replaced, and must get the request again.
void jdwp_witness_before(struct jvm_target *jvm, struct message request);
bool jdwp_witness_after(struct jvm_target *jvm, struct message request, const void *data,
                        const struct jdwp_reply *reply);

// Gives a process whose heap is that of the present, unchanged; or NULL. It may be the inspection
// process itself.
struct replica *jdwp_witness_of_present(struct jvm_target *jvm);
void jdwp_witness_free(struct witness *witness);

// jdwp_tours.c

// `reply` may be NULL.
bool jdwp_carry(struct replica *copy, enum carry_command command, struct wire in,
                struct buffer *reply, struct error *error);

// Gives each id in `from` to the same object in `to`. They are forks of one marked process.
// `*has_lost_any`, if given, says whether a collection in `from` has made that impossible for some.
bool jdwp_carry_between(struct replica *from, struct replica *to, bool *has_lost_any,
                        struct error *error);

// Gives a process at `goal`, in which those of the objects that exist then have their ids. It fails
// after that many milliseconds, unless they are 0.
struct replica *jdwp_tour(struct history *history, const known_object_list *objects,
                          struct jvm_point goal, int64_t milliseconds, struct error *error);
