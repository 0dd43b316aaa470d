#include "server/cdp/session.h"

#include <string.h>

#define GOES_BACK(function, move)                                                                  \
    static void function(struct session *session, const struct request *request)                   \
    {                                                                                              \
        reply_empty(session, request);                                                             \
        move_back(session, move);                                                                  \
    }

GOES_BACK(step_back, BACK_OVER)
GOES_BACK(step_back_into, BACK_INTO)
GOES_BACK(step_back_out, BACK_OUT)
GOES_BACK(reverse, BACK_TO_PAUSE)

static void get_point(struct session *session, const struct request *request)
{
    char point[POINT_SIZE];
    timeline_point(session->timeline, point);
    reply(session, request, json_pack("{ss}", "point", point));
}

static void go_to(struct session *session, const struct request *request)
{
    const char *point = string_member(request->params, "point");
    struct error error = {"goTo needs a point, as a string"};
    struct position position;
    if (!point || !timeline_find_point(session->timeline, point, &position, &error)) {
        reply_error(session, request, CDP_BAD_PARAMETERS, error.text);
        return;
    }
    reply_empty(session, request);
    move_to(session, position);
}

static void set_direction(struct session *session, const struct request *request)
{
    const char *direction = string_member(request->params, "direction");
    if (!direction || (strcmp(direction, "forward") != 0 && strcmp(direction, "backward") != 0)) {
        reply_error(session, request, CDP_BAD_PARAMETERS,
                    "direction is \"forward\" or \"backward\"");
        return;
    }
    session->backward = strcmp(direction, "backward") == 0;
    reply_empty(session, request);
}

const struct method time_travel_methods[] = {
    {"stepBack", step_back},         {"stepBackInto", step_back_into},
    {"stepBackOut", step_back_out},  {"reverse", reverse},
    {"getPoint", get_point},         {"goTo", go_to},
    {"setDirection", set_direction}, {0},
};
