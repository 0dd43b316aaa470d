// Compares two runs of a JVM. Each is replayed for its path, from the start of the test that failed
// or else of the run. The paths show where a thread took another branch, and where the threads took
// other turns.
#include "base/hash_map.h"
#include "base/json_read.h"
#include "replayer/jvm/queries/diff/differences.h"
#include "replayer/jvm/search/test_points.h"

typedef ARRAY(struct parting) parting_list;

static void add_file(void *files, const char *path, const char *alias)
{
    (void)path;
    buffer_append(files, alias, strlen(alias) + 1);
}

static void close_comparison(struct comparison *comparison)
{
    for (int i = 0; i < SIDES; i++) {
        path_free(&comparison->paths[i]);
        history_close(comparison->sides[i].history);
    }
    free(comparison->files.data);
}

static bool open_sides(struct comparison *comparison, const struct diff_options *options,
                       struct error *error)
{
    const struct point starts[SIDES] = {options->passing_start, options->failing_start};
    comparison->since = starts[FAILING].process ? "test" : "start";
    for (int i = 0; i < SIDES; i++) {
        struct diff_side *side = &comparison->sides[i];
        jvm_sources_each(&side->scope->recorded, add_file, &comparison->files);
        side->history = history_open(side->scope->reader, side->process, error);
        if (!side->history)
            return false;
        side->range = (struct path_range){.from = starts[i].event ?: history_start(side->history),
                                          .until.event = END_OF_TIME,
                                          .files = &comparison->files};
    }

    // The event after a test's last mark is the first that follows the test.
    if (options->passing_end.process)
        comparison->sides[PASSING].range.until.event = options->passing_end.event + 1;
    struct diff_side *failing = &comparison->sides[FAILING];
    return !options->failure.process ||
           jvm_resolve_point(failing->history, &failing->scope->recorded, options->failure,
                             &failing->range.until, error);
}

// Most tests have one thread, and are followed without their fields.
static bool read_paths(struct comparison *comparison, bool has_fields, struct error *error)
{
    for (int i = SIDES; i--;) {
        struct diff_side *side = &comparison->sides[i];
        side->range.has_fields = has_fields;
        path_free(&comparison->paths[i]);
        if (!path_read(side->history, side->range, &comparison->paths[i], error))
            return false;
        if (!has_fields && comparison->paths[i].threads.count > 1)
            return read_paths(comparison, true, error);
    }
    if (comparison->paths[PASSING].is_cut || comparison->paths[FAILING].is_cut)
        query_scope_note(comparison->sides[FAILING].scope,
                         "only the first %d steps of each run through your code were compared",
                         MOST_PATH_STEPS);
    paths_pair_threads(comparison->paths);
    return true;
}

static bool is_edited(const struct comparison *comparison, const char *source)
{
    struct buffer texts[SIDES] = {0};
    bool has_both = true;
    for (int i = 0; i < SIDES; i++) {
        const struct diff_side *side = &comparison->sides[i];
        const char *path = jvm_sources_find_in(&side->scope->recorded, side->process->id, source);
        has_both =
            has_both && path &&
            recorded_sources_read(&side->scope->recorded, side->process->id, path, &texts[i]);
    }
    bool differs =
        has_both && (texts[PASSING].size != texts[FAILING].size ||
                     (texts[PASSING].size &&
                      memcmp(texts[PASSING].data, texts[FAILING].data, texts[PASSING].size) != 0));
    free(texts[PASSING].data);
    free(texts[FAILING].data);
    return differs;
}

static void note_edits(const struct comparison *comparison)
{
    struct hash_map seen = {0};
    ARRAY_EACH (waypoint, &comparison->paths[FAILING].waypoints) {
        if (waypoint->head.kind != WAYPOINT_LINE ||
            hash_map_find(&seen, waypoint->source, strlen(waypoint->source)))
            continue;
        hash_map_set(&seen, waypoint->source, strlen(waypoint->source), 0);
        if (is_edited(comparison, waypoint->source))
            query_scope_note(comparison->sides[FAILING].scope, "%s is not the same in the two runs",
                             basename(waypoint->source));
    }
    hash_map_free(&seen);
}

// Only the thread that failed is known to have been cut short. If nothing failed, a thread that ran
// fewer lines has ended.
static parting_list partings_of_last_thread(const struct path paths[SIDES], bool has_failure)
{
    parting_list list = {0};
    struct parting both[2] = {0};
    const struct path_thread *thread = paths[FAILING].last_thread;
    if (thread && thread->counterpart)
        partings_of_thread(paths, thread, &both[0], &both[1]);
    bool later_leads = both[1].kind && both[1].kind != PARTING_NONE;
    for (int i = 0; i < 2; i++) {
        struct parting parting = both[i ^ later_leads];
        if (parting.kind == PARTING_NONE && !has_failure) {
            bool has_ended = parting.next[PASSING] != NO_STEP_INDEX && !paths[FAILING].is_cut &&
                             parting.next[FAILING] == NO_STEP_INDEX;
            parting.kind = has_ended ? PARTING_END : PARTING_ABSENT;
        }
        if (parting.kind &&
            (parting.kind == PARTING_BRANCH || parting.last_common[0] != NO_STEP_INDEX))
            ARRAY_PUSH(&list, parting);
    }
    return list;
}

