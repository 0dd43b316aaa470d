// The inspection process, which answers for the present. It ends at the next move, with whatever
// was done to it.
#include "replayer/node/target/v8_text.h"
#include "replayer/node/target/values.h"

#include <stdlib.h>

enum { MOST_REQUESTS_KEPT = 10000 };

static void hear_pause(void *context, struct message response, const void *data)
{
    char **event = context;
    if (response.type == RESPONSE_INSPECTOR && !*event &&
        inspector_is_event(data, "Debugger.paused"))
        *event = v8_text_allow_restarts(data);
}

// The copy gets the breakpoints so that it can name those that it stands on. At a `debugger`
// statement or a throw it gets none, since one whose condition is false would keep it from pausing.
static bool start_inspection(struct node_target *node, struct node_stop *stop,
                             struct replica *parked, struct error *error)
{
    struct replica *copy = replica_fork(parked, error);
    if (!copy || (stop->base.kind == STOP_PLAIN && !node_name_breakpoints(node, copy, error))) {
        replica_free(copy);
        return false;
    }
    char *event = NULL;
    enum outcome outcome =
        replica_request(copy, (struct message){.type = REQUEST_PAUSE, .describes_pause = true},
                        NULL, (struct observer){.handle = hear_pause, .context = &event}, error);
    if (outcome != OUTCOME_PARKED || !event) {
        replica_free(copy);
        free(event);
        return replica_fail_unexpected(outcome, error);
    }
    free(stop->paused_event);
    stop->paused_event = event;
    stop->inspection = copy;
    return true;
}

static bool has_site_named(const struct breakpoint *breakpoint, const json_t *names)
{
    json_t *name;
    size_t index;
    json_array_foreach (names, index, name)
        ARRAY_EACH (site, &breakpoint->sites)
            if (text_is(json_string_value(name), site->name))
                return true;
    return false;
}

static void find_breakpoints(const struct stop_conditions *conditions, struct node_stop *stop)
{
    json_t *names = v8_text_member(stop->paused_event, "hitBreakpoints");
    ARRAY_EACH (breakpoint, &conditions->breakpoints)
        if (breakpoint_stops_at_each_hit(*breakpoint) && has_site_named(*breakpoint, names))
            ARRAY_PUSH(&stop->base.breakpoints, (*breakpoint)->id);
    json_decref(names);
}

bool node_describe(struct target *target, struct stop *base, struct error *error)
{
    struct node_target *node = node_target(target);
    struct node_stop *stop = (struct node_stop *)base;
    struct replica *parked = stop->place.replica ?: cursor_present(node->cursor)->replica;
    if (!start_inspection(node, stop, parked, error))
        return false;
    json_t *location = v8_text_member(stop->paused_event, "location");
    base->location = inspector_location(location);
    json_decref(location);
    find_breakpoints(target->conditions, stop);
    stop->async_trace = node_async_trace(node, parked);
    base->is_described = true;
    return true;
}

void node_free_stop(struct stop *base)
{
    struct node_stop *stop = (struct node_stop *)base;
    replica_free(stop->place.replica);
    replica_free(stop->inspection);
    free(stop->paused_event);
    text_list_free(&stop->requests);
    json_decref(stop->async_trace);
    json_decref(stop->pause);
    json_decref(stop->references);
    free(stop);
}

bool node_stop_is_lost(const struct stop *base)
{
    const struct node_stop *stop = (const struct node_stop *)base;
    return replica_is_lost(stop->place.replica) ||
           (stop->inspection && replica_is_lost(stop->inspection));
}

char *node_paused_event(struct target *target)
{
    const struct node_stop *present = node_present(node_target(target));
    return present->async_trace ? v8_text_add_parameter(present->paused_event, "asyncStackTrace",
                                                        present->async_trace)
                                : copy_text(present->paused_event);
}

const json_t *node_pause(struct node_target *node)
{
    struct node_stop *present = node_present(node);
    if (!present->pause)
        present->pause = json_parse_loosely(present->paused_event);
    return json_object_get(present->pause, "params");
}

static void end_inspection(struct node_stop *present)
{
    replica_free(present->inspection);
    present->inspection = NULL;
}

// A new process that is given the same requests gives out the same ids, so the clients can go on as
// they were. If it does not, they must be told of the stop again.
static bool replace_inspection(struct node_target *node, struct error *error)
{
    struct node_stop *present = node_present(node);
    struct cursor_move here = {.kind = TO_POSITION, .position = present->place.position};
    struct cursor_stop place;
    end_inspection(present);
    node->base.stop_planning(node->base.context);
    if (!cursor_plan(node->cursor, &here, &place, error))
        return false;
    cursor_arrive(node->cursor, place);
    char *before = copy_text(present->paused_event);
    bool is_started = start_inspection(node, present, place.replica, error);
    present->base.is_stale |= is_started && !v8_text_has_same_frames(before, present->paused_event);
    free(before);
    if (!is_started)
        return false;
    ARRAY_EACH (request, &present->requests) {
        if (!inspector_tell(present->inspection, *request, error)) {
            end_inspection(present);
            return false;
        }
    }
    return true;
}

