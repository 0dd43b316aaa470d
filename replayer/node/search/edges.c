// Finds the first and the last statement of the user's code, which clients take for the start and
// the end of the run. The first pass has noted the segments in which such code ran.
#include "replayer/node/search/state.h"

#include <stdlib.h>
#include <sys/param.h>

// A walk takes microseconds for each statement, and a hot loop may lie next to what is sought.
enum { FIRST_WIDTH = 512, GROWTH = 4, WIDEST_WINDOW = 64 << 10 };

// These are far above what a window or a segment holds, unless a process is making them up.
enum { MOST_STATEMENTS = 2 << 20, MOST_PARTS = 1 << 16 };

enum { PART_MS = 2 };

typedef ARRAY(struct block_range) block_range_list;

struct statement {
    struct position hit;
    struct cursor_location location;
};

struct edge_search {
    struct cursor *cursor;
    struct cursor_filter filter;
    bool backward;
    struct activity own_code;

    struct block_range window;
    ARRAY(struct statement) statements;
    struct position found; // or in block 0
};

static void collect_statement(void *context, struct message response, const void *data)
{
    struct edge_search *search = context;
    if (response.type != RESPONSE_POSITION || search->statements.count == MOST_STATEMENTS)
        return;
    struct statement statement = {.location = {.script = (int)response.caller.script,
                                               .line = response.caller.line,
                                               .column = response.caller.column}};
    memcpy(&statement.hit, data, sizeof statement.hit);
    if (statement.hit.moment.block >= search->window.from &&
        statement.hit.moment.block < search->window.until)
        ARRAY_PUSH(&search->statements, statement);
}

static bool is_found(const struct edge_search *search)
{
    return search->found.moment.block;
}

static bool walk_window(struct edge_search *search, struct error *error)
{
    struct cursor *cursor = search->cursor;
    struct message request = {.type = REQUEST_WALK_STATEMENTS, .walk.until = search->window.until};
    struct observer observer = {.handle = collect_statement, .context = search};
    search->statements.count = 0;
    struct replica *copy = cursor_reach(cursor, search->window.from, error);
    bool fine = copy && replica_run(copy, request, NULL, observer, error);
    replica_free(copy);
    size_t count = search->statements.count;
    for (size_t i = 0; fine && i < count; i++) {
        const struct statement *each =
            &search->statements.items[search->backward ? count - 1 - i : i];
        if (search->filter.accepts(search->filter.context, each->location))
            return cursor_locate(cursor, each->hit, &search->found, error);
    }
    return fine;
}

// Walks ever wider windows, from the near end of the range.
static bool walk_range(struct edge_search *search, struct block_range rest, struct error *error)
{
    for (uint64_t width = FIRST_WIDTH; rest.from < rest.until && !is_found(search);
         width = MIN(width * GROWTH, WIDEST_WINDOW)) {
        uint64_t taken = MIN(width, rest.until - rest.from);
        search->window = rest;
        if (search->backward)
            search->window.from = rest.until -= taken;
        else
            search->window.until = rest.from += taken;
        if (!walk_window(search, error))
            return false;
    }
    return true;
}

static void note_own_code(void *has_run, struct message response, const void *data)
{
    struct activity activity;
    if (response.type != RESPONSE_ACTIVITY)
        return;
    memcpy(&activity, data, sizeof activity);
    *(bool *)has_run |= activity_has(&activity, ACTIVITY_OWN_CODE);
}

