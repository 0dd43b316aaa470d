#include "replayer/timeline/checkpoints.h"

#include "store/clock.h"

#include <stdlib.h>
#include <string.h>

// Each holds the pages that its successor has changed, and a descriptor or two of ours.
enum { MAX_CHECKPOINTS = 64 };

// A fork and its page faults take a few milliseconds, so the first pass spends a tenth on them.
enum { FIRST_PASS_STRIDE_MS = 100, FIRST_STRIDE_BLOCKS = 50000 };

// On the way to a block, each checkpoint is this much nearer than the last. So going on backwards
// from there never has far to run, and a long way costs only a handful of forks.
enum { APPROACH_FACTOR = 8 };

// Below this many margins, the interpreter gets there sooner than another fork would.
enum { MARGINS_TO_INTERPRET = 4 };

// Beyond this share of the run, all checkpoints count as equally far, and stay evenly spread.
enum { NEARBY_SHARE = 16 };

bool fail_unexpected(enum outcome outcome, struct error *error)
{
    if (outcome == OUTCOME_DIVERGED)
        return fail(error, "the replay diverged: %s", error->text);
    if (outcome == OUTCOME_FAILED || outcome == OUTCOME_INTERRUPTED)
        return false;
    return fail(error, "the replay did not stop where it should have");
}

static size_t count_up_to(const struct checkpoints *checkpoints, uint64_t block)
{
    size_t count = 0;
    while (count < checkpoints->list.count && checkpoints->list.items[count].reach <= block)
        count++;
    return count;
}

struct checkpoint checkpoints_before(const struct checkpoints *checkpoints, uint64_t block)
{
    size_t count = count_up_to(checkpoints, block);
    return checkpoints->list.items[count ? count - 1 : 0];
}

// Drops the one that leaves the smallest gap for its distance from `focus`.
static void thin_out(struct checkpoints *checkpoints, uint64_t focus)
{
    struct checkpoint *list = checkpoints->list.items;
    size_t count = checkpoints->list.count, victim = 1;
    uint64_t far = list[count - 1].reach / NEARBY_SHARE;
    double least = -1;
    for (size_t i = 1; i + 1 < count; i++) {
        uint64_t distance = list[i].reach > focus ? list[i].reach - focus : focus - list[i].reach;
        double loss = (double)(list[i + 1].reach - list[i - 1].reach) /
                      (double)((distance < far ? distance : far) + 1);
        if (distance && (least < 0 || loss < least)) {
            least = loss;
            victim = i;
        }
    }
    replica_free(list[victim].replica);
    memmove(&list[victim], &list[victim + 1], (--checkpoints->list.count - victim) * sizeof *list);
}

static bool keep_copy(struct checkpoints *checkpoints, struct replica *replica, uint64_t reach,
                      uint64_t focus, struct error *error)
{
    struct checkpoint checkpoint = {replica_fork(replica, error), reach};
    if (!checkpoint.replica)
        return false;
    size_t at = count_up_to(checkpoints, reach), later = checkpoints->list.count - at;
    ARRAY_PUSH(&checkpoints->list, checkpoint);
    struct checkpoint *list = checkpoints->list.items;
    memmove(&list[at + 1], &list[at], later * sizeof *list);
    list[at] = checkpoint;
    if (checkpoints->list.count > MAX_CHECKPOINTS)
        thin_out(checkpoints, focus);
    return true;
}

static enum outcome run(struct replica *replica, enum order how, uint64_t block,
                        struct observer observer, struct error *error)
{
    return replica_order(replica, (struct message){how, .a = block}, NULL, observer, error);
}

bool checkpoints_lay(struct checkpoints *checkpoints, struct replica *first,
                     struct observer observer, struct error *error)
{
    uint64_t stride = FIRST_STRIDE_BLOCKS;
    enum outcome outcome = replica_await(first, observer, error);
    while (outcome == OUTCOME_PARKED) {
        uint64_t block = replica_place(first).block;
        int64_t began = steady_ms();
        outcome = keep_copy(checkpoints, first, block + 1, 0, error)
                      ? run(first, ORDER_RUN_NEAR, block + stride, observer, error)
                      : OUTCOME_FAILED;
        int64_t took = steady_ms() - began;
        if (took < FIRST_PASS_STRIDE_MS / 2)
            stride *= 2;
        else if (took > 2L * FIRST_PASS_STRIDE_MS && stride > FIRST_STRIDE_BLOCKS)
            stride /= 2;
    }
    checkpoints->last_block = replica_place(first).block;
    replica_free(first);
    if (outcome != OUTCOME_ENDED)
        return fail_unexpected(outcome, error);
    return (checkpoints->list.count && checkpoints->last_block) ||
           fail(error, "the recording ends before any JavaScript ran");
}

void checkpoints_free(struct checkpoints *checkpoints)
{
    ARRAY_EACH (checkpoint, &checkpoints->list)
        replica_free(checkpoint->replica);
    free(checkpoints->list.items);
}

// Runs at full speed to a little before `block`. One that parks too late is tried again from
// further.
static struct replica *approach(struct checkpoints *checkpoints, uint64_t block,
                                struct error *error)
{
    struct replica *replica = replica_fork(checkpoints_before(checkpoints, block).replica, error);
    for (uint64_t margin = checkpoints->margin; replica;) {
        uint64_t distance = block - replica_place(replica).block;
        if (distance / MARGINS_TO_INTERPRET <= margin)
            break;
        uint64_t early = distance / APPROACH_FACTOR > margin ? distance / APPROACH_FACTOR : margin;
        enum outcome outcome =
            run(replica, ORDER_RUN_NEAR, block - early, (struct observer){0}, error);
        uint64_t reach = replica_place(replica).block + 1;
        bool in_time = outcome == OUTCOME_PARKED && reach <= block && reach > block - early;
        if (in_time && keep_copy(checkpoints, replica, reach, block, error))
            continue;
        replica_free(replica);
        if (in_time || (outcome != OUTCOME_PARKED && outcome != OUTCOME_ENDED)) {
            fail_unexpected(in_time ? OUTCOME_FAILED : outcome, error);
            return NULL;
        }
        margin = early * 2;
        replica = replica_fork(checkpoints_before(checkpoints, block).replica, error);
    }
    return replica;
}

struct replica *checkpoints_reach(struct checkpoints *checkpoints, uint64_t block,
                                  struct error *error)
{
    struct replica *replica = approach(checkpoints, block, error);
    if (!replica || replica_place(replica).block == block)
        return replica;
    enum outcome outcome = run(replica, ORDER_RUN_EXACT, block, (struct observer){0}, error);
    if (outcome == OUTCOME_PARKED ? keep_copy(checkpoints, replica, block, block, error)
                                  : fail_unexpected(outcome, error))
        return replica;
    replica_free(replica);
    return NULL;
}
