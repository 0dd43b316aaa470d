// What is kept of one recording between queries, so that a second question need not replay from the
// start. The reader itself keeps the failures that have been found.
//
// Open a cache on a reader, and put both in the scope of each request. Ask one query at a time, on
// any thread. No query can change a later answer: checkpoints are only ever copied, and a debugger
// that is kept gets a new copy of its process for each query.
//
// To ask beside a debugger that somebody else uses, open the cache on a reader from
// findings_reopen(), and call timeline_pool_borrow() with that debugger's timeline between queries.
// Its present stays where it is.
#pragma once

#include "replayer/run/tests.h"
#include "replayer/timeline/pool.h"
#include "server/debugger/debugger.h"

struct query_cache {
    struct recorded_sources recorded;
    struct timeline_pool *timelines;

    bool has_tests;
    struct test_log tests;

    struct debugger *debugger; // the last that only inspected, or NULL
    char debugger_at[POINT_SIZE];
};

// The reader must outlive the cache.
struct query_cache *query_cache_open(struct reader *reader, struct error *error);
void query_cache_close(struct query_cache *cache); // NULL is fine

// Ends some of the replay processes, and says whether there were any.
bool query_cache_shrink(struct query_cache *cache);

// The first takes the debugger. The second gives it back if it is at that place, or else NULL.
void query_cache_keep_debugger(struct query_cache *cache, struct debugger *debugger,
                               const char *at);
struct debugger *query_cache_take_debugger(struct query_cache *cache, const struct process *process,
                                           int thread, const char *at);