// Runs a range again in shorter segments, and lists those in which the user's code may have run.
// The first may have, since the agent did not see the stack at its start. So may one that meets the
// end of the replay.
static bool list_parts(struct cursor *cursor, struct block_range range, uint64_t milliseconds,
                       block_range_list *parts, struct error *error)
{
    struct replica *copy =
        timeline_approach(cursor->timeline, range.from, cursor->client.interrupt, error);
    if (!copy)
        return false;
    struct message request = {.type = REQUEST_RUN_SEGMENT, .run.milliseconds = milliseconds};
    uint64_t first = replica_status(copy).tick;
    enum outcome outcome = OUTCOME_PARKED;
    for (uint64_t from = first, tick; from < range.until; from = tick) {
        bool has_run = from == first;
        struct observer observer = {.handle = note_own_code, .context = &has_run};
        outcome = replica_request(copy, request, NULL, observer, error);
        tick = replica_status(copy).tick;
        if (outcome != OUTCOME_PARKED || tick <= from || parts->count == MOST_PARTS) {
            tick = range.until;
            has_run = true;
        }
        if (has_run && tick >= range.from)
            ARRAY_PUSH(parts, (struct block_range){.from = MAX(from, range.from),
                                                   .until = MIN(tick + 1, range.until)});
    }
    replica_free(copy);
    bool has_failed = outcome == OUTCOME_FAILED || outcome == OUTCOME_INTERRUPTED ||
                      (outcome == OUTCOME_DIVERGED && error->code == ERROR_KILLED);
    return !has_failed || replica_fail_unexpected(outcome, error);
}

// A segment may have millions of blocks, and a walk is a hundred times slower than a run. So it is
// narrowed down to parts of `milliseconds`, and those to the shortest that there can be.
static bool search_range(struct edge_search *search, struct block_range range, int milliseconds,
                         struct error *error)
{
    if (range.until - range.from <= WIDEST_WINDOW || milliseconds < 0)
        return walk_range(search, range, error);
    block_range_list parts = {0};
    bool fine = list_parts(search->cursor, range, (uint64_t)milliseconds, &parts, error);
    for (size_t i = 0; fine && i < parts.count && !is_found(search); i++)
        fine = search_range(search, parts.items[search->backward ? parts.count - 1 - i : i],
                            milliseconds ? 0 : -1, error);
    free(parts.items);
    return fine;
}

// Most processes start in the user's code, so the first window does not wait for any segment.
static bool find_first(struct edge_search *search, struct error *error)
{
    struct cursor *cursor = search->cursor;
    struct block_range range = {.from = cursor->start.moment.block};
    range.until = range.from + FIRST_WIDTH;
    if (!walk_range(search, range, error))
        return false;
    while (!is_found(search)) {
        uint64_t last_block;
        if (!cursor_await_block(cursor, range.until + 1, &last_block, error))
            return false;
        if (range.until > last_block)
            break;
        range.from = segments_skip_forward(cursor, &search->own_code, range.until, last_block);
        if (range.from >= last_block) {
            range.until = last_block + (range.until == last_block);
            continue;
        }
        range.until = segments_around(cursor, range.from).until;
        if (!search_range(search, range, PART_MS, error))
            return false;
    }
    return true;
}

// Likewise, most end soon after the user's code.
static bool find_last(struct edge_search *search, struct error *error)
{
    struct cursor *cursor = search->cursor;
    uint64_t first = cursor->start.moment.block;
    struct block_range range = {.until = cursor->end.moment.block + 1};
    range.from = range.until - MIN(WIDEST_WINDOW, range.until - first);
    if (!walk_range(search, range, error))
        return false;
    while (!is_found(search)) {
        range.until = segments_skip_back(cursor, &search->own_code, first, range.from);
        if (range.until <= first)
            break;
        // A segment starts in the last block of the one before it.
        range.from = MAX(first, segments_around(cursor, range.until - 2).from);
        if (!search_range(search, range, PART_MS, error))
            return false;
    }
    return true;
}

bool cursor_find_edge(struct cursor *cursor, bool is_end, struct cursor_filter filter,
                      struct position *position, struct error *error)
{
    struct position *known = is_end ? &cursor->last_statement : &cursor->first_statement;
    if (!known->moment.block) {
        struct edge_search search = {.cursor = cursor, .filter = filter, .backward = is_end};
        activity_add(&search.own_code, ACTIVITY_OWN_CODE);
        cursor->progress = cursor->present.position.moment.block;
        bool fine = positions_find_start(cursor, error) &&
                    (is_end ? positions_find_end(cursor, error) && find_last(&search, error)
                            : find_first(&search, error));
        free(search.statements.items);
        if (!fine)
            return false;
        *known = is_found(&search) ? search.found : is_end ? cursor->end : cursor->start;
    }
    *position = *known;
    return true;
}
