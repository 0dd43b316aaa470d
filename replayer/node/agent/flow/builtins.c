#include "replayer/node/agent/flow/builtins.h"

#include <string.h>

enum { MOST_BUILTINS = 4096 };

NODE_FUNCTION(const char *, builtin_name, int);

#define ROW(start, what)                                                                           \
    {                                                                                              \
        .prefix = (start), .effect = EFFECT_##what                                                 \
    }

// The names are from V8's src/builtins/. The first row that fits counts.
static const struct builtin builtins[] = {
    ROW("FunctionPrototypeCall", CALL),
    ROW("FunctionPrototypeApply", APPLY),
    ROW("ReflectApply", REFLECT_APPLY),
    ROW("ReflectConstruct", REFLECT_CONSTRUCT),
    ROW("FastFunctionPrototypeBind", BIND),

    ROW("ArrayPrototypePush", PUSH),
    ROW("ArrayPrototypePop", POP),
    ROW("ArrayPrototypeShift", SHIFT),
    ROW("ArrayPrototypeAt", AT),
    ROW("ArrayPrototypeSort", CHANGES_RECEIVER),
    ROW("ArrayPrototypeReverse", CHANGES_RECEIVER),
    ROW("ArrayPrototypeSplice", CHANGES_RECEIVER),
    ROW("ArrayPrototypeUnshift", CHANGES_RECEIVER),
    ROW("ArrayPrototypeFill", CHANGES_RECEIVER),
    ROW("ArrayPrototypeCopyWithin", CHANGES_RECEIVER),
    ROW("TypedArrayPrototypeSet", CHANGES_RECEIVER),
    ROW("TypedArrayPrototypeSort", CHANGES_RECEIVER),
    ROW("TypedArrayPrototypeReverse", CHANGES_RECEIVER),
    ROW("TypedArrayPrototypeFill", CHANGES_RECEIVER),
    ROW("TypedArrayPrototypeCopyWithin", CHANGES_RECEIVER),
    ROW("DataViewPrototypeSet", CHANGES_RECEIVER),
    ROW("DatePrototypeSet", CHANGES_RECEIVER),
    ROW("MapPrototypeClear", CHANGES_RECEIVER),
    ROW("MapPrototypeGetOrInsert", CHANGES_RECEIVER),
    ROW("SetPrototypeClear", CHANGES_RECEIVER),
    ROW("RegExpPrototypeExec", MATCH),
    ROW("RegExpPrototypeTest", MATCH),
    ROW("ObjectAssign", ASSIGN),
    ROW("ObjectDefineProperties", CHANGES_ARGUMENT),
    ROW("ObjectDefineProperty", DEFINE),
    ROW("ReflectDefineProperty", DEFINE),
    ROW("ObjectSetPrototypeOf", CHANGES_ARGUMENT),
    ROW("ReflectSetPrototypeOf", CHANGES_ARGUMENT),

    ROW("MapPrototypeGetSize", NONE),
    ROW("MapPrototypeGet", GET_ENTRY),
    ROW("WeakMapGet", GET_ENTRY),
    ROW("WeakMapPrototypeGet", GET_ENTRY),
    ROW("MapPrototypeHas", HAS_ENTRY),
    ROW("SetPrototypeHas", HAS_ENTRY),
    ROW("WeakMapPrototypeHas", HAS_ENTRY),
    ROW("WeakSetPrototypeHas", HAS_ENTRY),
    ROW("MapPrototypeSet", SET_ENTRY),
    ROW("WeakMapPrototypeSet", SET_ENTRY),
    ROW("SetPrototypeAdd", ADD_ENTRY),
    ROW("WeakSetPrototypeAdd", ADD_ENTRY),
    ROW("MapPrototypeDelete", DELETE_ENTRY),
    ROW("SetPrototypeDelete", DELETE_ENTRY),
    ROW("WeakMapPrototypeDelete", DELETE_ENTRY),
    ROW("WeakSetPrototypeDelete", DELETE_ENTRY),
    ROW("ReflectGetOwn", NONE),
    ROW("ReflectGetPrototypeOf", NONE),
    ROW("ReflectGet", REFLECT_GET),
    ROW("ReflectSet", REFLECT_SET),
    ROW("ReflectDeleteProperty", REFLECT_DELETE),

    ROW("ArrayPrototypeValues", ITERATE),
    ROW("ArrayPrototypeEntries", ITERATE),
    ROW("MapPrototypeValues", ITERATE),
    ROW("MapPrototypeEntries", ITERATE),
    ROW("SetPrototypeValues", ITERATE),
    ROW("ArrayIteratorPrototypeNext", NEXT),
    ROW("MapIteratorPrototypeNext", NEXT),
    ROW("SetIteratorPrototypeNext", NEXT),
    ROW("AsyncGeneratorPrototypeNext", NEXT_LATER),
    ROW("GeneratorPrototype", RESUME),
    ROW("ArrayForEach", VISIT),
    ROW("ArrayFilter", VISIT),
    ROW("ArrayEvery", VISIT),
    ROW("ArraySome", VISIT),
    ROW("ArrayPrototypeFind", VISIT),
    ROW("ArrayPrototypeFlatMap", VISIT),
    ROW("MapPrototypeForEach", VISIT_ENTRIES),
    ROW("ArrayMap", MAP),
    ROW("ArrayReduce", REDUCE),

    ROW("PromiseResolveTrampoline", SETTLE),
    ROW("PromiseReject", SETTLE),
    ROW("PromiseCapabilityDefault", SETTLE),
    ROW("PromiseAllSettled", NONE),
    ROW("PromiseAll", ALL),

    {.prefix = "DateNow", .source = SOURCE_CLOCK},
    {.prefix = "DateConstructor", .effect = EFFECT_DATE},
    {.prefix = "MathRandom", .source = SOURCE_RANDOM},
    ROW("", NONE),
};

static const struct builtin *by_id[MOST_BUILTINS];

bool builtins_are_known(void)
{
    return builtin_name;
}

const struct builtin *builtin_of(v8_object function)
{
    if (type_of(function) <= layout.bound_function_type)
        return NULL;
    v8_object id = *field_of(*field_of(function, layout.function_shared), layout.shared_builtin);
    if (!is_smi(id) || (uint32_t)smi_value(id) >= MOST_BUILTINS ||
        is_script_function(field_of(function, layout.function_shared)))
        return NULL;
    const struct builtin **row = &by_id[smi_value(id)];
    if (*row)
        return *row;
    const char *name = builtin_name(smi_value(id));
    for (*row = builtins; strncmp(name, (*row)->prefix, strlen((*row)->prefix)) != 0;)
        ++*row;
    return *row;
}
