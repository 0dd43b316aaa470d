// What makes a move stop: breakpoints, watchpoints and throws, and the code that steps pass over.
// The debugger keeps one set for all its clients, and the runtime's target reads it as it plans.
#pragma once

#include "replayer/target/console.h"
#include "replayer/target/stop.h"

// A breakpoint's expressions, rewritten for the scripts that have one text. Either may be NULL.
struct compiled_expressions {
    char *hash;
    char *condition, *log_arguments;
};

// One place at which a breakpoint stands, in every script that fits. A client sets exactly one of
// the first four fields.
struct site {
    char *url;
    char *url_regex; // as JavaScript writes it
    char *hash;      // of the script's text
    int script;      // an id, which means nothing in another target
    struct spot spot;

    // Sites with the same place have the same name. The runtime or else the debugger fills it in.
    char *name;

    // For each text that it stands in. It is empty if the expressions hold as they were written.
    ARRAY(struct compiled_expressions) compiled;
};

// Which of its hits a breakpoint stops at. They count from the start of the run, so that the fifth
// hit is the same point from either direction.
struct hit_rule {
    enum { HIT_ALWAYS, HIT_EQUAL, HIT_BELOW, HIT_ABOVE, HIT_MULTIPLE } test;
    size_t number;
};

// The expressions are in the language of the program.
struct breakpoint {
    uint32_t id;
    uint64_t client; // that has set it
    ARRAY(struct site) sites;
    char *condition;          // or NULL
    bool has_told_of_failure; // of the condition
    bool is_inert;            // its expressions could not be parsed, so it neither stops nor logs
    bool has_mapped_names;    // see compile_expression() in target.h

    // With these it is a logpoint, which never stops. They are expressions with commas between
    // them, and the first may be a format with a %s for each of the others.
    char *log_arguments;

    // Unless the rule is HIT_ALWAYS, the debugger lists the hits that meet it before it continues.
    struct hit_rule rule;
    console_entry_list hits;
    bool has_counted_hits;
};

static inline bool breakpoint_stops_at_each_hit(const struct breakpoint *breakpoint)
{
    return !breakpoint->is_inert && !breakpoint->log_arguments &&
           breakpoint->rule.test == HIT_ALWAYS;
}

// What an expression named at one point, in the form that its runtime needs to follow it.
struct watch;

struct watchpoint {
    uint32_t id;
    uint64_t client;
    struct watch *watch;
};

enum { THROWS_CAUGHT = 1, THROWS_UNCAUGHT = 2, THROWS_ALL = THROWS_CAUGHT | THROWS_UNCAUGHT };

// The scripts that steps pass over.
struct ignore_list {
    text_list url_regexes;
    bool has_anonymous; // those without a URL
    bool has_runtime;   // the runtime's own
    bool has_libraries; // those that a package manager has installed
};

// The parts of one script that steps pass over.
struct ignored_ranges {
    uint64_t client;
    int script;
    spot_list edges; // where ignoring starts and stops, in turn
};

struct stop_conditions {
    ARRAY(struct breakpoint *) breakpoints;
    ARRAY(struct watchpoint) watchpoints;
    unsigned throws;
    bool breakpoints_are_off; // and logpoints too
    bool skips_all;           // no breakpoint, logpoint or throw has any effect

    const struct ignore_list *ignore_list; // never NULL
    ARRAY(struct ignored_ranges) ignored_ranges;

    int async_depth; // for how many tasks a stack goes on to the calls that scheduled them
};

static inline bool stop_conditions_ignore(const struct stop_conditions *conditions,
                                          struct location location)
{
    ARRAY_EACH (ranges, &conditions->ignored_ranges) {
        if (ranges->script != location.script)
            continue;
        size_t edges_passed = 0;
        ARRAY_EACH (edge, &ranges->edges)
            edges_passed += spot_compare(*edge, location.spot) <= 0;
        if (edges_passed % 2)
            return true;
    }
    return false;
}

// Which part of the conditions has changed, since a runtime may keep what it learnt under the rest.
enum conditions_change { CHANGED_STOPS, CHANGED_IGNORING, CHANGED_ASYNC_DEPTH };
