// Turns a session's move into a search of the JVM's history.
#include "replayer/jvm/sources.h"
#include "server/jvm/jvm.h"

#include <stdlib.h>

struct quest {
    struct session *session;
    struct jvm_search search;
    text_list texts;
    enum { NO_THROWS, UNCAUGHT_THROWS, ALL_THROWS } throws;
    bool keeps_to_sources; // a step passes over classes whose source the recording lacks
    uint64_t sought_key;   // ends it, in the frame of the footing
    size_t changed;
    bool goes_on;         // from what it has found
    struct error trouble; // with a subject, if it is not empty
};

static bool is_for_steps(const struct quest *quest, const struct candidate_stop *candidate)
{
    return quest->keeps_to_sources ? jvm_has_source(quest->session->scene.jvm, candidate->source)
                                   : !is_jdks(candidate->class);
}

static bool is_in_library_caller(const struct quest *quest, const struct candidate_stop *candidate)
{
    return quest->search.step == STEP_OVER && candidate->is_step && !is_for_steps(quest, candidate);
}

static bool stops(void *context, const struct candidate_stop *candidate)
{
    struct quest *quest = context;
    struct jvm_scene *jvm = quest->session->scene.jvm;
    const struct sighting *sighting = &candidate->sighting, *origin = &quest->search.footing.here;
    size_t changed = 0;
    for (size_t i = 0; i < jvm->watched.count && !*quest->trouble.text; i++)
        if (subject_changes_at(jvm->history, jvm->watched.items[i], sighting, &quest->trouble))
            changed = i + 1;
    bool ends = changed || has_point(&jvm->counted, sighting->point) || sighting->meets_probe ||
                *quest->trouble.text || (candidate->is_step && is_for_steps(quest, candidate)) ||
                (sighting->point.key == quest->sought_key && sighting->tid == origin->tid &&
                 sighting->depth == origin->depth) ||
                (kind_of_key(sighting->point.key) == KEY_THROW && !sighting->stays_in_jdk &&
                 quest->throws >= (sighting->uncaught ? UNCAUGHT_THROWS : ALL_THROWS));
    if (!ends && !is_in_library_caller(quest, candidate))
        return false;
    quest->changed = changed;
    quest->goes_on = !ends;
    return true;
}

static void heed_settings(struct quest *quest)
{
    quest->search.probes = jvm_probes(quest->session, false, &quest->texts);
    ARRAY_EACH (setting, &quest->session->settings.list) {
        const char *state = string_member(setting->params, "state");
        if (state && quest->throws != ALL_THROWS)
            quest->throws = strcmp(state, "uncaught") ? ALL_THROWS : UNCAUGHT_THROWS;
    }
    if (quest->throws)
        ARRAY_PUSH(&quest->search.keys, make_key(KEY_THROW, 0, 0, 0));
}

static bool find_own_footing(struct quest *quest, int frame, struct error *error)
{
    const struct jvm_scene *jvm = quest->session->scene.jvm;
    int thread = jvm->stepping_thread ? jvm->stepping_thread : jvm->top.thread;
    frame = frame >= 0 ? frame : thread == jvm->top.thread ? jvm->top.frame : 0;
    return quest->session->viewer
               ? find_footing(quest->session->viewer, thread, frame, &quest->search.footing, error)
               : fail(error, "the replay is not paused anywhere");
}

static bool aim_step(struct quest *quest, enum step_depth depth, struct error *error)
{
    const struct jvm_scene *jvm = quest->session->scene.jvm;
    struct sight sight = viewer_sight(quest->session);
    quest->search.step = depth;
    quest->keeps_to_sources =
        jvm->has_sources && sight.code && !starts_with(sight.code->url, JAVA_SCHEME);
    return find_own_footing(quest, -1, error);
}

static bool aim_forward_step(struct quest *quest, const char *step, struct error *error)
{
    json_t *request = json_parse_loosely(step);
    const char *method = string_member(request, "method");
    const json_t *location = json_object_get(json_object_get(request, "params"), "location");
    const struct jvm_source *source = jvm_source_of(quest->session->scene.jvm, location);
    if (source)
        ARRAY_PUSH(
            &quest->search.probes,
            (struct probe){source->path, (inspector_spot(location).line & 0xffff) + 1, "", ""});
    bool fine = location ? source || fail(error, "there is no such script")
                         : aim_step(quest,
                                    starts_with(method, "Debugger.stepInto")  ? STEP_INTO
                                    : starts_with(method, "Debugger.stepOut") ? STEP_OUT
                                                                              : STEP_OVER,
                                    error);
    json_decref(request);
    return fine;
}

static bool aim(struct quest *quest, struct cursor_move move, const char *step, struct error *error)
{
    struct jvm_scene *jvm = quest->session->scene.jvm;
    struct jvm_search *search = &quest->search;
    if (move.kind == BACK_TO_CHANGE)
        ARRAY_PUSH(&jvm->watched, &jvm->sought);
    else if (move.kind != BACK_TO_ENTRY)
        heed_settings(quest);
    ARRAY_EACH (subject, &jvm->watched)
        ARRAY_EACH (key, &(*subject)->keys)
            ARRAY_PUSH(&search->keys, *key);
    sort_points(&jvm->counted);
    ARRAY_EACH (hit, &jvm->counted)
        if (hit == jvm->counted.items || hit->key != hit[-1].key)
            ARRAY_PUSH(&search->keys, hit->key);
    switch (move.kind) {
    case FORWARD_STEP:
        return aim_forward_step(quest, step, error);
    case BACK_INTO:
    case BACK_OVER:
    case BACK_OUT:
        return aim_step(quest, (enum step_depth)(STEP_INTO + move.kind - BACK_INTO), error);
    case BACK_TO_ENTRY:
        if (!find_own_footing(quest, (int)(move.frame & INT32_MAX), error))
            return false;
        search->footing.keys.count = 0;
        quest->sought_key = key_beside(search->footing.here.point.key, KEY_ENTRY, 0);
        ARRAY_PUSH(&search->keys, quest->sought_key);
        return true;
    default:
        return true;
    }
}

