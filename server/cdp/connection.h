// The inside of a connection, for the files of this folder.
//
// If the target has an inspector of its own, questions about scripts and values pass through to it.
// Otherwise rendering.c answers them from the debugger's typed frames and values.
#pragma once

#include "base/json_read.h"
#include "base/json_text.h"
#include "base/text.h"
#include "replayer/target/inspector_ops.h"
#include "server/cdp/cdp.h"
#include "server/debugger/breakpoints.h"
#include "server/debugger/client.h"
#include "server/debugger/console_commands.h"

enum {
    CDP_PARSE_ERROR = -32700,
    CDP_NO_METHOD = -32601,
    CDP_BAD_PARAMETERS = -32602,
    CDP_FAILED = -32000
};

enum { MAIN_CONTEXT = 1 };

struct cdp_network {
    bool is_enabled;
    const struct http_exchanges *exchanges; // NULL until they have been listed
    uint8_t *stages;                        // of each, as the client has it (exchanges.h)
    bool knows_of_cut;                      // it has been told that it lacks the earliest
};

struct cdp {
    struct debugger *debugger;
    const struct jobs *jobs;
    struct listener *listener;
    uint64_t client;
    const char *refusal;
    bool is_browsers_devtools; // which map names by themselves, as far as a source map lets them

    // These say which domains the client has enabled.
    bool has_debugger, has_runtime, has_time_travel;
    bool is_released; // it has sent Runtime.runIfWaitingForDebugger

    size_t contexts_announced;
    unsigned targets_left;
    double console_ms;          // the last time that was given to an entry
    struct point profile_start; // or no point
    uint64_t profile_tick;
    struct cdp_network network;

    struct inspector_request request; // that is being answered
};

// A domain is a table of these, which ends with an empty one.
struct cdp_method {
    const char *name;
    void (*handle)(struct cdp *cdp, const json_t *params);
};

extern const struct cdp_method cdp_debugger_methods[], cdp_runtime_methods[],
    cdp_time_travel_methods[], cdp_profiler_methods[], cdp_heap_profiler_methods[],
    cdp_network_methods[];

static inline const struct inspector_ops *cdp_inspector(const struct cdp *cdp)
{
    return debugger_target(cdp->debugger)->ops->inspector;
}

// messages.c. These take the JSON that they are given.
void cdp_send(struct cdp *cdp, const char *text);
void cdp_emit(struct cdp *cdp, const char *method, json_t *params);
void cdp_reply(struct cdp *cdp, json_t *result);
void cdp_reply_empty(struct cdp *cdp, const json_t *params); // which also serves as a method
void cdp_refuse(struct cdp *cdp, int code, const char *text);
int cdp_code_of(const struct error *error);

// These answer an earlier request.
void cdp_reply_to(struct cdp *cdp, json_int_t id, json_t *result);
void cdp_refuse_to(struct cdp *cdp, json_int_t id, int code, const char *text);

// Ends the wait for a job whose answer is JSON. The waiter's `request` is the request's id.
void cdp_end_wait(const struct job_waiter *waiter, const void *answer, const struct error *error);

// The frame that a callFrameId names, or else the innermost that is shown.
struct frame_id cdp_frame(const struct cdp *cdp, const json_t *params);

// questions.c: methods that the inspector answers if there is one.
void cdp_ask_scripts(struct cdp *cdp, const json_t *params);
void cdp_ask_present(struct cdp *cdp, const json_t *params);
void cdp_evaluate(struct cdp *cdp, const json_t *params); // or runs a console command
json_t *cdp_command_result(const struct console_command *command);

// why.c
void cdp_ask_why(struct cdp *cdp, const json_t *params);
void cdp_cancel_why(struct cdp *cdp, const json_t *params);
void cdp_run_why_command(struct cdp *cdp, const struct console_command *command);
void cdp_announce_why(void *cdp, struct frame_id frame, const char *expression);

// domain_network.c
void cdp_announce_exchanges(struct cdp *cdp); // as far as the present
void cdp_close_network(struct cdp *cdp);

// rendering.c
void cdp_render_answer(struct cdp *cdp, const json_t *params);
json_t *cdp_render_pause(struct cdp *cdp);
json_t *cdp_render_script(const struct script *script);
json_t *cdp_render_values(const value_list *values);
json_t *cdp_render_exception(json_t *thrown); // the result of an evaluation; it takes `thrown`

// events.c
extern const struct client_ops cdp_client_ops;
void cdp_announce_contexts(struct cdp *cdp);
void cdp_announce_scripts(struct cdp *cdp, size_t first);
void cdp_announce_pause(struct cdp *cdp);
void cdp_announce_arrival(struct cdp *cdp);

// console.c: these are operations of the client.
double cdp_console_time(void *cdp);
void cdp_console_entry(void *cdp, const struct console_entry *entry);
void cdp_console_cleared(void *cdp, bool only_shrinks);
void cdp_console_note(void *cdp, const char *method, const char *text);
void cdp_console_printed(void *cdp, const char *method, const value_list *values);

// breakpoints.c
void cdp_set_breakpoint(struct cdp *cdp, const json_t *params);
void cdp_set_breakpoint_by_url(struct cdp *cdp, const json_t *params);
void cdp_remove_breakpoint(struct cdp *cdp, const json_t *params);
void cdp_announce_breakpoints(struct cdp *cdp, size_t first_script);

// domain_debugger.c
void cdp_set_async_depth(struct cdp *cdp, const json_t *params); // which two domains have

// Answers the request, and then moves. If the move cannot be made, it only refuses.
void cdp_move(struct cdp *cdp, struct move move);
