// Finds the slot or the variable that a watchpoint, or a move to the last change, is about.
#include "replayer/jvm/search/test_points.h"
#include "replayer/jvm/target/target.h"

#include <stdlib.h>

bool jvm_watch_at(struct jvm_target *jvm, struct jvm_stop *stop, struct frame_id frame,
                  const char *expression, struct jvm_watch_target *watched, struct error *error)
{
    if (!jvm_op_describe(&jvm->base, &stop->base, error))
        return false;
    struct replica *copy = jvm_inspection_begin(jvm, stop, error);
    if (!copy)
        return false;
    bool fine = jvm_watch_target_open(watched, copy, stop->point, jvm_stop_frame(stop, frame),
                                      expression, error);
    return jvm_inspection_end(stop, fine || error->code == ERROR_INVALID, error) && fine;
}

struct watch *jvm_op_open_watch(struct target *target, struct point point, struct frame_id frame,
                                const char *expression, struct error *error)
{
    struct jvm_target *jvm = jvm_target_of(target);
    struct jvm_point anchor;
    if (!jvm_resolve_point(jvm->history, target->recorded, point, &anchor, error))
        return NULL;
    struct jvm_stop *stop = jvm_stop_open(jvm, anchor, error);
    struct jvm_watch_target *watched = allocate(sizeof *watched);
    bool fine = stop && jvm_watch_at(jvm, stop, frame, expression, watched, error);
    jvm_stop_free(stop);
    if (fine && jvm_watch_target_is_variable(watched))
        fine = fail_as(error, ERROR_INVALID,
                       "in Java a variable cannot be watched, but $lastChange() follows one");
    if (fine && watched->slot.may_move)
        fine = fail_as(error, ERROR_INVALID,
                       "a collection may move that value, so it cannot be watched; "
                       "$lastChange() follows it");
    if (fine)
        return (struct watch *)watched;
    jvm_op_close_watch((struct watch *)watched);
    return NULL;
}

void jvm_op_close_watch(struct watch *watch)
{
    jvm_watch_target_close(jvm_watch_target_of(watch));
    free(watch);
}

bool jvm_find_watched_change(struct jvm_target *jvm, bool backwards, struct jvm_point limit,
                             struct jvm_change *found, uint32_t *id, struct error *error)
{
    *found = (struct jvm_change){0};
    ARRAY_EACH (watchpoint, &jvm->base.conditions->watchpoints) {
        struct jvm_change change;
        struct jvm_change_search search = {.target = jvm_watch_target_of(watchpoint->watch),
                                           .from = jvm_present(jvm)->point,
                                           .limit = found->point.event ? found->point : limit,
                                           .backwards = backwards};
        if (!jvm_find_change(jvm->history, search, &change, error))
            return false;
        found->doubt = found->doubt ?: change.doubt;
        if (change.point.event) {
            found->point = change.point;
            *id = watchpoint->id;
        }
    }
    return true;
}

bool jvm_op_check_last_change(struct target *target, const struct move *move, struct error *error)
{
    struct jvm_target *jvm = jvm_target_of(target);
    struct jvm_watch_target watched = {0};
    bool fine = jvm_watch_at(jvm, jvm_present(jvm), move->frame, move->expression, &watched, error);
    jvm_watch_target_close(&watched);
    return fine;
}
