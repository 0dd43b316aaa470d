// Watchpoints and the last change, whose expressions have names as they were written.
#include "replayer/node/target/values.h"

#include <stdlib.h>

struct frame_search {
    size_t skipped;
    struct location location;
};

static void take_frame(void *context, struct message response, const void *data)
{
    struct frame_search *search = context;
    if (response.type != RESPONSE_FUNCTION || search->skipped--)
        return;
    struct function_info function;
    memcpy(&function, data, sizeof function);
    search->location = (struct location){
        .script = function.script, .spot = {.line = function.line, .column = function.column}};
}

// Its script is 0 if there is no such frame.
static bool locate_frame(struct node_target *node, const struct cursor_watchpoint *watchpoint,
                         struct location *location, struct error *error)
{
    const struct node_stop *present = node_present(node);
    if (present && present->base.is_described &&
        same_moment(present->place.position.moment, watchpoint->anchor.moment)) {
        *location = inspector_location(
            json_object_get(node_call_frame(node, watchpoint->frame, error), "location"));
        return true;
    }
    struct cursor_move move = {.kind = TO_POSITION, .position = watchpoint->anchor};
    struct cursor_stop stop = {0};
    struct frame_search search = {.skipped = watchpoint->frame};
    bool is_found = cursor_plan(node->cursor, &move, &stop, error) &&
                    replica_run(stop.replica, (struct message){.type = REQUEST_STACK}, NULL,
                                (struct observer){.handle = take_frame, .context = &search}, error);
    replica_free(stop.replica);
    *location = search.location;
    return is_found;
}

char *node_compile_path(struct node_target *node, const struct cursor_watchpoint *watchpoint,
                        struct error *error)
{
    struct location location = {0};
    if (node_has_maps(&node->base) && !locate_frame(node, watchpoint, &location, error))
        return NULL;
    return names_compile_path(node_names(&node->base, location.script), location.spot,
                              watchpoint->expression, error);
}

// A refusal may begin with the expression, which the user should recognise.
static void restore_expression(struct error *error, const char *compiled, const char *written)
{
    if (!starts_with(error->text, compiled) || error->text[strlen(compiled)] != ' ')
        return;
    char *rest = copy_text(error->text + strlen(compiled));
    fail_as(error, error->code, "%s%s", written, rest);
    free(rest);
}

struct watch *node_open_watch(struct target *target, struct point point, struct frame_id frame,
                              const char *expression, struct error *error)
{
    struct node_target *node = node_target(target);
    struct cursor_watchpoint watchpoint = {.anchor = cursor_present(node->cursor)->position,
                                           .frame = frame.index,
                                           .expression = expression};
    bool is_here = point_equals(point, target->present->point);
    if (!is_here && !cursor_find_point(node->cursor, point, &watchpoint.anchor, error))
        return NULL;
    watchpoint.expression = node_compile_path(node, &watchpoint, error);
    if (!watchpoint.expression)
        return NULL;
    struct watch *watch = allocate(sizeof *watch);
    watch->watchpoint = watchpoint;
    if (cursor_can_follow(node->cursor, &watchpoint, error))
        return watch;
    restore_expression(error, watchpoint.expression, expression);
    node_close_watch(watch);
    return NULL;
}

void node_close_watch(struct watch *watch)
{
    free((char *)watch->watchpoint.expression);
    free(watch);
}

bool node_check_last_change(struct target *target, const struct move *move, struct error *error)
{
    struct watch *watch =
        node_open_watch(target, target->present->point, move->frame, move->expression, error);
    if (!watch)
        return false;
    node_close_watch(watch);
    return true;
}

bool node_plan_last_change(struct node_target *node, const struct move *move,
                           struct cursor_stop *place, struct error *error)
{
    struct cursor_watchpoint watchpoint = {.anchor = cursor_present(node->cursor)->position,
                                           .frame = move->frame.index,
                                           .expression = move->expression};
    char *compiled = node_compile_path(node, &watchpoint, error);
    if (!compiled)
        return false;
    struct cursor_move search = {
        .kind = BACK_TO_CHANGE, .frame = move->frame.index, .expression = compiled};
    bool is_planned = cursor_plan(node->cursor, &search, place, error);
    if (!is_planned)
        restore_expression(error, compiled, move->expression);
    free(compiled);
    return is_planned;
}
