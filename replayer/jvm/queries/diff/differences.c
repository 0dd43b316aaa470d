#include "replayer/jvm/queries/diff/differences.h"

#include "base/json_read.h"
#include "replayer/queries/inputs.h"
#include "replayer/run/tapes.h"

#include <time.h>

enum { MOST_STATICS = 1 << 16, MOST_STATICS_SHOWN = 8 };

// A step that is at no line has no point, so it is shown at the event before it.
static struct jvm_point point_of_step(const struct path *path, size_t step)
{
    const struct jvm_waypoint *waypoint = &path_waypoint_at(path, step)->head;
    struct jvm_point point = {.event = path->steps.items[step].event};
    if (waypoint->kind == WAYPOINT_LINE) {
        point.key = waypoint->key;
        point.ordinal = path->steps.items[step].detail;
    }
    return point;
}

// Gives the user's innermost frame in the thread that made the step. A thread that has ended, or
// was elsewhere at that event, is shown at the step's own line.
static json_t *describe_thread(const struct comparison *comparison, int which, size_t step,
                               const struct jvm_stacks *stacks, struct jvm_point point)
{
    const struct diff_side *side = &comparison->sides[which];
    const struct path *path = &comparison->paths[which];
    const struct path_waypoint *waypoint = path_waypoint_at(path, step);
    const struct jvm_thread *thread = NULL;
    ARRAY_EACH (each, &stacks->threads)
        if (each->status.tid == path_thread_at(path, step)->tid)
            thread = each;
    const struct jvm_frame *own = thread ? jvm_query_users_frame(side->scope, thread) : NULL;
    struct jvm_frame stand_in = {
        .function = waypoint->function, .source = waypoint->source, .line = waypoint->head.line};
    json_t *frame = jvm_query_frame(side->scope, side->process->id, own ?: &stand_in);
    json_object_set_new(frame, "thread", json_text(path_thread_at(path, step)->name));
    json_object_set_new(frame, "state", json_text(thread ? thread->state : "ended"));
    if (own && own != thread->frames.items)
        json_object_set_new(frame, "calling", json_text(own[-1].function));
    if (!point.key && thread && !thread->status.is_unmounted)
        point.ordinal = (uint64_t)thread->number;
    json_object_set_new(frame, "point", answer_point(point_from_jvm(side->process->id, point)));
    json_object_set_new(frame, "scheduled", json_array());
    return frame;
}

static void take_static(void *statics, struct message response, const void *data)
{
    if (response.type == JVM_RESPONSE_VARIABLE && json_object_size(statics) < MOST_STATICS)
        json_object_set_new(statics, data, json_text(jvm_response_text(response, data, 0, 1)));
}

// `statics` gets the static fields of the user's classes, unless it is NULL. If another thread had
// the step before this one, the frame has that as `left`.
static json_t *describe_step(const struct comparison *comparison, int which, size_t step,
                             json_t *statics, struct error *error)
{
    const struct path *path = &comparison->paths[which];
    bool follows_switch = !statics && step > 1 && path_is_leaving(path, step - 1);

    // In the middle of a turn, the start of an access's line is nearer to it than the last event
    // is.
    while (step && path_waypoint_at(path, step)->head.kind != WAYPOINT_LINE &&
           !path_is_leaving(path, step - 1))
        step--;
    struct jvm_point point = point_of_step(path, step);
    struct replica *copy = history_visit(comparison->sides[which].history, point, error);
    struct jvm_stacks stacks = {0};
    struct message request = {.type = JVM_REQUEST_STATICS,
                              .size = (uint32_t)comparison->files.size};
    bool fine = copy && jvm_stacks_read(copy, STACK_WITH_VARIABLES, &stacks, error) &&
                (!statics ||
                 jvm_request(copy, request, comparison->files.data,
                             (struct observer){.handle = take_static, .context = statics}, error));
    json_t *frame = fine ? describe_thread(comparison, which, step, &stacks, point) : NULL;
    if (frame && follows_switch)
        json_object_set_new(frame, "left",
                            describe_thread(comparison, which, step - 2, &stacks,
                                            (struct jvm_point){.event = point.event}));
    jvm_stacks_free(&stacks);
    replica_free(copy);
    return frame;
}

static json_t *describe_switch(const struct comparison *comparison, const struct parting *parting,
                               struct error *error)
{
    json_t *passing = describe_step(comparison, PASSING, parting->next[PASSING], NULL, error);
    json_t *failing =
        passing ? describe_step(comparison, FAILING, parting->next[FAILING], NULL, error) : NULL;
    if (!failing) {
        json_decref(passing);
        return NULL;
    }
    return json_pack("{ss ss so so s[] s[] sb so*}", "since", comparison->since, "kind", "switch",
                     "passing", passing, "failing", failing, "variables", "inputs", "guessed",
                     parting->suspicion != 0, "reason",
                     parting->reason ? json_text(parting->reason) : NULL);
}

