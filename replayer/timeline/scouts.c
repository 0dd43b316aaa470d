#include "replayer/timeline/scouts.h"

#include <stdlib.h>
#include <string.h>

// Far above what the widest window holds, unless a process is making them up.
enum { MAX_POSITIONS = 4 << 20, MAX_FRAMES = 1 << 20 };

// A search wants only the last few, and a hot loop may give millions.
enum { SIGHTINGS_KEPT = 4096 };

struct gathering {
    position_list *list;
    size_t most;
    uint64_t *progress; // or NULL
};

static void gather(void *context, struct message report, const void *data)
{
    struct gathering *gathering = context;
    position_list *list = gathering->list;
    if (report.type == REPORT_PROGRESS && gathering->progress)
        *gathering->progress = report.a;
    if (report.type != REPORT_POSITION || report.size != sizeof(struct position))
        return;
    if (list->count == 2 * gathering->most) {
        list->count = gathering->most;
        memmove(list->items, list->items + list->count, list->count * sizeof *list->items);
    }
    struct position position;
    memcpy(&position, data, sizeof position);
    ARRAY_PUSH(list, position);
}

static bool run_errand(struct replica *scout, struct message order, const void *data,
                       struct gathering gathering, struct error *error)
{
    gathering.list->count = 0;
    enum outcome outcome =
        replica_order(scout, order, data, (struct observer){gather, &gathering}, error);
    replica_free(scout);
    return outcome == OUTCOME_STOPPED || outcome == OUTCOME_ENDED ||
           fail_unexpected(outcome, error);
}

static struct replica *walker_at(struct timeline *timeline, uint64_t block, struct error *error)
{
    struct replica *scout = checkpoints_reach(&timeline->checkpoints, block, error);
    if (!scout || timeline->client.brief(timeline->client.context, scout, FOR_WALKING, error))
        return scout;
    replica_free(scout);
    return NULL;
}

bool walk_window(struct timeline *timeline, uint64_t from, uint64_t until, struct error *error)
{
    struct window *window = &timeline->walked;
    if (window->from < until && until <= window->until)
        return true;
    window->from = window->until = 0;
    struct replica *scout = walker_at(timeline, from, error);
    if (!scout || !run_errand(scout, (struct message){ORDER_WALK, 0, until, UINT32_MAX}, NULL,
                              (struct gathering){&window->positions, MAX_POSITIONS}, error))
        return false;
    window->from = from;
    window->until = until;
    return true;
}

bool walk_functions(struct timeline *timeline, uint64_t from, uint64_t until,
                    const function_list *functions, uint32_t depth, position_list *sightings,
                    struct error *error)
{
    struct replica *scout = walker_at(timeline, from, error);
    struct message order = {ORDER_WALK, functions->count * sizeof *functions->items, until, depth};
    return scout && run_errand(scout, order, functions->items,
                               (struct gathering){sightings, SIGHTINGS_KEPT}, error);
}

bool scan(struct timeline *timeline, struct replica *scout, enum scan how, uint64_t until,
          position_list *sightings, struct error *error)
{
    struct gathering gathering = {sightings, SIGHTINGS_KEPT,
                                  how == SCAN_ALL ? NULL : &timeline->progress};
    return run_errand(scout, (struct message){ORDER_SCAN, 0, until, how}, NULL, gathering, error);
}

static void gather_function(void *context, struct message report, const void *data)
{
    function_list *functions = context;
    struct function_id function;
    if (report.type != REPORT_FUNCTIONS || report.size != sizeof function ||
        functions->count == MAX_FRAMES)
        return;
    memcpy(&function, data, sizeof function);
    ARRAY_PUSH(functions, function);
}

// Asks a copy, since a process whose answer is interrupted is good for nothing.
bool functions_on_stack(struct timeline *timeline, function_list *functions, struct error *error)
{
    struct replica *copy = replica_fork(timeline->present, error);
    if (!copy)
        return false;
    enum outcome outcome = replica_order(copy, (struct message){ORDER_FUNCTIONS}, NULL,
                                         (struct observer){gather_function, functions}, error);
    replica_free(copy);
    return outcome == OUTCOME_DONE || fail_unexpected(outcome, error);
}

bool is_sighting_of(const struct position *sighting, const struct position *position)
{
    return sighting->moment.block == position->moment.block && sighting->kind == position->kind &&
           sighting->depth == position->depth && sighting->instruction == position->instruction &&
           same_function(sighting->function, position->function);
}

bool position_from(struct timeline *timeline, struct moment moment, struct position *position,
                   struct error *error)
{
    for (uint64_t block = moment.block; block <= timeline->checkpoints.last_block;) {
        if (!walk_window(timeline, block, block + 1, error))
            return false;
        ARRAY_EACH (candidate, &timeline->walked.positions) {
            if (!is_before(candidate->moment, moment) && candidate->kind != POSITION_THROW) {
                *position = *candidate;
                return true;
            }
        }
        block = timeline->walked.until;
    }
    *position = timeline->end;
    return true;
}

bool find_end(struct timeline *timeline, struct error *error)
{
    for (uint64_t block = timeline->checkpoints.last_block; block; block--) {
        if (!walk_window(timeline, block, block + 1, error))
            return false;
        ARRAY_EACH (position, &timeline->walked.positions)
            if (position->kind != POSITION_THROW)
                timeline->end = *position;
        if (timeline->end.moment.block)
            return true;
    }
    return fail(error, "the recording has no place to pause at");
}
