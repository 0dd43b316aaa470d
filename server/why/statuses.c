#include "server/why/statuses.h"

#include "replayer/failures/failure_ops.h"
#include "replayer/queries/changes.h"

#include <stdlib.h>

// An exit that has a file is at the user's own call.
bool statuses_may_have_write(const struct query_request *request, const struct failure *failure)
{
    return failure->kind == FAILURE_EXIT && !*failure->file &&
           query_runtime(&request->scope)->failures->status_expression;
}

// The value may be a string of digits, and only its lowest byte counts.
static bool gives_status(const struct change *change, int status)
{
    return (uint8_t)strtol(change->text + strspn(change->text, "'\""), NULL, 10) == status;
}

bool statuses_find_write(struct query_request *request, struct point *point, struct error *error)
{
    struct target *target = debugger_target(request->debugger);
    struct change_list changes = {0};
    struct change_options options = {.expression = target->runtime->failures->status_expression,
                                     .changes = &changes};
    stack_list stacks = {0};
    bool is_listed = debugger_stacks(request->debugger, &stacks, error);
    if (is_listed && stacks.count && stacks.items->frames.count) {
        options.frame = stacks.items->frames.items->id;
        is_listed = target->runtime->queries->changes(&request->scope, target, &options, error);
    }
    const struct change *last =
        is_listed && changes.list.count ? &changes.list.items[changes.list.count - 1] : NULL;
    if (last && !last->is_guess && gives_status(last, target->process->status))
        *point = last->point;
    stack_list_free(&stacks);
    change_list_free(&changes);
    return is_listed || error->code != ERROR_INTERRUPTED;
}
