// Follows a test's awaits to the innermost promise that was pending. If the user's code awaited
// nothing at the end of a process, it lists what kept the event loop alive.
#include "replayer/node/point_parts.h"
#include "replayer/node/queries/queries.h"
#include "replayer/node/search/pending.h"
#include "replayer/queries/waiting.h"
#include "replayer/run/readings.h"
#include "replayer/run/tapes.h"

#include <sys/param.h>

enum { HANDLES_SHOWN = 3 };

struct await_search {
    struct cursor *cursor;
    const struct waiting_options *options;
    struct promise_graph graph; // its edges are sorted by their waiters
    size_t *first_edges;        // by promise, and one more for the end
    bool *is_seen;              // by promise
};

static const struct pending_promise *promise_at(const struct await_search *search, uint32_t number)
{
    return &search->graph.promises.items[number - 1];
}

static bool is_users(const struct pending_promise *promise)
{
    return promise->call.function.end;
}

// Facts come before guesses, and older promises before newer ones.
static int compare_edges(const void *left, const void *right)
{
    const struct promise_edge *a = left, *b = right;
    if (a->waiter != b->waiter)
        return a->waiter < b->waiter ? -1 : 1;
    if (!a->is_guess != !b->is_guess)
        return a->is_guess ? 1 : -1;
    return (a->awaited > b->awaited) - (a->awaited < b->awaited);
}

static void index_edges(struct await_search *search)
{
    size_t count = search->graph.promises.count;
    if (search->graph.edges.count)
        qsort(search->graph.edges.items, search->graph.edges.count, sizeof(struct promise_edge),
              compare_edges);
    search->first_edges = allocate((count + 2) * sizeof *search->first_edges);
    search->is_seen = allocate(count + 1);
    ARRAY_EACH (edge, &search->graph.edges)
        search->first_edges[edge->waiter + 1]++;
    for (size_t number = 1; number <= count; number++)
        search->first_edges[number + 1] += search->first_edges[number];
}

static bool is_of_test(const struct await_search *search, const struct pending_promise *promise)
{
    const struct waiting_options *options = search->options;
    return is_users(promise) && promise->event >= options->start &&
           (!promise->attempt || !options->attempt || promise->attempt == options->attempt);
}

// Sees each promise that the test's own code waits for, however indirectly. A runner's promises may
// have the user's call of `test` below them, and do not count.
static void see_awaited(struct await_search *search)
{
    ARRAY(uint32_t) waiters = {0};
    for (uint32_t number = 1; number <= search->graph.promises.count; number++)
        if (is_of_test(search, promise_at(search, number)) &&
            !promise_at(search, number)->frames_above)
            ARRAY_PUSH(&waiters, number);
    while (waiters.count) {
        uint32_t waiter = waiters.items[--waiters.count];
        for (size_t i = search->first_edges[waiter]; i < search->first_edges[waiter + 1]; i++) {
            const struct promise_edge *edge = &search->graph.edges.items[i];
            if (edge->is_guess || search->is_seen[edge->awaited])
                continue;
            search->is_seen[edge->awaited] = true;
            ARRAY_PUSH(&waiters, edge->awaited);
        }
    }
    ARRAY_FREE(&waiters);
}

// A runner awaits what the test's function returns. Outside a test, what counts is that the user's
// code waits.
static int rank(const struct await_search *search, uint32_t number)
{
    const struct pending_promise *promise = promise_at(search, number);
    bool waits = search->first_edges[number] < search->first_edges[number + 1];
    bool is_direct = !promise->frames_above;
    bool is_in_runner = search->options->start || search->options->until != END_OF_TIME;
    if (!is_in_runner)
        return is_direct && (waits || promise->is_awaited) ? 1 + waits : 0;
    return 1 + 2 * (promise->is_awaited != 0) + is_direct;
}

