#include "replayer/network/calls.h"

#include "base/text.h"
#include "base/urls.h"
#include "recorder/sources/locator.h"
#include "replayer/queries/query_ops.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

enum { MOST_CALLS = 2 * NETWORK_MOST_EXCHANGES, MOST_TEXT = 256 << 20 };

// A search for a call or a connection looks at no more than this many.
enum { MOST_TRIED = 1024 };

struct call {
    struct network_report report; // its first, but with the socket that it used
    char *method, *origin, *target;
    struct http_call caller; // it has no URL until one of the user's has come
    uint64_t error_event;
    char *error_code, *error_message; // or NULL
    bool is_paired;
};

// A queue has the calls that one socket, connection or target may stand for, the oldest first.
struct queue {
    ARRAY(struct call *) calls;
    size_t first; // those before it have been paired
};

struct call_set {
    const struct recorded_sources *recorded;
    const struct process *process;
    struct locator locator;
    struct hash_map mapped_scripts;
    ARRAY(struct call) list; // by number, from 1
    size_t text_size;
    ARRAY(struct queue) queues;
    struct hash_map queue_by_name;
};

// Reports

static bool read_recorded_file(void *context, const char *path, struct buffer *content)
{
    const struct call_set *calls = context;
    return recorded_sources_read(calls->recorded, calls->process->id, path, content);
}

struct call_set *calls_open(const struct recorded_sources *recorded, const struct process *process)
{
    struct call_set *calls = allocate(sizeof *calls);
    *calls = (struct call_set){.recorded = recorded,
                               .process = process,
                               .locator = {.files = {.read = read_recorded_file, .context = calls},
                                           .directory = process->directory}};
    return calls;
}

// A runner may have kept the script's map to itself, and the recording then has its URL.
static void load_map(struct call_set *calls, const char *script, const char *map_url)
{
    if (hash_map_find(&calls->mapped_scripts, script, strlen(script)))
        return;
    hash_map_set(&calls->mapped_scripts, script, strlen(script), 0);
    struct buffer detached = {0};
    char *name = format_text(DETACHED_MAP_NAME, script);
    if (!*map_url && read_recorded_file(calls, name, &detached) && detached.size)
        map_url = (const char *)detached.data;
    if (*map_url)
        locator_add_map(&calls->locator, script, map_url);
    free(detached.data);
    free(name);
}

// Gives the path of the user's file, to be freed, or NULL if the code is not the user's.
static char *locate(struct call_set *calls, const char *const texts[NETWORK_CALL_TEXTS],
                    struct network_caller *caller)
{
    const struct query_ops *ops = runtime_of(calls->process)->queries;
    if (ops->find_users_source) {
        const char *path = ops->find_users_source(calls->recorded, calls->process->id, texts[1]);
        return path ? copy_text(path) : NULL;
    }
    load_map(calls, texts[1], texts[2]);
    char *path = locator_find(&calls->locator, texts[1], &caller->line, caller->column);
    if (json_object_get(calls->locator.by_name, texts[1]))
        caller->column = 0;
    return path;
}

static void take_caller(struct call_set *calls, struct call *call, struct network_caller caller,
                        const char *const texts[NETWORK_CALL_TEXTS])
{
    bool is_sound = caller.thread >= 0 && caller.part_count >= 0 && caller.line >= 0 &&
                    caller.part_count <= POINT_MOST_PARTS && caller.column >= 0;
    char *path = is_sound && !call->caller.url ? locate(calls, texts, &caller) : NULL;
    if (!path)
        return;
    call->caller = (struct http_call){.point = {.process = calls->process->id,
                                                .thread = caller.thread,
                                                .event = caller.event,
                                                .part_count = caller.part_count},
                                      .function = copy_text(texts[0]),
                                      .url = *path == '/' ? path_to_url(path) : copy_text(path),
                                      .line = caller.line,
                                      .column = caller.column,
                                      .is_guess = caller.is_guess};
    memcpy(call->caller.point.parts, caller.parts, (size_t)caller.part_count * sizeof(uint64_t));
    free(path);
}

