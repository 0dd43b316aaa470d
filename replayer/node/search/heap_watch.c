// Finds a change of something that lies in an object, which must be known in a process that has yet
// to come to where it was named, the anchor. So each window takes *twins*, copies that behave alike
// to the bit: the first runs to the anchor and names the object, and the second watches it from
// where it is born.
#include "base/clock.h"
#include "replayer/node/search/scouts.h"

#include <string.h>
#include <sys/param.h>

// Where a search begins every position is looked at, and further on the start of every block.
enum { NEAR_BLOCKS = 2048, GROWTH = 8, MARGINS_EARLY = 2, LATEST_MARGINS = 1 << 20 };

struct twins {
    struct cursor *cursor;
    const struct cursor_watchpoint *watchpoint;
    struct subject subject;
    struct change_search search;

    uint64_t from, until; // the window
    bool each_position;
    uint64_t margin, clock;
    struct answer change;
};

bool aim(struct replica *scout, const struct cursor_watchpoint *watchpoint, struct subject *subject,
         struct error *error)
{
    struct answer answer = {RESPONSE_SUBJECT, subject, sizeof *subject};
    struct message request = {.type = REQUEST_AIM,
                              .size = (uint32_t)strlen(watchpoint->expression),
                              .frame = watchpoint->frame};
    return replica_ask(scout, request, watchpoint->expression, &answer, error) &&
           (answer.given || fail(error, "there is no such frame"));
}

static enum outcome send_twin(struct twins *twins, struct replica *twin, struct message request,
                              struct error *error)
{
    return replica_request(twin, request, NULL,
                           (struct observer){replica_take_answer, &twins->change}, error);
}

static enum outcome walk_to(struct twins *twins, struct replica *twin, uint64_t block,
                            struct error *error)
{
    return block <= replica_status(twin).tick
               ? OUTCOME_PARKED
               : send_twin(
                     twins, twin,
                     (struct message){.type = REQUEST_RUN_EXACT,
                                      .run_exact = {.until = block, .watches_positions = true}},
                     error);
}

// At full speed it may come too late.
static enum outcome run_to(struct twins *twins, struct replica *twin, uint64_t block, bool *late,
                           struct error *error)
{
    uint64_t now = replica_status(twin).tick;
    if (block <= now)
        return OUTCOME_PARKED;
    if (block - now > MARGINS_EARLY * twins->margin) {
        enum outcome outcome = send_twin(
            twins, twin,
            (struct message){.type = REQUEST_RUN_NEAR, .run_near.until = block - twins->margin},
            error);
        *late = outcome == OUTCOME_ENDED ||
                (outcome == OUTCOME_PARKED && replica_status(twin).tick >= block);
        if (*late || outcome != OUTCOME_PARKED)
            return *late ? OUTCOME_ENDED : outcome;
    }
    return send_twin(twins, twin,
                     (struct message){.type = REQUEST_RUN_EXACT, .run_exact.until = block}, error);
}

// Both get the same orders up to the anchor's block, in which both look at every position.
static enum outcome run_twin(struct twins *twins, struct replica *twin, bool watches, bool *late,
                             struct error *error)
{
    struct moment anchor = twins->watchpoint->anchor.moment;
    enum outcome outcome = twins->each_position && twins->from < anchor.block
                               ? walk_to(twins, twin, MIN(twins->until, anchor.block), error)
                               : OUTCOME_PARKED;
    if (outcome != OUTCOME_PARKED ||
        (outcome = run_to(twins, twin, anchor.block, late, error)) != OUTCOME_PARKED)
        return outcome;
    if (!watches)
        return send_twin(twins, twin, (struct message){.type = REQUEST_SEEK, .index = anchor.index},
                         error);
    if ((outcome = walk_to(twins, twin, anchor.block + 1, error)) != OUTCOME_PARKED)
        return outcome;
    if (!twins->each_position)
        return send_twin(twins, twin,
                         (struct message){.type = REQUEST_RUN_NEAR, .run_near.until = END_OF_TIME},
                         error);
    outcome = run_to(twins, twin, twins->from, late, error);
    return outcome == OUTCOME_PARKED ? walk_to(twins, twin, twins->until, error) : outcome;
}

