// Finds the ends of steps that leave the running activation: back over an await or a yield in the
// same call, out to the caller, or out of a callback to the code that scheduled it.
#include "replayer/node/search/state.h"

#include <stdlib.h>

// Node may pass work through several tasks of its own, as it does to read a file.
enum { MOST_TASKS_FOLLOWED = 24 };

struct position_stack {
    struct position position;
    frame_list frames;
    struct replica_status status;
};

static bool look_at(struct cursor *cursor, struct position position, struct position_stack *at,
                    struct error *error)
{
    at->position = position;
    return positions_read_frames(cursor, &position, &at->frames, &at->status, error);
}

static bool last_at_depth(struct cursor *cursor, struct position from, uint32_t depth, bool any,
                          struct position *target, struct error *error)
{
    struct step_search search = {.from = from, .deepest = depth, .any = any};
    return steps_search_back(cursor, &search, target, error);
}

static const struct node_frame *innermost(const frame_list *frames, size_t first, enum owner owner)
{
    for (size_t i = first; i < frames->count; i++)
        if (!frames->items[i].hidden && frames->items[i].owner <= owner)
            return &frames->items[i];
    return NULL;
}

// Follows tasks back until one was scheduled with code of `owner`, or of the user, on the stack.
static bool find_scheduler(struct cursor *cursor, struct task task, enum owner owner,
                           struct position *target, bool *found, struct error *error)
{
    struct position_stack at = {0};
    const struct node_frame *frame = NULL;
    bool fine = true;
    for (int i = 0; !frame && task.number && i < MOST_TASKS_FOLLOWED; i++) {
        struct position after;
        fine = tasks_find_scheduling(cursor, task, &after, error);
        if (!fine || !after.moment.block)
            break;
        fine = look_at(cursor, after, &at, error);
        if (!fine)
            break;
        frame = innermost(&at.frames, 0, owner);
        task = node_status_of(at.status).origin;
    }
    *found = frame != NULL;
    if (frame)
        fine = last_at_depth(cursor, at.position, frame->depth, true, target, error);
    free(at.frames.items);
    return fine;
}

bool origins_find_user_frame(struct cursor *cursor, struct position from, bool across_tasks,
                             struct position *target, bool *found, struct error *error)
{
    struct position_stack at = {0};
    bool fine = look_at(cursor, from, &at, error);
    const struct node_frame *frame = fine ? innermost(&at.frames, 0, OWNER_USER) : NULL;
    *target = from;
    *found = frame != NULL;
    if (frame)
        fine = frame == at.frames.items ||
               last_at_depth(cursor, from, frame->depth, true, target, error);
    else if (fine && across_tasks)
        fine = find_scheduler(cursor, node_status_of(at.status).origin, OWNER_USER, target, found,
                              error);
    free(at.frames.items);
    return fine;
}

static bool is_called_by_library(const frame_list *frames)
{
    for (size_t i = 1; i < frames->count; i++)
        if (frames->items[i].owner == OWNER_LIBRARY)
            return true;
    return false;
}

// Goes to the caller of the top frame. If only Node's own code is below that, it is a callback, and
// this goes to where it was scheduled. If a runner has called it, a step out ends at its start.
static bool leave_frame(struct cursor *cursor, const struct position_stack *at, bool any,
                        bool is_step_out, struct position *target, struct error *error)
{
    const struct node_frame *top = at->frames.items;
    bool found = false;
    if (!innermost(&at->frames, 1, top->owner == OWNER_RUNTIME ? OWNER_RUNTIME : OWNER_LIBRARY) &&
        !find_scheduler(cursor, node_status_of(at->status).task, OWNER_LIBRARY, target, &found,
                        error))
        return false;
    // A runner calls one test after another from ignored code, at depths that have no meaning.
    bool has_no_caller = !innermost(&at->frames, 1, OWNER_RUNTIME);
    if (!found && is_step_out && has_no_caller && is_called_by_library(&at->frames))
        return origins_find_entry(cursor, at->position, target, error);
    uint32_t depth = has_no_caller && !any ? UINT32_MAX : top->depth - (top->depth > 0);
    return found || last_at_depth(cursor, at->position, depth, any, target, error);
}

static struct call_query call_query_of(const struct position_stack *at)
{
    return (struct call_query){.anchor = at->position,
                               .function = at->frames.items->function,
                               .elusive = at->frames.items->elusive};
}

