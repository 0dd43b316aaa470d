// Walks two runs side by side through the user's own code, until they part. That is done twice:
// from the call that failed, where what ran earlier cannot distract, and from the top of its file.
#include "server/queries/inputs.h"
#include "server/queries/walker.h"

enum { PASSING, FAILING, SIDES };

// How far it looks for what the other run did first.
enum { FURTHEST_STRIDES = 1 << 20 };

enum { ARRIVALS_KEPT = 4096 };

struct side {
    struct strand *strand; // for walkers
    struct strand shown;   // with a timeline, for stacks
    struct walker walker;
    struct event_offset first, last_common;
};

// The last callback that began at some block, in each run.
struct arrival {
    struct footprint footprint;
    struct stride strides[SIDES];
    uint64_t tasks; // that had begun by then, in the failing run
};

struct comparison {
    const struct question *questions[SIDES];
    struct side sides[SIDES];
    struct event_offset failure; // or the end of time
    const char *failure_point;
    json_t *differences;
    struct error *error;
    struct arrival *arrivals; // by a hash of their footprints
    uint64_t overtaken_by;    // how many callbacks, if it is only their order that differs
};

static bool is_past(struct event_offset a, struct event_offset b)
{
    return a.event != b.event ? a.event > b.event : a.blocks > b.blocks;
}

static bool show(struct side *side, struct error *error)
{
    const struct strand *strand = side->strand;
    if (side->shown.cursor && side->shown.process == strand->process &&
        side->shown.thread == strand->thread)
        return true;
    strand_close(&side->shown);
    side->shown = strand_of(strand->question, strand->process->id, strand->thread);
    return strand_open(&side->shown, NULL, NULL, error);
}

// The user's innermost frame there, with `point` and `scheduled`.
static json_t *describe_place(struct side *side, struct event_offset event_offset,
                              struct error *error)
{
    char point[POINT_SIZE];
    struct cursor_stop stop = {0};
    stack_frame_list frames = {0};
    json_t *place = NULL;
    point_format(node_point(side->strand->process->id, side->strand->thread, event_offset, NULL),
                 point);
    if (show(side, error) && strand_go_to(&side->shown, point, &stop, error) &&
        read_stack(&side->shown, stop.replica, &frames, error)) {
        ARRAY_EACH (frame, &frames)
            if (!place && is_users_url(string_member(frame->json, "url")))
                place = json_incref(frame->json);
        const struct function *function = walker_function(&side->walker);
        place = place      ? place
                : function ? frame_json(function->name, function->place)
                           : json_object();
        json_object_set_new(place, "point", json_string(point));
        json_object_set_new(place, "scheduled",
                            describe_scheduling(&side->shown,
                                                node_status_of(replica_status(stop.replica)).task,
                                                1));
    }
    stack_frames_free(&frames);
    replica_free(stop.replica);
    return place;
}

static json_t *differing_variables(const json_t *passing, const json_t *failing)
{
    json_t *list = json_array(), *value;
    const char *name;
    bool is_same_call =
        json_equal(json_object_get(passing, "function"), json_object_get(failing, "function"));
    json_object_foreach (json_object_get(failing, "locals"), name, value) {
        json_t *other = json_object_get(json_object_get(passing, "locals"), name);
        if (is_same_call && other && !json_equal(value, other))
            json_array_append_new(
                list, json_pack("{ss sO sO}", "name", name, "passing", other, "failing", value));
    }
    return list;
}

// How many callbacks a run had before it came to what the other did first; or null.
static json_t *count_until(struct walker *walker, struct footprint wanted)
{
    uint64_t before = walker->tasks;
    for (int i = 0; i < FURTHEST_STRIDES && walker_step(walker); i++)
        if (same_footprint(walker_footprint(walker), wanted))
            return json_integer((json_int_t)(walker->tasks - before));
    return json_null();
}

