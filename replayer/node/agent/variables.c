#include "replayer/node/agent/variables.h"

#include "replayer/node/agent/values.h"

enum { MARK = 0x3ec01de7 };

NODE_FUNCTION(bool, is_object, v8_handle);
NODE_FUNCTION(void, inspect_frame, void *, void *, int, struct isolate *);
NODE_FUNCTION(v8_handle, frame_context, void *);
NODE_FUNCTION(void, scopes_begin, void *, struct isolate *, void *);
NODE_FUNCTION(bool, scopes_done, void *);
NODE_FUNCTION(void, scopes_advance, void *);
NODE_FUNCTION(int, scope_type, void *);
NODE_FUNCTION(bool, scope_set, void *, v8_handle, v8_handle);
NODE_FUNCTION(int, scope_start, void *);
NODE_FUNCTION(int, scope_end, void *);
NODE_FUNCTION(v8_handle, look_up_name, v8_handle, v8_handle, int, int *, int *, int *, int *,
              bool *);
NODE_FUNCTION(v8_object, module_cell, v8_handle, int);

static int32_t offset_of_mark(struct call_frame call)
{
    uint16_t parameters = *(uint16_t *)field_of(*call.shared_info, layout.shared_parameter_count);
    v8_handle base = frame_pointer(call),
              last = base + RECEIVER_SLOT - 1 + parameters; // The count includes the receiver.
    for (v8_handle slot = stack_pointer(call); slot <= last; slot++)
        if (*slot == smi_of(MARK))
            return (int32_t)(slot - base);
    return 0;
}

// It plants a mark in the variable, and looks for that in the frame.
struct local find_local(struct call_frame call, v8_handle name)
{
    void *inspector[FRAME_INSPECTOR_WORDS], *scopes[SCOPE_ITERATOR_WORDS];
    inspect_frame(inspector, call.frame, call.inlined, debugged);
    for (scopes_begin(scopes, debugged, inspector); !scopes_done(scopes); scopes_advance(scopes)) {
        bool outermost = scope_type(scopes) == LOCAL_SCOPE;
        if (scope_set(scopes, name, v8_local(debugged, smi_of(MARK))))
            return (struct local){
                .offset = offset_of_mark(call),
                .start = outermost ? INT32_MIN : scope_start(scopes + INNER_SCOPE_ITERATOR),
                .end = outermost ? INT32_MAX : scope_end(scopes + INNER_SCOPE_ITERATOR)};
        if (outermost)
            break;
    }
    return (struct local){0};
}

v8_handle context_of(struct call_frame call)
{
    void *inspector[FRAME_INSPECTOR_WORDS];
    inspect_frame(inspector, call.frame, call.inlined, debugged);
    return frame_context(inspector);
}

struct variable find_variable(v8_handle context, v8_handle name)
{
    int index, attributes, initialization, mode;
    v8_handle holder = look_up_name(context, name, FOLLOW_CHAINS, &index, &attributes,
                                    &initialization, &mode, &(bool){0});
    if (!holder || is_object(holder))
        return (struct variable){.holder = holder};
    if (type_of(*holder) == layout.module_type)
        return (struct variable){v8_local(debugged, module_cell(holder, index)), BOX_CONTENT};
    return (struct variable){holder, FIRST_ITEM + (size_t)index * WORD};
}

v8_handle read_variable(struct variable variable)
{
    return variable.offset ? handle_of(value_of(*field_of(*variable.holder, variable.offset)))
                           : NULL;
}