// Without `sources`, all that differ are added.
static void add_differing(json_t *list, json_t *const values[SIDES], const struct buffer *sources)
{
    const char *name;
    json_t *value;
    size_t most = sources ? json_array_size(list) + MOST_STATICS_SHOWN : SIZE_MAX;
    json_object_foreach (values[FAILING], name, value) {
        json_t *other = json_object_get(values[PASSING], name);
        const char *dot = strrchr(name, '.');
        if (other && !json_equal(value, other) && json_array_size(list) < most &&
            (!sources || (dot && mentions_word(sources, dot + 1))))
            json_array_append_new(
                list, json_pack("{ss sO sO}", "name", name, "passing", other, "failing", value));
    }
}

// The JVM reads classes as it needs them, and that is no input of the program's. What comes from a
// jar is not text.
static const char *name_input(const struct event *event)
{
    long call = (long)event->kind - EVENT_SYSTEM_CALL;
    if (event->kind == EVENT_CLOCK)
        return event_field(event, 0).integer == CLOCK_REALTIME ? "the date"
                                                               : "the clock, or a seed from it";
    struct field data = event_field(event, 2);
    if (call == SYS_read || call == SYS_pread64)
        return data.type == FIELD_BYTES && !memchr(data.data, 0, data.size) ? NULL : "";
    return strstr(event_text(event, 1), ".class") || strstr(event_text(event, 2), ".class") ? ""
                                                                                            : NULL;
}

static json_t *describe_inputs(const struct comparison *comparison, const size_t steps[SIDES],
                               const struct buffer *sources, struct error *error)
{
    struct event_range ranges[SIDES];
    for (int i = 0; i < SIDES; i++) {
        const struct path *path = &comparison->paths[i];
        ranges[i] = (struct event_range){.reader = comparison->sides[i].scope->reader,
                                         .process = comparison->sides[i].process,
                                         .after = path->steps.items->event,
                                         .up_to = path->steps.items[steps[i]].event,
                                         .name_input = name_input};
    }
    json_t *inputs = json_array();
    json_t *taken = inputs_compare(ranges[PASSING], ranges[FAILING], true, error);
    bool fine = taken && mentions_add_settings(comparison, sources, inputs, error);
    json_t *input;
    size_t index;
    json_array_foreach (taken, index, input)
        if (*string_member(input, "failing") ||
            mentions_clock(sources, text_is(string_member(input, "what"), "the date")))
            json_array_append(inputs, input);
    json_decref(taken);
    if (fine)
        return inputs;
    json_decref(inputs);
    return NULL;
}

// Locals can only be compared in the same method. So if the runs went on in two, those of the last
// line in common are taken.
static bool read_locals(const struct comparison *comparison, const struct parting *parting,
                        json_t *const frames[SIDES], json_t *locals[SIDES], struct error *error)
{
    bool is_same = json_equal(json_object_get(frames[PASSING], "function"),
                              json_object_get(frames[FAILING], "function"));
    for (int i = 0; i < SIDES && (is_same || parting->last_common[i] != NO_STEP_INDEX); i++) {
        json_t *frame = is_same
                            ? json_incref(frames[i])
                            : describe_step(comparison, i, parting->last_common[i], NULL, error);
        if (!frame)
            return false;
        locals[i] = json_incref(json_object_get(frame, "locals"));
        json_decref(frame);
    }
    return true;
}

// If the runs do not differ, or one has ended, its frame is at the last step in common.
static json_t *describe_branch(const struct comparison *comparison, const struct parting *parting,
                               struct error *error)
{
    static const char *const kinds[] = {
        [PARTING_BRANCH] = "branch", [PARTING_END] = "end", [PARTING_NONE] = "none"};
    json_t *frames[SIDES] = {0}, *locals[SIDES] = {0}, *statics[] = {json_object(), json_object()};
    size_t steps[SIDES] = {0};
    bool fine = true;
    for (int i = 0; fine && i < SIDES; i++) {
        bool has_ended = parting->next[i] == NO_STEP_INDEX;
        steps[i] =
            has_ended || parting->kind == PARTING_NONE ? parting->last_common[i] : parting->next[i];
        frames[i] = describe_step(comparison, i, steps[i], statics[i], error);
        fine = frames[i];
        json_object_set_new(frames[i], "ended", json_boolean(has_ended));
    }
    struct buffer sources =
        fine ? mentions_read_sources(comparison, steps[FAILING]) : (struct buffer){0};
    json_t *difference = NULL;
    json_t *inputs = fine && read_locals(comparison, parting, frames, locals, error)
                         ? describe_inputs(comparison, steps, &sources, error)
                         : NULL;
    if (inputs) {
        json_t *variables = json_array();
        add_differing(variables, locals, NULL);
        add_differing(variables, statics, &sources);
        difference = json_pack("{ss ss sO sO so so}", "since",
                               parting->follows_meeting ? "meeting" : comparison->since, "kind",
                               kinds[parting->kind], "passing", frames[PASSING], "failing",
                               frames[FAILING], "variables", variables, "inputs", inputs);
    }
    for (int i = 0; i < SIDES; i++) {
        json_decref(frames[i]);
        json_decref(locals[i]);
        json_decref(statics[i]);
    }
    free(sources.data);
    return difference;
}

json_t *difference_describe(const struct comparison *comparison, const struct parting *parting,
                            struct error *error)
{
    return parting->kind == PARTING_SWITCH ? describe_switch(comparison, parting, error)
                                           : describe_branch(comparison, parting, error);
}