// Gives the earliest in the failing run.
static struct parting branch_of_other_threads(const struct path paths[SIDES])
{
    struct parting earliest = {.next = {NO_STEP_INDEX, NO_STEP_INDEX}};
    ARRAY_EACH (thread, &paths[FAILING].threads) {
        struct parting first, later;
        if (thread == paths[FAILING].last_thread || !thread->counterpart)
            continue;
        partings_of_thread(paths, thread, &first, &later);
        if (first.kind == PARTING_BRANCH && first.next[FAILING] < earliest.next[FAILING])
            earliest = first;
    }
    return earliest;
}

static bool insert_difference(const struct comparison *comparison, const struct parting *parting,
                              json_t *differences, size_t index, struct error *error)
{
    json_t *difference = parting->kind ? difference_describe(comparison, parting, error) : NULL;
    if (difference)
        json_array_insert_new(differences, index, difference);
    return difference || !parting->kind;
}

// A clock differs in any two runs, and has no text for either.
static bool is_explained_by_input(const json_t *difference)
{
    json_t *input;
    size_t index;
    json_array_foreach (json_object_get(difference, "inputs"), index, input)
        if (*string_member(input, "failing"))
            return text_is(string_member(difference, "kind"), "branch");
    return false;
}

// A switch leads the list, unless it is a weak guess and an input explains the first branch.
static bool add_switches(const struct comparison *comparison, size_t effect, json_t *differences,
                         struct error *error)
{
    struct parting suspect = partings_suspect_switch(comparison->paths, effect);
    struct parting first = partings_first_switch(comparison->paths);
    if (suspect.kind && (first.next[FAILING] == suspect.next[FAILING] ||
                         first.next[PASSING] == suspect.next[PASSING]))
        first.kind = PARTING_ABSENT;
    bool leads = suspect.suspicion >= STRONG_SUSPICION ||
                 !is_explained_by_input(json_array_get(differences, 0));
    size_t end = json_array_size(differences);
    bool fine = insert_difference(comparison, &first, differences, leads && !suspect.kind ? 0 : end,
                                  error) &&
                insert_difference(comparison, &suspect, differences, leads ? 0 : end, error);
    free(suspect.reason);
    return fine;
}

static bool add_differences(const struct comparison *comparison, bool has_failure,
                            json_t *differences, struct error *error)
{
    const struct path *paths = comparison->paths;
    parting_list own = partings_of_last_thread(paths, has_failure);
    struct parting other = branch_of_other_threads(paths);
    size_t effect = NO_STEP_INDEX;
    bool fine = true;
    ARRAY_EACH (parting, &own) {
        fine = fine && insert_difference(comparison, parting, differences,
                                         json_array_size(differences), error);
        if (parting->next[FAILING] < effect)
            effect = parting->next[FAILING];
    }
    free(own.items);
    if (fine && other.next[FAILING] < effect) {
        effect = other.next[FAILING];
        fine = insert_difference(comparison, &other, differences, 0, error);
    }
    bool has_threads = paths[PASSING].threads.count > 1 || paths[FAILING].threads.count > 1;
    return fine && (!has_threads || add_switches(comparison, effect, differences, error));
}

static bool compare(struct comparison comparison, const struct diff_options *options,
                    json_t *differences, struct error *error)
{
    bool has_failure = options->failure.process;
    bool fine = open_sides(&comparison, options, error) && read_paths(&comparison, false, error);
    if (fine)
        note_edits(&comparison);
    fine = fine && add_differences(&comparison, has_failure, differences, error);
    if (fine && has_failure && !json_array_size(differences))
        fine = fail(error, "the two runs have none of your code in common before the failure");
    close_comparison(&comparison);
    return fine;
}

// Gives the first JVM in the scope that comes after process `after`, or NULL.
static const struct process *next_jvm(const struct query_scope *scope, int after)
{
    ARRAY_EACH (process, &reader_run(scope->reader)->processes)
        if (process->id > after && query_scope_has(scope, process, &jvm_runtime))
            return process;
    return NULL;
}

// The JVM that failed is compared with the one that ran the same test, or else with the one that
// has as many JVMs before it. If nothing failed, all are compared in order, up to a difference.
json_t *jvm_query_diff(const struct query_scope *passing, const struct query_scope *failing,
                       const struct diff_options *options, struct error *error)
{
    json_t *differences = json_array();
    const struct process *good = NULL;
    bool fine = true;
    for (const struct process *bad = next_jvm(failing, 0);
         fine && bad && !json_array_size(differences); bad = next_jvm(failing, bad->id)) {
        int after = options->passing_start.process ? options->passing_start.process - 1
                    : good                         ? good->id
                                                   : 0;
        good = next_jvm(passing, after) ?: good;
        if (options->failure.process && bad->id != options->failure.process)
            continue;
        struct comparison comparison = {
            .sides = {{.scope = passing, .process = good}, {.scope = failing, .process = bad}}};
        fine = good ? compare(comparison, options, differences, error)
                    : fail(error, "the passing run has no JVM");
    }
    if (fine)
        return differences;
    json_decref(differences);
    return NULL;
}
