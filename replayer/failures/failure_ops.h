// What a search for failures needs from a runtime. To *place* a failure is to find its point, file
// and line. A search calls these from several threads at once, each with a reader of its own and
// for a process of its own.
//
// Each fails if its replay could not be made, or ended before what it looked for. What it has found
// by then is still used.
#pragma once

#include "replayer/runtime.h"
#include "store/reader.h"

struct process_search {
    struct reader *reader;
    const struct process *process;
    uint64_t memory;
    bool without_replay; // only place_death() is then called, to describe the death
};

// This holds an error's mark, and where the error began. The texts are NULL until they are found.
struct placed_error {
    const struct mark *mark;
    char *message; // only if it says more than the mark's
    char *point, *file;
    int line;
    bool guessed;
    related_error_list causes;
};

// The errors are in the order of the run.
typedef ARRAY(struct placed_error) placed_error_list;

struct ending {
    struct failure failure;
    bool is_busy;       // it was still computing when the time limit came
    bool is_deadlocked; // at that time
};

// The list starts with one ending, which has what the catalog says and no point.
typedef ARRAY(struct ending) ending_list;

struct failure_ops {
    // This is true if an error that ends a thread is thrown again in the thread that started it,
    // which may handle it. If it is false, such an error ends only its own thread.
    bool rethrows_in_parent;

    // A program may choose its exit status through a setter of this name, and run on. It may be
    // NULL.
    const char *status_setter;

    // Replays a tape that was recorded without marks, and adds the marks of its tests.
    bool (*replay_marks)(struct process_search search, mark_list *marks, struct error *error);

    bool (*place_errors)(struct process_search search, placed_error_list *errors,
                         struct error *error);

    // Places an exit status other than 0 that no error explains. With `may_guess`, no known test
    // runner ran, so the ending may be replaced by the thrown errors that the process went on to
    // print.
    bool (*place_exit)(struct process_search search, bool may_guess, ending_list *endings,
                       struct error *error);

    // Places a death by a signal or by the time limit. It may add to the message, and add endings
    // for other threads.
    bool (*place_death)(struct process_search search, ending_list *endings, struct error *error);
};

// Takes the error of an optional step, which looked for `what`. Returns true if the search can go
// on without that. Returns false if another try may succeed, so that a poorer result is not stored.
bool failures_can_skip(const char *what, const struct error *error);

// Places an error that has no point at its event on the tape, as seen from that thread. A search
// does this for all that a divergence has kept it from. A debugger that is sent there goes as near
// as it can, and says so.
void failures_place_at_event(struct process_search search, int thread, struct placed_error *placed);

// Gives the message for a process that the time limit ended, to be freed. `doing` is such as
// "running".
char *failures_describe_timeout(const struct run *run, int process, const char *doing);

// Frees the text that was there, and takes `with`.
void replace_text(char **text, char *with);

// Adds to the end of a failure's message, as printf() would. The format is a literal.
#define FAILURE_APPEND(failure, format, ...)                                                       \
    replace_text(&(failure)->message, format_text("%s" format, (failure)->message, ##__VA_ARGS__))
