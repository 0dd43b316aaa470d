// Tells which test the running code belongs to, where tests run side by side. A task belongs to the
// same attempt as the code that scheduled it.
//
// V8 reports each promise's task. For Node's async resources there are only counters to read, so
// they are sampled. A resource that was made between two samples in different tasks belongs with
// the resource that triggered it.
#include "recorder/syscalls/map.h"
#include "replayer/node/agent/debugger.h"

#include <stdlib.h>
#include <string.h>

// A range has the resources after those of the range before, up to `last`.
struct resource_range {
    uint64_t last;
    uint32_t attempt;
};

static const double *ids; // Node's counters of async resources
static bool is_following;

static struct test_switch *switches;
static size_t switch_count, next_switch;

static uint32_t current;
static bool in_promise_task;
static uint64_t sampled_resource; // the resource that was running at the last sample

static struct resource_range *ranges;
static size_t range_count, range_capacity;
static struct map exceptions; // the attempts of resources whose range has the wrong one, or none

void lineage_start(const double *resource_ids)
{
    ids = resource_ids;
    is_following = image->purpose == TO_FIND_FAILURES;
}

void lineage_follow(const struct test_switch *list, size_t count)
{
    if (!ids)
        return;
    switches = malloc(count * sizeof *list + 1);
    if (!switches)
        abort();
    memcpy(switches, list, count * sizeof *list);
    switch_count = count;
    is_following = true;
}

static void add_range(uint32_t attempt)
{
    uint64_t last = (uint64_t)ids[LAST_ID];
    struct resource_range *top = range_count ? &ranges[range_count - 1] : NULL;
    if (top && (top->last >= last || top->attempt == attempt)) {
        top->last = last > top->last ? last : top->last;
        return;
    }
    if (!ranges || range_count == range_capacity) {
        range_capacity = 2 * range_capacity + 64;
        ranges = OUTSIDE(realloc(ranges, range_capacity * sizeof *ranges));
        if (!ranges)
            abort();
    }
    ranges[range_count++] = (struct resource_range){.last = last, .attempt = attempt};
}

static uint32_t attempt_of_resource(uint64_t id)
{
    size_t low = 0;
    for (size_t high = range_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ranges[middle].last < id)
            low = middle + 1;
        else
            high = middle;
    }
    if (!id || low == range_count)
        return 0;
    return (uint32_t)(uintptr_t)map_get(&exceptions, id) ?: ranges[low].attempt;
}

static void assign_resource(uint64_t id, uint32_t attempt)
{
    if (!id || !attempt)
        return;
    outside_enter();
    map_take(&exceptions, id);
    map_put(&exceptions, id, (void *)(uintptr_t)attempt);
    outside_leave();
}

static void sample(void)
{
    uint64_t resource = in_promise_task ? 0 : (uint64_t)ids[RUNNING_ID];
    if (resource == sampled_resource) {
        add_range(current);
        return;
    }
    add_range(0);
    sampled_resource = resource;
    current = attempt_of_resource(resource);
    if (!current && resource) {
        current = attempt_of_resource((uint64_t)ids[TRIGGER_ID]);
        assign_resource(resource, current);
    }
}

bool lineage_is_following(void)
{
    return is_following;
}

uint32_t lineage_attempt(void)
{
    if (!is_following || !debugged)
        return 0;
    sample();
    return current;
}

void lineage_note_promise_task(bool is_running, uint32_t attempt)
{
    if (!is_following)
        return;
    sample();
    in_promise_task = is_running;
    sampled_resource = 0;
    current = attempt;
}

void lineage_switch(uint32_t attempt)
{
    if (!is_following || !debugged)
        return;
    sample();
    current = attempt;
    assign_resource(sampled_resource, attempt);
}

void lineage_note_event(uint64_t previous)
{
    lineage_attempt();
    while (next_switch < switch_count && switches[next_switch].event <= previous)
        lineage_switch((uint32_t)switches[next_switch++].attempt);
}
