// Takes the ids of objects from their anchors to another point, the *goal*.
//
// One process runs through the anchors and the goal, in the order of time. At each anchor it
// follows the paths, and then holds those objects. At the goal it forks, if any anchor is still
// ahead. The fork stays, and is the result. The other runs on as a *scout*, and says at which
// addresses the objects that it finds were at the time of the fork. One that had none did not exist
// yet.
//
// A collection changes addresses. If the scout makes one, the tour is made again, and the scout
// then first takes note of every instance of those objects' classes.
#include "base/clock.h"
#include "replayer/jvm/target/jdwp.h"

#include <sys/param.h>

// Over more events than these, a collection is likely enough to take note at the first try.
enum { MOST_EVENTS_UNTRACKED = 64 };

static void take_reply(void *reply, struct message response, const void *data)
{
    if (reply && response.type == JVM_RESPONSE_REPLY)
        buffer_append(reply, data, response.size);
}

bool jdwp_carry(struct replica *copy, enum carry_command command, struct wire in,
                struct buffer *reply, struct error *error)
{
    struct message request = {
        .type = JVM_REQUEST_CARRY, .size = (uint32_t)wire_left(in), .inspect.command = command};
    return jvm_request(copy, request, in.at,
                       (struct observer){.handle = take_reply, .context = reply}, error);
}

bool jdwp_carry_between(struct replica *from, struct replica *to, bool *has_lost_any,
                        struct error *error)
{
    struct buffer reply = {0};
    bool fine = jdwp_carry(from, CARRY_LIST_ADDRESSES, (struct wire){0}, &reply, error);
    struct wire addresses = wire_of(reply);
    bool has_lost = wire_number(&addresses, 1);
    if (has_lost_any)
        *has_lost_any = has_lost;
    fine = fine && jdwp_carry(to, CARRY_FOLLOW_ADDRESSES, addresses, NULL, error);
    free(reply.data);
    return fine;
}

struct tour {
    const known_object_list *objects;
    struct jvm_point goal;
    point_list ahead; // the anchors and the goal, by event
    bool tracks_classes;
    struct replica *runner, *result;
};

// At an event itself, the ordinal only names a thread.
static struct jvm_point moment_of(struct jvm_point point)
{
    return point.key ? point : (struct jvm_point){.event = point.event};
}

static struct jvm_point *find_ahead(const struct tour *tour, struct jvm_point point)
{
    ARRAY_EACH (each, &tour->ahead)
        if (is_same_point(*each, moment_of(point)))
            return each;
    return NULL;
}

static int compare_moments(const void *left, const void *right)
{
    const struct jvm_point *a = left, *b = right;
    return a->event != b->event ? (a->event > b->event) - (a->event < b->event)
                                : (a->key > b->key) - (a->key < b->key);
}

static void list_points(struct tour *tour)
{
    ARRAY_PUSH(&tour->ahead, moment_of(tour->goal));
    ARRAY_EACH (object, tour->objects)
        if (!find_ahead(tour, (*object)->anchor))
            ARRAY_PUSH(&tour->ahead, moment_of((*object)->anchor));
    qsort(tour->ahead.items, tour->ahead.count, sizeof *tour->ahead.items, compare_moments);
}

static bool follow_paths(struct tour *tour, struct jvm_point point, struct error *error)
{
    struct wire_writer paths;
    wire_writer_open(&paths);
    ARRAY_EACH (object, tour->objects) {
        if (!is_same_point(moment_of((*object)->anchor), point))
            continue;
        put_id(paths.file, (*object)->id);
        put_block(paths.file, wire_of((*object)->path));
    }
    struct wire data = wire_written(&paths);
    bool fine = !wire_left(data) || jdwp_carry(tour->runner, CARRY_FOLLOW_PATHS, data, NULL, error);
    wire_writer_close(&paths);
    return fine;
}

static bool track_classes(struct tour *tour, struct error *error)
{
    struct hash_map listed = {0};
    struct wire_writer classes;
    wire_writer_open(&classes);
    ARRAY_EACH (object, tour->objects) {
        struct wire path = wire_of((*object)->path);
        uint64_t class = wire_id(&path);
        if (!find_ahead(tour, (*object)->anchor) || hash_map_find(&listed, &class, sizeof class))
            continue;
        hash_map_set(&listed, &class, sizeof class, 0);
        put_id(classes.file, class);
    }
    bool fine = jdwp_carry(tour->runner, CARRY_MARK, wire_written(&classes), NULL, error);
    wire_writer_close(&classes);
    hash_map_free(&listed);
    return fine;
}

