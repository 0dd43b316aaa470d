// What the parts of a point mean on Node. reprise and the replay agent both make points.
#pragma once

#include "replayer/node/position.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

// A point with all three parts names a hit: INDEX counts only the positions with its FINGERPRINT.
enum { BLOCKS, INDEX, FINGERPRINT };

// A fingerprint tells apart the positions of one block.
static inline uint32_t fingerprint_of(const struct position *position)
{
    enum { FINGERPRINTS = 10000000 };
    const int32_t looks[] = {position->function.start, position->function.end,
                             position->instruction, (int32_t)position->depth, position->kind};
    return (uint32_t)(XXH3_64bits(looks, sizeof looks) % FINGERPRINTS);
}
