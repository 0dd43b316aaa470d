#include "server/mcp/calls.h"

#include "base/clock.h"
#include "base/threads.h"
#include "server/debugger/cancel.h"
#include "server/mcp/asking.h"

#include <errno.h>
#include <stdlib.h>

enum { MOST_CALLS = 256, PROGRESS_MS = 1000 };

// An agent may stay connected for days after its last question.
enum { LONGEST_IDLE_SECONDS = 15 * 60 };

struct call {
    struct mcp_request request;
    const struct query *query;
    bool is_cancelled;
    int reports; // of its progress
    int64_t reported_ms;
    char activity[64];
};

struct calls {
    struct mcp_output *output;
    struct asker asker; // only the thread uses it, apart from its `cancel`
    pthread_t thread;

    pthread_mutex_t lock; // guards what follows, and is held while anything is sent for a call
    pthread_cond_t changed;
    ARRAY(struct call) queue; // the first is the one that runs
    bool is_stopping;
};

static void report(struct calls *calls, struct call *call)
{
    json_t *meta = json_object_get(call->request.params, "_meta");
    json_t *token = json_object_get(meta, "progressToken");
    if (call->is_cancelled || (!json_is_string(token) && !json_is_integer(token)))
        return;
    call->reported_ms = steady_ms();
    const char *activity = call == calls->queue.items ? call->activity : "waiting for its turn";
    mcp_send_notification(calls->output, "notifications/progress",
                          json_pack("{sO si so}", "progressToken", token, "progress",
                                    ++call->reports, "message", json_text(activity)));
}

void calls_report_progress(struct calls *calls)
{
    pthread_mutex_lock(&calls->lock);
    ARRAY_EACH (call, &calls->queue)
        if (steady_ms() - call->reported_ms >= PROGRESS_MS)
            report(calls, call);
    pthread_mutex_unlock(&calls->lock);
}

static void note_activity(void *context, const char *activity)
{
    struct calls *calls = context;
    pthread_mutex_lock(&calls->lock);
    struct call *call = calls->queue.items;
    if (activity && !text_is(activity, call->activity)) {
        snprintf(call->activity, sizeof call->activity, "%s", activity);
        report(calls, call);
    }
    pthread_mutex_unlock(&calls->lock);
}

static void remove_call(struct calls *calls, struct call *call)
{
    json_decref(call->request.id);
    json_decref(call->request.params);
    ARRAY_REMOVE(&calls->queue, call);
}

// The lock is held, but not while the query runs.
static void run_first(struct calls *calls)
{
    struct call call = *calls->queue.items;
    json_t *result = NULL;
    if (!call.is_cancelled) {
        cancel_lower(calls->asker.cancel);
        pthread_mutex_unlock(&calls->lock);
        result = asker_answer(&calls->asker, call.query,
                              json_object_get(call.request.params, "arguments"));
        pthread_mutex_lock(&calls->lock);
    }
    if (calls->queue.items->is_cancelled)
        json_decref(result);
    else
        mcp_send_result(calls->output, &call.request, result);
    remove_call(calls, calls->queue.items);
}

static void without_lock(struct calls *calls, void (*work)(struct asker *asker))
{
    pthread_mutex_unlock(&calls->lock);
    work(&calls->asker);
    pthread_mutex_lock(&calls->lock);
}

static void *run_calls(void *context)
{
    struct calls *calls = context;
    pthread_mutex_lock(&calls->lock);
    while (calls->queue.count || !calls->is_stopping) {
        if (calls->queue.count) {
            run_first(calls);
            without_lock(calls, asker_tidy);
            continue;
        }
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_sec += LONGEST_IDLE_SECONDS;
        if (pthread_cond_clockwait(&calls->changed, &calls->lock, CLOCK_MONOTONIC, &until) ==
            ETIMEDOUT)
            without_lock(calls, asker_clear);
    }
    pthread_mutex_unlock(&calls->lock);
    asker_clear(&calls->asker);
    return NULL;
}

struct calls *calls_start(const struct mcp_options *options, struct mcp_output *output,
                          struct error *error)
{
    struct cancel *cancel = cancel_open(error);
    if (!cancel)
        return NULL;
    struct calls *calls = allocate(sizeof *calls);
    *calls = (struct calls){.output = output,
                            .asker = {.recordings.options = options,
                                      .cancel = cancel,
                                      .on_progress = note_activity,
                                      .context = calls},
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .changed = PTHREAD_COND_INITIALIZER};
    calls->thread = start_thread(run_calls, calls);
    return calls;
}

static void cancel_call(struct calls *calls, struct call *call)
{
    call->is_cancelled = true;
    if (call == calls->queue.items)
        cancel_raise(calls->asker.cancel);
}

void calls_stop(struct calls *calls)
{
    pthread_mutex_lock(&calls->lock);
    calls->is_stopping = true;
    ARRAY_EACH (call, &calls->queue)
        cancel_call(calls, call);
    pthread_cond_signal(&calls->changed);
    pthread_mutex_unlock(&calls->lock);
    pthread_join(calls->thread, NULL);
    cancel_close(calls->asker.cancel);
    free(calls->queue.items);
    free(calls);
}

// The JSON is copied, so that no two threads count references to the same.
void calls_add(struct calls *calls, const struct mcp_request *request, const struct query *query)
{
    pthread_mutex_lock(&calls->lock);
    if (calls->queue.count == MOST_CALLS) {
        mcp_send_error(calls->output, request, MCP_INTERNAL_ERROR, NULL,
                       "%d calls are waiting, which is the limit", MOST_CALLS);
    } else {
        struct call call = {.request = {.id = json_deep_copy(request->id),
                                        .params = json_deep_copy(request->params),
                                        .names_version = request->names_version},
                            .query = query,
                            .reported_ms = steady_ms(),
                            .activity = "reading"};
        ARRAY_PUSH(&calls->queue, call);
        pthread_cond_signal(&calls->changed);
    }
    pthread_mutex_unlock(&calls->lock);
}

void calls_cancel(struct calls *calls, const json_t *id)
{
    pthread_mutex_lock(&calls->lock);
    ARRAY_EACH (call, &calls->queue)
        if (json_equal(call->request.id, id))
            cancel_call(calls, call);
    pthread_mutex_unlock(&calls->lock);
}
