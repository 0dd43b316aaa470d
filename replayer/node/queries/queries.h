// Node's operations for the queries, which `struct query_ops` describes, and what their files
// share.
#pragma once

#include "replayer/node/queries/thread.h"

json_t *node_query_stack(const struct query_scope *scope, struct target *target, bool is_ending,
                         struct error *error);
bool node_query_changes(const struct query_scope *scope, struct target *target,
                        const struct change_options *options, struct error *error);
bool node_query_throws(const struct query_scope *scope, const struct throw_options *options,
                       struct error *error);
bool node_query_evaluate(struct target *target, const struct evaluation *evaluation,
                         struct evaluated *evaluated, struct error *error);
bool node_query_heap(struct target *target, struct class_counts *counts, FILE *snapshot,
                     struct error *error);
bool node_query_flow(struct target *target, const struct flow_options *options, struct flow *flow,
                     struct error *error);
bool node_query_flow_point(struct target *target, const struct flow *flow, uint32_t operation,
                           struct point *point, struct error *error);
bool node_query_other_stacks(const struct query_scope *scope, struct point point, bool is_ending,
                             json_t *threads, struct error *error);
json_t *node_query_profile(struct timeline *timeline, const struct profile_options *options,
                           struct error *error);
bool node_query_read_ending(const struct query_scope *scope, struct ending_signs *signs,
                            struct error *error);
json_t *node_query_describe_exit(const struct query_scope *scope, const struct ending_signs *signs);
bool node_query_log(const struct query_scope *scope, const struct log_options *options,
                    struct error *error);
bool node_query_trace(const struct query_scope *scope, const struct trace_options *options,
                      struct error *error);
bool node_query_coverage(const struct query_scope *scope, const struct coverage_options *options,
                         struct error *error);
bool node_query_waiting(const struct query_scope *scope, struct target *target,
                        const struct waiting_options *options, struct waiting *waiting,
                        struct error *error);
bool node_query_find_line(struct target *target, const struct line_search *search,
                          struct point *point, struct error *error);
bool node_query_sends(const struct query_scope *scope, const struct send_options *options,
                      struct error *error);
bool node_query_traffic(const struct query_scope *scope, protocol_message_handler *on_message,
                        void *context, struct error *error);
json_t *node_query_diff(const struct query_scope *passing, const struct query_scope *failing,
                        const struct diff_options *options, struct error *error);

// stack.c

struct js_frame {
    struct function_info function; // with the frame's own location in the code that ran
    json_t *json;                  // with `locals`
};

typedef ARRAY(struct js_frame) js_frame_list;

// Reads the stack at the present, with the innermost frame first. The list is to be freed even
// after a failure.
bool js_frames_read(struct target *target, js_frame_list *frames, struct error *error);
void js_frames_free(js_frame_list *frames);

// variables.c

// Completes the `locals` of the frames that the replay process has just reported.
bool js_frames_complete(struct target *target, struct replica *replica, const js_frame_list *frames,
                        struct error *error);

// scheduling.c

// Gives [{description, frames}]: where the task was scheduled, where that one was, and so on. Links
// with none of the user's frames are left out. For a function that has awaited, the link has its
// callers, or its last `await` if the user did not call it. The two tasks are as in a node_status.
json_t *js_describe_scheduling(struct target *target, struct task task, struct task origin,
                               size_t most);

// waits.c

// Gives [[what, async id]] for what the event loop was waiting for at the end of the run. It moves
// the target there.
json_t *js_list_handles(const struct query_scope *scope, struct target *target,
                        struct error *error);

// The same as [{what, scheduled}].
json_t *js_describe_waits(const struct query_scope *scope, struct target *target,
                          struct error *error);
