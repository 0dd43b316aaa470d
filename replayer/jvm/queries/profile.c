// Makes a .cpuprofile out of a JVM's samples. Its threads ran one at a time, so one profile holds
// them all.
#include "replayer/jvm/queries/queries.h"
#include "replayer/queries/recorded_time.h"

#include <sys/param.h>
#include <uthash.h>
#include <xxhash.h>

enum { NS_PER_US = 1000, MOST_NODES = 1 << 22 };

// Every node of one method shares its `callFrame`, which gets its name at the end.
struct sampled_method {
    uint64_t id;
    json_t *frame;
    UT_hash_handle hh;
};

// A method, as it was called along one path from the root.
struct call_node {
    struct call_key {
        const json_t *parent;
        uint64_t method;
    } key;
    json_t *json;
    UT_hash_handle hh;
};

struct sampling {
    const struct recorded_sources *recorded;
    int process;
    json_t *nodes, *samples, *deltas;
    struct call_node *calls;
    struct sampled_method *methods, *next_to_name;
    int64_t last_us;
    clock_sample_list clock;
};

static json_t *frame_named(const char *name)
{
    return json_pack("{ss ss ss si si}", "functionName", name, "scriptId", "0", "url", "",
                     "lineNumber", -1, "columnNumber", -1);
}

// It takes `frame`.
static json_t *add_node(struct sampling *sampling, json_t *frame)
{
    json_t *node = json_pack("{si so s[]}", "id", (int)json_array_size(sampling->nodes) + 1,
                             "callFrame", frame, "children");
    json_array_append_new(sampling->nodes, node);
    return node;
}

static json_t *frame_of(struct sampling *sampling, uint64_t id)
{
    struct sampled_method *method;
    HASH_FIND(hh, sampling->methods, &id, sizeof id, method);
    if (!method) {
        method = allocate(sizeof *method);
        *method = (struct sampled_method){.id = id, .frame = frame_named("?")};
        HASH_ADD(hh, sampling->methods, id, sizeof method->id, method);
    }
    return json_incref(method->frame);
}

static json_t *child_of(struct sampling *sampling, json_t *parent, uint64_t method)
{
    struct call_key key = {.parent = parent, .method = method};
    unsigned hash = (unsigned)XXH3_64bits(&key, sizeof key);
    struct call_node *child;
    HASH_FIND_BYHASHVALUE(hh, sampling->calls, &key, sizeof key, hash, child);
    if (child)
        return child->json;
    if (json_array_size(sampling->nodes) == MOST_NODES)
        return parent;
    child = allocate(sizeof *child);
    *child = (struct call_node){.key = key, .json = add_node(sampling, frame_of(sampling, method))};
    HASH_ADD_BYHASHVALUE(hh, sampling->calls, key, sizeof key, hash, child);
    json_array_append(json_object_get(parent, "children"), json_object_get(child->json, "id"));
    return child->json;
}

// A sample has the ids of the methods on a stack, with the innermost first.
static void take_sample(void *context, struct message response, const void *data)
{
    struct sampling *sampling = context;
    recorded_time_add_sample(&sampling->clock, response, data);
    if (response.type != JVM_RESPONSE_SAMPLE)
        return;
    json_t *node = json_array_get(sampling->nodes, 0);
    for (size_t depth = response.size / sizeof(uint64_t); depth--;) {
        uint64_t method;
        memcpy(&method, (const char *)data + depth * sizeof method, sizeof method);
        node = child_of(sampling, node, method);
    }
    int64_t now = (int64_t)(response.nanoseconds / NS_PER_US);
    json_array_append(sampling->samples, json_object_get(node, "id"));
    json_array_append_new(sampling->deltas, json_integer(now - sampling->last_us));
    sampling->last_us = now;
}

static void take_name(void *context, struct message response, const void *data)
{
    struct sampling *sampling = context;
    struct sampled_method *method = sampling->next_to_name;
    if (response.type != JVM_RESPONSE_FRAME || !method)
        return;
    sampling->next_to_name = method->hh.next;
    char *url = jvm_query_source_url(sampling->recorded, sampling->process,
                                     jvm_response_text(response, data, 0, 1));
    json_object_update_new(method->frame,
                           json_pack("{so so si si}", "functionName",
                                     json_text(jvm_response_text(response, data, 0, 0)), "url",
                                     json_take_text(url), "lineNumber",
                                     (int)(response.line & INT32_MAX) - 1, "columnNumber", 0));
}

