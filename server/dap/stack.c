// Threads, frames and scopes. An editor's frame ids count from 1 through the stacks of all threads,
// starting with the one that has stopped.
#include "server/dap/adapter.h"

#include <stdlib.h>

const stack_list *dap_stacks(struct adapter *adapter, struct error *error)
{
    if (!adapter->stacks.count && !debugger_stacks(adapter->debugger, &adapter->stacks, error))
        return NULL;
    return &adapter->stacks;
}

static int compare_threads(const void *left, const void *right)
{
    int a = ((const struct stack *)left)->thread, b = ((const struct stack *)right)->thread;
    return (a > b) - (a < b);
}

// They are listed by number, so that they keep their order from one stop to the next.
static bool list_threads(struct adapter *adapter, struct dap_request *request)
{
    const stack_list *stacks = dap_stacks(adapter, &request->error);
    if (!stacks)
        return false;
    stack_list sorted = {0};
    ARRAY_EACH (stack, stacks)
        ARRAY_PUSH(&sorted, *stack);
    if (sorted.items)
        qsort(sorted.items, sorted.count, sizeof *sorted.items, compare_threads);
    json_t *threads = json_array();
    ARRAY_EACH (stack, &sorted)
        json_array_append_new(threads, json_pack("{si so}", "id", stack->thread, "name",
                                                 json_text(stack->thread_name)));
    free(sorted.items);
    return dap_respond(adapter, request, json_pack("{so}", "threads", threads));
}

static const struct frame *find_frame(struct adapter *adapter, struct dap_request *request)
{
    const stack_list *stacks = dap_stacks(adapter, &request->error);
    if (!stacks)
        return NULL;
    size_t index = (size_t)(int_member(request->arguments, "frameId") ?: 1) - 1;
    ARRAY_EACH (stack, stacks) {
        if (index < stack->frames.count)
            return &stack->frames.items[index];
        index -= stack->frames.count;
    }
    fail_as(&request->error, ERROR_INVALID, "there is no such frame");
    return NULL;
}

bool dap_chosen_frame(struct adapter *adapter, struct dap_request *request, struct frame_id *frame)
{
    const struct frame *found = find_frame(adapter, request);
    if (!found)
        return false;
    if (found->kind != FRAME_LIVE)
        return fail_as(&request->error, ERROR_INVALID,
                       "that call has returned; $backOut() goes to where it was running");
    *frame = found->id;
    return true;
}

static json_t *describe_frame(struct adapter *adapter, const struct frame *frame, size_t id)
{
    json_t *fields =
        json_pack("{si so si si}", "id", (int)id, "name",
                  json_text(*frame->name ? frame->name : "<anonymous>"), "line", 0, "column", 0);
    if (frame->kind == FRAME_TASK) {
        json_object_set_new(fields, "presentationHint", json_string("label"));
        return fields;
    }
    json_object_set_new(fields, "canRestart", json_boolean(frame->kind == FRAME_LIVE));
    return dap_with_location(adapter, fields, frame->location);
}

// An unknown thread stands for the one that has stopped.
static struct stack find_stack(const stack_list *stacks, int thread, size_t *first_id)
{
    *first_id = 1;
    ARRAY_EACH (stack, stacks) {
        if (stack->thread == thread)
            return *stack;
        *first_id += stack->frames.count;
    }
    *first_id = 1;
    return stacks->count ? stacks->items[0] : (struct stack){0};
}

static bool trace_stack(struct adapter *adapter, struct dap_request *request)
{
    const stack_list *stacks = dap_stacks(adapter, &request->error);
    if (!stacks)
        return false;
    size_t first_id;
    struct stack stack = find_stack(stacks, int_member(request->arguments, "threadId"), &first_id);
    size_t start = (size_t)int_member(request->arguments, "startFrame"),
           most = (size_t)int_member(request->arguments, "levels") ?: SIZE_MAX;
    json_t *frames = json_array();
    ARRAY_EACH (frame, &stack.frames) {
        size_t index = (size_t)(frame - stack.frames.items);
        if (index >= start && index - start < most)
            json_array_append_new(frames, describe_frame(adapter, frame, first_id + index));
    }
    return dap_respond(
        adapter, request,
        json_pack("{so si}", "stackFrames", frames, "totalFrames", (int)stack.frames.count));
}

static json_t *describe_scope(struct adapter *adapter, const struct scope *scope,
                              struct frame_id frame)
{
    struct dap_handle handle = {
        .kind = HANDLE_SCOPE, .reference = scope->reference, .frame = frame};
    return json_pack("{so ss* si sb}", "name", json_text(scope->title), "presentationHint",
                     scope->kind == SCOPE_LOCAL ? "locals" : NULL, "variablesReference",
                     dap_add_handle(adapter, handle), "expensive", scope->kind == SCOPE_GLOBAL);
}

static bool list_scopes(struct adapter *adapter, struct dap_request *request)
{
    const struct frame *frame = find_frame(adapter, request);
    scope_list scopes = {0};
    if (!frame)
        return false;
    if (frame->kind == FRAME_LIVE &&
        !debugger_scopes(adapter->debugger, frame->id, &scopes, &request->error))
        return false;
    json_t *described = json_array();
    ARRAY_EACH (scope, &scopes)
        json_array_append_new(described, describe_scope(adapter, scope, frame->id));
    scope_list_free(&scopes);
    return dap_respond(adapter, request, json_pack("{so}", "scopes", described));
}

// A failure is shown in the user's own frame, which may be just before the throw.
static bool describe_exception(struct adapter *adapter, struct dap_request *request)
{
    const char *failure = debugger_failure(adapter->debugger);
    bool is_thrown = debugger_present(adapter->debugger)->kind == STOP_AT_THROW;
    struct value thrown = {0};
    if (!is_thrown && !failure)
        return fail_as(&request->error, ERROR_INVALID, "nothing is being thrown here");
    if (is_thrown && !debugger_thrown(adapter->debugger, &thrown, &request->error))
        return false;
    const char *id = thrown.reference && thrown.type ? thrown.type
                     : failure                       ? "Failure"
                                                     : "Exception";
    // A stack in the text would show generated code, and the editor has the real one.
    char *text = copy_text(failure ?: thrown.plain), *stack = strstr(text, "\n    at ");
    if (stack)
        *stack = 0;
    json_t *body = json_pack("{so so ss}", "exceptionId", json_text(id), "description",
                             json_take_text(text), "breakMode", "always");
    value_free(&thrown);
    return dap_respond(adapter, request, body);
}

const struct dap_command dap_stack_commands[] = {
    {.name = "threads", .handle = list_threads},
    {.name = "stackTrace", .handle = trace_stack},
    {.name = "scopes", .handle = list_scopes},
    {.name = "exceptionInfo", .handle = describe_exception},
    {0},
};
