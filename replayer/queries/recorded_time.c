#include "replayer/queries/recorded_time.h"

#include "base/json_read.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

enum { NS_PER_US = 1000, USUAL_INTERVAL_US = 500, MOST_PROFILE_SAMPLES = 500000 };

// The agent sends at most a few for each 100 microseconds of the run.
enum { MOST_CLOCK_SAMPLES = 1 << 25 };

void recorded_time_add_sample(clock_sample_list *clock, struct message response, const void *data)
{
    struct clock_sample sample;
    if (response.type != RESPONSE_CLOCK_SAMPLE || clock->count == MOST_CLOCK_SAMPLES)
        return;
    memcpy(&sample, data, sizeof sample);
    const struct clock_sample *last = clock->count ? &clock->items[clock->count - 1] : &sample;
    if (sample.work >= last->work && sample.recorded >= last->recorded)
        ARRAY_PUSH(clock, sample);
}

static double on_axis(const struct clock_sample *sample, bool recorded)
{
    return (double)(recorded ? sample->recorded : sample->work);
}

// `*next` becomes the first sample past `value`, or NULL if that is not between two samples.
static double convert(const clock_sample_list *clock, double value, bool from_recorded,
                      const struct clock_sample **next)
{
    size_t low = 0, high = clock->count;
    *next = NULL;
    if (!clock->count)
        return value;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (on_axis(&clock->items[middle], from_recorded) <= value)
            low = middle + 1;
        else
            high = middle;
    }
    const struct clock_sample *from = &clock->items[low ? low - 1 : 0];
    double pace = 1;
    if (low && low < clock->count) {
        *next = from + 1;
        pace = (on_axis(*next, !from_recorded) - on_axis(from, !from_recorded)) /
               (on_axis(*next, from_recorded) - on_axis(from, from_recorded));
    }
    return on_axis(from, !from_recorded) + (value - on_axis(from, from_recorded)) * pace;
}

double recorded_time_at(const clock_sample_list *clock, double work)
{
    const struct clock_sample *next;
    return convert(clock, work, false, &next);
}

static double work_at(const clock_sample_list *clock, double recorded, bool *idle)
{
    const struct clock_sample *next;
    double work = convert(clock, recorded, true, &next);
    *idle = next && next->ends_idling;
    return work;
}

static double number_member(const json_t *object, const char *name)
{
    return json_number_value(json_object_get(object, name));
}

// Gives the id of the node "(idle)", which it adds if there is none.
static json_t *add_idle_node(json_t *nodes)
{
    json_t *root = json_array_get(nodes, 0), *node;
    json_int_t id = 1;
    size_t index;
    json_array_foreach (nodes, index, node) {
        const char *name = string_member(json_object_get(node, "callFrame"), "functionName");
        if (text_is(name, "(idle)"))
            return json_object_get(node, "id");
        id = int_member(node, "id") < id ? id : int_member(node, "id") + 1;
    }
    node = json_pack("{sI s{ss ss ss si si}}", "id", id, "callFrame", "functionName", "(idle)",
                     "scriptId", "0", "url", "", "lineNumber", -1, "columnNumber", -1);
    json_array_append_new(nodes, node);
    if (!json_object_get(root, "children"))
        json_object_set_new(root, "children", json_array());
    json_array_append_new(json_object_get(root, "children"), json_integer(id));
    return json_object_get(node, "id");
}

// The counts that the profiler gave, for functions and for lines, are of its own samples.
static void count_hits(json_t *nodes, const json_t *samples)
{
    size_t count = json_array_size(nodes) + 1, index;
    json_int_t *hits = allocate(count * sizeof *hits);
    json_t *each;
    json_array_foreach (samples, index, each)
        hits[(size_t)json_integer_value(each) % count]++;
    json_array_foreach (nodes, index, each) {
        json_object_set_new(each, "hitCount",
                            json_integer(hits[(size_t)int_member(each, "id") % count]));
        json_object_del(each, "positionTicks");
    }
    free(hits);
}

// Goes forwards through the samples that a profiler took.
struct sample_walk {
    const json_t *deltas; // the work before each, in microseconds
    size_t count, index;
    double work; // of the one at `index`
};

static void walk_to_nearest(struct sample_walk *walk, double work)
{
    while (walk->index + 1 < walk->count) {
        double gap = json_number_value(json_array_get(walk->deltas, walk->index + 1)) * NS_PER_US;
        if (walk->work + gap / 2 > work)
            return;
        walk->index++;
        walk->work += gap;
    }
}

json_t *recorded_time_resample(const clock_sample_list *clock, const json_t *profile,
                               int interval_us)
{
    json_t *nodes = json_object_get(profile, "nodes");
    json_t *idle_id = add_idle_node(nodes);
    const json_t *taken = json_object_get(profile, "samples");
    struct sample_walk walk = {.deltas = json_object_get(profile, "timeDeltas"),
                               .count = json_array_size(taken)};
    walk.work = json_number_value(json_array_get(walk.deltas, 0)) * NS_PER_US;

    double all_work =
        (number_member(profile, "endTime") - number_member(profile, "startTime")) * NS_PER_US;
    double start = recorded_time_at(clock, 0);
    double duration = recorded_time_at(clock, all_work) - start;
    double interval = fmax(interval_us > 0 ? interval_us : USUAL_INTERVAL_US,
                           ceil(duration / MOST_PROFILE_SAMPLES / NS_PER_US));

    json_t *samples = json_array(), *deltas = json_array();
    json_t *delta = json_integer((json_int_t)interval);
    size_t count = 0;
    for (; count < MOST_PROFILE_SAMPLES && (double)count * interval * NS_PER_US <= duration;
         count++) {
        bool idle;
        double middle = start + ((double)count + 0.5) * interval * NS_PER_US;
        walk_to_nearest(&walk, work_at(clock, middle, &idle));
        json_array_append(samples,
                          idle || !walk.count ? idle_id : json_array_get(taken, walk.index));
        json_array_append_new(deltas, count ? json_incref(delta) : json_integer(0));
    }
    json_decref(delta);
    count_hits(nodes, samples);

    // DevTools show nothing of a profile that starts at 0.
    json_int_t start_us = (json_int_t)fmax(start / NS_PER_US, 1);
    return json_pack("{sO sI sI so so}", "nodes", nodes, "startTime", start_us, "endTime",
                     start_us + (json_int_t)((double)count * interval), "samples", samples,
                     "timeDeltas", deltas);
}
