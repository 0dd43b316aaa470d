// What clients ask moves to stop at, and steps to pass over. All of it holds for every client's
// moves, and lasts until its own client changes it or leaves.
#pragma once

#include "server/debugger/debugger.h"

enum { MOST_BREAKPOINTS = 10000, MOST_WATCHPOINTS = 64 };

// The texts may be NULL or empty, and are copied. `struct breakpoint` says what each field means.
struct new_breakpoint {
    uint64_t client;
    const char *condition, *log_arguments;
    bool has_mapped_names; // see compile_expression() in target.h
    struct hit_rule rule;
};

// Gives the breakpoint's id, or 0. It stands nowhere until it has a site.
uint32_t debugger_add_breakpoint(struct debugger *debugger, struct new_breakpoint breakpoint,
                                 struct error *error);

// Copies `site`, and adds the locations where it stands so far to `locations`, which may be NULL.
bool debugger_add_site(struct debugger *debugger, uint32_t breakpoint, struct site site,
                       location_list *locations, struct error *error);

// The same list again, for when there are new scripts.
bool debugger_locate_site(struct debugger *debugger, struct site *site, location_list *locations,
                          struct error *error);

// This is for a protocol in which a syntax error does not refuse a breakpoint. It tells the user of
// the error now, and keeps the breakpoint out of all searches. Call it once a site has a location,
// since only then is the present's language known to be the breakpoint's.
void debugger_vet_breakpoint(struct debugger *debugger, uint32_t id);

struct breakpoint *debugger_find_breakpoint(const struct debugger *debugger,
                                            uint32_t id);                // or NULL
void debugger_remove_breakpoint(struct debugger *debugger, uint32_t id); // an unknown id is fine

// A watchpoint follows what an expression named in a frame at a point.
struct new_watchpoint {
    uint64_t client;
    struct point point;
    struct frame_id frame;
    const char *expression;
};

// The first only checks that it could be added. The second gives its id, or 0.
bool debugger_can_watch(struct debugger *debugger, struct new_watchpoint watchpoint,
                        struct error *error);
uint32_t debugger_add_watchpoint(struct debugger *debugger, struct new_watchpoint watchpoint,
                                 struct error *error);
void debugger_remove_watchpoints(struct debugger *debugger, uint64_t client);

// Choices. Frontends send their defaults as they attach, so a default never undoes the choice of
// another client. Where two clients have chosen throws or an ignore list, the last change wins.

void debugger_set_throws(struct debugger *debugger, uint64_t client, unsigned throws);
void debugger_set_breakpoints_off(struct debugger *debugger, uint64_t client, bool are_off);
void debugger_set_skips_all(struct debugger *debugger, uint64_t client, bool skips);

// Both copy what they are given.
bool debugger_set_ignore_list(struct debugger *debugger, uint64_t client,
                              const struct ignore_list *list, struct error *error);
bool debugger_set_ignored_ranges(struct debugger *debugger, struct ignored_ranges ranges,
                                 struct error *error);

void debugger_set_async_depth(struct debugger *debugger, int depth);

// Removes all of a client's breakpoints, watchpoints and choices.
void debugger_reset_client(struct debugger *debugger, uint64_t client);
