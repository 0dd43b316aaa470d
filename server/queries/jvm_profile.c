// Makes a profile like V8's out of a JVM's samples. Its threads ran one at a time, so one profile
// holds them all.
#include "base/json_text.h"
#include "server/queries/jvm.h"
#include "server/queries/times.h"

#include <stdlib.h>

enum { NS_PER_US = 1000, MOST_NODES = 1 << 22 };

struct sampling {
    const struct question *question;
    json_t *nodes, *samples, *deltas;
    json_t *children; // by their parent's id and their method
    json_t *frames;   // by method
    ARRAY(uint64_t) methods;
    size_t named;
    int64_t last_us;
    anchor_list anchors;
};

static json_t *frame_named(const char *name)
{
    return json_pack("{ss ss ss si si}", "functionName", name, "scriptId", "0", "url", "",
                     "lineNumber", -1, "columnNumber", -1);
}

static json_t *frame_of(struct sampling *sampling, uint64_t method)
{
    json_t *frame = json_object_getn(sampling->frames, (const char *)&method, sizeof method);
    if (!frame) {
        ARRAY_PUSH(&sampling->methods, method);
        json_object_setn_new_nocheck(sampling->frames, (const char *)&method, sizeof method,
                                     frame = frame_named("?"));
    }
    return frame;
}

static json_t *add_node(struct sampling *sampling, json_t *frame)
{
    json_t *node = json_pack("{si sO s[]}", "id", (int)json_array_size(sampling->nodes) + 1,
                             "callFrame", frame, "children");
    json_array_append_new(sampling->nodes, node);
    return node;
}

static json_t *child_of(struct sampling *sampling, json_t *parent, uint64_t method)
{
    const uint64_t key[] = {(uintptr_t)parent, method};
    json_t *child = json_object_getn(sampling->children, (const char *)key, sizeof key);
    if (child || json_array_size(sampling->nodes) == MOST_NODES)
        return child ? child : parent;
    child = add_node(sampling, frame_of(sampling, method));
    json_object_setn_nocheck(sampling->children, (const char *)key, sizeof key, child);
    json_array_append(json_object_get(parent, "children"), json_object_get(child, "id"));
    return child;
}

static void hear_sample(void *context, struct message response, const void *data)
{
    struct sampling *sampling = context;
    anchors_hear(&sampling->anchors, response, data);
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

static void hear_name(void *context, struct message response, const void *data)
{
    struct sampling *sampling = context;
    if (response.type != JVM_RESPONSE_FRAME || sampling->named >= sampling->methods.count)
        return;
    char *url = jvm_source_url(sampling->question, jvm_response_text(response, data, 0, 1));
    json_object_update_new(frame_of(sampling, sampling->methods.items[sampling->named++]),
                           json_pack("{so so si si}", "functionName",
                                     json_text(jvm_response_text(response, data, 0, 0)), "url",
                                     json_take_text(url), "lineNumber",
                                     (int)(response.line & INT32_MAX) - 1, "columnNumber", 0));
}

static bool take_samples(struct history *history, const char *from, const char *until,
                         struct sampling *sampling, struct error *error)
{
    struct jvm_point first = history_point(history, from), last = history_point(history, until);
    if ((point_of(from).process && !history_check_point(history, point_of(from), error)) ||
        (point_of(until).process && !history_check_point(history, point_of(until), error)))
        return false;
    if (last.event < first.event)
        return fail(error, "the profile would end before it starts");
    struct replica *scout = history_visit(history, (struct jvm_point){first.event}, error);
    bool fine = scout &&
                (is_at_end(scout) ||
                 jvm_request(scout,
                             (struct message){.type = JVM_REQUEST_SAMPLE,
                                              .run.until = last.event + (last.key != 0)},
                             NULL, (struct observer){hear_sample, sampling}, error)) &&
                jvm_request(scout,
                            (struct message){JVM_REQUEST_NAME, (uint32_t)(sampling->methods.count *
                                                                          sizeof(uint64_t))},
                            sampling->methods.items, (struct observer){hear_name, sampling}, error);
    replica_free(scout);
    return fine;
}

json_t *answer_jvm_profile(const struct question *question, const char *from, const char *until,
                           struct error *error)
{
    struct sampling sampling = {.question = question,
                                .nodes = json_array(),
                                .samples = json_array(),
                                .deltas = json_array(),
                                .children = json_object(),
                                .frames = json_object()};
    json_decref(json_object_get(add_node(&sampling, frame_named("(root)")), "callFrame"));
    struct history *history =
        history_open(question->recorded.reader, jvm_in_question(question), error);
    bool fine = history && take_samples(history, from, until, &sampling, error);
    history_close(history);
    const anchor_list *anchors = &sampling.anchors;
    int64_t last_anchor_us =
        anchors->count ? anchors->items[anchors->count - 1].work / NS_PER_US + 1 : 0;
    json_t *taken = json_pack(
        "{so so so si sI}", "nodes", sampling.nodes, "samples", sampling.samples, "timeDeltas",
        sampling.deltas, "startTime", 0, "endTime",
        (json_int_t)(last_anchor_us > sampling.last_us ? last_anchor_us : sampling.last_us));
    json_t *profile = fine ? resample_profile(taken, anchors) : NULL;
    json_decref(taken);
    json_decref(sampling.children);
    json_decref(sampling.frames);
    free(sampling.methods.items);
    free(sampling.anchors.items);
    return profile;
}
