#include "server/queries/frames.h"

static bool find_frame(struct debugger *debugger, size_t index, struct frame_id *found,
                       struct error *error)
{
    stack_list stacks = {0};
    if (!debugger_stacks(debugger, &stacks, error))
        return false;
    size_t live = 0;
    ARRAY_EACH (frame, &stacks.items->frames)
        if (frame->kind == FRAME_LIVE && live++ == index)
            *found = frame->id;
    stack_list_free(&stacks);
    if (!live)
        return fail_as(error, ERROR_INVALID, "no code is running there; try another --at");
    if (index >= live)
        return fail_as(error, ERROR_INVALID,
                       "there is no frame %zu; the outermost there is frame %zu", index, live - 1);
    return true;
}

struct target *query_go_to_frame(struct query_request *request, struct frame_id *frame,
                                 struct error *error)
{
    const char *expression = string_member(request->arguments, "expression");
    if (!expression[strspn(expression, " \t\r\n")]) {
        fail_as(error, ERROR_INVALID, "the expression is empty");
        return NULL;
    }
    struct selected_point selected;
    if (!query_select_point(request, query_selection(request), "end", &selected, error) ||
        !query_go_to(request, selected.at, error) ||
        !find_frame(request->debugger, (size_t)int_member(request->arguments, "frame"), frame,
                    error))
        return NULL;
    return debugger_target(request->debugger);
}
