// A chain is built in *legs*. Each lies in one flow, and the next begins where data was sent.
#pragma once

#include "server/why/chain.h"
#include "server/why/inquiry.h"
#include "server/why/spectrum.h"
#include "server/why/suspects.h"

// A crossing is followed only if this many steps are left for its other side.
enum { LEG_LEAST_STEPS = 4 };

struct leg {
    struct debugger *debugger;
    struct point goal;
    const struct test *test;
    const char *expression, *message;
    struct slice_focus focus;
    size_t explains; // the step that its first one explains, or 0
    bool is_wait;    // so all that its test did after the goal may matter too
    bool is_guess;   // that it does
    size_t most;     // steps that the chain may have with it
};

struct explanation {
    struct query_request *request;
    struct chain *chain;
    struct spectrum *spectrum; // of the first leg's process, or NULL
    int process;
    char *cause; // a sentence on the likeliest cause so far, or NULL
    float score; // of that cause
};

// Adds the leg's steps, and those of the legs that it leads to.
bool legs_add(struct explanation *explanation, struct leg leg, struct error *error);

// Does so for a later leg, which may be in another process than its debugger. If a replay fails,
// the chain is only lost.
bool legs_add_further(struct explanation *explanation, struct leg leg, struct error *error);

// A leg says something only if it has a step beyond its first.
static inline bool legs_have_room(const struct chain *chain)
{
    return chain->steps.count + 2 <= CHAIN_MOST_STEPS;
}
