// Parses and searches the `mappings` of a source map (ECMA-426), which are untrusted.
#pragma once

#include "base/memory.h"

#include <jansson.h>
#include <stdbool.h>

// Both count from 0, and columns count UTF-16 units.
struct spot {
    int line, column;
};

// What a byte of UTF-8 adds to a column.
static inline int utf16_units(char byte)
{
    enum { FIRST_FOLLOWER = 0x80, FIRST_LEADER = 0xC0, FIRST_OF_FOUR = 0xF0 };
    uint8_t value = (uint8_t)byte;
    return value >= FIRST_OF_FOUR ? 2 : value < FIRST_FOLLOWER || value >= FIRST_LEADER;
}

enum { NO_SOURCE = -1 };

struct segment {
    struct spot generated, original;
    int source; // counted through all the parts of the map; or NO_SOURCE
};

typedef ARRAY(struct segment) segment_list;

static inline int spot_compare(struct spot a, struct spot b)
{
    return a.line != b.line ? (a.line > b.line) - (a.line < b.line)
                            : (a.column > b.column) - (a.column < b.column);
}

// Takes a map from source_map_load(). The segments are in generated order. A part of the map whose
// `mappings` break the grammar has none.
segment_list mappings_parse(json_t *map);

// Gives the segment that covers a generated position, or NULL if that has no original. A segment
// ends with its line.
const struct segment *mappings_find(const segment_list *segments, struct spot generated);
