// The frames and scopes of the present. V8 has told of all of them as it paused.
#include "replayer/node/runtime.h"
#include "replayer/node/target/values.h"

#include <ctype.h>
#include <stdlib.h>

enum { THE_THREAD = 1 }; // a target has only one

static char *thread_name(const struct target *target)
{
    size_t worker = node_worker_number(target->process, target->thread);
    return worker ? format_text("Process %d, Worker %zu", target->process->id, worker)
                  : format_text("Process %d", target->process->id);
}

// `trace` is a pause, whose frames are live, or the trace of a task.
static void add_frames(struct stack *stack, const json_t *trace, bool are_live)
{
    json_t *call;
    size_t index;
    json_array_foreach (json_object_get(trace, "callFrames"), index, call) {
        struct frame frame = {
            .kind = are_live ? FRAME_LIVE : FRAME_RETURNED,
            .name = copy_text(string_member(call, "functionName") ?: ""),
            .location = inspector_location(are_live ? json_object_get(call, "location") : call),
            .id = {.thread = THE_THREAD, .index = index},
        };
        ARRAY_PUSH(&stack->frames, frame);
    }
}

void node_stacks(struct target *target, stack_list *stacks)
{
    struct node_target *node = node_target(target);
    struct stack stack = {.thread = THE_THREAD, .thread_name = thread_name(target)};
    add_frames(&stack, node_pause(node), true);
    for (const json_t *trace = node_present(node)->async_trace; trace;
         trace = json_object_get(trace, "parent")) {
        char *task = copy_text(string_member(trace, "description") ?: "");
        ARRAY_PUSH(&stack.frames, (struct frame){.kind = FRAME_TASK, .name = task});
        add_frames(&stack, trace, false);
    }
    ARRAY_PUSH(stacks, stack);
}

const json_t *node_call_frame(struct node_target *node, size_t index, struct error *error)
{
    const json_t *frame = json_array_get(json_object_get(node_pause(node), "callFrames"), index);
    if (!frame)
        fail_as(error, ERROR_INVALID, "there is no such frame");
    return frame;
}

static struct scope scope_of(struct node_target *node, const json_t *described, size_t frame)
{
    const char *type = string_member(described, "type"), *name = string_member(described, "name");
    type = type && *type ? type : "scope";
    struct scope scope = {
        .kind = SCOPE_OUTER,
        .title = format_text("%c%s%s%s", toupper((unsigned char)*type), type + 1, name ? ": " : "",
                             name ?: ""),
    };
    json_t *meaning = json_pack("{sO*}", "object", json_object_get(described, "object"));
    if (text_is(type, "global")) {
        scope.kind = SCOPE_GLOBAL;
    } else if (text_is(type, "local")) {
        scope.kind = SCOPE_LOCAL;
        json_object_set_new(meaning, "frame", json_integer((json_int_t)frame));
    }
    scope.reference = node_add_reference(node, meaning);
    return scope;
}

bool node_scopes(struct target *target, struct frame_id frame, scope_list *scopes,
                 struct error *error)
{
    struct node_target *node = node_target(target);
    const json_t *call = node_call_frame(node, frame.index, error);
    if (!call)
        return false;
    json_t *scope;
    size_t index;
    json_array_foreach (json_object_get(call, "scopeChain"), index, scope)
        ARRAY_PUSH(scopes, scope_of(node, scope, frame.index));
    return true;
}

// A caller's own statement is under way, so it counts too.
bool node_trail(struct target *target, struct frame_id frame, struct call_trail *trail,
                struct error *error)
{
    struct node_target *node = node_target(target);
    const json_t *call = node_call_frame(node, frame.index, error);
    if (!call)
        return false;
    if (frame.index)
        ARRAY_PUSH(&trail->locations, inspector_location(json_object_get(call, "location")));
    target->stop_planning(target->context);
    struct cursor_trail found = {0};
    bool is_found = cursor_find_trail(node->cursor, frame.index, &found, error);
    ARRAY_EACH (each, &found.locations)
        ARRAY_PUSH(&trail->locations,
                   (struct location){.script = each->script,
                                     .spot = {.line = each->line, .column = each->column}});
    trail->is_partial = found.is_partial;
    free(found.locations.items);
    return is_found;
}

bool node_thrown(struct target *target, struct value *value, struct error *error)
{
    struct node_target *node = node_target(target);
    const json_t *thrown = json_object_get(node_pause(node), "data");
    if (!thrown)
        return fail_as(error, ERROR_INVALID, "nothing is being thrown here");
    *value = node_value(node, thrown, NULL);
    return true;
}
