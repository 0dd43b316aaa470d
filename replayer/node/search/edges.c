// Finds the first and the last statement of the user's code, which clients take for the start and
// the end of the run. The first pass has noted the segments in which such code ran.
#include "replayer/node/search/state.h"

#include <stdlib.h>
#include <sys/param.h>

// A walk takes microseconds for each statement, and a hot loop may lie next to what is sought.
enum { FIRST_WIDTH = 512, GROWTH = 4, WIDEST_WINDOW = 64 << 10 };

// This is far above what the widest window holds, unless a process is making them up.
enum { MOST_STATEMENTS = 2 << 20 };

struct statement {
    struct position hit;
    struct cursor_location location;
};

struct edge_search {
    struct cursor *cursor;
    struct cursor_filter filter;
    bool backward;
    struct activity own_code;

    uint64_t from, until; // the window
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
    if (statement.hit.moment.block >= search->from && statement.hit.moment.block < search->until)
        ARRAY_PUSH(&search->statements, statement);
}

// The window ends at most `blocks` after its first statement.
static bool search_window(struct edge_search *search, uint64_t blocks, struct error *error)
{
    struct cursor *cursor = search->cursor;
    struct message request = {.type = REQUEST_WALK_STATEMENTS,
                              .statements = {.until = search->until, .blocks = blocks}};
    struct observer observer = {.handle = collect_statement, .context = search};
    search->statements.count = 0;
    struct replica *copy = cursor_reach(cursor, search->from, error);
    bool fine = copy && replica_run(copy, request, NULL, observer, error);
    replica_free(copy);
    if (!fine)
        return false;
    size_t count = search->statements.count;
    if (count)
        search->until = MIN(search->until, search->statements.items->hit.moment.block + blocks);
    for (size_t i = 0; i < count; i++) {
        const struct statement *each =
            &search->statements.items[search->backward ? count - 1 - i : i];
        if (search->filter.accepts(search->filter.context, each->location))
            return cursor_locate(cursor, each->hit, &search->found, error);
    }
    return true;
}

// A module's body can run without showing in a segment's activity. So none is passed over once the
// first of the user's files has been compiled.
static bool find_first(struct edge_search *search, struct error *error)
{
    struct cursor *cursor = search->cursor;
    const struct activity *wanted = &search->own_code;
    uint64_t width = FIRST_WIDTH;
    for (uint64_t from = cursor->start.moment.block; !search->found.moment.block;
         from = search->until) {
        uint64_t last_block;
        if (!cursor_await_block(cursor, from + 1, &last_block, error))
            return false;
        if (from > last_block)
            break;
        search->until = last_block + (from == last_block);
        search->from = wanted ? segments_skip_forward(cursor, wanted, from, search->until) : from;
        if (search->from >= search->until)
            continue;
        wanted = NULL;
        if (!search_window(search, width, error))
            return false;
        if (search->statements.count)
            width = MIN(width * GROWTH, WIDEST_WINDOW);
    }
    return true;
}

// For the same reason, the widest window's worth of blocks before the end is always searched.
static bool find_last(struct edge_search *search, struct error *error)
{
    struct cursor *cursor = search->cursor;
    uint64_t first = cursor->start.moment.block, end = cursor->end.moment.block + 1, until = end;
    for (uint64_t width = FIRST_WIDTH; !search->found.moment.block;
         width = MIN(width * GROWTH, WIDEST_WINDOW)) {
        if (end - until >= WIDEST_WINDOW)
            until = segments_skip_back(cursor, &search->own_code, first, until);
        if (until <= first)
            break;
        search->until = until;
        until -= MIN(width, until - first);
        search->from = until;
        if (!search_window(search, width, error))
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
        *known = search.found.moment.block ? search.found : is_end ? cursor->end : cursor->start;
    }
    *position = *known;
    return true;
}