// Moves to where the resumed call on top was last suspended. With `first`, a call that awaits goes
// to its first await instead.
static bool go_to_suspension(struct cursor *cursor, struct position_stack *at, bool first,
                             struct error *error)
{
    struct position suspension = {0};
    struct task task = first ? node_status_of(at->status).origin : node_status_of(at->status).task;
    if (at->frames.items->awaits && task.number &&
        !tasks_find_scheduling(cursor, task, &suspension, error))
        return false;
    if (suspension.kind != POSITION_SUSPEND ||
        !same_function(suspension.function, at->frames.items->function.id)) {
        struct call_query query = call_query_of(at);
        struct call_history history = {0};
        if (!calls_follow(cursor, query, &history, &history.suspension, error))
            return false;
        if (!history.suspension.moment.block) {
            at->frames.items->resumed = false;
            return true;
        }
        if (!cursor_locate(cursor, history.suspension, &suspension, error))
            return false;
    }
    return look_at(cursor, suspension, at, error);
}

// Goes on with a step back over that has come to the start of its activation. `at` is its origin.
static bool step_over_suspensions(struct cursor *cursor, struct position_stack *at, bool any,
                                  struct position *target, struct error *error)
{
    struct position from = at->position;
    while (at->frames.items->resumed) {
        if (!go_to_suspension(cursor, at, false, error))
            return false;
        struct step_search search = {
            .from = at->position, .deepest = at->position.depth, .any = any, .in_activation = true};
        if (!steps_search_back(cursor, &search, target, error))
            return false;
        if (search.found || !search.left_activation)
            return true;
    }

    // Before a generator's first statement comes the call that resumed it, not the one that made
    // it.
    bool is_generator = !at->frames.items->awaits && !same_moment(at->position.moment, from.moment);
    if (is_generator && !look_at(cursor, from, at, error))
        return false;
    return leave_frame(cursor, at, any, false, target, error);
}

bool origins_step_back_over(struct cursor *cursor, struct position from, bool any,
                            struct position *target, bool *adjacent, struct error *error)
{
    struct step_search search = {
        .from = from, .deepest = from.depth, .any = any, .in_activation = true};
    bool fine = steps_search_back(cursor, &search, target, error);
    *adjacent = search.found && !search.skipped;
    if (!fine || search.found || !search.left_activation)
        return fine;
    struct position_stack at = {0};
    fine =
        look_at(cursor, from, &at, error) && step_over_suspensions(cursor, &at, any, target, error);
    free(at.frames.items);
    return fine;
}

static bool go_to_first_activation(struct cursor *cursor, struct position_stack *at,
                                   struct error *error)
{
    while (at->frames.items->awaits && at->frames.items->resumed)
        if (!go_to_suspension(cursor, at, true, error))
            return false;
    return true;
}

bool origins_step_back_out(struct cursor *cursor, struct position from, struct position *target,
                           struct error *error)
{
    struct position_stack at = {0};
    bool fine = look_at(cursor, from, &at, error) && go_to_first_activation(cursor, &at, error) &&
                leave_frame(cursor, &at, true, true, target, error);
    free(at.frames.items);
    return fine;
}

static bool follow_to_start(struct cursor *cursor, struct position_stack *at,
                            struct call_history *history, struct error *error)
{
    struct call_query whole = call_query_of(at);
    if (!go_to_first_activation(cursor, at, error) ||
        !calls_follow(cursor, call_query_of(at), history, &history->first, error))
        return false;

    // A module's first activation has no statement.
    if (!history->first.moment.block &&
        !calls_follow(cursor, whole, history, &history->first, error))
        return false;
    return history->first.moment.block || fail(error, "the start of that call was not found");
}

bool origins_find_entry(struct cursor *cursor, struct position from, struct position *target,
                        struct error *error)
{
    struct position_stack at = {0};
    struct call_history history = {0};
    bool fine = look_at(cursor, from, &at, error) &&
                follow_to_start(cursor, &at, &history, error) &&
                cursor_locate(cursor, history.first, target, error);
    free(at.frames.items);
    return fine;
}

bool origins_go_to_frame(struct cursor *cursor, struct position from, size_t frame,
                         struct position *target, struct error *error)
{
    *target = from;
    if (frame && frame >= target->depth)
        return fail(error, "there is no such frame");
    struct step_search search = {.from = *target,
                                 .deepest = target->depth - (uint32_t)frame,
                                 .any = true,
                                 .even_hidden = true};
    return !frame || steps_search_back(cursor, &search, target, error);
}
