#include "replayer/output/tracker.h"

#include "replayer/process/requests.h"
#include "replayer/process/start_ops.h"
#include "replayer/redact/echoes.h"

#include <stdlib.h>
#include <xxhash.h>

enum { MOST_PROCESSES_KEPT = 16 };

struct known_process {
    bool has_children;
    bool has_output, has_pipes;
    struct output output;
    pipe_list pipes;
    struct log_listing listing; // its `until` is 0 if there is none
};

struct tracker {
    struct reader *reader;
    int interrupt;
    struct known_process *processes; // by id

    struct log_listing dyed; // the latest
    uint64_t dyed_key;

    bool has_echoes, has_tests;
    echo_list echoes;
    struct test_log tests;
};

const struct run *tracker_run(const struct tracker *tracker)
{
    return reader_run(tracker->reader);
}

struct reader *tracker_reader(const struct tracker *tracker)
{
    return tracker->reader;
}

bool tracker_has_children(const struct tracker *tracker, int process)
{
    return tracker->processes[process].has_children;
}

static const struct process *process_of(const struct tracker *tracker, int id)
{
    return &tracker_run(tracker)->processes.items[id - 1];
}

struct tracker *tracker_open(struct reader *reader, int interrupt)
{
    const struct run *run = reader_run(reader);
    struct tracker *tracker = allocate(sizeof *tracker);
    *tracker = (struct tracker){
        .reader = reader,
        .interrupt = interrupt,
        .processes = allocate((run->processes.count + 1) * sizeof *tracker->processes),
    };
    ARRAY_EACH (process, &run->processes)
        tracker->processes[process->parent].has_children = true;
    return tracker;
}

static void forget_processes(struct tracker *tracker)
{
    for (size_t id = 1; id <= tracker_run(tracker)->processes.count; id++) {
        struct known_process *known = &tracker->processes[id];
        output_free(&known->output);
        pipes_free(&known->pipes);
        log_listing_free(&known->listing);
        known->has_output = known->has_pipes = false;
    }
}

void tracker_tidy(struct tracker *tracker)
{
    size_t kept = 0;
    for (size_t id = 1; id <= tracker_run(tracker)->processes.count; id++)
        kept += tracker->processes[id].has_output || tracker->processes[id].listing.until;
    if (kept > MOST_PROCESSES_KEPT)
        forget_processes(tracker);
}

void tracker_close(struct tracker *tracker)
{
    if (!tracker)
        return;
    forget_processes(tracker);
    log_listing_free(&tracker->dyed);
    if (tracker->has_echoes)
        echoes_free(&tracker->echoes);
    if (tracker->has_tests)
        test_log_free(&tracker->tests);
    free(tracker->processes);
    free(tracker);
}

const struct output *tracker_output(struct tracker *tracker, int process, struct error *error)
{
    struct known_process *known = &tracker->processes[process];
    known->has_output =
        known->has_output || output_read(tracker->reader, process, &known->output, error);
    if (known->has_output)
        return &known->output;
    output_free(&known->output);
    return NULL;
}

const pipe_list *tracker_pipes(struct tracker *tracker, int process, struct error *error)
{
    struct known_process *known = &tracker->processes[process];
    known->has_pipes =
        known->has_pipes || tracker_run(tracker)->processes.count == 1 ||
        pipes_read(tracker->reader, process_of(tracker, process), &known->pipes, error);
    if (known->has_pipes)
        return &known->pipes;
    pipes_free(&known->pipes);
    return NULL;
}

const struct test_log *tracker_tests(struct tracker *tracker, struct error *error)
{
    mark_list marks = {0};
    if (tracker->has_tests)
        return &tracker->tests;
    if (!reader_load_marks(tracker->reader, &marks, error)) {
        mark_list_free(&marks);
        return NULL;
    }
    tracker->tests = test_log_make(tracker_run(tracker), marks);
    tracker->has_tests = true;
    return &tracker->tests;
}

static bool make_listing(struct tracker *tracker, int id, struct amendment amendment,
                         struct log_listing *listing, struct error *error)
{
    const struct process *process = process_of(tracker, id);
    log_listing_free(listing);
    listing->until = END_OF_TIME;
    if (!runtime_of(process)->start->lists_logs ||
        log_listing_make(tracker->reader, process, amendment, tracker->interrupt, listing, error))
        return true;
    log_listing_free(listing);
    return false;
}

// A listing that has fallen short is made to the end, so no process is replayed more than twice.
const struct log_listing *tracker_listing(struct tracker *tracker, int process, uint64_t until,
                                          struct error *error)
{
    struct log_listing *listing = &tracker->processes[process].listing;
    struct amendment amendment = {.stop = listing->until ? 0 : until};
    return listing->until >= until ||
                   RETRY_IF_KILLED(error, make_listing(tracker, process, amendment, listing, error))
               ? listing
               : NULL;
}

const struct log_listing *tracker_dyed_listing(struct tracker *tracker, int process, uint64_t until,
                                               const struct dyes *dyes, struct error *error)
{
    struct log_listing *listing = &tracker->dyed;
    struct amendment amendment = {.dyed_bytes = dyes->bytes.items,
                                  .dyed_byte_count = dyes->bytes.count,
                                  .dyed_texts = dyes->texts.items,
                                  .dyed_text_count = dyes->texts.count,
                                  .stop = until};
    uint64_t key = XXH3_64bits_withSeed(
        dyes->bytes.items, dyes->bytes.count * sizeof *dyes->bytes.items, (uint64_t)process);
    key =
        XXH3_64bits_withSeed(dyes->texts.items, dyes->texts.count * sizeof *dyes->texts.items, key);
    if (key == tracker->dyed_key && listing->until >= until)
        return listing;
    tracker->dyed_key = key;
    return RETRY_IF_KILLED(error, make_listing(tracker, process, amendment, listing, error))
               ? listing
               : NULL;
}

bool tracker_is_under(const struct tracker *tracker, int process, int ancestor)
{
    while (process > ancestor)
        process = process_of(tracker, process)->parent;
    return process == ancestor;
}

// A child's own children may share its pipe, and a shell's children are all that is recorded of
// it. Then only the hashes of their writes can tell. What an ancestor sends is data, and no log.
bool tracker_find_writer(struct tracker *tracker, int reader, struct needle_find find, int *writer,
                         struct error *error)
{
    int child = find.pipe->child;
    *writer = child;
    if (child && !tracker->processes[child].has_children)
        return true;
    if (!tracker->has_echoes && !echoes_find(tracker->reader, &tracker->echoes, error)) {
        echoes_free(&tracker->echoes);
        return false;
    }
    tracker->has_echoes = true;

    // A write that several reads share has no echo, so the nearest earlier one stands in for it.
    const struct pipe_read *reads = find.pipe->reads.items;
    for (size_t i = (size_t)(pipe_read_at(find.pipe, find.offset) - reads) + 1; i--;) {
        struct echo *echoes;
        for (size_t count = echoes_of_read(&tracker->echoes, reads[i].event, &echoes); count--;) {
            const struct echo *echo = &echoes[count];
            if (reads[i].start + echo->offset > find.offset)
                continue;
            if (tracker_is_under(tracker, echo->writer, child) &&
                !tracker_is_under(tracker, reader, echo->writer))
                *writer = echo->writer;
            return true;
        }
    }
    return true;
}
