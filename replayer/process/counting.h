// What reprise and a replay of any runtime say to each other when the replay counts how often its
// lines run. A *site* is a place in the code that has a counter. Sites are numbered from 0.
#pragma once

#include <stdint.h>

enum { MOST_SITES = 1 << 24 };

struct count_query {
    uint64_t until; // the replay ends at the next event after this one
    uint64_t counts_libraries;

    // The hits are reported, and counted afresh, at the next event after each of these. They are in
    // order.
    uint64_t edge_count, edges[];
};

struct site_hits {
    uint64_t event;   // one after which they came; any other would be in the same test
    uint32_t attempt; // at a test, that the running task was known to work for; or 0
    uint32_t site;
    uint64_t hits;
};
