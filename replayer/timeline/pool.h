// A pool keeps a few of one recording's timelines open after their users have closed them, so that
// the next user finds their checkpoints. A timeline that nobody uses is set aside, and costs only
// memory. Use a pool from one thread at a time.
#pragma once

#include "replayer/timeline/timeline.h"

struct timeline_pool;

struct timeline_pool *timeline_pool_open(void);
void timeline_pool_close(struct timeline_pool *pool);

// Does what timeline_open() does, unless that thread's timeline is in the pool.
struct timeline *timeline_pool_take(struct timeline_pool *pool, struct reader *reader,
                                    const struct process *process, int thread,
                                    struct timeline_options options, struct error *error);

// Lets the pool hand out a timeline that belongs to somebody else, and is never set aside here. It
// takes the place of the one that was borrowed before.
void timeline_pool_borrow(struct timeline_pool *pool, struct timeline *timeline);
bool timeline_pool_has_borrowed(const struct timeline_pool *pool, const struct timeline *timeline);

// Call this after each piece of work. It sets all timelines aside. If the work was cancelled, it
// closes those that were opened for it.
void timeline_pool_rest(struct timeline_pool *pool, bool was_cancelled);

// The bytes that reprise and the recording's replay processes take, or 0 if the pool is empty. It
// takes milliseconds for each process.
uint64_t timeline_pool_memory(const struct timeline_pool *pool);

// Closes the unused timeline that was taken longest ago, and says whether there was one.
bool timeline_pool_close_oldest(struct timeline_pool *pool);
