// Reports each frame and its variables, without the cost of a pause.
#include "replayer/node/agent/peek.h"
#include "replayer/node/agent/previews.h"

#include <string.h>

enum { NAME_SIZE = 1024, MOST_FRAMES = 200, MOST_VARIABLES = 1000 };

NODE_FUNCTION(void, inspect_frame, void *, void *, int, struct isolate *);
NODE_FUNCTION(void, scopes_begin, void *, struct isolate *, void *);
NODE_FUNCTION(bool, scopes_done, void *);
NODE_FUNCTION(void, scopes_advance, void *);
NODE_FUNCTION(int, scope_type, void *);
NODE_FUNCTION(v8_handle, shared_debug_name, struct isolate *, v8_handle);
NODE_FUNCTION(uint32_t, array_length, v8_handle);
NODE_FUNCTION(bool, is_object, v8_handle);

static void report_variable(const char *name, v8_handle value)
{
    struct response_data response;
    response_begin(&response, name, strlen(name) + 1);
    write_preview(response.out, value, DETAIL_BRIEF);
    response_send(&response, RESPONSE_VARIABLE);
}

// A variable that is yet to be initialised cannot be read, and is left out.
static void report_variables(v8_handle scope)
{
    FORBID_JAVASCRIPT;
    v8_handle keys = own_keys(scope);
    for (uint32_t i = 0; keys && i < array_length(keys) && i < MOST_VARIABLES; i++) {
        char name[NAME_SIZE];
        v8_handle key = item_at(keys, i), value = key ? own_property(scope, key).value : NULL;
        if (value)
            report_variable(v8_text(debugged, key, name, sizeof name), value);
    }
}

static void report_locals(struct call_frame call)
{
    void *inspector[FRAME_INSPECTOR_WORDS], *scopes[SCOPE_ITERATOR_WORDS];
    enum function_kind kind = kind_of_function(call.shared_info);
    v8_handle receiver = frame_pointer(call) + RECEIVER_SLOT;
    if (!call.inlined && kind != KIND_ARROW && is_object(receiver) &&
        type_of(*field_of(map_of(*receiver), MAP_PROTOTYPE)) != layout.global_object_type)
        report_variable("this", receiver);
    inspect_frame(inspector, call.frame, call.inlined, debugged);
    for (scopes_begin(scopes, debugged, inspector); !scopes_done(scopes); scopes_advance(scopes)) {
        int type = scope_type(scopes);
        if (type == LOCAL_SCOPE || type == CATCH_SCOPE || type == BLOCK_SCOPE ||
            (type == MODULE_SCOPE && kind == KIND_MODULE))
            report_variables(variables_of_scope(scopes));
        if (type == LOCAL_SCOPE)
            break;
    }
}

static bool report_frame(struct call_frame call, void *count)
{
    HANDLE_SCOPE(debugged);
    char name[NAME_SIZE];
    struct caller caller = caller_at(call, false);
    struct function_info head = {.id = id_of_function(call.shared_info),
                                 .script = caller.script,
                                 .line = caller.line,
                                 .column = caller.column};
    struct response_data response;
    response_begin(&response, &head, sizeof head);
    v8_text(debugged, shared_debug_name(debugged, call.shared_info), name, sizeof name);
    fprintf(response.out, "%s%c%c", name, 0, 0); // The name of its class is empty.
    response_send(&response, RESPONSE_FUNCTION);
    report_locals(call);
    return ++*(int *)count < MOST_FRAMES;
}

void report_stack(void)
{
    each_frame(report_frame, &(int){0});
}
