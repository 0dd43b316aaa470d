// Walks two runs side by side through the user's own code, until they differ. That is done twice:
// from the call that failed, where what ran earlier cannot distract, and from the top of its file.
#include "replayer/node/queries/inputs.h"
#include "replayer/node/queries/queries.h"
#include "replayer/node/queries/walker.h"

enum { PASSING, FAILING, SIDES };

// How far one run is searched for what the other did first.
enum { FURTHEST_BLOCKS = 1 << 20 };

enum { ARRIVALS_KEPT = 4096 };

struct side {
    struct js_thread *thread; // which the walker replays
    struct target *target;    // for the same thread's stacks, or NULL until one is needed
    struct walker walker;
    struct event_offset first, last_common;
};

// The last callback that began at some block, in each run.
struct arrival {
    struct block_id id;
    struct path_block blocks[SIDES];
    uint64_t tasks; // that had begun by then, in the failing run
};

struct comparison {
    const struct query_scope *scopes[SIDES];
    struct side sides[SIDES];
    struct event_offset failure; // or the end of time
    struct point failure_point;  // or no point
    json_t *differences;
    struct error *error;
    struct arrival *arrivals; // by a hash of their blocks' ids
    uint64_t overtaken_by;    // how many callbacks, if it is only their order that differs
};

static bool is_past(struct event_offset a, struct event_offset b)
{
    return a.event != b.event ? a.event > b.event : a.blocks > b.blocks;
}

// Reads the stack at a point. The target is kept for as long as the side stays in the same thread.
static bool read_stack_at(struct side *side, struct point point, js_frame_list *frames,
                          struct error *error)
{
    const struct js_thread *thread = side->thread;
    const struct debugger_calls *debugger = thread->scope->debugger;
    if (!side->target || side->target->process != thread->process ||
        side->target->thread != thread->number) {
        debugger->close(side->target);
        side->target = js_thread_open(thread, error);
    }
    char text[POINT_SIZE];
    point_format(point, text);
    return side->target && debugger->go_to(thread->scope, side->target, text, error) &&
           js_frames_read(side->target, frames, error);
}

static struct replica_status status_of(const struct side *side)
{
    return replica_status(cursor_present(node_target(side->target)->cursor)->replica);
}

static struct point point_in(const struct side *side, struct event_offset offset)
{
    return node_point(side->thread->process->id, side->thread->number, offset, NULL);
}

static json_t *users_innermost_frame(const struct side *side, const js_frame_list *frames)
{
    ARRAY_EACH (frame, frames)
        if (js_url_is_users(string_member(frame->json, "url")))
            return json_incref(frame->json);
    const struct traced_function *function = walker_function(&side->walker);
    return function ? js_frame_json(function->name, function->original) : json_object();
}