static bool arrive(struct tour *tour, struct jvm_point point, struct error *error)
{
    struct jvm_point *listed = find_ahead(tour, point);
    if (!listed)
        return fail(error, "a replay has stopped where it was not sent");
    ARRAY_REMOVE(&tour->ahead, listed);
    if (!follow_paths(tour, point, error))
        return false;
    if (!is_same_point(point, moment_of(tour->goal)) || !tour->ahead.count)
        return true;
    if (!jdwp_carry(tour->runner, CARRY_MARK, (struct wire){0}, NULL, error))
        return false;
    tour->result = replica_fork(tour->runner, error);
    tour->tracks_classes |=
        tour->ahead.items[tour->ahead.count - 1].event - point.event > MOST_EVENTS_UNTRACKED;
    return tour->result && (!tour->tracks_classes || track_classes(tour, error));
}

// The runner is at the event of the first points ahead, and all of those have keys.
static bool visit_hits(struct tour *tour, struct error *error)
{
    size_t count = 1;
    while (count < tour->ahead.count && tour->ahead.items[count].event == tour->ahead.items->event)
        count++;
    struct message request = {.type = JVM_REQUEST_TOUR,
                              .size = (uint32_t)(count * sizeof(struct jvm_point))};
    bool fine = true;
    for (; fine && count; count--, request.size = 0) {
        struct buffer reply = {0};
        struct jvm_point point = {0};
        fine = jvm_request(tour->runner, request, tour->ahead.items,
                           (struct observer){.handle = take_reply, .context = &reply}, error);
        if (reply.size == sizeof point)
            memcpy(&point, reply.data, sizeof point);
        free(reply.data);
        fine = fine && arrive(tour, point, error);
    }
    return fine;
}

// A JVM cannot park at every event, so it may come to a later one than the goal's.
static bool visit_next(struct tour *tour, struct error *error)
{
    struct jvm_point next = *tour->ahead.items;
    struct replica *runner = tour->runner;
    if (!is_at_end(runner) && replica_status(runner).event < next.event &&
        !jvm_request(runner, (struct message){.type = JVM_REQUEST_RUN, .run.until = next.event},
                     NULL, (struct observer){0}, error))
        return false;
    bool is_there = replica_status(runner).event == next.event;
    if (next.key && is_there && !is_at_end(runner))
        return visit_hits(tour, error);
    if (!next.key && (is_there || is_same_point(next, moment_of(tour->goal))))
        return arrive(tour, next, error);
    return fail(error, "a replay has passed the point that it was sent to");
}

static struct replica *try_tour(struct history *history, struct tour *tour, int64_t deadline_ms,
                                bool *has_lost_any, struct error *error)
{
    list_points(tour);
    tour->runner =
        history_visit(history, (struct jvm_point){.event = tour->ahead.items->event}, error);
    bool fine = tour->runner;
    if (fine && deadline_ms)
        replica_limit_time(tour->runner, MAX(deadline_ms - steady_ms(), 1));
    while (fine && tour->ahead.count)
        fine = visit_next(tour, error);
    ARRAY_FREE(&tour->ahead);

    struct replica *result = tour->result ?: tour->runner;
    if (result)
        replica_limit_time(result, 0);
    if (tour->result) {
        fine = fine && jdwp_carry_between(tour->runner, result, has_lost_any, error);
        replica_free(tour->runner);
    }
    if (fine && (tour->goal.key || jvm_reach(result, tour->goal, error)))
        return result;
    replica_free(result);
    return NULL;
}

struct replica *jdwp_tour(struct history *history, const known_object_list *objects,
                          struct jvm_point goal, int64_t milliseconds, struct error *error)
{
    int64_t deadline_ms = milliseconds ? steady_ms() + milliseconds : 0;
    struct tour tour = {.objects = objects, .goal = goal};
    bool has_lost_any = false;
    struct replica *result = try_tour(history, &tour, deadline_ms, &has_lost_any, error);
    if (!result || !has_lost_any)
        return result;
    replica_free(result);
    tour = (struct tour){.objects = objects, .goal = goal, .tracks_classes = true};
    return try_tour(history, &tour, deadline_ms, NULL, error);
}
