#include "server/queries/walker.h"

#include <xxhash.h>

// Far above what the agent sends at a time.
enum { MOST_STRIDES = 1 << 20 };

static bool is_users(void *context, const struct function *function)
{
    (void)context;
    return is_users_url(function->code->url);
}

static void hear_stride(void *context, struct message response, const void *data)
{
    struct walker *walker = context;
    struct stride stride;
    if (response.type != RESPONSE_PATH || walker->strides.count == MOST_STRIDES)
        return;
    memcpy(&stride, data, sizeof stride);
    if (tracker_function(&walker->tracker, stride.function))
        ARRAY_PUSH(&walker->strides, stride);
}

bool walker_step(struct walker *walker)
{
    while (walker->next == walker->strides.count && !walker->tracker.over) {
        walker->next = walker->strides.count = 0;
        walker->failed = !tracker_advance(&walker->tracker, walker->error);
    }
    walker->stride = walker->next < walker->strides.count ? walker->strides.items[walker->next++]
                                                          : (struct stride){0};
    walker->tasks += walker->stride.begins_task != 0;
    return walker->stride.function;
}

const struct function *walker_function(const struct walker *walker)
{
    return tracker_function(&walker->tracker, walker->stride.function);
}

static bool is_in_file(const struct walker *walker, const char *file)
{
    return !strcmp(basename(walker_function(walker)->code->url), file);
}

bool walker_begins_call(const struct walker *walker, struct trailhead trailhead)
{
    return !walker->stride.slot &&
           same_function(walker_function(walker)->where.id, trailhead.function) &&
           is_in_file(walker, trailhead.file);
}

bool walker_open(struct walker *walker, struct strand *strand, struct trailhead trailhead,
                 struct error *error)
{
    *walker = (struct walker){{strand, is_users, {hear_stride, walker}}, .error = error};
    if ((walker->failed = !tracker_start(&walker->tracker, REQUEST_TRACE_PATH, error)))
        return false;
    for (uint64_t calls = 0; walker_step(walker);)
        if (!trailhead.file ||
            (trailhead.call ? walker_begins_call(walker, trailhead) && ++calls == trailhead.call
                            : is_in_file(walker, trailhead.file)))
            return true;
    return false;
}

void walker_close(struct walker *walker)
{
    tracker_close(&walker->tracker);
    free(walker->strides.items);
}

struct footprint walker_footprint(const struct walker *walker)
{
    const struct function *function = walker_function(walker);
    if (!function)
        return (struct footprint){0};
    const char *file = basename(function->code->url);
    return (struct footprint){XXH3_64bits(file, strlen(file)), function->where.id,
                              walker->stride.slot};
}

bool same_footprint(struct footprint a, struct footprint b)
{
    return a.file == b.file && same_function(a.function, b.function) && a.slot == b.slot;
}
