// The questions of a debugger's clients that take replays of their own. Each kind has a queue
// (queue.h), so that none holds up a move or a question of another kind.
#pragma once

#include "server/debugger/debugger.h"
#include "server/jobs/queue.h"

struct jobs {
    struct job_queue *why, *call_lines, *exchanges;
};

struct jobs jobs_open(struct job_queue_options options);
void jobs_close(struct jobs *jobs);
void jobs_settle(const struct jobs *jobs);
void jobs_withdraw(const struct jobs *jobs, const void *client);

// why.c. The answer is the JSON of the query `why`.

// A question is `{failure}`, with an index among the run's failures, or `{point, frame,
// expression?}`. In an outer frame, the expression is taken where that frame made its call. An
// expression that is NULL or "" is none.
json_t *why_question_of_failure(size_t index);
json_t *why_question_of_value(struct point point, size_t frame, const char *expression);

// What `$why()` means at the present. Without an expression, that is the failure which is there or
// in that test, or else the run's first. If nothing failed, it is the statement.
json_t *why_question_of_present(const struct debugger *debugger, size_t frame,
                                const char *expression);

// It takes the question.
void jobs_ask_why(const struct jobs *jobs, const struct debugger *debugger, json_t *question,
                  struct job_waiter waiter);

// Gives an answer as `reprise why` prints it, to be freed.
char *why_answer_text(const struct debugger *debugger, const json_t *answer);

// call_lines.c: the lines that have run in a frame's call, up to the present. The answer is the
// JSON of TimeTravel.getLinesOfCall.
void jobs_ask_call_lines(const struct jobs *jobs, const struct debugger *debugger,
                         struct frame_id frame, struct job_waiter waiter);

// exchanges.c. The answer is the `struct http_exchanges` of the whole run, and lasts as long as
// the jobs do.
void jobs_ask_exchanges(const struct jobs *jobs, struct job_waiter waiter);

// For the kinds themselves
void jobs_free_json(void *answer);
extern const struct job_kind why_job_kind, call_lines_job_kind, exchanges_job_kind;
