// Ranks the lines of a slice by how likely each is to be the cause.
//
// A line ranks high if it is near the subject, computes or decides something, and was run mostly by
// failing tests; or if something odd happened there.
#pragma once

#include "server/why/oddities.h"
#include "server/why/spectrum.h"

struct suspect {
    uint32_t line;  // its number in the inquiry's lines
    uint32_t visit; // the one on that line that ranks highest
    float score;
    bool is_origin;       // of the value that the user has asked about
    struct oddity oddity; // that gave it this score, if any did
};

// The likeliest comes first. An assertion's own line is among them only if it is odd.
typedef ARRAY(struct suspect) suspect_list;

suspect_list suspects_rank(struct inquiry *inquiry, const struct spectrum *spectrum);
