// What a recording says about a run, apart from its events. Text is bytes as the kernel gave them,
// which need not be UTF-8.
#pragma once

#include "base/memory.h"

#include <stdbool.h>

typedef ARRAY(char *) text_list;

// A status is an exit code, or 128 + n after signal n.
enum { STATUS_UNKNOWN = -1 };

// Where output went: the recorded command's own standard output or standard error.
enum sink { SINK_NONE, SINK_STDOUT, SINK_STDERR };

enum module_role { MODULE_EXECUTABLE, MODULE_LOADER, MODULE_LIBRARY };

// A file that was mapped before the process's first event.
struct module {
    enum module_role role;
    char *path;
    char *build_id; // in hex; empty if the file has none
    int64_t blob;   // its content, or 0 if it is not embedded
};

struct worker {
    int thread;
    char *url; // of its script; empty if it was given source text
};

// As in a shell, a process that a signal has killed has this status plus the signal's number.
enum { SIGNALLED = 128 };

struct process {
    int id;     // from 1, in order of starting
    int parent; // the nearest recorded ancestor, or 0
    int pid;
    int rules;     // the version of the boundary rules that its tape was made under
    char *runtime; // such as "node v20.20.2" or "java 17.0.15"
    char *directory;
    text_list argv, environment;
    ARRAY(struct module) modules;
    int threads; // streams are numbered from 0, the main thread; a stream may be empty
    ARRAY(struct worker) workers; // in order of thread
    uint64_t events;
    int status;
    bool complete; // the tape goes on to the end of the process
};

// Something that the recorder could not capture.
struct warning {
    int process; // or 0
    char *text;
};

// How a recording was made or changed. A reader passes over names that it does not know.
struct fact {
    int process; // or 0
    char *name, *value;
};

#define FACT_CHAOS "chaos"     // the seed
#define FACT_TIMEOUT "timeout" // the limit that ended this process or run, in milliseconds
#define FACT_SIGNAL "signal" // its number, and the pid and name of its sender, with spaces between
#define FACT_EXEC "exec"     // its tape ends in execve, so its status is that of another program
#define FACT_ENDING                                                                                \
    "ending" // where a thread of Node was as it ended; see recorder/launcher/endings.c
#define FACT_NATIVE_STACK "native stack" // a line for the frame that faulted, then one for each
#define FACT_SOURCE "source" // a line with the path that classes have, then that of their source
#define FACT_REDACTION "redaction" // the number of the rules by which the file was redacted
#define FACT_KEPT "kept"           // the name of a suspect that was put back
#define FACT_REDACTED "redacted"   // the name of a secret that has a stand-in

// A mark is something that a test runner did, noted between two events of a thread. Each attempt at
// a test has a mark that starts it, any number of errors, and one that ends it.
enum mark_kind {
    MARK_START,
    MARK_RETRY, // starts another attempt at a test that its runner has tried before
    MARK_ERROR,
    MARK_PASS,
    MARK_FAIL,
    MARK_SKIP,
    MARK_FAIL_INDIRECTLY, // only because a subtest or its group did, which is the failure
    MARK_RESUME,          // the task that runs now works for this attempt, beside others
    LAST_MARK_KIND = MARK_RESUME,
};

// No text is NULL. An error without an attempt is a failure by itself: one with a name is that of a
// hook or a file, and one without is an error that nothing caught.
struct mark {
    int process, thread;
    uint64_t event;  // the thread's last
    int64_t time_ns; // on the steady clock, or 0 if that is not known
    enum mark_kind kind;
    int64_t attempt; // numbered from 1 in its process; or 0
    char *name, *file;
    int line;      // or 0
    char *variant; // tells apart tests that have the same name and line, as a project's name does
    char *message;
};

typedef ARRAY(struct mark) mark_list;

// A failure says why a run failed. Failures are found by replaying the run, and are kept in the
// file.
enum failure_kind {
    FAILURE_TEST,
    FAILURE_UNCAUGHT,
    FAILURE_EXIT,
    FAILURE_SIGNAL,
    FAILURE_TIMEOUT,
    FAILURE_RETRIED, // an attempt at a test that its runner tried again
};

// Another error that belongs to a failure. Its texts are as the failure's own.
struct related_error {
    enum relation {
        RELATED_CAUSE, // the error before it wraps this one
        RELATED_LATER, // the same test went on to fail again, as with soft assertions
    } relation;
    char *message, *point, *file;
    int line;
};

typedef ARRAY(struct related_error) related_error_list;

// No text is NULL.
struct failure {
    int process;
    enum failure_kind kind;
    char *test; // empty unless it is a test's
    char *message;
    char *point;     // empty if it has not been found
    char *file;      // of the point, or else of the test; or empty
    int line;        // or 0
    char *test_file; // where its test is declared; or empty
    int test_line;
    bool guessed;
    related_error_list related;
};

typedef ARRAY(struct failure) failure_list;

struct run {
    text_list command;
    char *recorder;     // such as "reprise 0.1.0"
    int64_t started_ms; // since the Unix epoch
    int64_t duration_ms;
    int status;
    bool complete; // the recorder saw the command end, and every tape is complete
    ARRAY(struct process) processes;
    ARRAY(struct warning) warnings;
    ARRAY(struct fact) facts;
    bool searched; // for its failures
    failure_list failures;
};

// Gives the value of the first such fact, or NULL.
const char *run_fact(const struct run *run, int process, const char *name);

bool text_list_has(const text_list *list, const char *text);
void text_list_free(text_list *list);

// These free what the struct points to, not the struct.
void mark_free(struct mark *mark);
void mark_list_free(mark_list *list);
void related_error_list_free(related_error_list *list);
void failure_free(struct failure *failure);
void failure_list_free(failure_list *list);
void process_free(struct process *process);
void run_free(struct run *run);
