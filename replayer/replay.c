#include "replayer/replay.h"

#include "replayer/process/start_ops.h"

#include <stdio.h>
#include <stdlib.h>

// The agent notices code that never ends, but a hostile recording could disable that. So a replay
// also has a time limit.
enum { SLOWEST_FACTOR = 200, SLOWEST_EXTRA_MS = 60000 };

struct piece {
    uint64_t sequence;
    enum sink sink;
    size_t offset, size;
};

// Processes replay one after another, so the output of all but the last waits to be merged in.
struct output {
    ARRAY(struct piece) held;
    struct buffer bytes;
    size_t written; // of the held pieces
    bool holding;
};

static void write_out(enum sink sink, const void *data, size_t size)
{
    FILE *file = sink == SINK_STDERR ? stderr : stdout;
    fwrite(data, 1, size, file);
    fflush(file);
}

static int compare_pieces(const void *left, const void *right)
{
    const struct piece *a = left, *b = right;
    if (a->sequence != b->sequence)
        return a->sequence < b->sequence ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static void stop_holding(struct output *output)
{
    if (output->holding && output->held.count)
        qsort(output->held.items, output->held.count, sizeof(struct piece), compare_pieces);
    output->holding = false;
}

static void write_held(struct output *output, uint64_t before)
{
    for (; output->written < output->held.count; output->written++) {
        const struct piece *piece = &output->held.items[output->written];
        if (piece->sequence >= before)
            break;
        write_out(piece->sink, output->bytes.data + piece->offset, piece->size);
    }
}

static void take_output(void *context, struct message response, const void *data)
{
    struct output *output = context;
    if (response.type != RESPONSE_OUTPUT)
        return;
    if (output->holding) {
        ARRAY_PUSH(&output->held, (struct piece){.sequence = response.output.event,
                                                 .sink = response.output.sink,
                                                 .offset = output->bytes.size,
                                                 .size = response.size});
        buffer_append(&output->bytes, data, response.size);
    } else {
        write_held(output, response.output.event);
        write_out(response.output.sink, data, response.size);
    }
}

struct replay_plan {
    int thread;                 // to debug, or NOT_DEBUGGED
    enum image_purpose purpose; // unless it has an amendment
    struct observer observer;
    const struct amendment *amendment; // or NULL
    const int *interrupt;              // or NULL
};

static enum outcome run(struct reader *reader, const struct process *process,
                        struct replay_plan plan, uint64_t *ticks, struct error *error)
{
    *ticks = 0;
    if (!process->events)
        return OUTCOME_ENDED;
    struct image image;
    bool opened = plan.amendment
                      ? image_open_to_amend(&image, reader, process, *plan.amendment, error)
                      : image_open(&image, reader, process, plan.thread, plan.purpose, error);
    struct replica *replica =
        opened ? replica_start(&image, plan.interrupt ? *plan.interrupt : -1, error) : NULL;
    image_close(&image);
    if (!replica)
        return OUTCOME_FAILED;

    replica_limit_time(replica, reader_run(reader)->duration_ms % INT32_MAX * SLOWEST_FACTOR +
                                    SLOWEST_EXTRA_MS);
    enum outcome outcome = replica_await(replica, plan.observer, error);
    if (outcome == OUTCOME_PARKED && plan.thread != NOT_DEBUGGED)
        outcome = runtime_of(process)->start->run_to_end(replica, error);
    *ticks = replica_status(replica).tick;
    replica_free(replica);
    if (outcome == OUTCOME_ENDED || outcome == OUTCOME_FAILED)
        return outcome;
    if (outcome == OUTCOME_INTERRUPTED && plan.interrupt)
        return outcome;
    if (outcome != OUTCOME_DIVERGED)
        fail_as(error, ERROR_DIVERGED, "it computes on and on without coming to its next event");
    fail_context(error, "process %d diverged", process->id);
    return OUTCOME_DIVERGED;
}

// The first process goes last, because it usually writes the most, and the last output is not held
// in memory.
enum outcome replay_with_output(struct reader *reader, int only, struct error *error)
{
    const struct run *recorded = reader_run(reader);
    int first = only ? only : 1, last = only ? only : (int)recorded->processes.count;
    struct output output = {.holding = true};
    enum outcome outcome = OUTCOME_ENDED;
    for (int id = last; id >= first && outcome == OUTCOME_ENDED; id--) {
        if (id == first)
            stop_holding(&output);
        uint64_t ticks;
        outcome = run(reader, &recorded->processes.items[id - 1],
                      (struct replay_plan){.thread = NOT_DEBUGGED,
                                           .observer = {.handle = take_output, .context = &output}},
                      &ticks, error);
    }
    if (outcome == OUTCOME_ENDED)
        write_held(&output, END_OF_TIME);
    free(output.held.items);
    free(output.bytes.data);
    return outcome;
}

enum outcome replay_as_debugged(struct reader *reader, const struct process *process,
                                uint64_t *ticks, struct error *error)
{
    return run(reader, process, (struct replay_plan){.thread = 0}, ticks, error);
}

enum outcome replay_amending(struct reader *reader, const struct process *process,
                             struct amendment amendment, struct observer observer,
                             struct error *error)
{
    uint64_t ticks;
    return run(
        reader, process,
        (struct replay_plan){.thread = NOT_DEBUGGED, .observer = observer, .amendment = &amendment},
        &ticks, error);
}

enum outcome replay_listing_logs(struct reader *reader, const struct process *process,
                                 struct amendment amendment, struct observer observer,
                                 int interrupt, struct error *error)
{
    uint64_t ticks;
    amendment.lists_logs = true;
    struct replay_plan plan = {.thread = NOT_DEBUGGED,
                               .observer = observer,
                               .amendment = &amendment,
                               .interrupt = &interrupt};
    return run(reader, process, plan, &ticks, error);
}

enum outcome replay_listing_exchanges(struct reader *reader, const struct process *process,
                                      struct observer observer, int interrupt, struct error *error)
{
    uint64_t ticks;
    struct replay_plan plan = {.thread = NOT_DEBUGGED,
                               .purpose = TO_LIST_EXCHANGES,
                               .observer = observer,
                               .interrupt = &interrupt};
    return run(reader, process, plan, &ticks, error);
}
