// The JVM's operations for the queries, which `struct query_ops` describes, and what their files
// share.
#pragma once

#include "base/json_text.h"
#include "base/text.h"
#include "replayer/jvm/runtime.h"
#include "replayer/jvm/search/stacks.h"
#include "replayer/jvm/sources.h"
#include "replayer/queries/query_ops.h"

#include <stdlib.h>

// Each thread also has `state` and `holds`, and if it waits for something, `awaits` and
// `deadlocked`. Beside the threads there are the `deadlocks`.
json_t *jvm_query_stack(const struct query_scope *scope, struct target *target, bool is_ending,
                        struct error *error);

json_t *jvm_query_diff(const struct query_scope *passing, const struct query_scope *failing,
                       const struct diff_options *options, struct error *error);
bool jvm_query_changes(const struct query_scope *scope, struct target *target,
                       const struct change_options *options, struct error *error);
bool jvm_query_throws(const struct query_scope *scope, const struct throw_options *options,
                      struct error *error);
bool jvm_query_evaluate(struct target *target, const struct evaluation *evaluation,
                        struct evaluated *evaluated, struct error *error);
bool jvm_query_flow(struct target *target, const struct flow_options *options, struct flow *flow,
                    struct error *error);
bool jvm_query_flow_point(struct target *target, const struct flow *flow, uint32_t operation,
                          struct point *point, struct error *error);
bool jvm_query_heap(struct target *target, struct class_counts *counts, FILE *snapshot,
                    struct error *error);
json_t *jvm_query_profile(struct timeline *timeline, const struct profile_options *options,
                          struct error *error);
bool jvm_query_read_ending(const struct query_scope *scope, struct ending_signs *signs,
                           struct error *error);
bool jvm_query_log(const struct query_scope *scope, const struct log_options *options,
                   struct error *error);
bool jvm_query_trace(const struct query_scope *scope, const struct trace_options *options,
                     struct error *error);
bool jvm_query_waiting(const struct query_scope *scope, struct target *target,
                       const struct waiting_options *options, struct waiting *waiting,
                       struct error *error);
bool jvm_query_find_line(struct target *target, const struct line_search *search,
                         struct point *point, struct error *error);
bool jvm_query_sends(const struct query_scope *scope, const struct send_options *options,
                     struct error *error);
bool jvm_query_coverage(const struct query_scope *scope, const struct coverage_options *options,
                        struct error *error);
bool jvm_query_traffic(const struct query_scope *scope, protocol_message_handler *on_message,
                       void *context, struct error *error);

// Gives a frame as `stack` shows it, with `locals` and `library`.
json_t *jvm_query_frame(const struct query_scope *scope, int process,
                        const struct jvm_frame *frame);

// Gives the innermost frame that is in the user's code, or NULL.
const struct jvm_frame *jvm_query_users_frame(const struct query_scope *scope,
                                              const struct jvm_thread *thread);

// Takes a path from the root of the sources, and gives a text to be freed. That is the URL of the
// recording's own file, as tests and failures name it, or else the same path.
char *jvm_query_source_url(const struct recorded_sources *recorded, int process,
                           const char *source);

// Appends the paths by which an agent knows the user's classes, each with a NUL.
void jvm_query_add_users_files(const struct query_scope *scope, struct buffer *data);
