// The event that tells of a pause. Besides the frames of one thread, it has the `threads`.
#include "base/json_text.h"
#include "server/jvm/jvm.h"

#include <stdlib.h>

struct listing {
    struct session *session;
    json_t *threads;
};

static json_t *scope_of(const char *type, const char *name, const char *frame, int first)
{
    return json_pack("{ss ss* s{ss ss ss so}}", "type", type, "name", name, "object", "type",
                     "object", "className", "Object", "description", "Object", "objectId",
                     json_sprintf("frame:%s:%d", frame, first));
}

static json_t *describe_frame(struct session *session, const char *id, struct message report,
                              const void *data)
{
    const char *function = jvm_response_text(report, data, 0, 0), *shown = function;
    for (const char *dot = function; (dot = strchr(dot, '.')) && strchr(dot + 1, '.');)
        shown = ++dot;
    const struct jvm_source *source = jvm_source_at(session, jvm_response_text(report, data, 0, 1));
    return json_pack("{ss so so so s[oo] sb}", "callFrameId", id, "functionName", json_text(shown),
                     "location",
                     jvm_location(session->scene.jvm, source, (int)(report.line & 0xffff)), "url",
                     json_text(source->url), "scopeChain", scope_of("local", NULL, id, 0),
                     scope_of("closure", "static", id, 1), "canBeRestarted", true);
}

static void hear_stack(void *context, struct message report, const void *data)
{
    struct listing *listing = context;
    json_t *thread = json_array_get(listing->threads, json_array_size(listing->threads) - 1);
    json_t *frames = json_object_get(thread, "callFrames");
    if (report.type == JVM_RESPONSE_THREAD) {
        json_array_append_new(
            listing->threads,
            json_pack(
                "{si so s[]}", "id", (int)(report.thread & INT32_MAX), "name",
                json_text(jvm_response_text(report, data, sizeof(struct jvm_thread_status), 0)),
                "callFrames"));
    } else if (report.type == JVM_RESPONSE_FRAME && frames) {
        char *id = format_text("%d.%zu", int_member(thread, "id"), json_array_size(frames));
        json_array_append_new(frames, describe_frame(listing->session, id, report, data));
        free(id);
    }
}

// Gives -1 if there is none.
static int first_frame_with_source(const json_t *thread)
{
    json_t *frame;
    size_t index;
    json_array_foreach (json_object_get(thread, "callFrames"), index, frame)
        if (!starts_with(string_member(frame, "url"), JAVA_SCHEME))
            return (int)index;
    return -1;
}

// At an event it may be another than the one that runs, if that has no frames or only tends
// references.
static json_t *choose_thread(const json_t *threads, int running, bool may_be_another)
{
    json_t *best = NULL, *thread;
    int best_score = -1;
    size_t index;
    json_array_foreach (threads, index, thread) {
        const json_t *frames = json_object_get(thread, "callFrames");
        const char *bottom =
            string_member(json_array_get(frames, json_array_size(frames) - 1), "url");
        bool is_programs = bottom && !starts_with(bottom, JAVA_SCHEME "/java/lang/ref/");
        int score = int_member(thread, "id") == running && (is_programs || !may_be_another)
                        ? 4
                        : (first_frame_with_source(thread) >= 0) + is_programs + (bottom != NULL);
        if (score > best_score)
            best = thread, best_score = score;
    }
    return best;
}

static json_t *describe_pause(struct session *session, json_t *threads, int running,
                              const struct candidate_stop *found)
{
    struct jvm_scene *jvm = session->scene.jvm;
    enum key_kind kind = kind_of_key(jvm->present.key);
    json_t *thread = choose_thread(threads, running, kind == KEY_NONE);
    json_t *frames = json_object_get(thread, "callFrames");

    // A throw or a write deep in a library is shown in the frame that called that.
    int hidden = kind == KEY_NONE || kind == KEY_THROW || kind == KEY_CHANGE
                     ? first_frame_with_source(thread)
                     : 0;
    jvm->top = (struct jvm_query){.thread = int_member(thread, "id"), hidden > 0 ? hidden : 0};
    jvm->runs_own_code = jvm->top.thread == running && first_frame_with_source(thread) >= 0;
    while (hidden-- > 0)
        json_array_remove(frames, 0);
    json_t *thrown = kind == KEY_THROW ? jvm_thrown(session) : NULL;
    json_t *hits = found && found->sighting.meets_probe
                       ? jvm_breakpoints_at(session, found->source, found->sighting.line)
                       : json_array();
    json_t *pause =
        json_pack("{so ss so* so si so}", "callFrames", frames ? json_incref(frames) : json_array(),
                  "reason", thrown ? "exception" : "other", "data", thrown, "hitBreakpoints", hits,
                  "threadId", jvm->top.thread, "threads", threads);
    json_object_del(thread, "callFrames");
    return pause;
}

bool jvm_pause_at(struct session *session, struct jvm_point point,
                  const struct candidate_stop *found, struct error *error)
{
    struct jvm_scene *jvm = session->scene.jvm;
    struct replica *viewer = history_visit(jvm->history, point, error);
    struct listing listing = {session, json_array()};
    struct footing running = {0};
    jvm_catch_up(session);
    bool fine = viewer && find_footing(viewer, 0, 0, &running, error) &&
                jvm_request(viewer, (struct message){JVM_REQUEST_STACK}, NULL,
                            (struct observer){hear_stack, &listing}, error);
    free(running.keys.items);
    if (!fine) {
        replica_free(viewer);
        json_decref(listing.threads);
        return false;
    }
    replica_free(session->viewer);
    session->viewer = viewer;
    jvm->era++;
    jvm->present = point;
    jvm->present.event = replica_status(viewer).event;
    free(session->paused_event);
    session->paused_event = json_finish(
        json_pack("{ss so}", "method", "Debugger.paused", "params",
                  describe_pause(session, listing.threads, running.here.thread, found)));
    return true;
}