static bool send_request(struct node_stop *present, const char *request, char **answer,
                         struct observer events, struct error *error)
{
    if (inspector_ask(present->inspection, request, answer, events, error)) {
        if (present->requests.count < MOST_REQUESTS_KEPT)
            ARRAY_PUSH(&present->requests, copy_text(request));
        return true;
    }
    end_inspection(present);
    if (error->code == ERROR_KILLED)
        return false;
    present->base.is_stale = true;
    return fail_as(
        error, error->code,
        "that was cut short, or ended its copy of the process; the recording is unharmed");
}

// Gives the answer, which is NULL if it has failed. It takes `params`.
static char *send_own(struct node_stop *present, const char *method, json_t *params,
                      struct error *error)
{
    char *request = inspector_request_text(method, params), *answer;
    if (send_request(present, request, &answer, (struct observer){0}, error) && !answer)
        fail(error, "V8 did not answer %s", method);
    free(request);
    return answer;
}

// Gives `process.pid` another value, and leaves the old one in `*pid`. A program that has no such
// property is left alone.
static bool swap_pid(struct node_stop *present, int *pid, struct error *error)
{
    json_t *code =
        json_sprintf("(pid => (Object.defineProperty(process, 'pid', { value: %d }), pid))"
                     "(process.pid)",
                     *pid);
    char *answer =
        send_own(present, "Runtime.evaluate", json_pack("{so}", "expression", code), error);
    if (!answer)
        return false;
    json_t *old = v8_text_member(answer, "value");
    *pid = (int)json_integer_value(old);
    json_decref(old);
    free(answer);
    return true;
}

static void tell_printed(const struct target *target, const char *text)
{
    json_t *event = json_parse_loosely(text), *params = json_object_get(event, "params");
    const char *type = string_member(params, "type") ?: "log";
    value_list values = node_values_of(json_object_get(params, "args"));
    target->on_printed(target->context, text_is(type, "warning") ? "warn" : type, &values);
    value_list_free(&values);
    json_decref(event);
}

struct audience {
    const struct target *target;
    const struct inspector_request *request;
};

// Scripts that an evaluation makes are not announced: their ids belong to scripts later in the run.
static void pass_on_event(void *context, struct message response, const void *data)
{
    (void)response;
    const struct audience *audience = context;
    const struct inspector_request *request = audience->request;
    if (inspector_is_event(data, "Runtime.consoleAPICalled"))
        tell_printed(audience->target, data);
    if (!request->on_event)
        return;
    if (starts_with(data, "{\"method\":\"HeapProfiler.")) {
        request->on_event(request->context, data);
    } else if (inspector_is_event(data, "Runtime.consoleAPICalled") ||
               inspector_is_event(data, "Runtime.inspectRequested")) {
        // The copy's clock shows the recorded time, which would put its entries above all others.
        char *event = v8_text_set_timestamp(data, request->console_time(request->context));
        request->on_event(request->context, event);
        free(event);
    }
}

bool node_prepare_inspection(struct node_target *node, bool opens_console, struct error *error)
{
    struct node_stop *present = node_present(node);
    if ((!present->inspection || replica_is_lost(present->inspection)) &&
        !replace_inspection(node, error))
        return false;
    replica_limit_time(present->inspection, 0);
    if (!opens_console || present->has_console)
        return true;
    char *answer = send_own(present, "Runtime.enable", NULL, error);
    present->has_console = answer;
    free(answer);
    return present->has_console;
}

char *node_ask_present(struct target *target, const struct inspector_request *request,
                       struct error *error)
{
    struct node_target *node = node_target(target);
    struct node_stop *present = node_present(node);
    if (node_is_about_console_object(request))
        return node_ask_console_process(node, request, error);
    int pid = INT32_MAX; // which Linux never gives out
    if (!node_prepare_inspection(node, request->opens_console, error) ||
        !node_rename_scope(node, request, error) ||
        (request->hides_pid && !swap_pid(present, &pid, error)))
        return NULL;

    double timeout = json_number_value(json_object_get(request->params, "timeout"));
    if (timeout > 0 && timeout < INT32_MAX)
        replica_limit_time(present->inspection, (int64_t)timeout + 1);
    struct audience audience = {.target = target, .request = request};
    struct observer events = {.handle = pass_on_event, .context = &audience};
    char *answer, *compiled = node_compile_request(node, request);
    bool is_sent = send_request(present, compiled ?: request->text, &answer, events, error);
    free(compiled);
    if (!is_sent)
        return NULL;
    replica_limit_time(present->inspection, 0);
    if (request->hides_pid && !swap_pid(present, &pid, error)) {
        free(answer);
        return NULL;
    }
    if (!answer)
        fail(error, "that would have to wait, and time stands still in a replay");
    return answer ? node_suit_answer(node, request, answer) : NULL;
}

json_t *node_inspect(struct node_target *node, const char *method, json_t *params,
                     bool opens_console, struct error *error)
{
    char *text = inspector_request_text(method, json_incref(params));
    struct inspector_request request = {
        .text = text, .method = method, .params = params, .opens_console = opens_console};
    char *answer = node_ask_present(&node->base, &request, error);
    json_t *result = answer ? inspector_result(answer, error) : NULL;
    free(answer);
    free(text);
    json_decref(params);
    return result;
}
