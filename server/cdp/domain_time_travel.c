// The TimeTravel domain, with the moves that CDP has no words for.
#include "server/cdp/connection.h"
#include "server/debugger/output.h"

#define GOES_BACK(function, move_kind)                                                             \
    static void function(struct cdp *cdp, const json_t *params)                                    \
    {                                                                                              \
        (void)params;                                                                              \
        cdp_move(cdp, (struct move){.kind = (move_kind), .backward = true});                       \
    }

GOES_BACK(step_back, MOVE_STEP_OVER)
GOES_BACK(step_back_into, MOVE_STEP_INTO)
GOES_BACK(step_back_out, MOVE_STEP_OUT)
GOES_BACK(reverse, MOVE_CONTINUE)

static void enable(struct cdp *cdp, const json_t *params)
{
    cdp->has_time_travel = true;
    debugger_show_progress(cdp->debugger, cdp->client, true);
    cdp_reply_empty(cdp, params);
    cdp_announce_arrival(cdp);
}

static void get_point(struct cdp *cdp, const json_t *params)
{
    (void)params;
    char point[POINT_SIZE];
    point_format(debugger_present(cdp->debugger)->point, point);
    cdp_reply(cdp, json_pack("{ss}", "point", point));
}

static void find_failure(struct cdp *cdp, const json_t *params)
{
    const json_t *index = json_object_get(params, "index");
    struct point point;
    struct error error;
    char text[POINT_SIZE];
    if (!json_is_integer(index)) {
        cdp_refuse(cdp, CDP_BAD_PARAMETERS, "findFailure needs an index, as a whole number");
    } else if (debugger_find_failure(cdp->debugger, (size_t)json_integer_value(index), &point,
                                     &error)) {
        point_format(point, text);
        cdp_reply(cdp, json_pack("{ss}", "point", text));
    } else {
        cdp_refuse(cdp, CDP_FAILED, error.text);
    }
}

static void go_to(struct cdp *cdp, const json_t *params)
{
    const char *point = string_member(params, "point");
    struct move move;
    struct error error;
    if (!point)
        cdp_refuse(cdp, CDP_BAD_PARAMETERS, "goTo needs a point, as a string");
    else if (!debugger_parse_destination(cdp->debugger, point, &move, &error))
        cdp_refuse(cdp, CDP_BAD_PARAMETERS, error.text);
    else
        cdp_move(cdp, move);
}

static void go_to_event(struct cdp *cdp, const json_t *params)
{
    json_int_t event = json_integer_value(json_object_get(params, "event"));
    struct point point = {.process = int_member(params, "process"),
                          .thread = int_member(params, "thread"),
                          .event = (uint64_t)event};
    if (event > 0)
        cdp_move(cdp, (struct move){.kind = MOVE_TO_POINT, .point = point});
    else
        cdp_refuse(cdp, CDP_BAD_PARAMETERS,
                   "goToEvent needs a process and an event, as whole numbers");
}

static void go_to_output(struct cdp *cdp, const json_t *params)
{
    static const char *const names[] = {
        [ORIGIN_CALL] = "call", [ORIGIN_TEST] = "test", [ORIGIN_BEFORE] = "before"};
    json_int_t event = json_integer_value(json_object_get(params, "event"));
    json_int_t offset = json_integer_value(json_object_get(params, "offset"));
    struct line_id line = {.process = int_member(params, "process"),
                           .event = (uint64_t)event,
                           .offset = (size_t)offset};
    struct origin origin;
    struct error error;
    if (!debugger_find_origin(cdp->debugger, line, &origin, &error)) {
        cdp_refuse(cdp, cdp_code_of(&error), error.text);
        return;
    }
    cdp_reply(cdp, json_pack("{ss sb}", "origin", names[origin.kind], "isGuess", origin.is_guess));
    debugger_go_to_origin(cdp->debugger, &origin);
}

static void get_test_output(struct cdp *cdp, const json_t *params)
{
    struct test_output output = {0};
    struct error error;
    struct point start = point_of(string_member(params, "point") ?: "");
    if (debugger_find_test_output(cdp->debugger, start, &output, &error)) {
        json_t *lines = json_array();
        ARRAY_EACH (line, &output.lines)
            json_array_append_new(lines, json_pack("[iII]", line->process, (json_int_t)line->event,
                                                   (json_int_t)line->offset));
        cdp_reply(cdp, json_pack("{so sb}", "lines", lines, "isGuess", output.is_guess));
    } else {
        cdp_refuse(cdp, cdp_code_of(&error), error.text);
    }
    ARRAY_FREE(&output.lines);
}

static void last_change(struct cdp *cdp, const json_t *params)
{
    cdp_move(cdp, (struct move){.kind = MOVE_TO_LAST_CHANGE,
                                .backward = true,
                                .frame = cdp_frame(cdp, params),
                                .expression = string_member(params, "expression")});
}

// The answer comes later, unless a move or the next such request cancels it.
static void get_lines_of_call(struct cdp *cdp, const json_t *params)
{
    struct job_waiter waiter = {
        .client = cdp, .request = json_integer(cdp->request.id), .on_end = cdp_end_wait};
    job_queue_withdraw(cdp->jobs->call_lines, cdp);
    jobs_ask_call_lines(cdp->jobs, cdp->debugger, cdp_frame(cdp, params), waiter);
}

static void set_direction(struct cdp *cdp, const json_t *params)
{
    const char *direction = string_member(params, "direction");
    if (!text_is(direction, "forward") && !text_is(direction, "backward")) {
        cdp_refuse(cdp, CDP_BAD_PARAMETERS, "direction is \"forward\" or \"backward\"");
        return;
    }
    debugger_set_backward(cdp->debugger, text_is(direction, "backward"));
    cdp_reply_empty(cdp, params);
}

const struct cdp_method cdp_time_travel_methods[] = {
    {"enable", enable},
    {"stepBack", step_back},
    {"stepBackInto", step_back_into},
    {"stepBackOut", step_back_out},
    {"reverse", reverse},
    {"getPoint", get_point},
    {"findFailure", find_failure},
    {"goTo", go_to},
    {"goToEvent", go_to_event},
    {"goToOutput", go_to_output},
    {"getTestOutput", get_test_output},
    {"setDirection", set_direction},
    {"lastChange", last_change},
    {"getLinesOfCall", get_lines_of_call},
    {"why", cdp_ask_why},
    {"cancelWhy", cdp_cancel_why},
    {0},
};
