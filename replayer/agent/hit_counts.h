// Counts the hits of numbered sites, and reports them whenever another test may be running.
//
// Call hit_counts_start(), and then hit_counts_reserve() for each new site. A hit costs a few
// instructions, and a report costs as much as the number of sites that were hit since the last.
#pragma once

#include "replayer/process/counting.h"

#include <stddef.h>

extern struct hit_counts {
    uint64_t *by_site;
    uint32_t *sites_hit;
    size_t hit_count;
    uint32_t attempt; // that the hits so far are known to belong to, or 0
} hit_counts;

// Each `struct site_hits` goes into a response of that type.
void hit_counts_start(const struct count_query *query, uint32_t response);

// Makes room for the sites up to this one. It allocates, so it must be called off the tape.
void hit_counts_reserve(uint32_t site);

static inline void hit_counts_add(uint32_t site)
{
    if (!hit_counts.by_site[site]++)
        hit_counts.sites_hit[hit_counts.hit_count++] = site;
}

void hit_counts_report(void);

// The replay ends in this call if the event is past the query's last.
void hit_counts_note_event(uint64_t sequence);
