#include "server/cdp/session.h"

#include <string.h>

#define GOES_BACK(function, kind)                                                                  \
    static void function(struct session *session, const struct request *request)                   \
    {                                                                                              \
        reply_empty(session, request);                                                             \
        make_move(session, (struct cursor_move){kind}, NULL);                                      \
    }

GOES_BACK(step_back, BACK_OVER)
GOES_BACK(step_back_into, BACK_INTO)
GOES_BACK(step_back_out, BACK_OUT)
GOES_BACK(reverse, BACK_TO_PAUSE)

static void get_point(struct session *session, const struct request *request)
{
    char point[POINT_SIZE];
    session_point(session, point);
    reply(session, request, json_pack("{ss}", "point", point));
}

static void move_if(bool planned, struct session *session, const struct request *request,
                    const struct plan *plan, const struct error *error)
{
    if (!planned) {
        reply_error(session, request, CDP_BAD_PARAMETERS, error->text);
        return;
    }
    reply_empty(session, request);
    follow_plan(session, plan);
}

static void go_to(struct session *session, const struct request *request)
{
    struct plan plan;
    struct error error;
    move_if(plan_go_to(session, string_member(request->params, "point"), &plan, &error), session,
            request, &plan, &error);
}

static void go_to_event(struct session *session, const struct request *request)
{
    struct plan plan;
    struct error error;
    move_if(plan_go_to_event(session, request->params, &plan, &error), session, request, &plan,
            &error);
}

static void last_change(struct session *session, const struct request *request)
{
    const char *expression = string_member(request->params, "expression");
    struct plan plan;
    struct error error;
    move_if(plan_last_change(session, expression, request->params, &plan, &error), session, request,
            &plan, &error);
}

static void enable(struct session *session, const struct request *request)
{
    struct client *client = client_of(session, request->client);
    client->follows = true;
    reply_empty(session, request);
    announce_arrival(session, client);
}

static void set_direction(struct session *session, const struct request *request)
{
    const char *direction = string_member(request->params, "direction");
    if (!direction || (strcmp(direction, "forward") != 0 && strcmp(direction, "backward") != 0)) {
        reply_error(session, request, CDP_BAD_PARAMETERS,
                    "direction is \"forward\" or \"backward\"");
        return;
    }
    set_backward(session, strcmp(direction, "backward") == 0);
    reply_empty(session, request);
}

const struct method time_travel_methods[] = {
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