// A test's own promise is its first. A hook has no start, and its promise is the latest.
static uint32_t choose_root(struct await_search *search, bool *is_guess)
{
    bool wants_latest = !search->options->start && search->options->until != END_OF_TIME;
    uint32_t root = 0;
    int best = 0;
    see_awaited(search);
    for (uint32_t number = 1; number <= search->graph.promises.count; number++) {
        if (search->is_seen[number] || !is_of_test(search, promise_at(search, number)))
            continue;
        int each = rank(search, number);
        if (!each || each < best)
            continue;
        *is_guess = each == best;
        root = each > best || wants_latest ? number : root;
        best = each;
    }
    *is_guess |= root && search->options->start && !promise_at(search, root)->is_awaited;
    memset(search->is_seen, 0, search->graph.promises.count + 1);
    return root;
}

struct path_item {
    const struct pending_promise *promise;
    enum link_kind kind;
    size_t others;
    bool is_guess;
};

typedef ARRAY(struct path_item) path;

// Gives the first edge to a promise that is not on the path yet, or NULL.
static const struct promise_edge *next_edge(const struct await_search *search, uint32_t waiter,
                                            size_t *others)
{
    const struct promise_edge *chosen = NULL;
    for (size_t i = search->first_edges[waiter]; i < search->first_edges[waiter + 1]; i++) {
        const struct promise_edge *edge = &search->graph.edges.items[i];
        if (search->is_seen[edge->awaited])
            continue;
        if (chosen && !edge->is_guess && edge->awaited != edge[-1].awaited)
            ++*others;
        chosen = chosen ?: edge;
    }
    return chosen;
}

static bool is_same_call(struct users_call a, struct users_call b)
{
    return same_function(a.function, b.function) && a.instruction == b.instruction;
}

// The promise of an async function or of a combinator says nothing that the next one does not.
static path follow(struct await_search *search, uint32_t number, bool is_guess)
{
    path items = {0};
    for (size_t others = 0; number;) {
        const struct pending_promise *promise = promise_at(search, number);
        search->is_seen[number] = true;
        const struct promise_edge *edge = next_edge(search, number, &others);
        bool is_repeat =
            items.count && is_same_call(items.items[items.count - 1].promise->call, promise->call);
        bool is_shown = promise->frames_above || promise->has_parent || !edge;
        if (is_users(promise) && is_shown && !(is_repeat && promise->frames_above)) {
            enum link_kind kind = promise->has_parent ? LINK_AWAIT : LINK_PROMISE;
            ARRAY_PUSH(&items,
                       (struct path_item){.promise = promise,
                                          .kind = promise->frames_above ? LINK_RESULT : kind,
                                          .others = others,
                                          .is_guess = is_guess});
            others = 0;
            is_guess = false;
        }
        is_guess |= edge && edge->is_guess;
        number = edge ? edge->awaited : 0;
    }
    return items;
}

static uint64_t time_after(uint64_t block)
{
    return (union flow_time){.block = block + 1}.bits;
}

static struct wait_link link_at(struct found_statement statement, enum link_kind kind)
{
    struct cursor_location at = statement.location;
    return (struct wait_link){
        .kind = kind,
        .point = statement.point,
        .location = {.script = at.script, .spot = {.line = at.line, .column = at.column}}};
}

// Of a long path, the first link and the innermost ones say most.
static bool add_awaits(struct await_search *search, struct waiting *waiting, struct error *error)
{
    bool is_guess = false, fine = true;
    uint32_t root = choose_root(search, &is_guess);
    path items = follow(search, root, is_guess);

    is_guess = false;
    for (size_t i = 0; fine && i < items.count; i++) {
        const struct path_item *item = &items.items[i];
        struct found_statement statement = {0};
        is_guess |= item->is_guess;
        if (!i || items.count - i < WAITING_MOST_LINKS)
            fine = pending_find_statement(search->cursor, item->promise->call, &statement, error);
        if (!statement.point.process)
            continue;
        struct wait_link link = link_at(statement, item->kind);
        link.time = time_after(item->promise->call.block);
        link.attempt = item->promise->attempt;
        link.others = item->others;
        link.is_guess = is_guess;
        ARRAY_PUSH(&waiting->links, link);
        is_guess = false;
    }
    ARRAY_FREE(&items);
    return fine;
}

