#include "server/queries/times.h"

#include <string.h>

// The agent sends at most a few for each 100 microseconds of the run.
enum { MOST_ANCHORS = 1 << 25 };

void anchors_hear(anchor_list *anchors, struct message response, const void *data)
{
    struct anchor anchor;
    if (response.type != RESPONSE_ANCHOR || anchors->count == MOST_ANCHORS)
        return;
    memcpy(&anchor, data, sizeof anchor);
    const struct anchor *last = anchors->count ? &anchors->items[anchors->count - 1] : &anchor;
    if (anchor.work >= last->work && anchor.recorded >= last->recorded)
        ARRAY_PUSH(anchors, anchor);
}

static double on_axis(const struct anchor *anchor, bool recorded)
{
    return (double)(recorded ? anchor->recorded : anchor->work);
}

// `*next` is the first anchor past `value`, or NULL if that is not between two.
static double convert(const anchor_list *anchors, double value, bool from_recorded,
                      const struct anchor **next)
{
    size_t low = 0, high = anchors->count;
    *next = NULL;
    if (!anchors->count)
        return value;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (on_axis(&anchors->items[middle], from_recorded) <= value)
            low = middle + 1;
        else
            high = middle;
    }
    const struct anchor *from = &anchors->items[low ? low - 1 : 0];
    double pace = 1;
    if (low && low < anchors->count) {
        *next = from + 1;
        pace = (on_axis(*next, !from_recorded) - on_axis(from, !from_recorded)) /
               (on_axis(*next, from_recorded) - on_axis(from, from_recorded));
    }
    return on_axis(from, !from_recorded) + (value - on_axis(from, from_recorded)) * pace;
}

double recorded_time(const anchor_list *anchors, double work)
{
    const struct anchor *next;
    return convert(anchors, work, false, &next);
}

double work_at(const anchor_list *anchors, double recorded, bool *idle)
{
    const struct anchor *next;
    double work = convert(anchors, recorded, true, &next);
    *idle = next && next->ends_idling;
    return work;
}
