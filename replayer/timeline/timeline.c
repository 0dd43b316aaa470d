// The present, and moving it forwards. The runtime's own debugger finds where a forward move ends,
// so that it is where a live one would.
#include "replayer/timeline/scouts.h"

#include <stdlib.h>

static bool go_to_first_from(struct timeline *timeline, struct moment moment, struct error *error)
{
    struct position position;
    return position_from(timeline, moment, &position, error) &&
           timeline_go_to(timeline, position, error);
}

void timeline_close(struct timeline *timeline)
{
    replica_free(timeline->present);
    checkpoints_free(&timeline->checkpoints);
    free(timeline->walked.positions.items);
    free(timeline->steps.items);
    free(timeline);
}

bool timeline_go_to(struct timeline *timeline, struct position position, struct error *error)
{
    if (is_before(position.moment, timeline->start.moment))
        position = timeline->start;
    struct replica *replica =
        checkpoints_reach(&timeline->checkpoints, position.moment.block, error);
    if (!replica)
        return false;
    enum outcome outcome =
        replica_order(replica, (struct message){ORDER_SEEK, .a = position.moment.index}, NULL,
                      (struct observer){0}, error);
    if (outcome != OUTCOME_PARKED) {
        replica_free(replica);
        return fail_unexpected(outcome, error);
    }
    replica_free(timeline->present);
    timeline->present = replica;
    timeline->now = position;
    timeline->progress = position.moment.block;
    return true;
}

bool timeline_go_to_start(struct timeline *timeline, struct error *error)
{
    return timeline_go_to(timeline, timeline->start, error);
}

bool timeline_go_to_end(struct timeline *timeline, struct error *error)
{
    return timeline_go_to(timeline, timeline->end, error);
}

bool timeline_go_to_progress(struct timeline *timeline, struct error *error)
{
    return timeline->progress == timeline->now.moment.block || !timeline->progress ||
           go_to_first_from(timeline, (struct moment){timeline->progress, 0}, error);
}

void timeline_hiding_changed(struct timeline *timeline)
{
    timeline->walked.from = timeline->walked.until = 0;
    timeline->steps.count = 0;
}

struct replica *timeline_viewer(struct timeline *timeline, struct error *error)
{
    return replica_fork(timeline->present, error);
}

enum position_kind timeline_position_kind(const struct timeline *timeline)
{
    return timeline->now.kind;
}

static struct replica *paused_scout(struct timeline *timeline, briefing *launch,
                                    struct error *error)
{
    struct replica *scout = replica_fork(timeline->present, error);
    if (!scout)
        return NULL;
    void *context = timeline->client.context;
    enum outcome outcome =
        replica_order(scout, (struct message){ORDER_PAUSE}, NULL, (struct observer){0}, error);
    if ((outcome == OUTCOME_PARKED || fail_unexpected(outcome, error)) &&
        timeline->client.brief(context, scout, FOR_PAUSING, error) &&
        (!launch || launch(context, scout, FOR_PAUSING, error)))
        return scout;
    replica_free(scout);
    return NULL;
}

// A pause that is at no position, such as one inside WebAssembly, moves on to the next that is.
static bool go_to_sighting(struct timeline *timeline, const struct position *sighting,
                           struct error *error)
{
    uint64_t block = sighting->moment.block;
    struct moment next = {timeline->now.moment.block, timeline->now.moment.index + 1};
    if (block < next.block || block > timeline->checkpoints.last_block)
        return fail_unexpected(OUTCOME_STOPPED, error);
    if (!walk_window(timeline, block, block + 1, error))
        return false;
    ARRAY_EACH (position, &timeline->walked.positions)
        if (!is_before(position->moment, next) && is_sighting_of(sighting, position))
            return timeline_go_to(timeline, *position, error);
    return go_to_first_from(timeline, block == next.block ? next : (struct moment){block, 0},
                            error);
}

bool timeline_forward(struct timeline *timeline, briefing *launch, enum back_move twin,
                      struct error *error)
{
    struct position from = timeline->now;
    struct replica *scout = paused_scout(timeline, launch, error);
    position_list sightings = {0};
    bool moved =
        scout &&
        scan(timeline, scout, launch ? SCAN_STEP : SCAN_FIRST, END_OF_TIME, &sightings, error) &&
        (sightings.count ? go_to_sighting(timeline, sightings.items, error)
                         : timeline_go_to_end(timeline, error));
    free(sightings.items);
    if (moved && twin != BACK_TO_PAUSE && is_before(from.moment, timeline->now.moment))
        ARRAY_PUSH(&timeline->steps, (struct step){from, timeline->now.moment, twin});
    return moved;
}

// As with --inspect-brk, the run starts where the runtime's own start-up ends.
static bool find_start(struct timeline *timeline, struct error *error)
{
    struct replica *scout = replica_fork(timeline->checkpoints.list.items->replica, error);
    position_list sightings = {0};
    bool found = scout && scan(timeline, scout, SCAN_PROGRAM, END_OF_TIME, &sightings, error) &&
                 (sightings.count && sightings.items->moment.block
                      ? go_to_sighting(timeline, sightings.items, error)
                      : go_to_first_from(timeline, (struct moment){1, 0}, error));
    free(sightings.items);
    timeline->start = timeline->now;
    return found;
}

struct timeline *timeline_open(struct reader *reader, const struct process *process, int thread,
                               struct timeline_client client, struct error *error)
{
    struct image image;
    struct replica *first = image_open(&image, reader, process, thread, error)
                                ? replica_start(&image, client.interrupt, error)
                                : NULL;
    image_close(&image);
    if (!first)
        return NULL;
    struct timeline *timeline = allocate(sizeof *timeline);
    *timeline = (struct timeline){process->id, thread, client,
                                  .checkpoints.margin = image.interrupt_margin};
    if (checkpoints_lay(&timeline->checkpoints, first, client.first_pass, error) &&
        find_end(timeline, error) && find_start(timeline, error) &&
        timeline_go_to_end(timeline, error))
        return timeline;
    timeline_close(timeline);
    return NULL;
}
