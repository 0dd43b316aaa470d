// What the parts of a point mean on Node. reprise and the replay agent both make points.
#pragma once

#include "replayer/node/position.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

// A point with all three parts names a hit: INDEX counts only the positions with its FINGERPRINT.
enum { BLOCKS, INDEX, FINGERPRINT };

// Those from FINGERPRINTS on are *loose*: they leave out the depth, which a flow does not know.
enum { FINGERPRINTS = 10000000, LOOSE_FINGERPRINT_BITS = 20 };

// A last part from this number up names a *call under way* in that block, whose own position may
// lie far back. INDEX is then the depth of the user's frame, and the excess is its instruction.
enum { CALLS_UNDER_WAY = 2 * FINGERPRINTS };

// A fingerprint tells apart the positions of one block.
static inline uint32_t fingerprint_of(const struct position *position)
{
    const int32_t looks[] = {position->function.start, position->function.end,
                             position->instruction, (int32_t)position->depth, position->kind};
    return (uint32_t)(XXH3_64bits(looks, sizeof looks) % FINGERPRINTS);
}

static inline uint32_t loose_hash_of(struct function_id function, int32_t instruction)
{
    const int32_t looks[] = {function.start, function.end, instruction};
    return (uint32_t)(XXH3_64bits(looks, sizeof looks) % (1 << LOOSE_FINGERPRINT_BITS));
}

static inline bool has_fingerprint(const struct position *position, uint64_t fingerprint)
{
    if (fingerprint < FINGERPRINTS)
        return fingerprint_of(position) == fingerprint;
    return FINGERPRINTS + loose_hash_of(position->function, position->instruction) == fingerprint;
}

// The `time` of a flow's operation is the hit before it, or 0 if its frame has had none yet.
union flow_time {
    uint64_t bits;
    struct {
        uint64_t loose_hash : LOOSE_FINGERPRINT_BITS, index : 8, block : 36;
    };
};
