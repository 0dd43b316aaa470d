// Says what each of V8's built-in functions does.
#pragma once

#include "recorder/node/agent/heap.h"
#include "replayer/flow/format.h"

// effects.c and calls.c test ranges of these, so their order matters.
enum effect {
    EFFECT_NONE,
    EFFECT_CALL,
    EFFECT_APPLY,
    EFFECT_REFLECT_APPLY,
    EFFECT_REFLECT_CONSTRUCT,
    EFFECT_BIND,
    EFFECT_CHANGES_RECEIVER,
    EFFECT_CHANGES_ARGUMENT,
    EFFECT_ASSIGN,
    EFFECT_DEFINE,
    EFFECT_MATCH,
    EFFECT_PUSH,
    EFFECT_POP,
    EFFECT_SHIFT,
    EFFECT_AT,
    EFFECT_GET_ENTRY,
    EFFECT_HAS_ENTRY,
    EFFECT_SET_ENTRY,
    EFFECT_ADD_ENTRY,
    EFFECT_DELETE_ENTRY,
    EFFECT_REFLECT_GET,
    EFFECT_REFLECT_SET,
    EFFECT_REFLECT_DELETE,
    EFFECT_ITERATE,
    EFFECT_NEXT,
    EFFECT_NEXT_LATER,
    EFFECT_RESUME,
    EFFECT_VISIT,
    EFFECT_VISIT_ENTRIES,
    EFFECT_MAP,
    EFFECT_REDUCE,
    EFFECT_SETTLE,
    EFFECT_ALL,
    EFFECT_DATE,
};

struct builtin {
    const char *prefix;
    enum effect effect;
    enum flow_source source;
};

bool builtins_are_known(void);
const struct builtin *builtin_of(v8_object function); // It may be NULL.