void calls_take(struct call_set *calls, struct network_report report, const char *data)
{
    struct network_caller caller = {0};
    if (report.kind == NETWORK_CALLER) {
        memcpy(&caller, data, sizeof caller);
        data += sizeof caller;
    }
    const char *texts[NETWORK_CALL_TEXTS];
    for (int i = 0; i < NETWORK_CALL_TEXTS; i++, data += strlen(data) + 1)
        texts[i] = data;
    calls->text_size += strlen(texts[0]) + strlen(texts[1]) +
                        (report.kind == NETWORK_CALLER ? 0 : strlen(texts[2]));
    if (calls->text_size > MOST_TEXT)
        return;
    bool is_new = report.kind == NETWORK_MAKES || report.kind == NETWORK_TAKES;
    if (is_new && report.call == calls->list.count + 1 && report.call <= MOST_CALLS)
        ARRAY_PUSH(&calls->list, (struct call){.report = report,
                                               .method = copy_text(texts[0]),
                                               .origin = copy_text(texts[1]),
                                               .target = copy_text(texts[2])});
    if (is_new || !report.call || report.call > calls->list.count)
        return;
    struct call *call = &calls->list.items[report.call - 1];
    if (report.kind == NETWORK_USES) {
        call->report.socket = report.socket;
    } else if (report.kind == NETWORK_CALLER) {
        take_caller(calls, call, caller, texts);
    } else if (!call->error_code) {
        call->error_event = report.event;
        call->error_code = copy_text(texts[0]);
        call->error_message = copy_text(texts[1]);
    }
}

// Pairing

// This frees `name`. The queue lasts until the next is made.
static struct queue *queue_named(struct call_set *calls, char *name)
{
    const size_t *found = hash_map_find(&calls->queue_by_name, name, strlen(name));
    size_t index = found ? *found : calls->queues.count;
    if (!found) {
        hash_map_set(&calls->queue_by_name, name, strlen(name), index);
        ARRAY_PUSH(&calls->queues, (struct queue){0});
    }
    free(name);
    return &calls->queues.items[index];
}

static char *link_name(bool is_server, uint32_t link)
{
    return format_text("%s %u", is_server ? "connection" : "socket", link);
}

static char *target_name(bool is_server, const char *target)
{
    return format_text("%s %s", is_server ? "took" : "made", target);
}

// A proxy gets the whole URL as the target.
static const char *path_of(const char *target)
{
    const char *authority = *target == '/' ? NULL : strstr(target, "://");
    return authority ? strchr(authority + strlen("://"), '/') ?: "/" : target;
}

// A runtime may write other characters than ASCII in its own way.
static bool may_be(const char *known, const char *sent)
{
    for (; *known && *known == *sent; sent++)
        known++;
    return (!*known && !*sent) || *known & 0x80;
}

static bool fits(const struct call *call, const struct draft *draft)
{
    const struct http_exchange *exchange = &draft->exchange;
    return !call->is_paired &&
           (exchange->is_server ? call->report.event >= exchange->began.event
                                : call->report.event < exchange->began.event) &&
           (!call->report.number || (uint32_t)call->report.number == draft->stream) &&
           (!*call->method || text_is(exchange->method, call->method)) &&
           (!*call->target || may_be(path_of(call->target), path_of(draft->target ?: "")));
}

// Gives the oldest call that fits. `*has_rival` says whether another, from elsewhere, did too.
static struct call *find_in(struct queue *queue, const struct draft *draft, bool *has_rival)
{
    while (queue->first < queue->calls.count && queue->calls.items[queue->first]->is_paired)
        queue->first++;
    struct call *found = NULL;
    for (size_t i = queue->first; i < queue->calls.count && i < queue->first + MOST_TRIED; i++) {
        struct call *call = queue->calls.items[i];
        if (!fits(call, draft))
            continue;
        if (!has_rival)
            return call;
        bool is_in_time =
            !draft->exchange.ended.event || call->report.event < draft->exchange.ended.event;
        *has_rival |= found && is_in_time && !point_equals(call->caller.point, found->caller.point);
        found = found ?: call;
    }
    return found;
}

static const char *lasting_error_code(const char *code, int *number)
{
    for (*number = 1; *number <= EHWPOISON; ++*number)
        if (text_is(strerrorname_np(*number), code))
            return strerrorname_np(*number);
    *number = 0;
    return text_is(code, "ENOTFOUND") ? "ENOTFOUND" : NULL;
}

static void pair(struct call *call, struct draft *draft, bool is_guess)
{
    struct http_exchange *exchange = &draft->exchange;
    call->is_paired = true;
    exchange->call = call->caller;
    exchange->call.is_guess |= is_guess;
    call->caller.function = call->caller.url = NULL;
    if (!exchange->is_server) {
        exchange->began.event = call->report.event;
        draft->order = (int)call->report.call;
    }
    if (exchange->failure && call->error_message && *call->error_message) {
        char *both = format_text("%s; %s", exchange->failure, call->error_message);
        free(exchange->failure);
        exchange->failure = both;
    }
}

