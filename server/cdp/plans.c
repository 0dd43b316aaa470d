// Moves that name their end, which may be in another thread or process.
#include "replayer/jvm/search/test_points.h"
#include "server/cdp/session.h"
#include "server/jvm/jvm.h"

#include <string.h>

bool plan_last_change(struct session *session, const char *expression, const json_t *params,
                      struct plan *plan, struct error *error)
{
    struct cursor *cursor = session->scene.cursor;
    *plan =
        (struct plan){{BACK_TO_CHANGE, .frame = frame_number(params), .expression = expression}};
    if (!expression || !*expression)
        return fail(error, "lastChange needs an expression, as a string");
    struct jvm_scene *jvm = session->scene.jvm;
    if (jvm) {
        subject_close(&jvm->sought);
        return session->viewer ? subject_open(&jvm->sought, session->viewer, jvm->present,
                                              jvm_frame_of(jvm, params), expression, error)
                               : fail(error, "the replay is not paused anywhere");
    }
    forecast_stop(session);
    struct cursor_watchpoint watchpoint = {cursor_present(cursor)->position, plan->move.frame,
                                           expression};
    struct labour labour;
    labour_begin(&labour, session, session->scene);
    bool fine = RETRY_IF_KILLED(error, cursor_can_follow(cursor, &watchpoint, error));
    labour_end(&labour);
    return fine;
}

struct whereabouts {
    int process, thread;
    const char *point; // or else
    uint64_t event;
};

static bool open_elsewhere(struct session *session, struct whereabouts where, struct scene *scene,
                           struct error *error)
{
    const struct run *run = reader_run(session->recorded->reader);
    if (where.process < 1 || (size_t)where.process > run->processes.count)
        return fail(error, "this recording has no process %d", where.process);
    *scene = (struct scene){NULL, &run->processes.items[where.process - 1], where.thread};
    bool runs_scripts = !where.thread;
    ARRAY_EACH (worker, &scene->process->workers)
        runs_scripts |= worker->thread == where.thread;
    return runs_scripts
               ? scene_open(session, scene, error)
               : fail(error, "process %d has no Worker on thread %d", where.process, where.thread);
}

// Another thread's timeline gets its present at once, so that the session is never without one.
static bool find_end_of(struct cursor *cursor, struct whereabouts where, struct plan *plan,
                        struct error *error)
{
    struct position *position = &plan->move.position;
    struct cursor_stop stop;
    if (!(where.point ? cursor_find_point(cursor, point_of(where.point), position, error)
                      : cursor_blame_event(cursor, where.event, position, error)))
        return false;
    if (!plan->elsewhere.cursor)
        return true;
    if (!cursor_plan(cursor, &plan->move, &stop, error))
        return false;
    cursor_arrive(cursor, stop);
    return true;
}

static bool find_end_in(struct scene scene, struct whereabouts where, struct plan *plan,
                        struct error *error)
{
    if (!scene.jvm)
        return find_end_of(scene.cursor, where, plan, error);
    struct jvm_point point = {.event = where.event};
    if (where.point &&
        !jvm_find_point(scene.jvm->history, scene.jvm->recorded, where.point, &point, error))
        return false;
    return jvm_find_destination(scene.jvm, point, error);
}

static bool plan_journey(struct session *session, struct whereabouts where, struct plan *plan,
                         struct error *error)
{
    *plan = (struct plan){{TO_POSITION}};
    bool leaves =
        where.process != session->scene.process->id || where.thread != session->scene.thread;
    forecast_stop(session);
    if (leaves && !open_elsewhere(session, where, &plan->elsewhere, error))
        return false;
    struct scene scene = leaves ? plan->elsewhere : session->scene;
    struct labour labour;
    labour_begin(&labour, session, scene);
    bool fine = RETRY_IF_KILLED(error, find_end_in(scene, where, plan, error));
    labour_end(&labour);
    if (!fine && leaves)
        scene_close(scene);
    return fine;
}

bool plan_go_to(struct session *session, const char *point, struct plan *plan, struct error *error)
{
    if (!point)
        return fail(error, "goTo needs a point, as a string");
    if (!strcmp(point, "start") || !strcmp(point, "end")) {
        *plan = (struct plan){{*point == 's' ? TO_START : TO_END}};
        return true;
    }
    struct whereabouts where = {point_of(point).process, point_of(point).thread, point};
    return where.process
               ? plan_journey(session, where, plan, error)
               : fail(error, "\"%.100s\" is not a point; one looks like 1.0.260.12.3", point);
}

bool plan_go_to_event(struct session *session, const json_t *params, struct plan *plan,
                      struct error *error)
{
    json_int_t event = json_integer_value(json_object_get(params, "event"));
    struct whereabouts where = {int_member(params, "process"), int_member(params, "thread"), NULL,
                                (uint64_t)event};
    return event > 0 ? plan_journey(session, where, plan, error)
                     : fail(error, "goToEvent needs a process and an event, as whole numbers");
}

void follow_plan(struct session *session, const struct plan *plan)
{
    move_begin(session);
    if (is_open(plan->elsewhere))
        scene_change(session, plan->elsewhere);
    move_advance(session, plan->move, NULL);
    move_end(session);
}
