// The state of one explanation of a wait, and what the files of this folder call in each other.
//
// The runtime says what was waited for. The *enders*, which are the calls that would have ended the
// wait, are found in the text of the user's sources. A flow then tells what ran in their place.
#pragma once

#include "replayer/queries/waiting.h"
#include "server/why/graph.h"
#include "server/why/waits/syntax.h"
#include "server/why/waits/waits.h"

// A place in a source. The text is NULL for none.
struct place {
    const struct source_text *text;
    size_t offset;
};

static inline bool place_is_on_line_of(struct place a, struct place b)
{
    return a.text && a.text == b.text &&
           text_line_of(a.text, a.offset) == text_line_of(b.text, b.offset);
}

struct trail {
    struct query_request *request;
    struct debugger *debugger; // the request's, unless the trail is a peer's
    struct target *target;
    const struct query_ops *ops;
    const struct failure *failure; // or NULL
    bool is_in_test;
    struct point test_start; // or no point
    struct waiting_options options;
    struct waiting waiting;

    struct chain *chain;
    struct wait_lead *lead;
    struct error *error; // the first failure sticks, and nothing more is replayed after it
    bool has_failed;

    ARRAY(struct source_text *) texts;
    text_list words; // that trail_format() has made

    // trail_load_flow() sets these.
    struct flow flow;
    struct graph graph;
    struct place *sites; // of the user's, by number
    uint32_t end;        // the first operation after the wait
    uint32_t since;      // the operation with which the wait's subject was made, or 0
    uint32_t subject;    // that object, or 0
    bool is_in_handler;  // whose silence is being explained, so no other request is followed
    int tries_left;      // for looking at calls, since callers are followed in turn
};

// trail.c

void trail_close(struct trail *trail);

// These give texts that last as long as the trail. A place is as in "queue.js:30".
__attribute__((format(printf, 2, 3))) const char *trail_format(struct trail *trail,
                                                               const char *format, ...);
const char *trail_quote(struct trail *trail, const struct source_text *text,
                        struct text_range range);
const char *trail_where(struct trail *trail, struct place place);
const char *trail_where_ran(struct trail *trail, uint32_t operation);
const char *trail_thread_of(struct trail *trail, uint32_t operation); // in quotes; or NULL

const struct source_text *trail_text_of_file(struct trail *trail, const char *path); // or NULL
struct place trail_place(struct trail *trail, struct location location);

// Adds a step that explains the last one. It gives NULL if there is no point or no room.
struct chain_step *trail_add_step(struct trail *trail, struct point point, struct place place,
                                  const char *text);
struct chain_step *trail_add_link(struct trail *trail, const struct wait_link *link,
                                  const char *text);

// Adds a step where the link's thread last came to a line.
struct chain_step *trail_add_line(struct trail *trail, const struct wait_link *link,
                                  struct place place, const char *text);

struct chain_step *trail_extend_last(struct trail *trail,
                                     const char *text);             // NULL if there is none
void trail_add_sentence(struct trail *trail, const char *sentence); // to the summary
void trail_blame_last(struct trail *trail, const char *pattern);
void trail_lose(struct trail *trail, const char *why);

// calls.c

// Says whether there is a flow. If there is none, the trail is lost.
bool trail_load_flow(struct trail *trail);

struct place trail_place_of(const struct trail *trail, uint32_t operation);
uint64_t trail_task_of(const struct trail *trail, uint32_t operation);
const char *trail_method_of(const struct trail *trail, uint32_t call); // "" if it is traced
uint32_t trail_holder_of(const struct trail *trail, uint32_t call);    // an object
uint32_t trail_operand_of(const struct trail *trail, uint32_t call, size_t number); // an operation

struct call_place {
    const struct source_text *text;
    struct text_call call;
};

typedef ARRAY(struct call_place) call_places;
typedef ARRAY(uint32_t) operation_list;

static inline struct place place_of_call(struct call_place call)
{
    return (struct place){.text = call.text, .offset = call.call.name.start};
}

// Each gives a list to be freed. `names` has spaces around each name.
call_places trail_calls_named(struct trail *trail, const char *names);
operation_list trail_runs_named(struct trail *trail, const char *names);

// Gives 0 if the call's function never ran.
uint32_t trail_site_of(const struct trail *trail, struct call_place call);

bool trail_is_run_of(const struct trail *trail, uint32_t operation, struct call_place call);

// Gives the last time that the call was made, or 0. With `since`, it prefers the first from then.
uint32_t trail_run_of(const struct trail *trail, struct call_place call);

// findings.c

// How well a finding explains a wait, from worst to best.
enum merit {
    FOUND_NOTHING,
    FOUND_UNUSED,     // no code that ran was near
    FOUND_SILENCE,    // an event or an answer never came
    FOUND_DELAY,      // the ender was still to come
    FOUND_EARLY_SKIP, // a branch or a throw passed it by, but before the wait's subject was made
    FOUND_SKIP,
    FOUND_MISTAKE, // such as a listener that came too late
};

enum { FINDING_MOST_NOTES = 5 };

// Why an ender did not end the wait. Its texts are the trail's.
struct finding {
    enum merit merit;
    struct place ender;
    const char *reason; // completes "…, but"
    const char *pattern;
    bool is_guess;
    bool knows_subject;  // the call that missed the ender had what was waited on
    bool awaits_promise; // the ender is in a callback of `then`
    bool awaits_peer;    // an answer may have been due from another process

    // They lead from the wait to the cause.
    struct finding_note {
        uint32_t operation;
        const char *text;
    } notes[FINDING_MOST_NOTES];
    size_t note_count;

    uint32_t lead; // or 0
};

void finding_note(struct finding *finding, uint32_t operation, const char *text);
void finding_note_first(struct finding *finding, uint32_t operation, const char *text);
void finding_prefer(struct finding *best, struct finding other);

struct chain_step *finding_add_step(struct trail *trail, uint32_t operation, const char *text);

// Adds its steps and its sentence. `deed` completes "queue.js:41 would have".
void finding_tell(struct trail *trail, struct finding finding, const char *deed);

// misses.c

// Finds out why a call was not made.
struct finding misses_explain(struct trail *trail, struct call_place call);
struct finding misses_explain_named(struct trail *trail, const char *names);

// callbacks.c

// Each finds out why a function was not called: the one that a parameter holds, the one that is
// written at a place, and the one that a call was given.
struct finding callbacks_follow_parameter(struct trail *trail, const struct source_text *text,
                                          struct text_function function, size_t number);
struct finding callbacks_follow_function(struct trail *trail, const struct source_text *text,
                                         struct text_function function);
struct finding callbacks_follow_members(struct trail *trail, const char *name);

// handoffs.c

// Finds out why a call that has been made never called back, or never settled its promise.
struct finding handoffs_explain(struct trail *trail, struct call_place call, uint32_t run);

// Finds a handler of the user's that has taken a request and not answered it.
struct finding handoffs_find_unanswered(struct trail *trail);

// For a wait inside a library, tells of the first such handler since the test or else the wait
// began, and says whether there was one.
bool handoffs_explain_unanswered(struct trail *trail, struct point wait);

// loops.c: the first says whether it has found a loop around one of the link's callers.
bool loops_explain_busy(struct trail *trail, const struct wait_link *link);
bool loops_explain_polling(struct trail *trail, const struct wait_link *link);

// peers.c: says whether it has told of another process or Worker that did not answer.
bool peers_explain(struct trail *trail);

// promises.c and threads.c explain the links of their kinds.
void promises_explain(struct trail *trail);
void threads_explain(struct trail *trail);
