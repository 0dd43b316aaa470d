#include "server/debugger/output.h"

#include "server/debugger/state.h"

static struct tracker *tracker_of(struct debugger *debugger)
{
    if (!debugger->tracker)
        debugger->tracker =
            tracker_open(debugger->options.recorded->reader, cancel_descriptor(debugger->cancel));
    return debugger->tracker;
}

static struct move move_to(const struct origin *origin)
{
    return (struct move){.kind = MOVE_TO_POINT,
                         .point = origin->point,
                         .goes_to_writer = origin->kind == ORIGIN_CALL};
}

static bool check_origin(struct debugger *debugger, const struct origin *origin,
                         struct error *error)
{
    struct move move = move_to(origin);
    return debugger_check_move(debugger, &move, error);
}

// A runner's parent may be one that cannot be debugged. What it prints is about a child.
static bool take_last_child(const struct run *run, struct origin *origin)
{
    int child = 0;
    ARRAY_EACH (process, &run->processes)
        if (process->parent == origin->point.process)
            child = process->id;
    *origin = (struct origin){.kind = ORIGIN_BEFORE,
                              .point = {.process = child, .event = origin->point.event},
                              .is_guess = true};
    return child;
}

// If the user's code has made a plain write, the timeline's checkpoints find it with no new replay.
bool debugger_find_origin(struct debugger *debugger, struct line_id line, struct origin *origin,
                          struct error *error)
{
    *origin = (struct origin){.kind = ORIGIN_CALL};
    if (!origins_find_plain_write(tracker_of(debugger), line, &origin->point, error))
        return false;
    if (origin->point.process) {
        bool is_checked = check_origin(debugger, origin, error);
        if (is_checked ? debugger->checked.stop->is_users_write : error->code == ERROR_INTERRUPTED)
            return is_checked;
    }
    debugger_begin_work(debugger);
    bool is_found = origins_find(tracker_of(debugger), line, origin, error);
    if (debugger_end_work(debugger))
        return fail_as(error, ERROR_INTERRUPTED, "the search was interrupted");
    if (!is_found || check_origin(debugger, origin, error))
        return is_found;
    return error->code != ERROR_INTERRUPTED && origin->point.process == line.process &&
           take_last_child(tracker_run(debugger->tracker), origin) &&
           check_origin(debugger, origin, error);
}

void debugger_go_to_origin(struct debugger *debugger, const struct origin *origin)
{
    struct move move = move_to(origin);
    if (debugger_move(debugger, &move, NULL) && origin->is_guess)
        debugger_note(debugger, "info", "reprise: this is a guess at where that line came from");
}

bool debugger_find_test_output(struct debugger *debugger, struct point start,
                               struct test_output *output, struct error *error)
{
    debugger_begin_work(debugger);
    bool is_found = test_output_find(tracker_of(debugger), start, output, error);
    return debugger_end_work(debugger)
               ? fail_as(error, ERROR_INTERRUPTED, "the search was interrupted")
               : is_found;
}