static const char *kind_of_parting(const struct comparison *comparison)
{
    struct stride passing = comparison->sides[PASSING].walker.stride,
                  failing = comparison->sides[FAILING].walker.stride;
    return comparison->failure_point &&
                   (!failing.function || is_past(failing.event_offset, comparison->failure))
               ? "none"
           : !passing.function || !failing.function     ? "end"
           : passing.begins_task && failing.begins_task ? "order"
                                                        : "branch";
}

static json_t *inputs_on_the_way(const struct comparison *comparison)
{
    const char *kind = kind_of_parting(comparison);
    bool have_parted = strcmp(kind, "none") != 0;
    struct spell spells[SIDES];
    if (!strcmp(kind, "order"))
        return json_array();
    for (int i = 0; i < SIDES; i++) {
        const struct side *side = &comparison->sides[i];
        spells[i] = (struct spell){
            side->strand, side->first.event,
            side->walker.stride.function ? side->walker.stride.event_offset.event : END_OF_TIME};
    }
    if (!have_parted)
        spells[FAILING].up_to = comparison->failure.event;
    return differing_inputs(spells[PASSING], spells[FAILING], have_parted, comparison->error);
}

// Without a parting, or on a side that has ended, the place is the last that they had in common.
static bool describe_parting(struct comparison *comparison, const char *since)
{
    const char *kind = kind_of_parting(comparison);
    json_t *places[SIDES] = {0};
    struct footprint footprints[SIDES];
    for (int i = 0; i < SIDES; i++) {
        struct side *side = &comparison->sides[i];
        bool goes_on = side->walker.stride.function && strcmp(kind, "none") != 0;
        struct event_offset event_offset =
            goes_on ? side->walker.stride.event_offset : side->last_common;
        footprints[i] = walker_footprint(&side->walker);
        if ((!i || places[0]) &&
            (places[i] = describe_place(side, event_offset, comparison->error)))
            json_object_set_new(places[i], "ended", json_boolean(!side->walker.stride.function));
    }
    bool is_order = !strcmp(kind, "order");
    json_t *inputs = places[FAILING] ? inputs_on_the_way(comparison) : NULL;
    for (int i = 0; inputs && is_order && i < SIDES; i++)
        json_object_set_new(places[i], "callbacksLater",
                            comparison->overtaken_by
                                ? json_integer((json_int_t)comparison->overtaken_by)
                                : count_until(&comparison->sides[!i].walker, footprints[i]));
    if (inputs)
        json_array_append_new(comparison->differences,
                              json_pack("{ss ss sO sO so so}", "since", since, "kind", kind,
                                        "passing", places[PASSING], "failing", places[FAILING],
                                        "variables",
                                        is_order && !comparison->overtaken_by
                                            ? json_array()
                                            : differing_variables(places[PASSING], places[FAILING]),
                                        "inputs", inputs));
    json_decref(places[PASSING]);
    json_decref(places[FAILING]);
    return inputs;
}

static bool is_told_already(const struct comparison *comparison)
{
    const struct side *side = &comparison->sides[FAILING];
    const json_t *told = json_array_get(comparison->differences, 0);
    const char *known = string_member(json_object_get(told, "failing"), "point");
    char point[POINT_SIZE];
    point_format(node_point(side->strand->process->id, side->strand->thread,
                            side->walker.stride.event_offset, NULL),
                 point);
    return known && (!strcmp(known, point) || !strcmp(kind_of_parting(comparison), "none"));
}

// The longer way to the same parting has more inputs, such as settings read at the top of the file.
static bool add_earlier_inputs(struct comparison *comparison)
{
    json_t *told = json_array_get(comparison->differences, 0);
    if (strcmp(string_member(told, "kind"), kind_of_parting(comparison)) != 0)
        return true;
    json_t *inputs = inputs_on_the_way(comparison);
    if (json_array_size(inputs) > json_array_size(json_object_get(told, "inputs")))
        json_object_set(told, "inputs", inputs);
    json_decref(inputs);
    return inputs;
}

