// Lets a run whose replay diverges be debugged up to there, and tells the user what is missing.
#include "base/text.h"
#include "server/debugger/state.h"

#include <stdlib.h>
#include <string.h>

static bool is_failure(const struct debugger *debugger, struct point point)
{
    ARRAY_EACH (failure, &reader_run(debugger->options.recorded->reader)->failures)
        if (point_equals(point_of(failure->point), point))
            return true;
    return false;
}

// The stop has a stack of its own, so the divergence's is left out.
static char *describe_shortfall(const struct target *target, const char *goal)
{
    const char *cause = timeline_divergence(target->timeline)->text;
    const char *cause_end = strstr(cause, "\n    at ") ?: cause + strlen(cause);
    return format_text(
        "This is not %s, but the nearest place before it that replays.\n"
        "Values here may already differ from those of the recorded run, because %.*s",
        goal, (int)(cause_end - cause), cause);
}

struct stop *divergence_prepare_nearest(const struct debugger *debugger, struct target *target,
                                        const struct move *move, struct error *error)
{
    if (move->kind != MOVE_TO_POINT || error->code != ERROR_DIVERGED ||
        !timeline_divergence(target->timeline))
        return NULL;
    struct stop *stop =
        debugger_prepare(debugger, target, &(struct move){.kind = MOVE_TO_END}, error);
    if (!stop)
        return NULL;
    char point[POINT_SIZE];
    point_format(move->point, point);
    stop->shortfall =
        describe_shortfall(target, is_failure(debugger, move->point) ? "the failure" : point);
    return stop;
}

void divergence_arrive(struct debugger *debugger, struct stop *stop, struct stop *left,
                       const struct move *move)
{
    if (move->kind == MOVE_NOWHERE && left) {
        stop->shortfall = left->shortfall;
        left->shortfall = NULL;
        return;
    }
    if (!debugger->options.is_interactive)
        return;
    if (!stop->shortfall && stop->reached == EDGE_END &&
        timeline_divergence(debugger->target->timeline))
        stop->shortfall = describe_shortfall(debugger->target, "the end of the run");
    if (!stop->shortfall)
        return;
    debugger->has_told_of_pass_error = true;
    if (debugger->options.on_error)
        debugger->options.on_error(debugger->options.context, stop->shortfall);
    ARRAY_EACH (client, &debugger->clients)
        client->knows_early_end = false;
}

// A client may come long after the divergence was found, so each is told by itself.
void divergence_tell(struct debugger *debugger)
{
    const struct stop *present = debugger->target->present;
    const struct error *cause = timeline_first_pass(debugger->target->timeline).error;
    if (!cause || !debugger->options.is_interactive || !present)
        return;
    char *text = present->shortfall
                     ? copy_text(present->shortfall)
                     : format_text("%s\nthe run can be debugged up to there", cause->text);
    if (!debugger->has_told_of_pass_error && debugger->options.on_error)
        debugger->options.on_error(debugger->options.context, text);
    debugger->has_told_of_pass_error = true;

    char *line = format_text("reprise: %s", text);
    ARRAY_EACH (client, &debugger->clients) {
        if (client->knows_early_end || !client->shows_console || !client->ops->console_note)
            continue;
        client->knows_early_end = true;
        client->ops->console_note(client->context, "error", line);
    }
    free(line);
    free(text);
}
