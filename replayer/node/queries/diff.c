// Walks two runs side by side through the user's own code, until they differ. That is done from the
// call that failed, where what ran earlier cannot distract, and then from further back.
#include "replayer/node/queries/queries.h"
#include "replayer/node/queries/walker.h"
#include "replayer/queries/inputs.h"

enum { PASSING, FAILING, SIDES };

enum { ARRIVALS_KEPT = 4096 };

// How often a walk goes on past a difference.
enum { MOST_MEETINGS = 256 };

struct side {
    struct js_thread *thread; // which the walker replays
    struct target *target;    // for the same thread's stacks, or NULL until one is needed
    struct walker walker;
    uint64_t test_start; // the event after which the test that failed starts, or 0
    struct path_block first;
    struct event_offset last_common;
};

// The last callback that began at some block, in each run.
struct arrival {
    struct block_id id;
    struct path_block blocks[SIDES];
    uint64_t tasks; // that had begun by then, in the failing run
};

struct comparison {
    const struct query_scope *scopes[SIDES];
    const struct diff_options *options;
    struct side sides[SIDES];
    struct event_offset failure; // or the end of time
    json_t *differences;
    struct error *error;
    struct arrival *arrivals; // by a hash of their blocks' ids
    struct hash_map edited;   // the URLs of the files that are known to differ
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
        struct node_status status = node_status_of(status_of(side));
        json_object_set_new(frame, "scheduled",
                            js_describe_scheduling(side->target, status.task, status.origin, 1));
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
    json_int_t tasks = 0;
    for (size_t steps = 1; steps < WALKER_SIGHT; steps++) {
        struct path_block block = walker_peek(walker, steps);
        if (!block.function)
            break;
        tasks += block.begins_task != 0;
        if (block_id_equals(walker_id_of(walker, block), wanted))
            return json_integer(tasks);
    }
    return json_null();
}