// Two callbacks may run the very same code. They came in another order if in just one of the runs
// the second was scheduled before the first. The walkers then go back to the first.
static bool finds_overtaking(struct comparison *comparison)
{
    struct walker *walkers[] = {&comparison->sides[PASSING].walker,
                                &comparison->sides[FAILING].walker};
    if (!walkers[PASSING]->stride.begins_task || !walkers[FAILING]->stride.begins_task)
        return false;
    struct arrival now = {walker_footprint(walkers[FAILING]),
                          {walkers[PASSING]->stride, walkers[FAILING]->stride},
                          walkers[FAILING]->tasks};
    struct arrival *last =
        &comparison
             ->arrivals[(activity_of(now.footprint.function) + now.footprint.slot) % ARRIVALS_KEPT];
    bool is_late[SIDES], is_comparable = same_footprint(last->footprint, now.footprint);
    for (int i = 0; i < SIDES; i++) {
        struct task first = last->strides[i].task, second = now.strides[i].task;
        is_comparable &= first.series == second.series && first.number && second.number;
        is_late[i] = second.number < first.number;
    }
    if (!is_comparable || is_late[PASSING] == is_late[FAILING]) {
        *last = now;
        return false;
    }
    comparison->overtaken_by = now.tasks - last->tasks;
    for (int i = 0; i < SIDES; i++)
        walkers[i]->stride = last->strides[i];
    return true;
}

// Both walkers are open.
static bool walk_together(struct comparison *comparison, const char *since)
{
    struct side *passing = &comparison->sides[PASSING], *failing = &comparison->sides[FAILING];
    for (struct side *side = passing; side <= failing; side++)
        side->first = side->last_common = side->walker.stride.event_offset;
    const struct function *good = walker_function(&passing->walker),
                          *bad = walker_function(&failing->walker);
    if (!strcmp(good->code->url, bad->code->url) && strcmp(good->code->hash, bad->code->hash) != 0)
        notify(comparison->questions[FAILING], "%s is not the same in the two runs",
               basename(bad->code->url));
    comparison->arrivals = allocate(ARRIVALS_KEPT * sizeof *comparison->arrivals);
    comparison->overtaken_by = 0;
    while (failing->walker.stride.function &&
           !is_past(failing->walker.stride.event_offset, comparison->failure) &&
           same_footprint(walker_footprint(&passing->walker), walker_footprint(&failing->walker)) &&
           !finds_overtaking(comparison)) {
        for (struct side *side = passing; side <= failing; side++) {
            side->last_common = side->walker.stride.event_offset;
            walker_step(&side->walker);
        }
    }
    free(comparison->arrivals);
    bool are_alike = !comparison->failure_point && !passing->walker.stride.function &&
                     !failing->walker.stride.function;
    return !passing->walker.failed && !failing->walker.failed &&
           (are_alike || (is_told_already(comparison) ? add_earlier_inputs(comparison)
                                                      : describe_parting(comparison, since)));
}

static void restart(struct strand *strand)
{
    strand_close(strand);
    *strand = strand_of(strand->question, strand->process->id, strand->thread);
}

// `*met` says whether both runs came to the trailhead.
static bool compare(struct comparison *comparison, struct trailhead trailhead, const char *since,
                    bool *met)
{
    int opened = 0;
    bool fine = true;
    for (*met = true; *met && opened < SIDES; opened++) {
        struct side *side = &comparison->sides[opened];
        restart(side->strand);
        *met = walker_open(&side->walker, side->strand, trailhead, comparison->error);
        fine = !side->walker.failed;
    }
    fine = fine && (!*met || walk_together(comparison, since));
    while (opened--)
        walker_close(&comparison->sides[opened].walker);
    return fine;
}

