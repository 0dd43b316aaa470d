// A query answers one question about a finished run. It is a `struct query`: its name, its help,
// its parameters, a function that gives the answer as JSON, and one that prints that for people.
// The command, its --help and its entry in the man page are all made from that.
//
// To add one, write NAME.c with `const struct query NAME_query`, and list NAME in meson.build here.
// heap.c is a short one to start from. A query never exits, and keeps no state between requests.
//
// To ask one, fill in a `struct query_request`, call query_answer(), and give each answer to
// query_print(). To ask several of one recording, give their scopes one cache (cache.h).
#pragma once

#include "base/json_read.h"
#include "base/json_text.h"
#include "base/text.h"
#include "replayer/queries/query_ops.h"
#include "server/queries/debugging.h"
#include "server/queries/print.h"
#include "server/queries/selection.h"
#include "server/queries/test_filter.h"

// The comments say what the argument is in JSON.
enum query_parameter_type {
    PARAMETER_TEXT,     // a string
    PARAMETER_TEXTS,    // an array of strings, since the option may be repeated
    PARAMETER_FLAG,     // true
    PARAMETER_NUMBER,   // an integer, from 1
    PARAMETER_DURATION, // an integer, in milliseconds
    PARAMETER_OUTPUT,   // the path of a file, which the caller opens as the request's `output`
};

struct query_parameter {
    const char *name; // of the option, and of the member of the arguments
    enum query_parameter_type type;
    const char *value_name; // as in "--at WHERE"; a flag has none
    const char *help;
    bool is_required;
    bool counts_from_zero; // if it is a number
    bool is_positional;    // it follows the recording, in place of an option

    // If this is set, giving the option twice is an error, and this says what to do instead.
    const char *if_repeated;

    // Says whether a text is valid, as far as that can be told without the recording. `option` is
    // for the message, as in "--at". It may be NULL.
    bool (*check)(const char *option, const char *text, struct error *error);
};

// These are the parameters that many queries have. The query_select functions read them.
// clang-format off
#define JSON_PARAMETER(text) {.name = "json", .type = PARAMETER_FLAG, .help = (text)}
#define TEST_PARAMETER(text) {.name = "test", .value_name = "NAME", .help = (text)}
#define PROCESS_PARAMETER(text) \
    {.name = "process", .type = PARAMETER_NUMBER, .value_name = "N", .help = (text)}
#define WORKER_PARAMETER \
    {.name = "worker", .type = PARAMETER_NUMBER, .value_name = "N", \
     .help = "one of that process's Workers"}
#define OUTPUT_PARAMETER(text) \
    {.name = "output", .type = PARAMETER_OUTPUT, .value_name = "OUT", .help = (text)}
#define WHERE_PARAMETER(option, text) \
    {.name = (option), .value_name = "WHERE", .help = (text), .check = selection_check_where}

#define ONE_POINT_PARAMETERS \
    WHERE_PARAMETER("at", "start, end, failure or a point (the failure, or else the end)"), \
    TEST_PARAMETER("in this test, whose own those places then are")
#define ONE_THREAD_PARAMETERS \
    PROCESS_PARAMETER("which process (the one that failed, or else the first)"), WORKER_PARAMETER
#define ALL_THREADS_PARAMETERS PROCESS_PARAMETER("only this process"), WORKER_PARAMETER
// clang-format on

// One use of a query. Its caller fills in the first part, and each scope's reader, memory and
// notifier.
struct query_request {
    const json_t *arguments;  // by the names of the parameters
    struct query_scope scope; // the query narrows it
    struct query_scope other; // the second recording, if the query takes two
    FILE *output;             // the file for a PARAMETER_OUTPUT that was given, or NULL

    // Any thread may call cancel_raise() on this. The query then soon fails with ERROR_INTERRUPTED,
    // and its replay processes end. It may be NULL.
    struct cancel *cancel;