static const char *kind_of_difference(const struct comparison *comparison)
{
    struct path_block passing = comparison->sides[PASSING].walker.block;
    struct path_block failing = comparison->sides[FAILING].walker.block;
    if (comparison->options->failure.process &&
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
        ranges[i] = (struct event_range){.reader = side->thread->scope->reader,
                                         .process = side->thread->process,
                                         .after = side->first.event_offset.event,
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

// Gives the difference that an earlier walk has listed for the same place, or NULL.
static json_t *find_listed(const struct comparison *comparison)
{
    const struct side *side = &comparison->sides[FAILING];
    char point[POINT_SIZE];
    point_format(point_in(side, side->walker.block.event_offset), point);
    json_t *listed;
    size_t index;
    json_array_foreach (comparison->differences, index, listed)
        if (text_is(string_member(json_object_get(listed, "failing"), "point"), point) ||
            text_is(kind_of_difference(comparison), "none"))
            return listed;
    return NULL;
}

// The longer way to the same difference has more inputs, such as settings that were read at the
// top of the file.
static bool add_earlier_inputs(struct comparison *comparison, json_t *listed)
{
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
    struct arrival *last = &comparison->arrivals[(now.id.function + now.id.slot) % ARRIVALS_KEPT];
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

// Gives the URL of the file that both walkers are in, if it was edited between the runs; or NULL.
static const char *edited_url(const struct comparison *comparison)
{
    const struct traced_function *good = walker_function(&comparison->sides[PASSING].walker),
                                 *bad = walker_function(&comparison->sides[FAILING].walker);
    bool is_edited = good && bad && !text_is(good->code->hash, bad->code->hash) &&
                     text_is(good->code->url, bad->code->url);
    return is_edited ? bad->code->url : NULL;
}

static void note_edit(struct comparison *comparison)
{
    const char *url = edited_url(comparison);
    if (!url || hash_map_find(&comparison->edited, url, strlen(url)))
        return;
    hash_map_set(&comparison->edited, url, strlen(url), 0);
    query_scope_note(comparison->scopes[FAILING], "%s is not the same in the two runs",
                     basename(url));
}

// Walks on until the runs differ, and gives false if a walker has failed.
static bool walk_to_difference(struct comparison *comparison)
{
    struct side *passing = &comparison->sides[PASSING], *failing = &comparison->sides[FAILING];
    comparison->overtaken_by = 0;
    while (failing->walker.block.function &&
           !is_past(failing->walker.block.event_offset, comparison->failure) &&
           block_id_equals(walker_block_id(&passing->walker), walker_block_id(&failing->walker)) &&
           !finds_overtaking(comparison)) {
        if (!failing->walker.block.slot)
            note_edit(comparison);
        for (struct side *side = passing; side <= failing; side++) {
            side->last_common = side->walker.block.event_offset;
            walker_step(&side->walker);
        }
    }
    note_edit(comparison);
    return !passing->walker.has_failed && !failing->walker.has_failed;
}

// A leftover is a callback that was scheduled before the walk began, as by an earlier test.
static bool is_at_leftover(const struct side *side)
{
    struct path_block block = side->walker.block;
    return block.begins_task && block.task.number &&
           block.task.number <= side->first.scheduled[block.task.series];
}

// Says whether a difference may be harmless, and gives the steps to where the runs meet again. So
// it is if one has a leftover more, or if the passing run only works longer, as to fill a cache.
static bool is_minor(struct comparison *comparison, size_t steps[SIDES])
{
    struct side *passing = &comparison->sides[PASSING], *failing = &comparison->sides[FAILING];
    const char *kind = kind_of_difference(comparison);
    bool is_branch = text_is(kind, "branch");
    bool has_leftover =
        text_is(kind, "order") && (is_at_leftover(passing) || is_at_leftover(failing));
    if (comparison->overtaken_by || !(is_branch || has_leftover) ||
        !walker_find_meeting((struct walker *[]){&passing->walker, &failing->walker}, steps) ||
        is_past(walker_peek(&failing->walker, steps[FAILING]).event_offset, comparison->failure))
        return false;
    return is_branch ? steps[PASSING] > steps[FAILING]
                     : (!steps[PASSING] || is_at_leftover(passing)) &&
                           (!steps[FAILING] || is_at_leftover(failing));
}

// Where two walkers were as they parted.
struct parting {
    struct path_block blocks[SIDES];
    struct event_offset last_common[SIDES];
};

static struct parting parting_of(const struct comparison *comparison)
{
    const struct side *sides = comparison->sides;
    return (struct parting){
        .blocks = {sides[PASSING].walker.block, sides[FAILING].walker.block},
        .last_common = {sides[PASSING].last_common, sides[FAILING].last_common}};
}

// Adds a difference that came after the runs had met again, at that index of the list.
static bool insert_difference(struct comparison *comparison, struct parting parting, size_t index)
{
    json_t *differences = comparison->differences;
    for (int i = 0; i < SIDES; i++) {
        comparison->sides[i].walker.block = parting.blocks[i];
        comparison->sides[i].last_common = parting.last_common[i];
    }
    if (!add_difference(comparison, "meeting"))
        return false;
    size_t last = json_array_size(differences) - 1;
    json_array_insert(differences, index, json_array_get(differences, last));
    json_array_remove(differences, last + 1);
    return true;
}

// Adds the first difference. If that is minor the walk goes on, to one that is not. That one leads
// the list, or else the minor branch that is nearest to the failure does. But a first difference in
// an edited file may well be the edit, so it stays in front.
static bool add_differences_of_call(struct comparison *comparison)
{
    struct walker *failing = &comparison->sides[FAILING].walker;
    size_t steps[SIDES];
    if (!walk_to_difference(comparison) || !add_difference(comparison, "call"))
        return false;
    struct block_id first = walker_block_id(failing);
    size_t front = edited_url(comparison) != NULL;
    struct parting nearest = {0};
    int meetings = 0;
    for (; meetings < MOST_MEETINGS && is_minor(comparison, steps); meetings++) {
        if (text_is(kind_of_difference(comparison), "branch") &&
            !block_id_equals(walker_block_id(failing), first))
            nearest = parting_of(comparison);
        for (int i = 0; i < SIDES; i++)
            while (steps[i]--)
                walker_step(&comparison->sides[i].walker);
        if (!walk_to_difference(comparison))
            return false;
    }
    if (!meetings)
        return true;
    bool leads = !text_is(kind_of_difference(comparison), "none");
    size_t end = json_array_size(comparison->differences);
    if (!insert_difference(comparison, parting_of(comparison), leads ? front : end))
        return false;
    comparison->overtaken_by = 0;
    return !nearest.blocks[FAILING].function ||
           insert_difference(comparison, nearest, front + leads);
}

static bool add_first_difference(struct comparison *comparison, const char *since)
{
    if (!walk_to_difference(comparison))
        return false;
    bool are_alike = !comparison->options->failure.process &&
                     !comparison->sides[PASSING].walker.block.function &&
                     !comparison->sides[FAILING].walker.block.function;
    json_t *listed = find_listed(comparison);
    return are_alike ||
           (listed ? add_earlier_inputs(comparison, listed) : add_difference(comparison, since));
}

// Adds what differs from here on. Both walkers must be open.
static bool walk_together(struct comparison *comparison, const char *since)
{
    struct side *passing = &comparison->sides[PASSING], *failing = &comparison->sides[FAILING];
    for (struct side *side = passing; side <= failing; side++) {
        side->first = side->walker.block;
        side->last_common = side->first.event_offset;
    }
    comparison->arrivals = allocate(ARRIVALS_KEPT * sizeof *comparison->arrivals);
    bool ok = text_is(since, "call") ? add_differences_of_call(comparison)
                                     : add_first_difference(comparison, since);
    free(comparison->arrivals);
    return ok;
}

// `*met` says whether both runs came to the start of the walk.
static bool compare(struct comparison *comparison, struct walk_start start, const char *since,
                    bool *met)
{
    int opened = 0;
    bool ok = true;
    for (*met = true; *met && opened < SIDES; opened++) {
        struct side *side = &comparison->sides[opened];
        start.after_event = text_is(since, "file") ? 0 : side->test_start;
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
    struct function_id function = {0};
    bool ok = read_stack_at(side, comparison->options->failure, &frames, comparison->error);
    for (size_t i = frames.count; ok && !*file && i--;) {
        const struct code *code =
            scripts_code(&side->target->scripts, frames.items[i].function.script);
        if (!code || !walker_follows(code->url))
            continue;
        *file = copy_text(basename(code->url));
        function = frames.items[i].function.id;
        *start = (struct walk_start){.file = *file, .after_event = side->test_start};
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
         more = walker_step(&side->walker)) {
        if (same_function(walker_function(&side->walker)->generated.id, function) &&
            walker_is_in_file(&side->walker, *file))
            start->function = walker_block_id(&side->walker).function;
        start->call += walker_begins_call(&side->walker, *start);
    }
    walker_close(&side->walker);
    return !side->walker.has_failed;
}

// After other tests, the walk from the top of the file would find only that they were others.
static bool compare_threads(struct comparison *comparison, struct walk_start call, bool *met)
{
    bool call_met = false;
    if (call.call && !compare(comparison, call, "call", &call_met))
        return false;
    bool ok = comparison->options->follows_other_tests
                  ? compare(comparison, (struct walk_start){0}, "test", met)
                  : compare(comparison, (struct walk_start){.file = call.file}, "file", met);
    *met |= call_met;
    return ok;
}

static bool is_likely_counterpart(const struct js_thread *candidate,
                                  const struct js_thread *failing, struct point test_start)
{
    if (test_start.process)
        return candidate->process->id == test_start.process &&
               candidate->number == test_start.thread;
    return candidate->process->id == failing->process->id && !candidate->number == !failing->number;
}

// The thread that failed is compared with the thread of the passing run that ran the same test, or
// else with the first that ran the same file.
static bool compare_at_failure(struct comparison *comparison, js_thread_list *candidates)
{
    struct point test_start = comparison->options->passing_start;
    struct point point = comparison->options->failure;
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
            comparison->sides[PASSING].thread = candidate;
            if (ok && !met && is_likely_counterpart(candidate, &failing, test_start) == likely &&
                (likely || !test_start.process))
                ok = compare_threads(comparison, call, &met);
        }
    }
    ok = ok && (met || fail(comparison->error, "the passing run never ran %s",
                            file ? file : "any code of yours"));
    comparison->sides[FAILING].thread = NULL;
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
                        const struct diff_options *options, struct error *error)
{
    struct comparison comparison = {.scopes = {passing, failing},
                                    .failure.event = END_OF_TIME,
                                    .options = options,
                                    .sides = {{.test_start = options->passing_start.event},
                                              {.test_start = options->failing_start.event}},
                                    .differences = json_array(),
                                    .error = error};
    js_thread_list candidates = js_threads_in(passing);
    bool ok = (options->failure.process ? compare_at_failure : compare_in_order)(&comparison,
                                                                                 &candidates);
    free(candidates.items);
    hash_map_free(&comparison.edited);
    for (int i = 0; i < SIDES; i++)
        comparison.scopes[i]->debugger->close(comparison.sides[i].target);
    if (ok)
        return comparison.differences;
    json_decref(comparison.differences);
    return NULL;
}
