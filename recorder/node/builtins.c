#include "recorder/node/builtins.h"

// V8's BuiltinArguments.
enum { SLOT_NEW_TARGET, SLOT_TARGET, SLOT_COUNT, SLOT_PADDING, SLOT_RECEIVER, SLOT_ARGUMENTS };

enum { MOST_ARGUMENTS = 4 }; // that any wrapped builtin looks at

NODE_FUNCTION(v8_handle, call_function, struct isolate *, v8_handle, v8_handle, int, v8_handle *);
NODE_FUNCTION(v8_handle, construct, struct isolate *, v8_handle, v8_handle, int, v8_handle *);

// For builtins.S.
void *builtin_adaptor;
NODE_BINDING(builtin_adaptor, NULL, builtin_adaptor);
THREAD_LOCAL bool calling_original;

struct builtin_call builtin_call_of(int length, v8_object *last, struct isolate *isolate)
{
    return (struct builtin_call){isolate, last - (length - 1), length - SLOT_ARGUMENTS};
}

v8_handle builtin_receiver(struct builtin_call call)
{
    return call.slots + SLOT_RECEIVER;
}

v8_handle builtin_argument(struct builtin_call call, int index)
{
    return index < call.count ? call.slots + SLOT_ARGUMENTS + index : v8_undefined(call.isolate);
}

v8_object builtin_call_original(struct builtin_call call)
{
    v8_handle arguments[MOST_ARGUMENTS];
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        arguments[i] = builtin_argument(call, i);
    v8_handle target = call.slots + SLOT_TARGET, new_target = call.slots + SLOT_NEW_TARGET;

    calling_original = true;
    v8_handle result =
        *new_target == *v8_undefined(call.isolate)
            ? call_function(call.isolate, target, builtin_receiver(call), MOST_ARGUMENTS, arguments)
            : construct(call.isolate, target, new_target, MOST_ARGUMENTS, arguments);
    calling_original = false;
    return result ? *result : v8_thrown(call.isolate);
}
