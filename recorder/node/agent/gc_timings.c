// While a PerformanceObserver watches "gc", Node times each collection and schedules an entry. That
// is deferred to the next catch-up (see weak.h), where Node is given the times that the collection
// really had.
#include "recorder/node/agent/weak.h"
#include "recorder/syscalls/clocks.h"

#include <stdlib.h>

struct timing {
    struct timing *next;
    int64_t type, flags, began, ended;
};

NODE_FUNCTION(v8_handle, current_context, struct isolate *);
NODE_FUNCTION(void *, environment_of, v8_handle);

static THREAD_LOCAL struct timing *oldest, **end;
static THREAD_LOCAL int64_t began;

NODE_HOOK(void, collection_began, struct isolate *isolate, int type, int flags, void *environment)
{
    (void)isolate, (void)type, (void)flags, (void)environment;
    began = steady_nanoseconds();
}

NODE_HOOK(void, collection_ended, struct isolate *isolate, int type, int flags, void *environment)
{
    (void)isolate, (void)environment;
    struct timing *timing = replaying ? NULL : malloc(sizeof *timing);
    if (!timing)
        return;
    *timing = (struct timing){
        .next = NULL, .type = type, .flags = flags, .began = began, .ended = steady_nanoseconds()};
    *(end ? end : &oldest) = timing;
    end = &timing->next;
}

static bool next_timing(struct timing *timing)
{
    struct timing *first = oldest;
    if (replaying ? !on_tape() || !tape_next_is(EVENT_COLLECTION) : !first)
        return false;
    *timing = first ? *first : (struct timing){0};
    oldest = timing->next;
    if (!oldest)
        end = NULL;
    free(first);

    tape_begin(EVENT_COLLECTION);
    int64_t *numbers[] = {&timing->type, &timing->flags, &timing->began, &timing->ended};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        *numbers[i] = tape_integer(*numbers[i]);
    tape_end();
    return true;
}

bool gc_timings_catch_up(struct isolate *isolate)
{
    bool any = false;
    for (struct timing timing; next_timing(&timing); any = true) {
        HANDLE_SCOPE(isolate);
        v8_handle context = current_context(isolate);
        void *environment = context ? environment_of(context) : NULL;
        if (!environment)
            continue;
        pinned_reading = timing.began;
        real_collection_began(isolate, (int)timing.type, (int)timing.flags, environment);
        pinned_reading = timing.ended;
        real_collection_ended(isolate, (int)timing.type, (int)timing.flags, environment);
        pinned_reading = 0;
    }
    return any;
}
