#include "recorder/node/agent/builtins.h"

enum { MOST_ARGUMENTS = 4 }; // that any wrapped builtin looks at

NODE_FUNCTION(v8_handle, call_function, struct isolate *, v8_handle, v8_handle, uintptr_t,
              uintptr_t);
NODE_FUNCTION(v8_handle, construct, struct isolate *, v8_handle, v8_handle, uintptr_t, uintptr_t);

// builtins.S uses these.
void *builtin_adaptor;
NODE_BINDING(builtin_adaptor, NULL, builtin_adaptor);
THREAD_LOCAL bool calling_original;
size_t function_shared_field, parameter_count_field; // from a tagged word

void builtins_prepare(void)
{
    function_shared_field = layout.function_shared - HEAP_OBJECT_TAG;
    parameter_count_field = layout.shared_parameter_count - HEAP_OBJECT_TAG;
}

struct builtin_call builtin_call_of(int length, v8_object *last, struct isolate *isolate)
{
    return (struct builtin_call){.isolate = isolate,
                                 .slots = last - (length - 1),
                                 .count = length - (int)layout.builtin_receiver_slot - 1};
}

v8_handle builtin_receiver(struct builtin_call call)
{
    return call.slots + layout.builtin_receiver_slot;
}

v8_handle builtin_argument(struct builtin_call call, int index)
{
    return index < call.count ? builtin_receiver(call) + 1 + index : v8_undefined(call.isolate);
}

v8_object builtin_call_original(struct builtin_call call)
{
    v8_handle arguments[MOST_ARGUMENTS];
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        arguments[i] = builtin_argument(call, i);
    v8_handle target = call.slots + BUILTIN_TARGET_SLOT,
              new_target = call.slots + BUILTIN_NEW_TARGET_SLOT;
    uintptr_t first = layout.calls_take_vectors ? (uintptr_t)arguments : MOST_ARGUMENTS;
    uintptr_t second = layout.calls_take_vectors ? MOST_ARGUMENTS : (uintptr_t)arguments;

    calling_original = true;
    v8_handle result =
        *new_target == *v8_undefined(call.isolate)
            ? call_function(call.isolate, target, builtin_receiver(call), first, second)
            : construct(call.isolate, target, new_target, first, second);
    calling_original = false;
    return result ? *result : v8_thrown(call.isolate);
}