// Gives the user's innermost frame there, with `point`, `scheduled` and `ended`.
static json_t *describe_frame(struct side *side, struct event_offset offset, struct error *error)
{
    js_frame_list frames = {0};
    json_t *frame = NULL;
    if (read_stack_at(side, point_in(side, offset), &frames, error)) {
        frame = users_innermost_frame(side, &frames);
        json_object_set_new(frame, "point", answer_point(point_in(side, offset)));
        json_object_set_new(
            frame, "scheduled",
            js_describe_scheduling(side->target, node_status_of(status_of(side)).task, 1));
        json_object_set_new(frame, "ended", json_boolean(!side->walker.block.function));
    }
    js_frames_free(&frames);
    return frame;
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

// Counts the callbacks that a run had before it came to what the other did first, or gives null.
static json_t *count_until(struct walker *walker, struct block_id wanted)
{
    uint64_t before = walker->tasks;
    for (int i = 0; i < FURTHEST_BLOCKS && walker_step(walker); i++)
        if (block_id_equals(walker_block_id(walker), wanted))
            return json_integer((json_int_t)(walker->tasks - before));
    return json_null();
}

static const char *kind_of_difference(const struct comparison *comparison)
{
    struct path_block passing = comparison->sides[PASSING].walker.block;
    struct path_block failing = comparison->sides[FAILING].walker.block;
    if (comparison->failure_point.process &&
        (!failing.function || is_past(failing.event_offset, comparison->failure)))
        return "none";
    if (!passing.function || !failing.function)
        return "end";
    return passing.begins_task && failing.begins_task ? "order" : "branch";
}

static json_t *inputs_on_the_way(const struct comparison *comparison)
{
    const char *kind = kind_of_difference(comparison);
    bool differ = strcmp(kind, "none") != 0;
    struct event_range ranges[SIDES];
    if (!strcmp(kind, "order"))
        return json_array();
    for (int i = 0; i < SIDES; i++) {
        const struct side *side = &comparison->sides[i];
        ranges[i] = (struct event_range){.thread = side->thread,
                                         .after = side->first.event,
                                         .up_to = side->walker.block.function
                                                      ? side->walker.block.event_offset.event
                                                      : END_OF_TIME};
    }
    if (!differ)
        ranges[FAILING].up_to = comparison->failure.event;
    return inputs_compare(ranges[PASSING], ranges[FAILING], differ, comparison->error);
}

// If the runs do not differ, or a side has ended, its frame is at the last block in common.
static bool add_difference(struct comparison *comparison, const char *since)
{
    const char *kind = kind_of_difference(comparison);
    json_t *frames[SIDES] = {0};
    struct block_id ids[SIDES] = {0};
    for (int i = 0; i < SIDES; i++) {
        struct side *side = &comparison->sides[i];
        bool goes_on = side->walker.block.function && strcmp(kind, "none") != 0;
        struct event_offset event_offset =
            goes_on ? side->walker.block.event_offset : side->last_common;
        ids[i] = walker_block_id(&side->walker);
        frames[i] = describe_frame(side, event_offset, comparison->error);
        if (!frames[i])
            break;
    }
    bool is_order = !strcmp(kind, "order");
    json_t *inputs = frames[FAILING] ? inputs_on_the_way(comparison) : NULL;
    for (int i = 0; inputs && is_order && i < SIDES; i++)
        json_object_set_new(frames[i], "callbacksLater",
                            comparison->overtaken_by
                                ? json_integer((json_int_t)comparison->overtaken_by)
                                : count_until(&comparison->sides[!i].walker, ids[i]));
    if (inputs)
        json_array_append_new(comparison->differences,
                              json_pack("{ss ss sO sO so so}", "since", since, "kind", kind,
                                        "passing", frames[PASSING], "failing", frames[FAILING],
                                        "variables",
                                        is_order && !comparison->overtaken_by
                                            ? json_array()
                                            : differing_variables(frames[PASSING], frames[FAILING]),
                                        "inputs", inputs));
    json_decref(frames[PASSING]);
    json_decref(frames[FAILING]);
    return inputs;
}

static bool is_listed_already(const struct comparison *comparison)
{
    const struct side *side = &comparison->sides[FAILING];
    const json_t *listed = json_array_get(comparison->differences, 0);
    const char *known = string_member(json_object_get(listed, "failing"), "point");
    char point[POINT_SIZE];
    point_format(point_in(side, side->walker.block.event_offset), point);
    return known && (!strcmp(known, point) || !strcmp(kind_of_difference(comparison), "none"));
}

// The longer way to the same difference has more inputs, such as settings that were read at the
// top of the file.
static bool add_earlier_inputs(struct comparison *comparison)
{
    json_t *listed = json_array_get(comparison->differences, 0);
    if (strcmp(string_member(listed, "kind"), kind_of_difference(comparison)) != 0)
        return true;
    json_t *inputs = inputs_on_the_way(comparison);
    if (json_array_size(inputs) > json_array_size(json_object_get(listed, "inputs")))
        json_object_set(listed, "inputs", inputs);
    json_decref(inputs);
    return inputs;
}

// Two callbacks may run the very same code. They came in another order if in just one of the runs
// the second was scheduled before the first. The walkers then go back to the first.
static bool finds_overtaking(struct comparison *comparison)
{
    struct walker *walkers[] = {&comparison->sides[PASSING].walker,
                                &comparison->sides[FAILING].walker};
    if (!walkers[PASSING]->block.begins_task || !walkers[FAILING]->block.begins_task)
        return false;
    struct arrival now = {.id = walker_block_id(walkers[FAILING]),
                          .blocks = {walkers[PASSING]->block, walkers[FAILING]->block},
                          .tasks = walkers[FAILING]->tasks};
    struct arrival *last =
        &comparison->arrivals[(activity_of(now.id.function) + now.id.slot) % ARRIVALS_KEPT];
    bool is_late[SIDES], is_comparable = block_id_equals(last->id, now.id);
    for (int i = 0; i < SIDES; i++) {
        struct task first = last->blocks[i].task, second = now.blocks[i].task;
        is_comparable &= first.series == second.series && first.number && second.number;
        is_late[i] = second.number < first.number;
    }
    if (!is_comparable || is_late[PASSING] == is_late[FAILING]) {
        *last = now;
        return false;
    }
    comparison->overtaken_by = now.tasks - last->tasks;
    for (int i = 0; i < SIDES; i++)
        walkers[i]->block = last->blocks[i];
    return true;
}

// Walks on until the runs differ, and adds that difference. Both walkers must be open.
static bool walk_together(struct comparison *comparison, const char *since)
{
    struct side *passing = &comparison->sides[PASSING], *failing = &comparison->sides[FAILING];
    for (struct side *side = passing; side <= failing; side++)
        side->first = side->last_common = side->walker.block.event_offset;
    const struct traced_function *good = walker_function(&passing->walker),
                                 *bad = walker_function(&failing->walker);
    if (!strcmp(good->code->url, bad->code->url) && strcmp(good->code->hash, bad->code->hash) != 0)
        query_scope_note(comparison->scopes[FAILING], "%s is not the same in the two runs",
                         basename(bad->code->url));
    comparison->arrivals = allocate(ARRIVALS_KEPT * sizeof *comparison->arrivals);
    comparison->overtaken_by = 0;
    while (failing->walker.block.function &&
           !is_past(failing->walker.block.event_offset, comparison->failure) &&
           block_id_equals(walker_block_id(&passing->walker), walker_block_id(&failing->walker)) &&
           !finds_overtaking(comparison)) {
        for (struct side *side = passing; side <= failing; side++) {
            side->last_common = side->walker.block.event_offset;
            walker_step(&side->walker);
        }
    }
    free(comparison->arrivals);
    bool are_alike = !comparison->failure_point.process && !passing->walker.block.function &&
                     !failing->walker.block.function;
    return !passing->walker.has_failed && !failing->walker.has_failed &&
           (are_alike || (is_listed_already(comparison) ? add_earlier_inputs(comparison)
                                                        : add_difference(comparison, since)));
}

// `*met` says whether both runs came to the start of the walk.
static bool compare(struct comparison *comparison, struct walk_start start, const char *since,
                    bool *met)
{
    int opened = 0;
    bool ok = true;
    for (*met = true; *met && opened < SIDES; opened++) {
        struct side *side = &comparison->sides[opened];
        *met = walker_open(&side->walker, side->thread, start, comparison->error);
        ok = !side->walker.has_failed;
    }
    ok = ok && (!*met || walk_together(comparison, since));
    while (opened--)
        walker_close(&comparison->sides[opened].walker);
    return ok;
}

// The user's outermost frame at the failure is mostly the test itself. `*file` is to be freed.
static bool find_failing_call(struct comparison *comparison, struct walk_start *start, char **file)
{
    struct side *side = &comparison->sides[FAILING];
    js_frame_list frames = {0};
    bool ok = read_stack_at(side, comparison->failure_point, &frames, comparison->error);
    for (size_t i = frames.count; ok && !*file && i--;) {
        const struct code *code =
            scripts_code(&side->target->scripts, frames.items[i].function.script);
        if (!code || !js_url_is_users(code->url))
            continue;
        *file = copy_text(basename(code->url));
        *start = (struct walk_start){.file = *file, .function = frames.items[i].function.id};
    }
    if (ok) {
        struct replica_status status = status_of(side);
        comparison->failure =
            (struct event_offset){.event = status.event, .blocks = status.tick - status.event_tick};
    }
    js_frames_free(&frames);
    if (!ok || !*file)
        return ok;
    for (bool more = walker_open(&side->walker, side->thread, *start, comparison->error);
         more && !is_past(side->walker.block.event_offset, comparison->failure);
         more = walker_step(&side->walker))
        start->call += walker_begins_call(&side->walker, *start);
    walker_close(&side->walker);
    return !side->walker.has_failed;
}

// The thread that failed is compared with the first thread of the passing run that ran the same
// file. Those of the process with the same number are tried first.
static bool compare_at_failure(struct comparison *comparison, js_thread_list *candidates)
{
    struct point point = comparison->failure_point;
    const struct query_scope *scope = comparison->scopes[FAILING];
    struct js_thread failing = {.scope = scope,
                                .process =
                                    &reader_run(scope->reader)->processes.items[point.process - 1],
                                .number = point.thread};
    struct walk_start call = {0};
    char *file = NULL;
    comparison->sides[FAILING].thread = &failing;
    bool ok = find_failing_call(comparison, &call, &file), met = false;
    for (int likely = 1; likely >= 0; likely--) {
        ARRAY_EACH (candidate, candidates) {
            bool is_likely = candidate->process->id == failing.process->id &&
                             !candidate->number == !failing.number;
            comparison->sides[PASSING].thread = candidate;
            if (!ok || met || is_likely != likely)
                continue;
            bool call_met = false;
            ok = (!call.call || compare(comparison, call, "call", &call_met)) &&
                 compare(comparison, (struct walk_start){.file = file}, "file", &met);
        }
    }
    ok = ok && (met || fail(comparison->error, "the passing run never ran %s",
                            file ? file : "any code of yours"));
    free(file);
    return ok;
}

static bool compare_in_order(struct comparison *comparison, js_thread_list *passing)
{
    js_thread_list failing = js_threads_in(comparison->scopes[FAILING]);
    bool ok = true, met;
    for (size_t i = 0; ok && i < failing.count && i < passing->count; i++) {
        if (json_array_size(comparison->differences))
            break;
        comparison->sides[PASSING].thread = &passing->items[i];
        comparison->sides[FAILING].thread = &failing.items[i];
        ok = compare(comparison, (struct walk_start){0}, "start", &met);
    }
    free(failing.items);
    return ok;
}

json_t *node_query_diff(const struct query_scope *passing, const struct query_scope *failing,
                        struct point failure, struct error *error)
{
    struct comparison comparison = {.scopes = {passing, failing},
                                    .failure.event = END_OF_TIME,
                                    .failure_point = failure,
                                    .differences = json_array(),
                                    .error = error};
    js_thread_list candidates = js_threads_in(passing);
    bool ok = (failure.process ? compare_at_failure : compare_in_order)(&comparison, &candidates);
    free(candidates.items);
    for (int i = 0; i < SIDES; i++)
        comparison.scopes[i]->debugger->close(comparison.sides[i].target);
    if (ok)
        return comparison.differences;
    json_decref(comparison.differences);
    return NULL;
}