// The user's outermost frame at the failure is mostly the test itself. `*file` is to be freed.
static bool find_failing_call(struct comparison *comparison, struct trailhead *trailhead,
                              char **file)
{
    struct side *side = &comparison->sides[FAILING];
    struct cursor_stop stop = {0};
    stack_frame_list frames = {0};
    bool fine = show(side, comparison->error) &&
                strand_go_to(&side->shown, comparison->failure_point, &stop, comparison->error) &&
                read_stack(&side->shown, stop.replica, &frames, comparison->error);
    for (size_t i = frames.count; fine && !*file && i--;) {
        const struct code *code =
            strand_source(&side->shown, frames.items[i].where.script, (struct spot){0}).source.code;
        if (code && is_users_url(code->url))
            *trailhead = (struct trailhead){*file = copy_text(basename(code->url)),
                                            frames.items[i].where.id};
    }
    if (fine) {
        struct replica_status place = replica_status(stop.replica);
        comparison->failure = (struct event_offset){place.event, place.tick - place.event_tick};
    }
    stack_frames_free(&frames);
    replica_free(stop.replica);
    if (!fine || !*file)
        return fine;
    for (bool more = walker_open(&side->walker, side->strand, *trailhead, comparison->error);
         more && !is_past(side->walker.stride.event_offset, comparison->failure);
         more = walker_step(&side->walker))
        trailhead->call += walker_begins_call(&side->walker, *trailhead);
    walker_close(&side->walker);
    return !side->walker.failed;
}

// The passing run's twin of the thread is the first that ran the same file. The likeliest goes
// first.
static bool compare_at_failure(struct comparison *comparison, strand_list *candidates)
{
    const char *point = comparison->failure_point;
    struct strand failing =
        strand_of(comparison->questions[FAILING], point_of(point).process, point_of(point).thread);
    struct trailhead call = {0};
    char *file = NULL;
    comparison->sides[FAILING].strand = &failing;
    bool fine = find_failing_call(comparison, &call, &file), met = false;
    for (int likely = 1; likely >= 0; likely--) {
        ARRAY_EACH (candidate, candidates) {
            bool is_likely = candidate->process->id == failing.process->id &&
                             !candidate->thread == !failing.thread;
            comparison->sides[PASSING].strand = candidate;
            if (!fine || met || is_likely != likely)
                continue;
            bool call_met = false;
            fine = (!call.call || compare(comparison, call, "call", &call_met)) &&
                   compare(comparison, (struct trailhead){file}, "file", &met);
        }
    }
    fine = fine && (met || fail(comparison->error, "the passing run never ran %s",
                                file ? file : "any code of yours"));
    free(file);
    strand_close(&failing);
    return fine;
}

static bool compare_in_order(struct comparison *comparison, strand_list *passing)
{
    strand_list failing = strands_asked_about(comparison->questions[FAILING]);
    bool fine = true, met;
    for (size_t i = 0; i < failing.count; i++) {
        if (fine && i < passing->count && !json_array_size(comparison->differences)) {
            comparison->sides[PASSING].strand = &passing->items[i];
            comparison->sides[FAILING].strand = &failing.items[i];
            fine = compare(comparison, (struct trailhead){0}, "start", &met);
        }
        strand_close(&failing.items[i]);
    }
    free(failing.items);
    return fine;
}

json_t *answer_diff(const struct question *passing, const struct question *failing,
                    const char *failure, struct error *error)
{
    struct comparison comparison = {
        {passing, failing}, .failure = {END_OF_TIME}, failure, json_array(), error};
    strand_list candidates = strands_asked_about(passing);
    bool fine = (failure ? compare_at_failure : compare_in_order)(&comparison, &candidates);
    ARRAY_EACH (candidate, &candidates)
        strand_close(candidate);
    free(candidates.items);
    for (int i = 0; i < SIDES; i++)
        strand_close(&comparison.sides[i].shown);
    if (fine)
        return json_pack("{so}", "differences", comparison.differences);
    json_decref(comparison.differences);
    return NULL;
}