static void pair_draft(struct call_set *calls, struct draft *draft)
{
    bool is_server = draft->exchange.is_server, has_rival = false;
    uint32_t link = is_server ? (uint32_t)draft->exchange.connection : draft->socket;
    struct call *call =
        link ? find_in(queue_named(calls, link_name(is_server, link)), draft, NULL) : NULL;
    if (!call)
        call = find_in(queue_named(calls, target_name(is_server, path_of(draft->target ?: ""))),
                       draft, &has_rival);
    if (call)
        pair(call, draft, has_rival);
}

// Requests that were never sent

static bool has_same_port(const char *origin, const char *address)
{
    const char *port = strrchr(origin, ':');
    if (!port || port[1] == '/' || strchr(port, ']'))
        port = starts_with(origin, "https:") ? ":443" : ":80";
    return address && text_is(strrchr(address, ':'), port);
}

// A call that names no socket gets the next connection to its port on which nothing was asked.
static const struct connection *find_connection(const struct call *call,
                                                const struct connection_set *set,
                                                const struct hash_map *by_socket)
{
    const uint32_t *socket = &call->report.socket;
    const size_t *index = hash_map_find(by_socket, socket, sizeof *socket);
    if (*socket)
        return index ? set->connections.items[*index] : NULL;
    size_t low = 0;
    for (size_t high = set->connections.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (set->connections.items[middle]->opened <= call->report.event)
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t i = low; i < set->connections.count && i < low + MOST_TRIED; i++) {
        const struct connection *connection = set->connections.items[i];
        if (call->error_event && connection->opened > call->error_event)
            break;
        if (!connection->is_server && !connection->drafts.count &&
            has_same_port(call->origin, connection->address))
            return connection;
    }
    return NULL;
}

static void add_unsent(struct call *call, struct connection_set *set,
                       const struct connection *connection)
{
    struct draft *draft = draft_add(&set->drafts, set->budget);
    if (!draft)
        return;
    bool is_absolute = path_of(call->target) != call->target;
    draft->exchange = (struct http_exchange){
        .thread = call->report.thread,
        .connection = connection ? connection->number : 0,
        .address = connection && connection->address ? copy_text(connection->address) : NULL,
        .method = copy_text(call->method),
        .url = format_text("%s%s", is_absolute ? "" : call->origin,
                           is_absolute || *call->target == '/' ? call->target : "")};
    int number;
    const char *code = lasting_error_code(call->error_code ?: "", &number);
    if (connection && connection->is_unreadable)
        draft_fail(draft, call->error_event, copy_text("its connection cannot be read"), code);
    else if (connection && (connection->ending.error || !call->error_event))
        connection_fail_draft(connection, draft);
    else if (number == ECONNREFUSED)
        draft_fail(draft, call->error_event, connection_error_text(number), code);
    else
        draft_fail(draft, call->error_event, copy_text("the request was never sent"), code);
    if (draft->exchange.ended.event && draft->exchange.ended.event < call->report.event)
        draft->exchange.ended.event = call->report.event;
    pair(call, draft, false);
}

void calls_pair(struct call_set *calls, struct connection_set *set)
{
    struct hash_map by_socket = {0}; // the index of its last connection
    for (size_t i = 0; i < set->connections.count; i++)
        hash_map_set(&by_socket, &set->connections.items[i]->socket, sizeof(uint32_t), i);
    ARRAY_EACH (call, &calls->list) {
        bool is_server = call->report.kind == NETWORK_TAKES;
        uint32_t link = is_server ? call->report.connection : call->report.socket;
        bool is_linked = is_server ? link : link && hash_map_find(&by_socket, &link, sizeof link);
        ARRAY_PUSH(&queue_named(calls, is_linked ? link_name(is_server, link)
                                                 : target_name(is_server, path_of(call->target)))
                        ->calls,
                   call);
    }
    ARRAY_EACH (draft, &set->drafts)
        pair_draft(calls, *draft);
    ARRAY_EACH (call, &calls->list)
        if (!call->is_paired && call->report.kind == NETWORK_MAKES)
            add_unsent(call, set, find_connection(call, set, &by_socket));
    hash_map_free(&by_socket);
}

void calls_free(struct call_set *calls)
{
    ARRAY_EACH (call, &calls->list) {
        free(call->method);
        free(call->origin);
        free(call->target);
        free(call->caller.function);
        free(call->caller.url);
        free(call->error_code);
        free(call->error_message);
    }
    ARRAY_EACH (queue, &calls->queues)
        free(queue->calls.items);
    free(calls->queues.items);
    free(calls->list.items);
    hash_map_free(&calls->queue_by_name);
    hash_map_free(&calls->mapped_scripts);
    locator_free(&calls->locator);
    free(calls);
}
