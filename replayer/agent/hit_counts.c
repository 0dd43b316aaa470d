#include "replayer/agent/hit_counts.h"

#include "replayer/agent/replaying.h"

#include <stdlib.h>
#include <string.h>

struct hit_counts hit_counts;

static struct count_query *query; // NULL unless hits are counted
static uint32_t response_type;
static size_t capacity, next_edge;
static uint64_t last_event;

void hit_counts_start(const struct count_query *wanted, uint32_t response)
{
    size_t size = sizeof *wanted + wanted->edge_count * sizeof *wanted->edges;
    query = malloc(size);
    if (!query)
        abort();
    memcpy(query, wanted, size);
    response_type = response;
    before_last_response = hit_counts_report;
    hit_counts_note_event(current_status().event);
}

void hit_counts_reserve(uint32_t site)
{
    if (site < capacity)
        return;
    if (site >= MOST_SITES)
        diverge("the program has more than %d statements, which is too many to count", MOST_SITES);
    size_t larger = 2 * (size_t)site + 1;
    hit_counts.by_site = realloc(hit_counts.by_site, larger * sizeof *hit_counts.by_site);
    hit_counts.sites_hit = realloc(hit_counts.sites_hit, larger * sizeof *hit_counts.sites_hit);
    if (!hit_counts.by_site || !hit_counts.sites_hit)
        abort();
    memset(hit_counts.by_site + capacity, 0, (larger - capacity) * sizeof *hit_counts.by_site);
    capacity = larger;
}

void hit_counts_report(void)
{
    for (size_t i = 0; i < hit_counts.hit_count; i++) {
        uint32_t site = hit_counts.sites_hit[i];
        struct site_hits hits = {.event = last_event,
                                 .attempt = hit_counts.attempt,
                                 .site = site,
                                 .hits = hit_counts.by_site[site]};
        respond(response_type, &hits, sizeof hits);
        hit_counts.by_site[site] = 0;
    }
    hit_counts.hit_count = 0;
}

void hit_counts_note_event(uint64_t sequence)
{
    if (!query)
        return;
    if (sequence > query->until)
        respond_and_exit(RESPONSE_ENDED);
    for (; next_edge < query->edge_count && query->edges[next_edge] < sequence; next_edge++)
        hit_counts_report();
    last_event = sequence;
}