    // This gets each item of a streamed answer. Any thread may call it, but one at a time.
    void (*on_item)(void *context, const json_t *item);
    void *context;

    // The query sets these.
    struct test_filter tests;
    const struct query *query;
    struct debugger *debugger;
    char debugger_at[POINT_SIZE]; // where query_go_to() has taken it, or ""
    struct reader *masked; // has stars for secrets, or is NULL; the caller closes it after printing
    bool keeps_output;     // the file is worth keeping although the query has failed
};

struct query {
    const char *name;
    const char *summary;     // one line, for the list of commands
    const char *usage;       // what follows the name, such as "FILE [OPTIONS]"
    const char *description; // lines of at most 100 characters
    const char *example;     // what follows the name

    const struct query_parameter *parameters; // the last has no name
    const char *takes; // completes "NAME takes ...", if that is more than "one recording"
    bool takes_two_recordings;

    // Which of the options that are about replaying it needs.
    enum { QUERY_REPLAYS, QUERY_REPLAYS_BRIEFLY, QUERY_NEVER_REPLAYS } replays;

    // A streamed query gives its items to query_emit() as it finds them, and answers JSON's null.
    bool is_streamed;

    // It goes to one point and only inspects what is there, so a cache may keep its debugger.
    bool only_inspects;

    // Gives NULL on failure. query_answer() frees whatever this has opened in the request.
    json_t *(*answer)(struct query_request *request, struct error *error);

    // Prints the answer, or one item of a streamed answer.
    void (*print)(const struct query_request *request, const json_t *answer, FILE *file);
};

// For those who ask

extern const struct query *const all_queries[]; // the last is NULL

const struct query *query_find(const char *name); // or NULL

// Fails with ERROR_INVALID if the parameter does not take that text.
bool query_check_text(const struct query_parameter *parameter, const char *text,
                      struct error *error);

// Gives the answer, which is JSON's null if it was streamed; or NULL on failure.
json_t *query_answer(const struct query *query, struct query_request *request, struct error *error);

// Prints an answer or an item: as JSON if the arguments have "json", and else for people.
void query_print(const struct query *query, const struct query_request *request,
                 const json_t *answer, FILE *file);

const struct query_parameter *query_output_parameter(const struct query *query); // or NULL

// These make the request's `output`. The file takes its name only when it is whole, and only if
// `keeps` is set.
struct output_file;
FILE *query_output_open(struct output_file *destination, const char *path, bool overwrites,
                        struct error *error);
bool query_output_close(struct output_file *destination, FILE *file, bool keeps,
                        struct error *error);

// For the queries themselves

// Reads the arguments "at", "test", "process" and "worker".
struct selection query_selection(const struct query_request *request);

// Narrows a scope to one thread, and opens its sources. A `thread` may also be EVERY_THREAD.
bool query_select_thread(struct query_scope *scope, int process, int thread, struct error *error);

// Narrows a scope to the threads that the selection names, which are all if it names none.
bool query_select_threads(struct query_scope *scope, struct selection selection,
                          struct error *error);

// The same for the request's scope, which is also kept to the process of the chosen test. It opens
// the request's `tests`.
bool query_select_test_threads(struct query_request *request, struct error *error);

// Narrows the request's scope to one thread, and says where in it to look. That is at the failure
// unless the selection says otherwise, and at `fallback` if nothing failed.
bool query_select_point(struct query_request *request, struct selection selection,
                        const char *fallback, struct selected_point *selected, struct error *error);

// Takes the request's `debugger` to "start", "end" or a point in the selected thread, and gives its
// target. The first call opens the debugger, and with NULL does only that.
struct target *query_go_to(struct query_request *request, const char *at, struct error *error);

// Gives the runtime of the scope's process.
const struct runtime_ops *query_runtime(const struct query_scope *scope);

// Hands over an item of a streamed answer, and releases it. An array counts as several items, which
// are printed together.
void query_emit(const struct query_request *request, json_t *item);
