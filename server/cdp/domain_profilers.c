// What DevTools' Performance and Memory panels use.
#include "replayer/node/queries/queries.h"
#include "server/cdp/session.h"

static bool refuses_jvm(struct session *session, const struct request *request)
{
    if (session->scene.jvm)
        reply_error(session, request, CDP_FAILED, "a JVM is profiled with `reprise profile`");
    return session->scene.jvm;
}

static void start_profile(struct session *session, const struct request *request)
{
    if (refuses_jvm(session, request))
        return;
    session->profile_start = cursor_present(session->scene.cursor)->position;
    session->profile_scene = session->scenes;
    reply_empty(session, request);
}

static bool find_edge(struct cursor *cursor, enum cursor_move_kind kind, struct position *position,
                      struct error *error)
{
    struct cursor_stop stop = {0};
    bool found = cursor_plan(cursor, &(struct cursor_move){kind}, &stop, error);
    replica_free(stop.replica);
    *position = stop.position;
    return found;
}

// It covers the way that the present has come since the start, or else the whole run.
static void stop_profile(struct session *session, const struct request *request)
{
    if (refuses_jvm(session, request))
        return;
    struct cursor *cursor = session->scene.cursor;
    struct position marked = session->profile_start, now = cursor_present(cursor)->position;
    bool has_moved = marked.moment.block && marked.moment.block != now.moment.block &&
                     session->profile_scene == session->scenes;
    bool went_back = is_before(now.moment, marked.moment);
    struct position from = went_back ? now : marked, until = went_back ? marked : now;
    struct error error;
    struct labour labour;
    forecast_stop(session);
    labour_begin(&labour, session, session->scene);
    json_t *profile = has_moved || (find_edge(cursor, TO_START, &from, &error) &&
                                    find_edge(cursor, TO_END, &until, &error))
                          ? node_profile_between(cursor, from, until, 0, &error)
                          : NULL;
    labour_end(&labour);
    session->profile_start = (struct position){0};
    if (profile)
        reply(session, request, json_pack("{so}", "profile", profile));
    else
        reply_error(session, request, CDP_FAILED, error.text);
}

const struct method profiler_methods[] = {
    {"enable", reply_empty},  {"disable", reply_empty}, {"setSamplingInterval", reply_empty},
    {"start", start_profile}, {"stop", stop_profile},   {0},
};

// A snapshot collects garbage by itself.
const struct method heap_profiler_methods[] = {
    {"enable", reply_empty},
    {"disable", reply_empty},
    {"collectGarbage", reply_empty},
    {"takeHeapSnapshot", ask_viewer},
    {"getHeapObjectId", ask_viewer},
    {"getObjectByHeapObjectId", ask_viewer},
    {"addInspectedHeapObject", ask_viewer},
    {0},
};
