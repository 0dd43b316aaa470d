// Identifies a function by its start and end offsets in its script, which are the same in every
// run.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct function_id {
    int32_t start, end;
};

static inline bool same_function(struct function_id a, struct function_id b)
{
    return a.start == b.start && a.end == b.end;
}
