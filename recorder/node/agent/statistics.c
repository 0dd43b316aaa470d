// Records heap statistics. They depend on the collector, so a replay gives the numbers that the
// program saw.
#include "recorder/node/agent/v8.h"

NODE_FUNCTION(size_t *, view_data, v8_handle);

static void transfer_words(size_t *words, size_t count)
{
    if (!on_tape())
        return;
    tape_begin(EVENT_ENGINE_STATE);
    tape_bytes(words, count * sizeof *words);
    tape_end();
}

NODE_HOOK(void, heap_statistics, struct isolate *isolate, size_t *statistics)
{
    outside_enter();
    real_heap_statistics(isolate, statistics);
    outside_leave();
    transfer_words(statistics, layout.heap_statistics_words);
}

// The first word points to the space's name.
NODE_HOOK(bool, heap_space_statistics, struct isolate *isolate, size_t *statistics, size_t space)
{
    bool exists = OUTSIDE(real_heap_space_statistics(isolate, statistics, space));
    transfer_words(statistics + 1, SPACE_STATISTICS_WORDS - 1);
    return exists;
}

NODE_HOOK(bool, heap_code_statistics, struct isolate *isolate, size_t *statistics)
{
    bool known = OUTSIDE(real_heap_code_statistics(isolate, statistics));
    transfer_words(statistics, CODE_STATISTICS_WORDS);
    return known;
}

// It fills a Float64Array, partly from a count of Node's own that the collector lowers.
NODE_HOOK(void, memory_usage, const struct callback_info *info)
{
    real_memory_usage(info);
    transfer_words(view_data(callback_arguments(info)), MEMORY_USAGE_WORDS);
}
