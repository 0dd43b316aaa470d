// Turns what a user has asked for (a process, a Worker, a test, a failure) into a thread and a
// point of a recording. Debuggers and queries choose alike.
//
// A text that says *where* is "start", "end", "failure", a point, or a link to the timeline page
// that ends with one of those. Whatever the run does not have fails with ERROR_INVALID.
#pragma once

#include "replayer/queries/scope.h"
#include "replayer/timeline/point.h"

// Each is 0 or NULL if the user has left it open.
struct selection {
    int process, worker;
    const char *at; // where
    const char *test;
    bool needs_one_failure; // so the points of the others need not be found
};

// The thread and the time that a selection names.
struct selected_point {
    const struct process *process;
    int thread;
    char at[POINT_SIZE];           // "start", "end" or a point
    const struct failure *failure; // that is there, or NULL
};

// Opens at the first failure if the selection names no other time, and at `fallback` ("start" or
// "end") if nothing failed. With a test, the failure, the start and the end are that test's.
bool selection_resolve(const struct query_scope *scope, struct selection selection,
                       const char *fallback, struct selected_point *selected, struct error *error);

// `option` is the one that gave the text, for the message.
bool selection_check_where(const char *option, const char *where, struct error *error);

// Gives the point that the text spells out, or else no point. The text may be NULL.
struct point selection_point_in(const char *where);

// Gives "start", "end" or a point for the selection's `at`, which has been checked.
bool selection_resolve_where(const struct query_scope *scope, struct selection selection,
                             char at[POINT_SIZE], struct error *error);

// Gives the first failure that has a point, or NULL. The process may be EVERY_PROCESS.
const struct failure *selection_first_failure(const struct run *run, int process);

// Gives the failure of the selection's test, or else the first. The failures must be known.
const struct failure *selection_find_failure(const struct query_scope *scope,
                                             struct selection selection, struct error *error);

const struct process *selection_find_process(const struct reader *reader, int id,
                                             struct error *error);

// Workers are numbered from 1.
bool selection_find_worker(const struct process *process, int worker, int *thread,
                           struct error *error);

// Notes why a process's tape stops early, and says whether it does. It may be EVERY_PROCESS.
bool selection_note_incomplete(const struct query_scope *scope, int process);

// Cuts a colon and a line or a column off the end of `text`. `*number` is 0 if it has none.
bool selection_cut_number(char *text, int *number, struct error *error);
