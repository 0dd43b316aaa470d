#include "replayer/node/queries/walker.h"

#include <xxhash.h>

// This is far above what the agent sends at a time.
enum { MOST_BLOCKS = 1 << 20 };

static bool is_users(void *context, const struct traced_function *function)
{
    (void)context;
    return js_url_is_users(function->code->url);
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

bool walker_step(struct walker *walker)
{
    while (walker->next == walker->blocks.count && !walker->tracer.is_over) {
        walker->next = walker->blocks.count = 0;
        walker->has_failed = !tracer_advance(&walker->tracer, walker->error);
    }
    walker->block = walker->next < walker->blocks.count ? walker->blocks.items[walker->next++]
                                                        : (struct path_block){0};
    walker->tasks += walker->block.begins_task != 0;
    return walker->block.function;
}

const struct traced_function *walker_function(const struct walker *walker)
{
    return tracer_function(&walker->tracer, walker->block.function);
}

static bool is_in_file(const struct walker *walker, const char *file)
{
    return !strcmp(basename(walker_function(walker)->code->url), file);
}

bool walker_begins_call(const struct walker *walker, struct walk_start start)
{
    return !walker->block.slot &&
           same_function(walker_function(walker)->generated.id, start.function) &&
           is_in_file(walker, start.file);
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
        if (start.call)
            calls += walker_begins_call(walker, start);
        if (start.call ? calls == start.call : !start.file || is_in_file(walker, start.file))
            return true;
    }
    return false;
}

void walker_close(struct walker *walker)
{
    tracer_close(&walker->tracer);
    free(walker->blocks.items);
}

struct block_id walker_block_id(const struct walker *walker)
{
    const struct traced_function *function = walker_function(walker);
    if (!function)
        return (struct block_id){0};
    const char *file = basename(function->code->url);
    return (struct block_id){.file = XXH3_64bits(file, strlen(file)),
                             .function = function->generated.id,
                             .slot = walker->block.slot};
}

bool block_id_equals(struct block_id a, struct block_id b)
{
    return a.file == b.file && same_function(a.function, b.function) && a.slot == b.slot;
}
