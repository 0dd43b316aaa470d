// What the queries (server/queries/) need from a runtime. A runtime only finds things out. The
// queries choose what to ask, give the answers their form, and explain an empty one.
//
// An operation replays what it needs, and never changes the recording. Lines and columns count from
// 1, in the original source if there is a source map.
#pragma once

#include "replayer/queries/answers.h"
#include "replayer/queries/debugger_calls.h"

#include <stdio.h>

// One time that the run came to the line of a logpoint.
struct log_hit {
    struct point point;
    uint64_t attempt; // at a test, that the running task is known to work for; or 0
    const char *url;
    int line;
    // With the last, it may have no point.
    enum { LOGGED_VALUE, LOGGED_THROW, LOGGED_NOTHING, LOGGED_CONDITION_THROW } kind;
    const char *text; // a preview of the value or of what was thrown, or else why there is none
    const char *json; // the value, well-formed and on one line; or NULL
};

struct log_options {
    const char *script; // the end of its path
    int line, column;
    const char *condition; // or NULL
    const char *expression;
    bool wants_json;

    // This gets the hits of each thread in order. Any thread may call it, but one at a time.
    void (*on_hit)(void *context, const struct log_hit *hit);
    void *context;
};

struct function_call {
    struct point point;
    uint64_t attempt;        // as in a `struct log_hit`
    int thread;              // which tells apart the threads of one process
    const char *thread_name; // or NULL if the runtime does not name its threads
    int depth;
    const char *name, *url;
    int line;
    double start_ms, duration_ms; // in the recorded run
    const char *arguments;        // their previews, each followed by a NUL
    size_t arguments_size;
    const char *outcome; // a preview of what it returned or threw, or NULL if it never ended
    bool threw, awaited;
};

struct trace_options {
    text_list names, files; // patterns; an empty list means all of the user's own code
    bool as_tree;           // or else the calls come in the order in which they began

    // In the process of `from`, calls that begin outside these events may be left out. No point
    // stands for the start, and for the end.
    struct point from, until;

    void (*on_call)(void *context, const struct function_call *call);

    // A function's name matches, but it is left out because of the file that it is in.
    void (*on_other_file)(void *context, const char *url);
    void *context;
};

struct profile_options {
    const struct recorded_sources *recorded;
    struct point from, until; // no point stands for the start, and for the end
    int interval_us;          // between samples, or 0 for the usual; a long run gets a longer one
    int interrupt;            // a descriptor that cuts the work short while it is readable, or -1
};

struct diff_options {
    struct point failure; // or no point

    // The events after which the test that failed starts in each run, or else no points.
    struct point passing_start, failing_start;
    struct point passing_end; // likewise, after which it ends in the passing run
    bool follows_other_tests; // of its file in one run than in the other
};

// One message between a live debugger and the recorded process.
struct protocol_message {
    struct point point;
    double ms; // from the start of the run
    const char *peer;
    const char *method; // a reply has that of its request; it may be ""
    bool from_client;
    bool is_answered; // if it is a request
    const char *text;
    bool is_json; // the text is well-formed, and on one line
};

typedef void protocol_message_handler(void *context, const struct protocol_message *message);

// What a process's own tape says about how it ended.
struct ending_signs {
    bool has_exited;         // by itself, so a status above 128 does not mean that it was killed
    struct point last_words; // where a signal's handler ended the tape, or no point
    json_t *by_debugger;     // an answer_ending() if a debugger's request ended it, or NULL

    // The program's call of an exit function. The URL is to be freed, and is NULL if it made none.
    struct {
        struct point point;
        char *url;
        int line;
    } exit_call;
};

struct test;
struct test_log;

// One line of the user's code that ran in one attempt at a test.
struct covered_line {
    // As the marks number it, in the process that ran the test; or 0 outside any test.
    uint64_t attempt;
    const struct test *test; // of that attempt, or NULL
    const char *url;
    int line;
    uint64_t hits; // of its first statement
};

enum source_role {
    ROLE_USERS,
    ROLE_LIBRARY,
    ROLE_COMPILED, // a compiler made it from other sources, which the recording has
};

struct coverage_options {
    uint64_t until; // the replay ends soon after this event; or END_OF_TIME

    // A line may come more than once for an attempt, and its hits then add up.
    void (*on_line)(void *context, const struct covered_line *line);
    void *context;

    // The rest may be left zeroed.

    // Unless this is set, a runtime in which counting is slow may stop counting a line after a few
    // hits, until a test next starts or ends. Where tests run side by side, such a line may then be
    // missing from some of them.
    bool is_exact;

    const struct test_log *tests; // if they are not those of the recording's own marks
    bool lists_all_lines;         // each line that has code also comes once with no hits
    bool counts_libraries;        // or else `wants` is asked about them in vain

    // Chooses among the sources that were loaded. Without it, the user's are chosen.
    bool (*wants)(void *context, const char *url, enum source_role role);

    // Gets a chosen source before its lines, perhaps more than once, and may still refuse it. The
    // text is a string, or NULL if the recording lacks it.
    bool (*on_source)(void *context, const char *url, const json_t *text);
};

