#include "replayer/node/search/pending.h"

#include "replayer/node/search/state.h"

// A statement mostly began a few blocks before, unless it has called much since.
enum { FIRST_WIDTH = 256, GROWTH = 16, WIDEST_WINDOW = 1 << 20 };

enum { MOST_EDGES = 4 * MOST_PENDING_PROMISES };

static void take_promise(void *context, struct message response, const void *data)
{
    struct promise_graph *graph = context;
    struct pending_promise promise;
    struct promise_edge edge;
    size_t count = graph->promises.count;
    if (response.type == RESPONSE_PENDING_PROMISE && count < MOST_PENDING_PROMISES) {
        memcpy(&promise, data, sizeof promise);
        ARRAY_PUSH(&graph->promises, promise);
    } else if (response.type == RESPONSE_PROMISE_EDGE && graph->edges.count < MOST_EDGES) {
        memcpy(&edge, data, sizeof edge);
        if (edge.waiter && edge.waiter <= count && edge.awaited && edge.awaited <= count)
            ARRAY_PUSH(&graph->edges, edge);
    }
}

static bool always(struct replica_status status, const void *context)
{
    (void)status, (void)context;
    return true;
}

bool pending_find(struct cursor *cursor, uint64_t event, struct promise_graph *graph,
                  struct error *error)
{
    struct timeline_event found = {0};
    if (event != END_OF_TIME) {
        if (!cursor_await_event(cursor, event + 1, error))
            return false;
        found = timeline_find_next_event(cursor->timeline, event);
    }
    if (!found.event && !cursor_await_block(cursor, END_OF_TIME, &found.tick, error))
        return false;
    graph->block = found.tick;
    struct replica *copy =
        timeline_copy_before(cursor->timeline, always, NULL, cursor->client.interrupt, error);
    struct message request = {.type = REQUEST_WATCH_PROMISES, .run.until = found.tick};
    bool fine =
        copy && replica_run(copy, request, NULL,
                            (struct observer){.handle = take_promise, .context = graph}, error);
    replica_free(copy);
    return fine;
}

void pending_free(struct promise_graph *graph)
{
    ARRAY_FREE(&graph->promises);
    ARRAY_FREE(&graph->edges);
}

struct statement_search {
    struct users_call call;
    struct cursor_filter filter; // or zeroes
    struct position hit;         // or in block 0
    struct cursor_location location;
};

// A block goes on after the call has returned, so it has later statements too.
static void take_statement(void *context, struct message response, const void *data)
{
    struct statement_search *search = context;
    struct users_call call = search->call;
    struct position hit;
    if (response.type != RESPONSE_POSITION)
        return;
    memcpy(&hit, data, sizeof hit);
    bool is_later = hit.moment.block == call.block && hit.instruction > call.instruction;
    if (hit.moment.block > call.block ||
        (call.function.end && (is_later || !same_function(hit.function, call.function))))
        return;
    struct cursor_location location = {.script = (int)response.caller.script,
                                       .line = response.caller.line,
                                       .column = response.caller.column};
    if (search->filter.accepts && !search->filter.accepts(search->filter.context, location))
        return;
    search->hit = hit;
    search->location = location;
}

static bool find_last(struct cursor *cursor, struct statement_search search,
                      struct found_statement *found, struct error *error)
{
    struct observer observer = {.handle = take_statement, .context = &search};
    uint64_t first = timeline_start(cursor->timeline).tick + 1, until = search.call.block + 1;
    *found = (struct found_statement){0};
    for (uint64_t width = FIRST_WIDTH;
         !search.hit.moment.block && until > first && width <= WIDEST_WINDOW; width *= GROWTH) {
        uint64_t from = until - first > width ? until - width : first;
        struct message request = {.type = REQUEST_WALK_STATEMENTS, .walk.until = until};
        struct replica *copy = cursor_reach(cursor, from, error);
        bool fine = copy && replica_run(copy, request, NULL, observer, error);
        replica_free(copy);
        if (!fine)
            return false;
        until = from;
    }
    if (!search.hit.moment.block)
        return true;
    struct timeline_event event = timeline_find_event(cursor->timeline, search.hit.event);
    struct event_offset offset = {.event = event.event,
                                  .blocks = search.hit.moment.block - event.tick};
    found->point = node_point(cursor->process, cursor->thread, offset, &search.hit);
    found->location = search.location;
    found->block = search.hit.moment.block;
    return true;
}

bool pending_find_statement(struct cursor *cursor, struct users_call call,
                            struct found_statement *found, struct error *error)
{
    return find_last(cursor, (struct statement_search){.call = call}, found, error);
}

bool pending_find_accepted(struct cursor *cursor, struct point before, struct cursor_filter filter,
                           struct found_statement *found, struct error *error)
{
    struct position position;
    if (!cursor_find_point(cursor, before, &position, error))
        return false;
    struct statement_search search = {.call.block = position.moment.block, .filter = filter};
    return find_last(cursor, search, found, error);
}

bool pending_find_start(struct cursor *cursor, struct task task, struct found_statement *found,
                        struct error *error)
{
    struct position position;
    bool is_users = false;
    *found = (struct found_statement){0};
    if (!positions_find_start(cursor, error) ||
        !tasks_find_scheduling(cursor, task, &position, error) ||
        (position.moment.block &&
         !origins_find_user_frame(cursor, position, true, &position, &is_users, error)))
        return false;
    struct users_call call = {.block = position.moment.block,
                              .function = position.function,
                              .instruction = position.instruction};
    return !is_users || pending_find_statement(cursor, call, found, error);
}
