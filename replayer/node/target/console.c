// The console's entries as Node's agent reports them, and the hits of logpoints.
#include "replayer/node/target/target.h"

#include <stdlib.h>

// An entry's origin is the start of the response: a `struct console_header`, and a logpoint's
// condition.
struct console_entry *node_console_entry(struct message response, const void *data)
{
    struct console_header header;
    memcpy(&header, data, sizeof header);
    size_t origin_size = sizeof header;
    if (header.how == ENTRY_OF_LOGPOINT)
        origin_size += strlen((const char *)data + sizeof header) + 1;
    struct console_entry entry = {
        .kind = header.how == ENTRY_OF_STDOUT     ? ENTRY_STDOUT
                : header.how == ENTRY_OF_STDERR   ? ENTRY_STDERR
                : header.how == ENTRY_OF_LOGPOINT ? ENTRY_LOGPOINT
                                                  : ENTRY_CALL,
        .entries_before = header.entries_before,
        .tick = header.hit.moment.block,
        .location = {.script = header.caller.script,
                     .spot = {.line = header.caller.line, .column = header.caller.column}},
        .text = (const char *)data + origin_size,
        .size = response.size - origin_size,
        .origin = data,
    };
    memcpy(entry.method, header.method, sizeof entry.method - 1);
    return console_entry_copy(entry, origin_size);
}

const struct console_header *node_entry_header(const struct console_entry *entry)
{
    return entry->origin;
}

const char *node_entry_condition(const struct console_entry *entry)
{
    return entry->kind == ENTRY_LOGPOINT ? (const char *)(node_entry_header(entry) + 1) : NULL;
}

value_list node_entry_arguments(const struct console_entry *entry)
{
    json_t *objects = json_parse_loosely(entry->text);
    value_list values = node_values_of(objects);
    json_decref(objects);
    return values;
}

// Until the debugger numbers them, the keys keep the order in which the hits were heard of.
static void hear_hit(void *context, struct message response, const void *data)
{
    console_entry_list *hits = context;
    struct console_entry *hit = node_console_entry(response, data);
    hit->key = hits->count;
    ARRAY_PUSH(hits, hit);
}

// Searches run side by side, but one search has seen all of a block, in order.
static int compare_hits(const void *left, const void *right)
{
    const struct console_entry *a = *(struct console_entry *const *)left,
                               *b = *(struct console_entry *const *)right;
    if (a->tick != b->tick)
        return a->tick > b->tick ? 1 : -1;
    return (a->key > b->key) - (a->key < b->key);
}

bool node_collect_hits(struct target *target, struct hit_search *search, console_entry_list *hits,
                       struct error *error)
{
    struct node_target *node = node_target(target);
    node->counted = search->breakpoint;
    bool is_collected =
        cursor_collect_logs(node->cursor, &search->from, search->until, search->enough,
                            (struct observer){.handle = hear_hit, .context = hits}, error);
    node->counted = NULL;
    if (hits->count)
        qsort(hits->items, hits->count, sizeof(struct console_entry *), compare_hits);
    return is_collected;
}

// A logpoint on the present's own statement has been hit, as in a live debugger.
bool node_count_passed(struct target *target, struct console_entry *const *hits, size_t count,
                       size_t *passed, struct error *error)
{
    struct cursor *cursor = node_target(target)->cursor;
    struct moment now = cursor_present(cursor)->position.moment;
    for (*passed = 0; *passed < count; ++*passed) {
        struct position position;
        if (!cursor_locate(cursor, node_entry_header(hits[*passed])->hit, &position, error))
            return false;
        if (is_before(now, position.moment))
            break;
    }
    return true;
}