static bool send_out(struct twins *twins, struct replica *base, bool watches, bool *late,
                     struct error *error)
{
    struct subject subject = twins->subject;
    struct moment before_window = {twins->from - 1, END_OF_TIME}, after = twins->search.after;
    if (!watches)
        memset(subject.objects, 0, sizeof subject.objects);
    subject.after = is_before(after, before_window) ? before_window : after;
    subject.up_to = twins->search.up_to;
    subject.wants_first = twins->search.wants_first;
    struct message track = {.type = REQUEST_TRACK,
                            .size = sizeof subject,
                            .track = {.until = watches ? twins->until : 0, .clock = twins->clock}};
    struct replica *twin = replica_fork(base, error);
    enum outcome outcome = twin && replica_run(twin, track, &subject, (struct observer){0}, error)
                               ? run_twin(twins, twin, watches, late, error)
                               : OUTCOME_FAILED;
    bool fine =
        !*late && (!watches && outcome == OUTCOME_PARKED
                       ? aim(twin, twins->watchpoint, &twins->subject, error)
                       : watches && (outcome == OUTCOME_STOPPED || outcome == OUTCOME_ENDED));
    if (!fine && (watches || outcome != OUTCOME_PARKED))
        replica_fail_unexpected(outcome, error);
    replica_free(twin);
    return fine;
}

static bool watch_window(struct twins *twins, uint64_t from, uint64_t until, bool each_position,
                         struct moment *change, struct error *error)
{
    struct cursor *cursor = twins->cursor;
    twins->cursor->progress = twins->from = from;
    twins->until = until;
    twins->each_position = each_position;
    twins->clock = (uint64_t)(steady_ms() + 1) * 1000000;
    twins->change = (struct answer){RESPONSE_CHANGE};
    struct replica *base =
        cursor_reach(cursor, MIN(from, twins->watchpoint->anchor.moment.block), error);
    bool fine = false, late = true;
    for (uint64_t margins = 1; base && late && margins <= LATEST_MARGINS; margins *= GROWTH) {
        twins->margin = margins * timeline_margin(cursor->timeline);
        late = false;
        fine =
            send_out(twins, base, false, &late, error) && send_out(twins, base, true, &late, error);
    }
    replica_free(base);
    struct moment found = {.block = twins->change.response.change.tick,
                           .index = twins->change.response.change.index};
    bool plausible = twins->change.given && found.block >= from && found.block <= until;
    *change = plausible ? found : (struct moment){0};
    if (!fine || change->index != END_OF_TIME || each_position)
        return fine;
    return watch_window(twins, change->block, change->block + 1, true, change, error);
}

bool search_heap(struct cursor *cursor, const struct cursor_watchpoint *watchpoint,
                 struct subject subject, struct change_search search, struct moment *change,
                 struct error *error)
{
    struct twins twins = {cursor, watchpoint, subject, search};
    uint64_t first = search.after.block, end = search.up_to.block + 1;
    *change = (struct moment){0};
    for (uint64_t width = NEAR_BLOCKS; !change->block && first < end; width *= GROWTH) {
        bool is_near = width == NEAR_BLOCKS;
        uint64_t size = search.wants_first && !is_near ? end - first : MIN(width, end - first);
        uint64_t from = search.wants_first ? first : end - size;
        if (!watch_window(&twins, from, from + size, is_near, change, error))
            return false;
        if (search.wants_first)
            first += size;
        else
            end -= size;
    }
    if (is_before(search.up_to, *change) || !is_before(search.after, *change))
        *change = (struct moment){0};
    return true;
}
