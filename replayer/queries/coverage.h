// The part of `coverage` (query_ops.h) that all runtimes share. It adds up the hits that a replay
// reports for each site, by the attempt at a test in which they came.
//
// Call tally_open() once. For each replay, send it `query`, give each `struct site_hits` to
// tally_add(), and call tally_emit() when it has ended.
#pragma once

#include "base/hash_map.h"
#include "replayer/process/counting.h"
#include "replayer/queries/query_ops.h"
#include "replayer/run/test_lookup.h"

struct tally_entry {
    const struct test_attempt *attempt; // or NULL
    uint64_t site, hits;
};

struct tally {
    const struct coverage_options *options;
    struct count_query *query;
    uint32_t query_size;

    const struct test_log *tests;
    struct test_log own_tests;
    struct test_lookup *lookup;
    ARRAY(struct tally_entry) entries;
    struct hash_map by_site; // indexes of the entries, by attempt and site
};

// A line whose first statement a site counts.
struct counted_line {
    uint32_t site;
    const char *url;
    int line;
};

typedef ARRAY(struct counted_line) counted_line_list;

// The tally must not be moved, and is to be closed even after a failure.
bool tally_open(struct tally *tally, const struct query_scope *scope,
                const struct coverage_options *options, struct error *error);
void tally_close(struct tally *tally);

void tally_add(struct tally *tally, int process, int thread, struct site_hits hits);

// Gives the lines' hits to the options' `on_line`, and forgets them. It sorts the list.
void tally_emit(struct tally *tally, counted_line_list *lines);

// These two call the options' `wants` and `on_source`, or do what is usual without them.
bool tally_wants(const struct tally *tally, const char *url, enum source_role role);
bool tally_offer_source(const struct tally *tally, const char *url, const json_t *text);
