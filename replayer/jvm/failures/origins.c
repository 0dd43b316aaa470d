#include "replayer/jvm/failures/origins.h"

#include "replayer/jvm/search/moves.h"

#include <stdlib.h>

bool jvm_replay_open(struct jvm_replay *replay, struct process_search search, struct error *error)
{
    *replay = (struct jvm_replay){.process = search.process->id};
    if (!recorded_sources_open(&replay->recorded, search.reader, error))
        return false;
    replay->history = history_open(search.reader, search.process, error);
    return replay->history;
}

void jvm_replay_close(struct jvm_replay *replay)
{
    history_close(replay->history);
    recorded_sources_close(&replay->recorded);
}

bool jvm_replay_run(struct jvm_replay *replay, struct message request, struct observer observer,
                    struct error *error)
{
    struct replica *copy = history_visit(
        replay->history, (struct jvm_point){.event = history_start(replay->history)}, error);
    bool fine = copy && (is_at_end(copy) || jvm_request(copy, request, NULL, observer, error));
    replica_free(copy);
    return fine;
}

char *jvm_replay_point(const struct jvm_replay *replay, struct jvm_point point)
{
    char text[POINT_SIZE];
    point_format(point_from_jvm(replay->process, point), text);
    return copy_text(text);
}

char *jvm_replay_file(const struct jvm_replay *replay, const char *source)
{
    return copy_text(jvm_sources_find_in(&replay->recorded, replay->process, source) ?: source);
}

static bool is_wanted_call(void *context, const struct candidate_stop *candidate)
{
    const struct call_search *wanted = context;
    const struct jvm_hit *hit = &candidate->hit;
    if (hit->point.event < wanted->earliest ||
        key_beside(hit->point.key, KEY_NONE, 0) != key_beside(wanted->caller.key, KEY_NONE, 0))
        return false;
    if (!wanted->caller.depth)
        return !wanted->thread || hit->thread == wanted->thread;
    return hit->tid == wanted->caller.tid && hit->depth == wanted->caller.depth;
}

bool jvm_replay_find_call(struct jvm_replay *replay, struct call_search wanted,
                          struct jvm_hit *found, struct error *error)
{
    struct jvm_search search = {.from = wanted.latest,
                                .backwards = true,
                                .earliest = wanted.earliest,
                                .keys = {.items = &wanted.caller.key, .count = 1},
                                .stops = is_wanted_call,
                                .context = &wanted};
    return jvm_search_keys(replay->history, search, found, error);
}

static bool is_users(const struct recorded_sources *recorded, const char *test_source,
                     const char *source)
{
    if (*test_source)
        return !strcmp(source, test_source) || jvm_sources_find(recorded, source);
    return !jvm_sources_are_recorded(recorded) || jvm_sources_find(recorded, source);
}

void origins_collect(origin_list *origins, const struct recorded_sources *recorded,
                     const char *test_source, struct message response, const void *data)
{
    if (response.type == JVM_RESPONSE_ORIGIN) {
        struct origin origin = {
            .kind = (enum origin_kind)response.kind,
            .message = copy_text(jvm_response_text(response, data, sizeof origin.reported, 0)),
        };
        memcpy(&origin.reported, data, sizeof origin.reported);
        ARRAY_PUSH(origins, origin);
    }
    struct origin *last = origins->count ? &origins->items[origins->count - 1] : NULL;
    if (response.type != JVM_RESPONSE_CALLER || !last || last->source)
        return;
    const char *source = jvm_response_text(response, data, sizeof last->caller, 0);
    if (!is_users(recorded, test_source, source))
        return;
    memcpy(&last->caller, data, sizeof last->caller);
    last->caller.line = last->caller.line > 0 ? last->caller.line : 0;
    last->source = copy_text(source);
}

void origins_free(origin_list *origins)
{
    ARRAY_EACH (origin, origins) {
        free(origin->message);
        free(origin->source);
    }
    free(origins->items);
    *origins = (origin_list){0};
}

struct related_error origin_as_cause(const struct jvm_replay *replay, const struct origin *origin)
{
    struct jvm_point point = origin->reported.point;
    return (struct related_error){
        .relation = RELATED_CAUSE,
        .message = copy_text(origin->message),
        .point = point.event ? jvm_replay_point(replay, point) : copy_text(""),
        .file = origin->source ? jvm_replay_file(replay, origin->source) : copy_text(""),
        .line = origin->caller.line,
    };
}
