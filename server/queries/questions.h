// Questions about a finished run. Each replays what it needs, and changes nothing.
//
// Lines and columns count from 1, in the original source if there is a map. A *place* is JSON with
// `url`, `line` and `column`; a *frame* has `function` too.
#pragma once

#include "replayer/run/recorded_sources.h"

#include <jansson.h>
#include <stdio.h>

enum { EVERY_THREAD = -1 };

struct question {
    struct recorded_sources recorded;
    uint64_t memory;
    int process; // or 0 for all
    int thread;
    void (*notify)(const char *text); // of what the user should know, but is no answer
};

// log.c
struct print_statement {
    const char *script; // the end of a path
    int line, column;
    const char *condition; // or NULL
    const char *expression;
    bool wants_json;
};

struct hit {
    const char *point, *url;
    int line;
    const char *text;
    const char *json; // well-formed, on one line; or NULL
    enum { HIT_VALUE, HIT_THREW, HIT_FAULT } kind;
    uint64_t attempt; // at a test, that its task is known to work for; or 0
};

bool answer_log(const struct question *question, const struct print_statement *statement,
                void (*hear)(const struct hit *hit), struct error *error);

// trace.c
struct trace_wishes {
    text_list names, files; // patterns
    double least_ms;
    bool as_tree; // and else in the order that the calls began
};

struct call {
    int process, thread, depth;
    const char *name, *url, *point;
    int line;
    double start_ms, duration_ms;
    const json_t *arguments;
    const char *outcome; // or NULL if it never ended
    bool threw, awaited;
    const char *thread_name; // in a JVM
    uint64_t attempt;        // as of a hit
};

bool answer_trace(const struct question *question, const struct trace_wishes *wishes,
                  void (*hear)(void *context, const struct call *call), void *context,
                  struct error *error);

// traffic.c: the inspector's messages in the order of the run, and then JDWP's packets, by process.
// It needs no replay.
struct remark {
    int process;
    const char *point, *peer;
    const char *method;            // for a reply, its request's; or ""
    bool from_client, is_answered; // the second is for a request
    double ms;                     // from the start of the run
    const char *text;
    bool is_json; // well-formed, and on one line
};

bool answer_traffic(const struct question *question,
                    void (*hear)(void *context, const struct remark *remark), void *context,
                    struct error *error);

// inventory.c: {flags, versions, environment, filesRead, filesWritten, connections, listening},
// and for a JVM its properties.
json_t *answer_inventory(const struct question *question, struct error *error);

// endings.c: {cause, text, point}, or JSON's null if nothing but the program's own end ended it.
json_t *answer_ending(const struct question *question, struct error *error);

// diff.c: {differences}, as docs/questions.md has them. `failure` may be NULL.
json_t *answer_diff(const struct question *passing, const struct question *failing,
                    const char *failure, struct error *error);

// These take one thread, and places that are "start", "end" or a point. They give NULL on failure.

// stack.c: {threads: [{name, point, frames, scheduled, waits}]}. Only the ending of a process that
// was killed has waits.
json_t *answer_stack(const struct question *question, const char *at, bool is_ending,
                     struct error *error);

// profile.c: a .cpuprofile.
json_t *answer_profile(const struct question *question, const char *from, const char *until,
                       struct error *error);

// Frames with `ms` and `share`, by the time that was spent in the function itself.
json_t *rank_functions(const json_t *profile);

// heap.c: {classes: [{name, count, bytes}]}, largest first. With `since`, it is the growth from
// there. `snapshot` may be NULL, and gets a .heapsnapshot.
json_t *answer_heap(const struct question *question, const char *at, const char *since,
                    FILE *snapshot, struct error *error);
