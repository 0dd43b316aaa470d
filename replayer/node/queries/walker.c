#include "replayer/node/queries/walker.h"

// This leaves room for far more than the agent sends at a time.
enum { MOST_BLOCKS = 2 * WALKER_SIGHT };

// Node runs a nameless script of its own when it first needs a second realm.
bool walker_follows(const char *url)
{
    return js_url_is_users(url) && !starts_with(url, "evalmachine.");
}

static bool is_users(void *context, const struct traced_function *function)
{
    (void)context;
    return walker_follows(function->code->url);
}

static void take_block(void *context, struct message response, const void *data)
{
    struct walker *walker = context;
    struct path_block block;
    if (response.type != RESPONSE_PATH || walker->blocks.count == MOST_BLOCKS)
        return;
    memcpy(&block, data, sizeof block);
    if (tracer_function(&walker->tracer, block.function))
        ARRAY_PUSH(&walker->blocks, block);
}

static void advance(struct walker *walker)
{
    struct tracer *tracer = &walker->tracer;
    walker->has_failed = !tracer_advance(tracer, walker->error);
    for (size_t i = walker->keys.count; i < tracer->functions.count; i++)
        ARRAY_PUSH(&walker->keys,
                   function_keys_find(&walker->known, tracer, &tracer->functions.items[i]));
}

struct path_block walker_peek(struct walker *walker, size_t steps)
{
    if (!steps)
        return walker->block;
    while (walker->next + steps > walker->blocks.count && !walker->tracer.is_over) {
        if (walker->next) {
            walker->blocks.count -= walker->next;
            memmove(walker->blocks.items, walker->blocks.items + walker->next,
                    walker->blocks.count * sizeof *walker->blocks.items);
            walker->next = 0;
        }
        advance(walker);
    }
    size_t index = walker->next + steps - 1;
    return index < walker->blocks.count ? walker->blocks.items[index] : (struct path_block){0};
}

bool walker_step(struct walker *walker)
{
    walker->block = walker_peek(walker, 1);
    walker->next += walker->block.function != 0;
    walker->tasks += walker->block.begins_task != 0;
    return walker->block.function;
}

const struct traced_function *walker_function(const struct walker *walker)
{
    return tracer_function(&walker->tracer, walker->block.function);
}

bool walker_is_in_file(const struct walker *walker, const char *file)
{
    return !strcmp(basename(walker_function(walker)->code->url), file);
}

bool walker_begins_call(const struct walker *walker, struct walk_start start)
{
    return !walker->block.slot && walker_block_id(walker).function == start.function;
}

bool walker_open(struct walker *walker, struct js_thread *thread, struct walk_start start,
                 struct error *error)
{
    *walker = (struct walker){.tracer = {.thread = thread,
                                         .choose = is_users,
                                         .observer = {.handle = take_block, .context = walker}},
                              .error = error};
    walker->has_failed = !tracer_start(&walker->tracer, REQUEST_TRACE_PATH, error);
    if (walker->has_failed)
        return false;
    uint64_t calls = 0;
    while (walker_step(walker)) {
        if (walker->block.event_offset.event <= start.after_event && start.after_event)
            continue;
        if (start.call)
            calls += walker_begins_call(walker, start);
        if (start.call ? calls == start.call : !start.file || walker_is_in_file(walker, start.file))
            return true;
    }
    return false;
}

void walker_close(struct walker *walker)
{
    tracer_close(&walker->tracer);
    function_keys_free(&walker->known);
    free(walker->keys.items);
    free(walker->blocks.items);
}

struct block_id walker_id_of(const struct walker *walker, struct path_block block)
{
    if (!tracer_function(&walker->tracer, block.function))
        return (struct block_id){0};
    return (struct block_id){.function = walker->keys.items[block.function - 1],
                             .slot = block.slot};
}

struct block_id walker_block_id(const struct walker *walker)
{
    return walker_id_of(walker, walker->block);
}

bool block_id_equals(struct block_id a, struct block_id b)
{
    return a.function == b.function && a.slot == b.slot;
}

bool walker_find_meeting(struct walker *const walkers[2], size_t steps[2])
{
    struct hash_map seen[2] = {0}; // the steps to each block's first visit
    size_t fewest = WALKER_SIGHT;
    for (size_t ahead = 0; ahead < fewest; ahead++) {
        for (int i = 0; i < 2; i++) {
            struct path_block block = walker_peek(walkers[i], ahead);
            if (!block.function)
                continue;
            struct block_id id = walker_id_of(walkers[i], block);
            if (hash_map_find(&seen[i], &id, sizeof id))
                continue;
            hash_map_set(&seen[i], &id, sizeof id, ahead);
            const size_t *others = hash_map_find(&seen[!i], &id, sizeof id);
            if (others && ahead + *others < fewest) {
                fewest = ahead + *others;
                steps[i] = ahead;
                steps[!i] = *others;
            }
        }
    }
    hash_map_free(&seen[0]);
    hash_map_free(&seen[1]);
    return fewest < WALKER_SIGHT;
}
