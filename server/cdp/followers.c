// Clients that follow the present along the run, as the timeline page does.
#include "base/json_text.h"
#include "base/threads.h"
#include "server/cdp/interrupt.h"
#include "server/cdp/session.h"
#include "server/jvm/jvm.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { PROGRESS_INTERVAL_MS = 100 };

static void tell_follower(struct session *session, const struct client *client, const char *method,
                          json_t *params)
{
    if (client->follows)
        send_json(session, client->id, json_pack("{ss sO}", "method", method, "params", params));
}

static void tell_followers(struct session *session, const char *method, json_t *params)
{
    ARRAY_EACH (client, &session->clients)
        tell_follower(session, client, method, params);
    json_decref(params);
}

static const char *direction_of(const struct session *session)
{
    return session->backward ? "backward" : "forward";
}

void announce_arrival(struct session *session, const struct client *client)
{
    if (!client->follows)
        return;
    const struct scene *scene = &session->scene;
    char point[POINT_SIZE];
    session_point(session, point);
    struct sight sight = viewer_sight(session);
    struct source_spot shown = code_original(sight.code, sight.spot);
    json_t *params =
        json_pack("{ss si si sI so si ss}", "point", point, "process", scene->process->id, "thread",
                  scene->thread, "event", (json_int_t)point_of(point).event, "url",
                  json_text(sight.code ? source_url(shown.source) : ""), "lineNumber",
                  shown.spot.line, "direction", direction_of(session));
    tell_follower(session, client, "TimeTravel.arrived", params);
    json_decref(params);
}

void set_backward(struct session *session, bool backward)
{
    session->backward = backward;
    tell_followers(session, "TimeTravel.turned",
                   json_pack("{ss}", "direction", direction_of(session)));
}

static uint64_t progress_in(struct scene scene)
{
    return scene.jvm ? history_progress(scene.jvm->history) : cursor_progress(scene.cursor);
}

// The clients cannot change meanwhile, since the thread that admits them is the one at work.
static void *report_progress(void *context)
{
    const struct labour *labour = context;
    while (!poll(&(struct pollfd){labour->done, POLLIN}, 1, PROGRESS_INTERVAL_MS))
        tell_followers(labour->session, "TimeTravel.progress",
                       json_pack("{si si sI}", "process", labour->scene.process->id, "thread",
                                 labour->scene.thread, "event",
                                 (json_int_t)progress_in(labour->scene)));
    return NULL;
}

void labour_begin(struct labour *labour, struct session *session, struct scene scene)
{
    bool followed = false;
    ARRAY_EACH (client, &session->clients)
        followed |= client->follows;
    *labour = (struct labour){session, scene, followed ? eventfd(0, EFD_CLOEXEC) : -1};
    if (labour->done >= 0)
        labour->thread = start_thread(report_progress, labour);
    interrupt_allow();
}

bool labour_end(struct labour *labour)
{
    if (labour->done >= 0) {
        eventfd_write(labour->done, 1);
        pthread_join(labour->thread, NULL);
        close(labour->done);
    }
    return interrupt_forbid();
}