static bool name_methods(struct sampling *sampling, struct replica *replica, struct error *error)
{
    struct buffer ids = {0};
    for (struct sampled_method *method = sampling->methods; method; method = method->hh.next)
        buffer_append(&ids, &method->id, sizeof method->id);
    sampling->next_to_name = sampling->methods;
    bool done =
        jvm_request(replica, (struct message){.type = JVM_REQUEST_NAME, .size = (uint32_t)ids.size},
                    ids.data, (struct observer){.handle = take_name, .context = sampling}, error);
    free(ids.data);
    return done;
}

// `*found` stays as it is for no point.
static bool find_point(struct history *history, struct point point, struct jvm_point *found,
                       struct error *error)
{
    if (!point.process)
        return true;
    *found = point_to_jvm(point);
    return history_check_point(history, point, error);
}

static bool take_samples(struct sampling *sampling, struct history *history,
                         const struct profile_options *options, uint64_t end, struct error *error)
{
    struct jvm_point first = {.event = history_start(history)}, last = {.event = end};
    if (!find_point(history, options->from, &first, error) ||
        !find_point(history, options->until, &last, error))
        return false;
    if (last.event < first.event)
        return fail_as(error, ERROR_INVALID, "the profile would end before it starts");
    struct replica *replica =
        history_visit(history, (struct jvm_point){.event = first.event}, error);
    if (!replica)
        return false;
    struct message request = {.type = JVM_REQUEST_SAMPLE,
                              .run.until = last.event + (last.key != 0)};
    struct observer observer = {.handle = take_sample, .context = sampling};
    bool done = (is_at_end(replica) || jvm_request(replica, request, NULL, observer, error)) &&
                name_methods(sampling, replica, error);
    replica_free(replica);
    return done;
}

static json_t *finish_profile(const struct sampling *sampling, int interval_us)
{
    const clock_sample_list *clock = &sampling->clock;
    int64_t clock_us = clock->count ? clock->items[clock->count - 1].work / NS_PER_US + 1 : 0;
    json_t *taken = json_pack("{sO sO sO si sI}", "nodes", sampling->nodes, "samples",
                              sampling->samples, "timeDeltas", sampling->deltas, "startTime", 0,
                              "endTime", (json_int_t)MAX(clock_us, sampling->last_us));
    json_t *profile = recorded_time_resample(clock, taken, interval_us);
    json_decref(taken);
    return profile;
}

static void sampling_free(struct sampling *sampling)
{
    struct call_node *call = sampling->calls;
    struct sampled_method *method = sampling->methods;
    HASH_CLEAR(hh, sampling->calls);
    HASH_CLEAR(hh, sampling->methods);
    for (struct call_node *next; call; call = next) {
        next = call->hh.next;
        free(call);
    }
    for (struct sampled_method *next; method; method = next) {
        next = method->hh.next;
        json_decref(method->frame);
        free(method);
    }
    json_decref(sampling->nodes);
    json_decref(sampling->samples);
    json_decref(sampling->deltas);
    free(sampling->clock.items);
}

static json_t *take_profile(struct history *history, int process,
                            const struct profile_options *options, uint64_t end,
                            struct error *error)
{
    struct sampling sampling = {.recorded = options->recorded,
                                .process = process,
                                .nodes = json_array(),
                                .samples = json_array(),
                                .deltas = json_array()};
    add_node(&sampling, frame_named("(root)"));
    bool done = take_samples(&sampling, history, options, end, error);
    json_t *profile = done ? finish_profile(&sampling, options->interval_us) : NULL;
    sampling_free(&sampling);
    return profile;
}

// A process that has diverged cannot name the methods of its samples, so another stops before that.
json_t *jvm_query_profile(struct timeline *timeline, const struct profile_options *options,
                          struct error *error)
{
    struct history *history = history_open_on(timeline, options->interrupt);
    int process = timeline_process(timeline)->id;
    uint64_t end = END_OF_TIME;
    json_t *profile = take_profile(history, process, options, end, error);
    if (!profile && !options->until.process && history_ends_early(history, error, &end))
        profile = take_profile(history, process, options, end, error);
    history_close(history);
    return profile;
}
