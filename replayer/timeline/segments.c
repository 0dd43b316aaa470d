// What users can learn from the segments that the first pass has published.
#include "replayer/timeline/state.h"
#include "store/event.h"

#include <stdlib.h>
#include <string.h>

// Before there is a segment to tell the pace, a tick of a fine clock is taken to be this long.
static const double guessed_tick_ms = 1e-6;

void segment_note_event(struct segment *segment, struct timeline_event *last,
                        struct timeline_event event)
{
    if (event.event <= last->event || event.tick < last->tick)
        return;
    uint8_t bytes[2 * VARINT_MAX_SIZE];
    uint8_t *end = encode_varint(bytes, event.event - last->event);
    end = encode_varint(end, event.tick - last->tick);
    buffer_append(&segment->event_ticks, bytes, (size_t)(end - bytes));
    *last = event;
}

struct timeline_event segment_cut(struct segment *segment, uint64_t tick)
{
    struct timeline_event last = segment->event_before;
    const uint8_t *index = segment->event_ticks.data;
    struct decoder decoder = {.at = index, .end = index ? index + segment->event_ticks.size : NULL};
    segment->event_ticks.size = 0;
    while (decoder.at != decoder.end) {
        struct timeline_event next = last;
        next.event += decode_varint(&decoder);
        next.tick += decode_varint(&decoder);
        if (next.tick > tick)
            break;
        last = next;
        segment->event_ticks.size = (size_t)(decoder.at - index);
    }
    return last;
}

void segment_free(struct segment *segment)
{
    free(segment->shown.events.data);
    free(segment->shown.details);
    free(segment->event_ticks.data);
    free(segment);
}

// Past the last segment, it guesses by the pace so far.
double segments_time_at(const struct timeline *timeline, uint64_t tick)
{
    uint64_t from = 0;
    double from_ms = 0;
    for (const struct pass_segment *segment = (const void *)timeline->first_segment; segment;
         segment = segment->next) {
        uint64_t until = segment->last_tick + 1;
        if (until >= tick && until > from)
            return from_ms +
                   (segment->end_ms - from_ms) * (double)(tick - from) / (double)(until - from);
        from = until;
        from_ms = segment->end_ms;
    }
    return (double)tick * (from ? from_ms / (double)from : guessed_tick_ms);
}

static struct first_pass_state state_of(const struct timeline *timeline)
{
    const struct pass_segment *last = (const void *)timeline->last_segment;
    return (struct first_pass_state){
        .first = (const void *)timeline->first_segment,
        .last = last,
        .last_tick = last ? last->last_tick : timeline->early_end ?: timeline->start.tick,
        .last_event = last ? last->last_event : 0,
        .is_over = timeline->pass_is_over,
        .is_empty = timeline->is_empty,
        .error = timeline->pass_error,
    };
}

struct first_pass_state timeline_first_pass(struct timeline *timeline)
{
    pthread_mutex_lock(&timeline->lock);
    struct first_pass_state state = state_of(timeline);
    pthread_mutex_unlock(&timeline->lock);
    return state;
}

static bool await_pass(struct timeline *timeline, uint64_t tick, uint64_t event, int interrupt,
                       struct error *error)
{
    bool fine = true;
    pthread_mutex_lock(&timeline->lock);
    while (fine) {
        struct first_pass_state state = state_of(timeline);
        if (state.is_over || (state.last && state.last_tick >= tick && state.last_event >= event))
            break;
        fine = timeline_wait(timeline, interrupt, error);
    }
    pthread_mutex_unlock(&timeline->lock);
    return fine;
}

bool timeline_await_tick(struct timeline *timeline, uint64_t tick, int interrupt,
                         struct error *error)
{
    if (!await_pass(timeline, tick, 0, interrupt, error))
        return false;
    struct first_pass_state state = timeline_first_pass(timeline);
    if (state.last_tick || !timeline->ops->needs_first_pass)
        return true;
    if (!state.error)
        return timeline->ops->fail_empty(timeline->process, error);
    *error = *state.error;
    return false;
}

bool timeline_await_event(struct timeline *timeline, uint64_t event, int interrupt,
                          struct error *error)
{
    return await_pass(timeline, 0, event, interrupt, error);
}

static void hand_over(const struct buffer *events, struct observer observer)
{
    for (size_t at = 0; at < events->size;) {
        struct message response;
        memcpy(&response, events->data + at, sizeof response);
        at += sizeof response;
        observer.handle(observer.context, response, events->data + at);
        at += response.size + 1;
    }
}

bool timeline_take_events(struct timeline *timeline, struct timeline_bookmark *bookmark,
                          struct observer observer)
{
    struct first_pass_state state = timeline_first_pass(timeline);
    bool had_any = false;
    while (bookmark->taken != state.last) {
        bookmark->taken = bookmark->taken ? bookmark->taken->next : state.first;
        had_any |= bookmark->taken->events.size > 0;
        hand_over(&bookmark->taken->events, observer);
    }
    bookmark->has_all_events = state.is_over;
    return had_any;
}

struct replica *timeline_copy_latest(struct timeline *timeline, int interrupt, struct error *error)
{
    // On a fine clock, a checkpoint in the middle of the last tick reaches only the next.
    uint64_t last_tick = timeline_first_pass(timeline).last_tick;
    uint64_t reach = last_tick + timeline_has_fine_clock(timeline);
    struct replica *latest = checkpoints_copy(timeline, reach, interrupt, error).replica;
    if (!latest || replica_status(latest).tick >= last_tick)
        return latest;
    replica_free(latest); // The checkpoint that was there has been dropped or killed.
    return timeline_run_to(timeline, last_tick, interrupt, NULL, error);
}

// Gives the last event up to `event`, or with `looks_ahead` the first from there on.
static struct timeline_event find_event(struct timeline *timeline, uint64_t event, bool looks_ahead)
{
    struct first_pass_state state = timeline_first_pass(timeline);
    const struct pass_segment *shown = state.first;
    while (shown != state.last && shown->last_event < event)
        shown = shown->next;
    struct timeline_event found = {0};
    if (!shown)
        return found;

    const struct segment *segment = (const void *)shown;
    const uint8_t *index = segment->event_ticks.data;
    struct decoder decoder = {.at = index, .end = index ? index + segment->event_ticks.size : NULL};
    for (struct timeline_event next = segment->event_before; next.event <= event;) {
        found = next;
        if (decoder.at == decoder.end)
            break;
        next.event += decode_varint(&decoder);
        next.tick += decode_varint(&decoder);
        if (looks_ahead && next.event >= event)
            return next;
    }
    return looks_ahead ? (struct timeline_event){0} : found;
}

struct timeline_event timeline_find_event(struct timeline *timeline, uint64_t event)
{
    return find_event(timeline, event, false);
}

struct timeline_event timeline_find_next_event(struct timeline *timeline, uint64_t event)
{
    return find_event(timeline, event + 1, true);
}

uint64_t timeline_event_near(struct timeline *timeline, uint64_t tick)
{
    const struct pass_segment *segment = timeline_first_pass(timeline).last;
    while (segment && segment->previous && segment->last_tick >= tick)
        segment = segment->previous;
    return segment ? segment->last_event : 0;
}
