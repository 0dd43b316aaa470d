// Runs V8's profiler in a replay, and brings its samples to the recorded time.
#include "replayer/node/queries/queries.h"
#include "replayer/queries/recorded_time.h"

// The replay may have to start over, and then so does its clock.
static bool start_profiler(void *context, struct replica *replica, enum purpose purpose,
                           struct error *error)
{
    (void)purpose;
    clock_sample_list *clock = context;
    clock->count = 0;
    return inspector_tell(replica, "{\"id\":0,\"method\":\"Profiler.enable\"}", error) &&
           inspector_tell(replica, "{\"id\":0,\"method\":\"Profiler.start\"}", error);
}

static void take_clock_sample(void *clock, struct message response, const void *data)
{
    recorded_time_add_sample(clock, response, data);
}

static json_t *profile_between(struct cursor *cursor, struct position from, struct position until,
                               int interval_us, struct error *error)
{
    clock_sample_list clock = {0};
    struct observer observer = {.handle = take_clock_sample, .context = &clock};
    struct conversation profiler = {
        .replica = cursor_sample(cursor, from, until, start_profiler, observer, error),
        .error = error};
    const json_t *taken =
        json_object_get(conversation_ask(&profiler, "Profiler.stop", NULL), "profile");
    json_t *profile = NULL;
    if (json_array_size(json_object_get(taken, "nodes")))
        profile = recorded_time_resample(&clock, taken, interval_us);
    if (conversation_end(&profiler) && !profile)
        fail(error, "V8's profiler gave no profile");
    free(clock.items);
    return profile;
}

// `edge` is the move that stands for no point.
static bool find_position(struct cursor *cursor, struct point point, enum cursor_move_kind edge,
                          struct position *position, struct error *error)
{
    if (point_is_test(point))
        return cursor_find_test_bound(cursor, point, position, error);
    if (point.process)
        return cursor_find_point(cursor, point, position, error);
    struct cursor_stop stop = {0};
    bool found = cursor_plan(cursor, &(struct cursor_move){.kind = edge}, &stop, error);
    replica_free(stop.replica);
    *position = stop.position;
    return found;
}

json_t *node_query_profile(struct timeline *timeline, const struct profile_options *options,
                           struct error *error)
{
    struct cursor *cursor =
        cursor_open_on(timeline, (struct cursor_client){.interrupt = options->interrupt});
    struct position from, until;
    json_t *profile = NULL;
    if (find_position(cursor, options->from, TO_START, &from, error) &&
        find_position(cursor, options->until, TO_END, &until, error))
        profile = profile_between(cursor, from, until, options->interval_us, error);
    cursor_close(cursor);
    return profile;
}