static bool add_handles(const struct query_scope *scope, struct target *target,
                        struct waiting *waiting, struct error *error)
{
    json_t *handles = js_list_handles(scope, target, error), *handle;
    bool fine = handles;
    size_t index;
    json_array_foreach (handles, index, handle) {
        json_int_t id = json_integer_value(json_array_get(handle, 1));
        struct task task = {.series = RESOURCE_TASKS, .number = (uint64_t)id};
        struct found_statement statement = {0};
        if (fine && id > 0 && index < WAITING_MOST_LINKS && waiting->links.count < HANDLES_SHOWN)
            fine = pending_find_start(node_target(target)->cursor, task, &statement, error);
        if (!statement.point.process)
            continue;
        struct wait_link link = link_at(statement, LINK_HANDLE);
        link.subject = copy_text(json_string_value(json_array_get(handle, 0)) ?: "a handle");
        link.time = time_after(statement.block);
        link.others = json_array_size(handles) - 1;
        ARRAY_PUSH(&waiting->links, link);
    }
    json_decref(handles);
    return fine;
}

struct poll_search {
    uint64_t after, found;
};

static void note_poll(void *context, const struct event *event)
{
    struct poll_search *search = context;
    if (event->sequence > search->after && event->sequence < search->found &&
        ends_wait(event->kind) && event->kind != EVENT_WAIT)
        search->found = event->sequence;
}

// A runner may report a timeout only after its hooks have cleaned up, and so ended the wait. The
// time ran out after the deadline, and after the loop had polled since the test's last statement.
static bool find_last_event(const struct query_scope *scope, const struct target *target,
                            const struct waiting_options *options, uint64_t *last,
                            struct error *error)
{
    struct poll_search poll = {.after = options->failure.event, .found = options->until};
    reading_list readings = {0};
    *last = options->until;
    if (options->until == END_OF_TIME)
        return true;
    bool fine = tapes_scan_thread(scope->reader, target->process, target->thread, note_poll, &poll,
                                  error) &&
                (!options->deadline_ns ||
                 readings_add(scope->reader, target->process, false, &readings, error));
    uint64_t deadline = 0;
    ARRAY_EACH (reading, &readings)
        if (reading->kind <= READING_STAMP && reading->time < options->deadline_ns)
            deadline = reading->event;
    ARRAY_FREE(&readings);
    *last = MIN(MAX(poll.found, deadline), options->until);
    return fine;
}

bool node_query_waiting(const struct query_scope *scope, struct target *target,
                        const struct waiting_options *options, struct waiting *waiting,
                        struct error *error)
{
    struct await_search search = {.cursor = node_target(target)->cursor, .options = options};
    bool fine = find_last_event(scope, target, options, &waiting->last_event, error) &&
                pending_find(search.cursor, waiting->last_event, &search.graph, error);
    index_edges(&search);
    struct found_statement last = {0};
    fine = fine && add_awaits(&search, waiting, error) &&
           pending_find_statement(search.cursor, (struct users_call){.block = search.graph.block},
                                  &last, error);
    waiting->until = last.point;

    if (fine && !waiting->links.count && options->until == END_OF_TIME)
        fine = add_handles(scope, target, waiting, error);
    pending_free(&search.graph);
    free(search.first_edges);
    free(search.is_seen);
    return fine;
}

struct wanted_line {
    const struct scripts *scripts;
    const struct line_search *search;
};

static bool is_wanted_line(void *context, struct cursor_location location)
{
    const struct wanted_line *wanted = context;
    struct source_spot at =
        js_original(wanted->scripts, location.script, location.line, location.column);
    return at.source.code == wanted->search->source.code &&
           at.source.original == wanted->search->source.original &&
           at.spot.line == wanted->search->line;
}

bool node_query_find_line(struct target *target, const struct line_search *search,
                          struct point *point, struct error *error)
{
    struct wanted_line wanted = {.scripts = &target->scripts, .search = search};
    struct cursor_filter filter = {.accepts = is_wanted_line, .context = &wanted};
    struct found_statement found = {0};
    bool fine =
        pending_find_accepted(node_target(target)->cursor, search->before, filter, &found, error);
    *point = found.point;
    return fine;
}
