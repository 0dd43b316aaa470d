// The options with which `debug` and `dap` choose where to open a recording.
#pragma once

#include "cli/command.h"
#include "server/queries/selection.h"
#include "server/server.h"

#define SELECTION_OPTIONS                                                                          \
    READING_OPTIONS, {"process", required_argument, NULL, 'p'},                                    \
        {"worker", required_argument, NULL, 'w'}, {"at", required_argument, NULL, 'a'},            \
        {"test", required_argument, NULL, 't'},                                                    \
    {                                                                                              \
        "memory", required_argument, NULL, 'm'                                                     \
    }

#define SELECTION_HELP                                                                             \
    "  --at WHERE     where to pause first: start, end, failure, a point, or a timeline's link\n"  \
    "  --test NAME    open at this test's failure, or else at its start; a part of the name will " \
    "do\n"                                                                                         \
    "  --process N    which process to debug (the one that failed, or else the first)\n"           \
    "  --worker N     which of its Workers to offer first; each is a target of its "               \
    "own\n" MEMORY_HELP READING_HELP

// Takes one of those options, just after next_option().
void take_selection_option(struct selection *selection, int option);

// Dies if the recording does not have what the selection names.
struct selected_point resolve_selection(struct reader *reader, struct selection selection);

// Fills in what `serving` has about the recording, and serves it. Dies if that fails.
void serve_selected(struct reader *reader, struct selected_point selected,
                    struct server_options *serving);
