// Where in a recording to look, which debuggers and questions choose alike.
#pragma once

#include "cli/command.h"
#include "server/server.h"

struct wishes {
    int process, worker;
    const char *at, *test;
    uint64_t memory; // or 0
};

#define OPENING_OPTIONS                                                                            \
    READING_OPTIONS, {"process", required_argument, NULL, 'p'},                                    \
        {"worker", required_argument, NULL, 'w'}, {"at", required_argument, NULL, 'a'},            \
        {"test", required_argument, NULL, 't'},                                                    \
    {                                                                                              \
        "memory", required_argument, NULL, 'm'                                                     \
    }

#define OPENING_HELP                                                                               \
    "  --at WHERE     where to pause first: start, end, failure, a point, or a timeline's link\n"  \
    "  --test NAME    open at this test's failure, or else at its start; a part of the name will " \
    "do\n"                                                                                         \
    "  --process N    which process to debug (the one that failed, or else the first)\n"           \
    "  --worker N     which of its Workers to offer first; each is a target of its "               \
    "own\n" MEMORY_HELP READING_HELP

// For one of those options, just after next_option().
void take_wish(struct wishes *wishes, int option);

// Each of these dies if there is no such place.
const char *checked_place(const char *option, const char *at);
int choose_thread(const struct process *process, int worker, int thread); // the Worker's, if not 0
const char *place_named(struct reader *reader, struct wishes wishes,
                        const char *at); // "failure" too
const struct failure *choose_failure(struct reader *reader, struct wishes wishes, bool required);

struct opening {
    const struct process *process;
    int thread;
    const char *at;                // start, end or a point
    const struct failure *failure; // that is there; or NULL
};

// It is at the first failure if nothing else is wished, and `otherwise` if there is none. With a
// test, all of these are that test's.
struct opening choose_opening(struct reader *reader, struct wishes wishes, const char *otherwise);

struct opening choose_debugged(struct reader *reader, struct wishes wishes);

// Fills in what `serving` has about the recording, and serves it. Dies if that fails.
void serve_opening(struct reader *reader, struct wishes wishes, struct opening opening,
                   struct server_options *serving);
