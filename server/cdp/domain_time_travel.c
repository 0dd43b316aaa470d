// The TimeTravel domain, with the moves that CDP has no words for.
#include "server/cdp/connection.h"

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

static void go_to(struct cdp *cdp, const json_t *params)
{
    const char *point = string_member(params, "point");
    struct move move;
    struct error error;
    if (!point)
        cdp_refuse(cdp, CDP_BAD_PARAMETERS, "goTo needs a point, as a string");
    else if (!debugger_parse_destination(point, &move, &error))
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

static void last_change(struct cdp *cdp, const json_t *params)
{
    cdp_move(cdp, (struct move){.kind = MOVE_TO_LAST_CHANGE,
                                .backward = true,
                                .frame = cdp_frame(cdp, params),
                                .expression = string_member(params, "expression")});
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
    {"goTo", go_to},
    {"goToEvent", go_to_event},
    {"setDirection", set_direction},
    {"lastChange", last_change},
    {0},
};