struct change_options;
struct evaluated;
struct evaluation;
struct flow;
struct flow_options;
struct send_options;
struct throw_options;
struct line_search;
struct waiting;
struct waiting_options;

struct query_ops {
    // What `info` says of a process.
    const char *options_variable; // the environment variable from which it takes more flags
    const char *flags_with_value; // the usual flags that take a separate value, between spaces
    bool has_properties;          // its tapes have EVENT_PROPERTY

    const char *builtin_url_prefix;        // of the frames that a printed stack leaves out, or NULL
    bool (*is_users_url)(const char *url); // or NULL if a printed stack keeps libraries' frames
    bool has_one_timeline;                 // for all its threads, so its points name no thread
    int events_after_mark; // a test starts or ends this many events after its mark's

    // Gives the recorded path of the user's source that a class names, or NULL if it is not the
    // user's. A runtime whose scripts have paths needs none.
    const char *(*find_users_source)(const struct recorded_sources *recorded, int process,
                                     const char *name);

    // Says whether a process is a tool that runs none of the user's code. It may be NULL.
    bool (*is_tool)(const struct process *process);

    // These two look at a target's present, which has just been reached and is not inspected
    // afterwards.

    // Gives {threads}, with the stacks of the timeline's threads. `is_ending` says that the process
    // ends there, so that what it was waiting for matters.
    json_t *(*stack)(const struct query_scope *scope, struct target *target, bool is_ending,
                     struct error *error);

    // Adds the live objects to `counts`. `snapshot` gets a .heapsnapshot, and is NULL unless
    // `has_heap_snapshots`.
    bool (*heap)(struct target *target, struct class_counts *counts, FILE *snapshot,
                 struct error *error);
    bool has_heap_snapshots;

    // These two look at a present that has been described, and leave it as it is. They fail with
    // ERROR_INVALID if the expression is wrong. See evaluation.h and changes.h.
    bool (*evaluate)(struct target *target, const struct evaluation *evaluation,
                     struct evaluated *evaluated, struct error *error);
    bool (*changes)(const struct query_scope *scope, struct target *target,
                    const struct change_options *options, struct error *error);

    // These two need no present. The first fills in a zeroed flow (replayer/flow/flow.h), and fails
    // with ERROR_INVALID if the expression is wrong. The second gives the point just before one of
    // its operations, whose innermost frame is on that operation's line.
    bool (*flow)(struct target *target, const struct flow_options *options, struct flow *flow,
                 struct error *error);
    bool (*flow_point)(struct target *target, const struct flow *flow, uint32_t operation,
                       struct point *point, struct error *error);

    // Fills in a zeroed `waiting` (waiting.h), which is to be freed even after a failure. It needs
    // no present, and may move the target.
    bool (*waiting)(const struct query_scope *scope, struct target *target,
                    const struct waiting_options *options, struct waiting *waiting,
                    struct error *error);

    // Gives no point if the thread did not come there of late.
    bool (*find_line)(struct target *target, const struct line_search *search, struct point *point,
                      struct error *error);

    // These take a scope of one process.

    // Adds to `threads` those that have timelines of their own, as they were at that point. A
    // runtime with one timeline needs none.
    bool (*other_stacks)(const struct query_scope *scope, struct point point, bool is_ending,
                         json_t *threads, struct error *error);

    // The caller frees what `signs` holds, even after a failure.
    bool (*read_ending)(const struct query_scope *scope, struct ending_signs *signs,
                        struct error *error);

    // Gives an answer_ending(). It is called only if the signs have an exit call.
    json_t *(*describe_exit)(const struct query_scope *scope, const struct ending_signs *signs);

    // Lists the user's calls that pass a text on, as sends.h says.
    bool (*sends)(const struct query_scope *scope, const struct send_options *options,
                  struct error *error);

    // These go through all of the runtime's own processes in the scope.

    // A runtime without this gets the scripts that no other claims.
    bool (*claims_script)(const char *path);

    // Fails with ERROR_INVALID if no code stands on that line, or an expression is not valid.
    bool (*log)(const struct query_scope *scope, const struct log_options *options,
                struct error *error);
    bool (*trace)(const struct query_scope *scope, const struct trace_options *options,
                  struct error *error);

    // It takes one replay of each thread, and no debugger. It may run on a thread of its own if
    // nothing else uses the scope's reader and recorded sources meanwhile.
    bool (*coverage)(const struct query_scope *scope, const struct coverage_options *options,
                     struct error *error);

    // See throws.h.
    bool (*throws)(const struct query_scope *scope, const struct throw_options *options,
                   struct error *error);

    // Lists the messages in the order of the run. It needs no replay.
    bool (*traffic)(const struct query_scope *scope, protocol_message_handler *on_message,
                    void *context, struct error *error);

    // Gives the `differences` that docs/questions.md describes.
    json_t *(*diff)(const struct query_scope *passing, const struct query_scope *failing,
                    const struct diff_options *options, struct error *error);

    // Gives a .cpuprofile of a part of a timeline. Its locations are in the code that ran.
    json_t *(*profile)(struct timeline *timeline, const struct profile_options *options,
                       struct error *error);
};