// A client can pause only in a frame, so the run begins and ends in the program's own code.
struct edge {
    const struct jvm_scene *jvm;
    enum key_kind kind;
    bool needs_source;
};

static bool is_edge(void *context, const struct candidate_stop *candidate)
{
    const struct edge *edge = context;
    return kind_of_key(candidate->sighting.point.key) == edge->kind &&
           (!edge->needs_source || jvm_has_source(edge->jvm, candidate->source));
}

static bool move_to_edge(struct edge edge, struct jvm_point *point, struct error *error)
{
    struct candidate_stop found = {0};
    uint64_t key = make_key(edge.kind, 0, 0, 0);
    struct jvm_search search = {*point,          edge.kind == KEY_EXIT, {&key, 1},
                                .step = NO_STEP, .stops = is_edge,      &edge};
    bool fine = search_history(edge.jvm->history, &search, &found, error);
    if (found.sighting.point.event)
        *point = found.sighting.point;
    candidate_free(&found);
    return fine;
}

// Watching every entry is slow, so it first runs to a class whose source there is, if any.
static bool go_to_start(struct session *session, struct error *error)
{
    const struct jvm_scene *jvm = session->scene.jvm;
    struct jvm_point point = history_point(jvm->history, "start");
    return (!recorded_sources_has_java_sources(jvm->recorded) ||
            move_to_edge((struct edge){jvm, KEY_CLASS, true}, &point, error)) &&
           move_to_edge((struct edge){jvm, KEY_ENTRY, point.key != 0}, &point, error) &&
           jvm_pause_at(session, point, NULL, error);
}

// Unless the process was ended while its own code ran, that is where that code was last left, if
// that is not before `earliest`.
static bool go_to_end(struct session *session, uint64_t earliest, struct error *error)
{
    struct jvm_scene *jvm = session->scene.jvm;
    if (!jvm_pause_at(session, history_point(jvm->history, "end"), NULL, error))
        return false;
    struct jvm_point point = jvm->present;
    if (!jvm->has_sources || jvm->runs_own_code)
        return true;
    return move_to_edge((struct edge){jvm, KEY_EXIT, true}, &point, error) &&
           (point.event < earliest || jvm_pause_at(session, point, NULL, error));
}

// A step over that leaves its frame for a library goes on to whatever of the program's that calls,
// as from one test to the next.
static bool search_onwards(struct quest *quest, struct candidate_stop *found, struct error *error)
{
    struct history *history = quest->session->scene.jvm->history;
    struct jvm_search search = quest->search;
    if (!search_history(history, &search, found, error))
        return false;
    if (!quest->goes_on)
        return true;
    quest->search.step = search.step = STEP_INTO;
    search.from = found->sighting.point;
    search.footing.here.line = 0;
    candidate_free(found);
    return search_history(history, &search, found, error);
}

static bool seek(struct session *session, struct cursor_move move, const char *step,
                 struct error *error)
{
    struct jvm_scene *jvm = session->scene.jvm;
    struct quest quest = {
        session,
        {jvm->present, move.kind >= BACK_TO_PAUSE, .step = NO_STEP, .stops = stops, &quest}};
    struct candidate_stop found = {0};
    bool fine =
        aim(&quest, move, step, error) && search_onwards(&quest, &found, error) &&
        (!*quest.trouble.text || fail_as(error, quest.trouble.code, "%s", quest.trouble.text));
    if (fine && found.sighting.point.event)
        fine = jvm_pause_at(session, found.sighting.point, &found, error);
    else if (fine && move.kind == BACK_TO_CHANGE)
        fine = fail(error, "no Java code has changed %s before this point", move.expression);
    else if (fine)
        fine = quest.search.backwards ? go_to_start(session, error)
                                      : go_to_end(session, quest.search.from.event, error);
    jvm->changed = fine && move.kind != BACK_TO_CHANGE ? quest.changed : 0;
    candidate_free(&found);
    free(quest.search.keys.items);
    free(quest.search.probes.items);
    free(quest.search.footing.keys.items);
    text_list_free(&quest.texts);
    return fine;
}

bool jvm_find_destination(struct jvm_scene *jvm, struct jvm_point point, struct error *error)
{
    struct replica *trial = history_visit(jvm->history, point, error);
    replica_free(trial);
    if (trial)
        jvm->destination = point;
    if (trial && !jvm->present.event)
        jvm->present = point;
    return trial;
}

bool jvm_arrive(struct session *session, struct cursor_move move, const char *step,
                struct error *error)
{
    struct jvm_scene *jvm = session->scene.jvm;
    jvm->changed = 0;
    jvm_catch_up(session);
    switch (move.kind) {
    case TO_START:
        return go_to_start(session, error);
    case TO_END:
        return go_to_end(session, 0, error);
    case TO_PROGRESS:
        return jvm_pause_at(session, (struct jvm_point){history_progress(jvm->history)}, NULL,
                            error);
    case TO_POSITION:
        return jvm_pause_at(session, jvm->destination, NULL, error);
    default:
        return seek(session, move, step, error);
    }
}
