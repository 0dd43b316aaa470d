// V8 samples the replay at intervals of work. A profile wants them at even intervals of the
// recorded time, so each of those gets the nearest sample, or else is idle.
#include "server/queries/target.h"
#include "server/queries/times.h"

#include <math.h>

enum { NS_PER_US = 1000, FINEST_US = 500, MOST_SAMPLES = 500000 };

static bool start_profiler(void *anchors, struct replica *scout, enum purpose purpose,
                           struct error *error)
{
    (void)purpose;
    ((anchor_list *)anchors)->count = 0;
    return inspector_tell(scout, "{\"id\":0,\"method\":\"Profiler.enable\"}", error) &&
           inspector_tell(scout, "{\"id\":0,\"method\":\"Profiler.start\"}", error);
}

static void hear_anchor(void *anchors, struct message response, const void *data)
{
    anchors_hear(anchors, response, data);
}

static double number_member(const json_t *object, const char *name)
{
    return json_number_value(json_object_get(object, name));
}

// Gives its id.
static json_t *add_idle_node(json_t *nodes)
{
    json_t *root = json_array_get(nodes, 0), *node;
    json_int_t id = 1;
    size_t index;
    json_array_foreach (nodes, index, node) {
        const char *name = string_member(json_object_get(node, "callFrame"), "functionName");
        if (name && !strcmp(name, "(idle)"))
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

// V8's counts, for functions and for lines, are of its own samples.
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

json_t *resample_profile(const json_t *profile, const anchor_list *anchors)
{
    json_t *nodes = json_object_get(profile, "nodes"), *idle_id = add_idle_node(nodes);
    const json_t *taken = json_object_get(profile, "samples"),
                 *gaps = json_object_get(profile, "timeDeltas");
    double all_work =
        (number_member(profile, "endTime") - number_member(profile, "startTime")) * NS_PER_US;
    double start = recorded_time(anchors, 0), duration = recorded_time(anchors, all_work) - start;
    double interval = fmax(FINEST_US, ceil(duration / MOST_SAMPLES / NS_PER_US));
    json_t *samples = json_array(), *deltas = json_array(),
           *delta = json_integer((json_int_t)interval);
    size_t nearest = 0, count = 0;
    double its_work = json_number_value(json_array_get(gaps, 0)) * NS_PER_US;
    for (; count < MOST_SAMPLES && (double)count * interval * NS_PER_US <= duration; count++) {
        bool idle;
        double work = work_at(anchors, start + ((double)count + 0.5) * interval * NS_PER_US, &idle);
        for (double gap; nearest + 1 < json_array_size(taken); nearest++, its_work += gap)
            if (its_work +
                    (gap = json_number_value(json_array_get(gaps, nearest + 1)) * NS_PER_US) / 2 >
                work)
                break;
        json_array_append(
            samples, idle || !json_array_size(taken) ? idle_id : json_array_get(taken, nearest));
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

json_t *take_profile(struct cursor *cursor, struct position from, struct position until,
                     struct error *error)
{
    anchor_list anchors = {0};
    struct conversation scout = {.error = error};
    scout.replica = cursor_sample(cursor, from, until, start_profiler,
                                  (struct observer){hear_anchor, &anchors}, error);
    const json_t *taken = json_object_get(converse(&scout, "Profiler.stop", NULL), "profile");
    json_t *profile =
        json_array_size(json_object_get(taken, "nodes")) ? resample_profile(taken, &anchors) : NULL;
    if (conversation_end(&scout) && !profile)
        fail(error, "V8's profiler gave no profile");
    free(anchors.items);
    return profile;
}

static void map_to_sources(const struct strand *strand, const json_t *nodes)
{
    json_t *node;
    size_t index;
    json_array_foreach (nodes, index, node) {
        json_t *frame = json_object_get(node, "callFrame");
        struct source_spot place =
            code_original(scripts_code(&strand->scripts, inspector_location(frame).script),
                          inspector_spot(frame));
        if (place.source.original != OWN_TEXT)
            json_object_update_new(
                frame, json_pack("{so si si}", "url", json_text(source_url(place.source)),
                                 "lineNumber", place.spot.line, "columnNumber", place.spot.column));
    }
}

json_t *answer_profile(const struct question *question, const char *from, const char *until,
                       struct error *error)
{
    struct strand strand = strand_of(question, question->process, question->thread);
    struct cursor_stop first = {0}, last = {0};
    json_t *profile = strand_open(&strand, NULL, NULL, error) &&
                              strand_go_to(&strand, from, &first, error) &&
                              strand_go_to(&strand, until, &last, error)
                          ? take_profile(strand.cursor, first.position, last.position, error)
                          : NULL;
    map_to_sources(&strand, json_object_get(profile, "nodes"));
    replica_free(first.replica);
    replica_free(last.replica);
    strand_close(&strand);
    return profile;
}

json_t *rank_functions(const json_t *profile)
{
    double all_ms =
        (number_member(profile, "endTime") - number_member(profile, "startTime")) / 1000;
    json_t *rows = json_object(), *node;
    size_t index;
    json_array_foreach (json_object_get(profile, "nodes"), index, node) {
        const json_t *frame = json_object_get(node, "callFrame");
        const char *name = string_member(frame, "functionName"), *url = string_member(frame, "url");
        if (!name || !url || !int_member(node, "hitCount"))
            continue;
        struct spot spot = inspector_spot(frame);
        char *key = format_text("%d %d %s %s", spot.line, spot.column, name, url);
        double share = number_member(json_object_get(rows, key), "share") +
                       number_member(node, "hitCount") /
                           (double)json_array_size(json_object_get(profile, "samples"));
        json_object_set_new(rows, key,
                            json_pack("{ss ss si sf sf}", "function", *name ? name : "(anonymous)",
                                      "url", url, "line", spot.line + 1, "share", share, "ms",
                                      share * all_ms));
        free(key);
    }
    return ranked_by(rows, "share");
}
