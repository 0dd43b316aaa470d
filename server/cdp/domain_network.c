// The Network domain: the run's HTTP exchanges, each as far as it had come at the present. The
// first client that enables it has them listed, which takes replays.
#include "server/cdp/exchanges.h"

#include <stdlib.h>

enum { EXCHANGES_SHOWN = 5000 };

static bool has_passed(struct http_moment moment, struct point present)
{
    return moment.event && moment.event <= present.event;
}

// A request counts from its call, although its first event comes later.
static bool has_begun(const struct http_exchange *exchange, const struct debugger *debugger)
{
    struct point present = debugger_present(debugger)->point;
    struct point call = exchange->call.point;
    return has_passed(exchange->began, present) || call.event < present.event ||
           point_equals(call, present) || point_equals(call, debugger_destination(debugger));
}

static enum exchange_stage stage_at(const struct http_exchange *exchange,
                                    const struct debugger *debugger)
{
    struct point present = debugger_present(debugger)->point;
    if (has_passed(exchange->ended, present))
        return STAGE_ENDED;
    if (exchange->status && has_passed(exchange->response.head_ended, present))
        return STAGE_ANSWERED;
    return has_begun(exchange, debugger) ? STAGE_BEGUN : STAGE_NONE;
}

// Gives the stage of each exchange, to be freed. Only the last of those that have begun have one.
static uint8_t *stages_at(const struct http_exchanges *exchanges, const struct debugger *debugger,
                          size_t *begun)
{
    uint8_t *stages = allocate(exchanges->list.count + 1);
    *begun = 0;
    for (size_t i = exchanges->list.count; i--;) {
        enum exchange_stage stage = stage_at(&exchanges->list.items[i], debugger);
        if (stage != STAGE_NONE && ++*begun <= EXCHANGES_SHOWN)
            stages[i] = (uint8_t)stage;
    }
    return stages;
}

// CDP cannot take an event back, so an exchange that is to show less is withdrawn and sent again.
static void withdraw_later(struct cdp *cdp, const uint8_t *stages)
{
    struct cdp_network *network = &cdp->network;
    json_t *ids = json_array();
    for (size_t i = 0; i < network->exchanges->list.count; i++) {
        if (stages[i] >= network->stages[i])
            continue;
        json_array_append_new(ids, cdp_exchange_id(&network->exchanges->list.items[i]));
        network->stages[i] = STAGE_NONE;
    }
    if (json_array_size(ids))
        cdp_emit(cdp, "Network.requestsWithdrawn", json_pack("{sO}", "requestIds", ids));
    json_decref(ids);
}

static void note_cut_list(struct cdp *cdp)
{
    char *text = format_text("reprise: the Network panel has only the last %d exchanges before the "
                             "present; `reprise network` lists all",
                             EXCHANGES_SHOWN);
    if (!cdp->network.knows_of_cut)
        cdp_console_note(cdp, "warn", text);
    cdp->network.knows_of_cut = true;
    free(text);
}

void cdp_announce_exchanges(struct cdp *cdp)
{
    struct cdp_network *network = &cdp->network;
    if (!network->exchanges)
        return;
    size_t begun;
    uint8_t *stages = stages_at(network->exchanges, cdp->debugger, &begun);
    // A browser's own DevTools know of no withdrawal, and would list the exchange twice.
    if (!cdp->is_browsers_devtools)
        withdraw_later(cdp, stages);
    for (size_t i = 0; i < network->exchanges->list.count; i++) {
        while (network->stages[i] < stages[i]) {
            network->stages[i]++;
            cdp_emit_exchange(cdp, &network->exchanges->list.items[i], network->stages[i]);
        }
    }
    if (begun > EXCHANGES_SHOWN)
        note_cut_list(cdp);
    free(stages);
}

static void on_listed(const struct job_waiter *waiter, const void *answer,
                      const struct error *error)
{
    struct cdp *cdp = waiter->client;
    const struct http_exchanges *exchanges = answer;
    if (!exchanges) {
        if (cdp->network.is_enabled)
            cdp_emit(cdp, "Network.listed", json_pack("{so}", "error", json_text(error->text)));
        cdp->network.is_enabled = false;
        return;
    }
    cdp->network.exchanges = exchanges;
    cdp->network.stages = allocate(exchanges->list.count + 1);
    cdp_announce_exchanges(cdp);
    json_t *notes = json_array();
    ARRAY_EACH (note, &exchanges->notes)
        json_array_append_new(notes, json_text(*note));
    cdp_emit(cdp, "Network.listed",
             json_pack("{sI so}", "count", (json_int_t)exchanges->list.count, "notes", notes));
}

static void enable(struct cdp *cdp, const json_t *params)
{
    cdp_reply_empty(cdp, params);
    if (cdp->network.is_enabled)
        return;
    cdp->network.is_enabled = true;
    jobs_ask_exchanges(cdp->jobs, (struct job_waiter){.client = cdp, .on_end = on_listed});
}

void cdp_close_network(struct cdp *cdp)
{
    free(cdp->network.stages);
    cdp->network = (struct cdp_network){0};
    job_queue_withdraw(cdp->jobs->exchanges, cdp);
}

static void disable(struct cdp *cdp, const json_t *params)
{
    cdp_close_network(cdp);
    cdp_reply_empty(cdp, params);
}

// Refuses the request, and gives NULL, unless the client has been shown that stage.
static const struct http_exchange *find_exchange(struct cdp *cdp, const json_t *params,
                                                 enum exchange_stage stage)
{
    const struct cdp_network *network = &cdp->network;
    size_t index = strtoul(string_member(params, "requestId") ?: "", NULL, 10) - 1;
    if (!network->exchanges || index >= network->exchanges->list.count || !network->stages[index])
        cdp_refuse(cdp, CDP_FAILED, "no such request has been made by now");
    else if (network->stages[index] < stage)
        cdp_refuse(cdp, CDP_FAILED, "its response has not ended by now");
    else
        return &network->exchanges->list.items[index];
    return NULL;
}

static void reply_with_body(struct cdp *cdp, const struct http_exchange *exchange,
                            const struct http_message *message, const char *member)
{
    cdp_reply(cdp, cdp_render_body(message, member));
    if (!message->is_cut)
        return;
    char *text = format_text("reprise: this is only the first %zu bytes of a body of %s",
                             message->body.size, exchange->url);
    cdp_console_note(cdp, "warn", text);
    free(text);
}

static void get_response_body(struct cdp *cdp, const json_t *params)
{
    const struct http_exchange *exchange = find_exchange(cdp, params, STAGE_ENDED);
    if (exchange)
        reply_with_body(cdp, exchange, &exchange->response, "body");
}

static void get_request_post_data(struct cdp *cdp, const json_t *params)
{
    const struct http_exchange *exchange = find_exchange(cdp, params, STAGE_BEGUN);
    if (exchange)
        reply_with_body(cdp, exchange, &exchange->request, "postData");
}

const struct cdp_method cdp_network_methods[] = {
    {"enable", enable},
    {"disable", disable},
    {"getResponseBody", get_response_body},
    {"getRequestPostData", get_request_post_data},
    {0},
};
