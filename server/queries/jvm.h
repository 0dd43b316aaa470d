// The questions that a JVM can answer. questions.h has their shapes.
#pragma once

#include "replayer/jvm/search/history.h"
#include "server/queries/questions.h"

// The process that is asked about, if it is a JVM.
const struct process *jvm_in_question(const struct question *question);

// Takes a path from the root of the sources, and gives a text to be freed. That is the URL of the
// recording's own file, as tests and failures name it, or else the same path.
char *jvm_source_url(const struct question *question, const char *source);

// Each thread also has `state`, `holds`, and if it waits for something `awaits` and `deadlocked`.
// Beside the threads there are the `deadlocks`.
json_t *answer_jvm_stack(const struct question *question, const char *at, struct error *error);

json_t *answer_jvm_heap(const struct question *question, const char *at, const char *since,
                        struct error *error);

json_t *answer_jvm_profile(const struct question *question, const char *from, const char *until,
                           struct error *error);

bool answer_jvm_trace(const struct question *question, const struct process *process,
                      const struct trace_wishes *wishes,
                      void (*hear)(void *context, const struct call *call), void *context,
                      struct error *error);

// `*bound` becomes true if some class has code on that line.
bool answer_jvm_log(const struct question *question, const struct process *process,
                    const struct print_statement *statement, void (*hear)(const struct hit *hit),
                    bool *bound, struct error *error);

void answer_jvm_traffic(const struct question *question, const struct process *process,
                        void (*hear)(void *context, const struct remark *remark), void *context);

// Sends one order to a copy at that place. `history` may be NULL.
bool ask_jvm_at(const struct question *question, struct history *history, const char *at,
                struct message request, const void *data, struct observer observer,
                struct error *error);
