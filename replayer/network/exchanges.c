#include "replayer/network/exchanges.h"

#include "base/text.h"
#include "replayer/network/calls.h"
#include "replayer/network/times.h"
#include "replayer/process/responses.h"
#include "replayer/queries/query_ops.h"
#include "replayer/replay.h"
#include "replayer/run/tapes.h"

#include <stdlib.h>
#include <sys/syscall.h>

enum { MOST_KEYS = 1 << 20 };

struct listing {
    const struct query_scope *scope;
    int interrupt;
    struct http_exchanges *exchanges;
    struct draft_budget budget;

    // These are about the process that is being replayed.
    struct connection_set connections;
    struct call_set *calls;
};

// A request may also end at the lookup of its host, and a cluster's worker is handed connections.
static void note_use_of_network(void *context, const struct event *event)
{
    static const uint64_t kinds[] = {EVENT_SYSTEM_CALL + SYS_connect,
                                     EVENT_SYSTEM_CALL + SYS_accept,
                                     EVENT_SYSTEM_CALL + SYS_accept4};
    bool *uses = context;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        *uses |= event->kind == kinds[i];
    *uses |= event->kind == EVENT_LIBC && text_is(event_text(event, 0), "getaddrinfo");
    *uses |= event->kind == EVENT_SYSTEM_CALL + SYS_recvmsg && event_field(event, 0).integer > 0 &&
             event_field(event, 5).integer > 0;
}

static void hear(void *context, struct message response, const void *data)
{
    struct listing *listing = context;
    if (response.type == RESPONSE_TLS_KEY && listing->connections.keys.count < MOST_KEYS)
        ARRAY_PUSH(&listing->connections.keys, RESPONSE_HEAD(struct tls_key, data));
    if (response.type != RESPONSE_NETWORK)
        return;
    struct network_report report = RESPONSE_HEAD(struct network_report, data);
    const char *rest = (const char *)data + sizeof report;
    if (!report.event || report.thread < 0)
        return;
    if (report.kind < NETWORK_MAKES)
        connections_take(&listing->connections, report, rest, response.size - sizeof report);
    else
        calls_take(listing->calls, report, rest);
}

static int by_beginning(const void *left, const void *right)
{
    const struct http_exchange *a = left, *b = right;
    if (a->began.event != b->began.event)
        return a->began.event < b->began.event ? -1 : 1;
    return (a->ordinal > b->ordinal) - (a->ordinal < b->ordinal);
}

static void sort_from(struct http_exchanges *exchanges, size_t first)
{
    if (exchanges->list.count > first)
        qsort(exchanges->list.items + first, exchanges->list.count - first,
              sizeof(struct http_exchange), by_beginning);
}

static void take_drafts(struct listing *listing, const struct process *process)
{
    struct http_exchanges *exchanges = listing->exchanges;
    bool has_one_timeline = runtime_of(process)->queries->has_one_timeline;
    size_t first = exchanges->list.count;
    ARRAY_EACH (each, &listing->connections.drafts) {
        draft_finish(*each, &listing->budget);
        struct http_exchange exchange = (*each)->exchange;
        exchange.process = process->id;
        exchange.ordinal = (*each)->order;
        if (has_one_timeline)
            exchange.thread = 0;
        exchange.call.is_guess |= !exchange.call.url;
        if (!exchange.call.url)
            exchange.call.point = (struct point){
                .process = process->id, .thread = exchange.thread, .event = exchange.began.event};
        ARRAY_PUSH(&exchanges->list, exchange);
    }
    sort_from(exchanges, first);
    size_t kept = first;
    for (size_t i = first; i < exchanges->list.count; i++) {
        struct http_exchange *exchange = &exchanges->list.items[i];
        exchange->ordinal = (int)(i - first) + 1;
        if (listing->scope->thread == EVERY_THREAD || listing->scope->thread == exchange->thread)
            exchanges->list.items[kept++] = *exchange;
        else
            http_exchange_free(exchange);
    }
    exchanges->list.count = kept;
}

// A replay that diverges gives what came before that.
static bool list_process(struct listing *listing, const struct process *process,
                         struct error *error)
{
    struct reader *reader = listing->scope->reader;
    text_list *notes = &listing->exchanges->notes;
    bool uses_network = false;
    if (!tapes_scan_process(reader, process, note_use_of_network, &uses_network, error))
        return false;
    if (!uses_network)
        return true;
    listing->connections = (struct connection_set){.budget = &listing->budget};
    listing->calls = calls_open(&listing->scope->recorded, process);
    enum outcome outcome = replay_listing_exchanges(
        reader, process, (struct observer){.handle = hear, .context = listing}, listing->interrupt,
        error);
    bool has_diverged = outcome == OUTCOME_DIVERGED && error->code != ERROR_KILLED;
    listing->connections.has_diverged = has_diverged;
    connections_finish(&listing->connections);
    calls_pair(listing->calls, &listing->connections);
    take_drafts(listing, process);
    if (has_diverged)
        ARRAY_PUSH(notes, format_text("later exchanges are missing, because %s", error->text));
    if (listing->connections.undecrypted)
        ARRAY_PUSH(notes, format_text("the TLS of %zu of the connections of process %d cannot be "
                                      "opened, so their exchanges are missing or empty",
                                      listing->connections.undecrypted, process->id));
    calls_free(listing->calls);
    connections_free(&listing->connections);
    return outcome == OUTCOME_ENDED || has_diverged;
}

bool http_exchanges_list(const struct query_scope *scope, int interrupt,
                         struct http_exchanges *exchanges, struct error *error)
{
    struct listing listing = {.scope = scope, .interrupt = interrupt, .exchanges = exchanges};
    ARRAY_EACH (process, &reader_run(scope->reader)->processes)
        if ((scope->process == EVERY_PROCESS || scope->process == process->id) &&
            !listing.budget.lacks_drafts && !list_process(&listing, process, error))
            return false;
    if (listing.budget.lacks_drafts)
        ARRAY_PUSH(&exchanges->notes,
                   format_text("the list is cut after %zu exchanges", listing.budget.drafts));
    if (listing.budget.lacks_bodies)
        ARRAY_PUSH(&exchanges->notes,
                   format_text("later bodies are cut, since only %d MiB of them are kept",
                               NETWORK_ALL_BODIES >> 20));
    sort_from(exchanges, 0);
    ARRAY_EACH (exchange, &exchanges->list)
        exchange->number = (int)(exchange - exchanges->list.items) + 1;
    return times_fill_in(scope->reader, exchanges, error);
}

void http_exchanges_free(struct http_exchanges *exchanges)
{
    ARRAY_EACH (exchange, &exchanges->list)
        http_exchange_free(exchange);
    ARRAY_FREE(&exchanges->list);
    text_list_free(&exchanges->notes);
    *exchanges = (struct http_exchanges){0};
}
