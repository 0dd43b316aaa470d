#include "replayer/node/search/course.h"

static uint64_t start_of(const struct course *course, size_t leg)
{
    return leg ? course->legs.items[leg - 1].until - 1 : 0;
}

// One more than there are stands for what the pass has yet to come to.
static uint64_t end_of(const struct course *course, size_t leg)
{
    return leg < course->legs.count ? course->legs.items[leg].until : END_OF_TIME;
}

static bool may_hold(const struct course *course, size_t leg, const struct activity *wanted)
{
    if (leg == course->legs.count)
        return !course->over || course->trouble;
    const struct activity *happened = course->legs.items[leg].activity;
    uint64_t common = !happened || !wanted;
    for (size_t i = 0; !common && i < COUNT_OF(wanted->words); i++)
        common = happened->words[i] & wanted->words[i];
    return common;
}

uint64_t course_skip_back(struct course *course, const struct activity *wanted, uint64_t from,
                          uint64_t until)
{
    uint64_t end = 0;
    pthread_mutex_lock(&course->lock);
    for (size_t leg = course->legs.count + 1; !end && leg-- && end_of(course, leg) > from;)
        if (start_of(course, leg) < until && may_hold(course, leg, wanted))
            end = end_of(course, leg);
    pthread_mutex_unlock(&course->lock);
    return !end ? from : end < until ? end : until;
}

uint64_t course_skip_forward(struct course *course, const struct activity *wanted, uint64_t from,
                             uint64_t until)
{
    uint64_t start = until;
    pthread_mutex_lock(&course->lock);
    for (size_t leg = 0; leg <= course->legs.count && start_of(course, leg) < start; leg++)
        if (end_of(course, leg) > from && may_hold(course, leg, wanted))
            start = start_of(course, leg);
    pthread_mutex_unlock(&course->lock);
    return start > from ? start : from;
}

// Past the last leg, it guesses by the pace so far.
double course_time_at(const struct course *course, uint64_t block)
{
    struct leg before = {0};
    ARRAY_EACH (leg, &course->legs) {
        if (leg->until >= block && leg->until > before.until)
            return before.end_ms + (leg->end_ms - before.end_ms) * (double)(block - before.until) /
                                       (double)(leg->until - before.until);
        before = *leg;
    }
    return before.until ? before.end_ms * (double)block / (double)before.until
                        : (double)block * 1e-6;
}

struct replica_status course_place_of(const struct course *course, uint64_t event)
{
    struct replica_status at = {0};
    ARRAY_EACH (leg, &course->legs) {
        if (leg->last_event < event && leg < course->legs.items + course->legs.count - 1)
            continue;
        struct decoder decoder = {leg->events.data, leg->events.data + leg->events.size};
        for (struct replica_status next = leg->before; next.event <= event;) {
            at = next;
            if (decoder.at == decoder.end)
                break;
            next.event += decode_varint(&decoder);
            next.event_tick += decode_varint(&decoder);
        }
        break;
    }
    return at;
}

uint64_t course_event_near(const struct course *course, uint64_t block)
{
    uint64_t event = 0;
    ARRAY_EACH (leg, &course->legs)
        if (!event || leg->until <= block)
            event = leg->last_event;
    return event;
}
