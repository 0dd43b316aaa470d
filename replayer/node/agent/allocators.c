#include "replayer/node/agent/allocators.h"

#include "recorder/node/agent/endings.h"
#include "replayer/node/agent/debugger.h"

enum { SAMPLES_KEPT = 32, FRAMES_SEARCHED = 64, FAVOURITE_WEIGHT = 4 };

static struct allocator samples[SAMPLES_KEPT];
static size_t sample_count;

static void take_sample(void)
{
    struct allocator sample = {.block = current_block()};
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    if (is_debugged_thread() && OUTSIDE(stack_sample(frame, FRAMES_SEARCHED, &sample.function, 1)))
        samples[sample_count++ % SAMPLES_KEPT] = sample;
}

void allocators_watch(void)
{
    before_collection = take_sample;
}

struct allocator allocators_find_busiest(struct function_id favourite)
{
    struct allocator busiest = {0};
    int most = 0;
    for (const struct allocator *one = samples; one < samples + SAMPLES_KEPT && one->block; one++) {
        int weight = 0;
        for (const struct allocator *other = samples; other < samples + SAMPLES_KEPT; other++)
            weight += other->block && same_function(other->function, one->function);
        if (same_function(one->function, favourite))
            weight *= FAVOURITE_WEIGHT;
        if (weight > most || (weight == most && one->block > busiest.block)) {
            busiest = *one;
            most = weight;
        }
    }
    return busiest;
}
