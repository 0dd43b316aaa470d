// Hands each request to its domain.
#include "server/cdp/connection.h"

#include <stdlib.h>

static const struct {
    const char *prefix;
    const struct cdp_method *methods;
} domains[] = {
    {"Debugger.", cdp_debugger_methods},          {"Runtime.", cdp_runtime_methods},
    {"TimeTravel.", cdp_time_travel_methods},     {"Profiler.", cdp_profiler_methods},
    {"HeapProfiler.", cdp_heap_profiler_methods}, {"Network.", cdp_network_methods},
};

struct cdp *cdp_open(struct debugger *debugger, const struct jobs *jobs, struct listener *listener,
                     const struct arrival *arrival, const char *refusal)
{
    struct cdp *cdp = allocate(sizeof *cdp);
    *cdp = (struct cdp){.debugger = debugger,
                        .jobs = jobs,
                        .listener = listener,
                        .client = arrival->client,
                        .refusal = refusal,
                        .is_browsers_devtools = arrival->is_browsers_devtools};
    if (!refusal)
        debugger_add_client(debugger, cdp->client, &cdp_client_ops, cdp);
    return cdp;
}

void cdp_close(struct cdp *cdp)
{
    cdp_close_network(cdp);
    jobs_withdraw(cdp->jobs, cdp);
    if (!cdp->refusal)
        debugger_remove_client(cdp->debugger, cdp->client);
    free(cdp);
}

bool cdp_is_interruption(const json_t *message)
{
    const char *method = string_member(message, "method");
    return text_is(method, "Debugger.pause") || text_is(method, "Runtime.terminateExecution");
}

static const struct cdp_method *find_method(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(domains); i++) {
        if (!starts_with(name, domains[i].prefix))
            continue;
        for (const struct cdp_method *method = domains[i].methods; method->name; method++)
            if (text_is(name + strlen(domains[i].prefix), method->name))
                return method;
    }
    return NULL;
}

static void dispatch(struct cdp *cdp)
{
    const struct cdp_method *method = find_method(cdp->request.method);
    if (method) {
        debugger_catch_up(cdp->debugger);
        method->handle(cdp, cdp->request.params);
        return;
    }
    char *text = format_text("'%.200s' is not available in a replay", cdp->request.method);
    cdp_refuse(cdp, CDP_NO_METHOD, text);
    free(text);
}

void cdp_handle(struct cdp *cdp, const char *text)
{
    json_t *message = json_parse_loosely(text);
    double id = json_number_value(json_object_get(message, "id"));
    bool has_id =
        json_is_number(json_object_get(message, "id")) && id >= INT32_MIN && id <= INT32_MAX;
    cdp->request = (struct inspector_request){.text = text,
                                              .id = has_id ? (json_int_t)id : 0,
                                              .method = string_member(message, "method"),
                                              .params = json_object_get(message, "params"),
                                              .maps_names = cdp->is_browsers_devtools};
    if (cdp->refusal)
        cdp_refuse(cdp, CDP_FAILED, cdp->refusal);
    else if (has_id && cdp->request.method)
        dispatch(cdp);
    else
        cdp_refuse(cdp, CDP_PARSE_ERROR, "a request is a JSON object with an id and a method");
    cdp->request = (struct inspector_request){0};
    json_decref(message);
}
