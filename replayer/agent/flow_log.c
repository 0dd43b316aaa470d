#include "replayer/agent/flow_log.h"

#include "replayer/agent/replaying.h"

#include <string.h>
#include <sys/mman.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    MOST_TEXTS = 1 << 20,
    TEXT_SLOTS = 2 * MOST_TEXTS,
    PIECE_SIZE = 1 << 20,
};

// The pages of a table take no memory until they are used.
static struct table {
    size_t item_size, most;
    size_t count;
    char *items;
} tables[TABLE_GOAL] = {
    [TABLE_OPERATIONS] = {.item_size = sizeof(struct flow_operation), .most = FLOW_MOST_OPERATIONS},
    [TABLE_INPUTS] = {.item_size = sizeof(struct flow_input), .most = 3UL * FLOW_MOST_OPERATIONS},
    [TABLE_SITES] = {.item_size = sizeof(struct flow_site), .most = FLOW_MOST_OPERATIONS},
    [TABLE_FUNCTIONS] = {.item_size = sizeof(struct flow_function), .most = 1 << 18},
    [TABLE_OBJECTS] = {.item_size = sizeof(struct flow_object), .most = FLOW_MOST_OPERATIONS},
    [TABLE_STRETCHES] = {.item_size = sizeof(struct flow_stretch), .most = 1 << 20},
    [TABLE_TEXTS] = {.item_size = 1, .most = 64 << 20},
};

static uint32_t *text_slots; // a hash table of the texts' offsets
static size_t text_count;
static bool is_full;
static bool has_last_operation, has_last_function; // or else there was no room for it

static void *reserve(size_t size)
{
    long memory = kernel_call(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (kernel_failed(memory))
        refuse("there is no memory left to trace the run");
    return (void *)memory;
}

void flow_log_start(void)
{
    for (struct table *table = tables; table < tables + TABLE_GOAL; table++) {
        table->items = reserve(table->most * table->item_size);
        table->count = 1;
    }
    text_slots = reserve(TEXT_SLOTS * sizeof *text_slots);
}

static void *item_at(enum flow_table kind, size_t index)
{
    return tables[kind].items + index * tables[kind].item_size;
}

// The last sixteenth of a table is for what the caller is in the middle of.
static inline uint32_t extend(enum flow_table kind, size_t count)
{
    struct table *table = &tables[kind];
    is_full |= table->count + count > table->most - table->most / 16;
    if (table->count + count > table->most)
        return 0;
    table->count += count;
    return (uint32_t)(table->count - count);
}

static inline uint32_t add(enum flow_table kind, const void *item, size_t size)
{
    uint32_t index = extend(kind, 1);
    if (index)
        memcpy(tables[kind].items + index * size, item, size);
    return index;
}

bool flow_log_is_full(void)
{
    return is_full;
}

uint32_t flow_log_count(void)
{
    return (uint32_t)tables[TABLE_OPERATIONS].count;
}

uint32_t flow_log_operation(struct flow_operation operation)
{
    operation.first_input = (uint32_t)tables[TABLE_INPUTS].count;
    uint32_t index = add(TABLE_OPERATIONS, &operation, sizeof operation);
    has_last_operation = index;
    return index;
}

void flow_log_input(enum flow_role role, uint32_t operation)
{
    struct flow_input input = {.operation = operation, .role = role};
    if (operation && has_last_operation)
        add(TABLE_INPUTS, &input, sizeof input);
}

struct flow_operation *flow_log_at(uint32_t operation)
{
    return item_at(TABLE_OPERATIONS, operation);
}

void flow_log_stretch(struct flow_stretch stretch)
{
    size_t count = tables[TABLE_STRETCHES].count;
    struct flow_stretch *last = item_at(TABLE_STRETCHES, count - 1);
    if (count > 1 && !stretch.follows_gap && last->event == stretch.event &&
        last->task == stretch.task && last->attempt == stretch.attempt)
        return;
    stretch.first = flow_log_count();
    if (count == 1 || last->first != stretch.first) {
        add(TABLE_STRETCHES, &stretch, sizeof stretch);
        return;
    }
    stretch.follows_gap |= last->follows_gap;
    *last = stretch;
}

uint32_t flow_log_function(struct flow_function function)
{
    function.first_site = (uint32_t)tables[TABLE_SITES].count;
    function.site_count = 0;
    uint32_t index = add(TABLE_FUNCTIONS, &function, sizeof function);
    has_last_function = index;
    return index;
}

uint32_t flow_log_site(struct flow_site site)
{
    if (!has_last_function)
        return 0;
    site.function = (uint32_t)tables[TABLE_FUNCTIONS].count - 1;
    uint32_t index = add(TABLE_SITES, &site, sizeof site);
    struct flow_function *function = item_at(TABLE_FUNCTIONS, site.function);
    function->site_count += index != 0;
    return index;
}

uint32_t flow_log_object(struct flow_object object)
{
    return add(TABLE_OBJECTS, &object, sizeof object);
}

struct flow_object *flow_log_object_at(uint32_t object)
{
    return item_at(TABLE_OBJECTS, object);
}

uint32_t flow_log_text(const char *bytes, size_t size)
{
    size = strnlen(bytes, size);
    size_t slot = XXH3_64bits(bytes, size) % TEXT_SLOTS;
    for (; text_slots[slot]; slot = (slot + 1) % TEXT_SLOTS) {
        const char *known = item_at(TABLE_TEXTS, text_slots[slot]);
        if (strncmp(known, bytes, size) == 0 && !known[size])
            return text_slots[slot];
    }
    uint32_t text = text_count < MOST_TEXTS ? extend(TABLE_TEXTS, size + 1) : 0;
    if (!text)
        return 0;
    memcpy(item_at(TABLE_TEXTS, text), bytes, size);
    text_count++;
    return text_slots[slot] = text;
}

const char *flow_log_text_at(uint32_t text)
{
    return item_at(TABLE_TEXTS, text);
}

static void send_table(enum flow_table kind, const char *bytes, size_t size)
{
    struct message response = {.type = RESPONSE_FLOW, .kind = kind};
    for (size_t sent = 0; sent < size; sent += PIECE_SIZE)
        respond_with(response, bytes + sent, size - sent < PIECE_SIZE ? size - sent : PIECE_SIZE);
}

void flow_log_send(struct flow_goal goal)
{
    // The caller may have written to the operation that stands for none.
    *flow_log_at(0) = (struct flow_operation){0};
    for (enum flow_table kind = 0; kind < TABLE_GOAL; kind++)
        send_table(kind, tables[kind].items, tables[kind].count * tables[kind].item_size);
    send_table(TABLE_GOAL, (const char *)&goal, sizeof goal);
}
