#include "replayer/run/test_lookup.h"

#include "base/log.h"
#include "recorder/syscalls/kinds.h"
#include "replayer/process/start_ops.h"
#include "replayer/queries/query_ops.h"
#include "replayer/run/tapes.h"

#include <stdlib.h>

struct entry {
    const struct test_attempt *attempt;
    uint64_t reach; // the latest end of this attempt and of those that started before it
};

// Threads that share a timeline run one at a time, so each event says which runs until the next.
struct turn {
    uint64_t event;
    int thread;
};

struct process_index {
    ARRAY(struct entry) entries; // in order of starting
    ARRAY(struct turn) turns;    // read when they are first needed
};

struct test_lookup {
    struct reader *reader;
    const struct test_log *log;
    struct process_index *processes; // by id
};

enum { ANY_THREAD = -1 };

static uint64_t end_of(const struct test_attempt *attempt)
{
    return attempt->end ? attempt->end->event : UINT64_MAX;
}

struct test_lookup *test_lookup_open(struct reader *reader, const struct test_log *log)
{
    struct test_lookup *lookup = allocate(sizeof *lookup);
    *lookup = (struct test_lookup){
        .reader = reader,
        .log = log,
        .processes =
            allocate((reader_run(reader)->processes.count + 1) * sizeof *lookup->processes),
    };
    ARRAY_EACH (attempt, &log->attempts) {
        __auto_type entries = &lookup->processes[attempt->start->process].entries;
        uint64_t reach = entries->count ? entries->items[entries->count - 1].reach : 0;
        if (end_of(attempt) > reach)
            reach = end_of(attempt);
        ARRAY_PUSH(entries, (struct entry){.attempt = attempt, .reach = reach});
    }
    return lookup;
}

void test_lookup_close(struct test_lookup *lookup)
{
    for (size_t id = 0; lookup && id <= reader_run(lookup->reader)->processes.count; id++) {
        free(lookup->processes[id].entries.items);
        free(lookup->processes[id].turns.items);
    }
    if (lookup)
        free(lookup->processes);
    free(lookup);
}

static size_t count_started_before(const struct process_index *index, uint64_t event)
{
    size_t low = 0;
    for (size_t high = index->entries.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (index->entries.items[middle].attempt->start->event < event)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct candidates {
    const struct test_attempt *innermost; // or NULL
    bool is_ambiguous;
};

static struct candidates find_under_way(const struct process_index *index,
                                        struct test_lookup_key key)
{
    struct candidates found = {0};
    for (size_t i = count_started_before(index, key.event);
         i-- && index->entries.items[i].reach >= key.event;) {
        const struct test_attempt *attempt = index->entries.items[i].attempt;
        if (end_of(attempt) < key.event ||
            (key.thread != ANY_THREAD && attempt->start->thread != key.thread))
            continue;
        if ((uint64_t)attempt->start->attempt == key.attempt)
            return (struct candidates){.innermost = attempt};
        if (!found.innermost)
            found.innermost = attempt;
        else if (!test_is_within(attempt->start, found.innermost->start))
            found.is_ambiguous = true;
    }
    return found;
}

struct turn_reader {
    struct process_index *index;
    int thread;
};

static void note_turn(void *context, const struct event *event)
{
    struct turn_reader *reader = context;
    ARRAY_PUSH(&reader->index->turns,
               (struct turn){.event = event->sequence, .thread = reader->thread});
}

static int compare_turns(const void *left, const void *right)
{
    uint64_t a = ((const struct turn *)left)->event, b = ((const struct turn *)right)->event;
    return (a > b) - (a < b);
}

static int thread_of_event(struct test_lookup *lookup, const struct process *process,
                           uint64_t event)
{
    struct process_index *index = &lookup->processes[process->id];
    if (!index->turns.count) {
        // A damaged tape leaves the thread unknown here. The replay that needs that tape reports
        // it.
        for (int thread = 0; thread < process->threads; thread++) {
            struct turn_reader turns = {.index = index, .thread = thread};
            struct error error;
            if (!tapes_scan_thread(lookup->reader, process, thread, note_turn, &turns, &error))
                LOG("failures", "a thread's tape cannot be read: %s", error.text);
        }
        ARRAY_PUSH(&index->turns, (struct turn){.thread = ANY_THREAD});
        qsort(index->turns.items, index->turns.count, sizeof(struct turn), compare_turns);
    }
    const struct turn *turn = bsearch(&(struct turn){.event = event}, index->turns.items,
                                      index->turns.count, sizeof *turn, compare_turns);
    return turn ? turn->thread : ANY_THREAD;
}

// A Worker that runs no tests may be working for its main thread's. The reverse is not so.
static struct candidates find_in_process(struct test_lookup *lookup, const struct process *process,
                                         struct test_lookup_key key)
{
    const struct process_index *index = &lookup->processes[process->id];
    if (!runtime_of(process)->start->threads_share_timeline) {
        struct candidates own = find_under_way(index, key);
        return own.innermost || !key.thread
                   ? own
                   : find_under_way(index, (struct test_lookup_key){.event = key.event});
    }
    key.thread = ANY_THREAD;
    struct candidates any = find_under_way(index, key);
    if (!any.is_ambiguous)
        return any;
    key.thread = thread_of_event(lookup, process, key.event);
    struct candidates own = find_under_way(index, key);
    return own.innermost ? own : any;
}

const struct test_attempt *test_lookup_find_attempt(struct test_lookup *lookup,
                                                    struct test_lookup_key key)
{
    const struct run *run = reader_run(lookup->reader);
    if (key.process < 1 || (size_t)key.process > run->processes.count)
        return NULL;
    const struct process *process = &run->processes.items[key.process - 1];
    struct candidates found = find_in_process(lookup, process, key);
    while (!lookup->processes[process->id].entries.count && process->parent) {
        process = &run->processes.items[process->parent - 1];
        found = find_under_way(&lookup->processes[process->id],
                               (struct test_lookup_key){.thread = ANY_THREAD, .event = key.event});
    }
    return found.is_ambiguous ? NULL : found.innermost;
}

const struct test *test_lookup_find(struct test_lookup *lookup, struct test_lookup_key key)
{
    const struct test_attempt *attempt = test_lookup_find_attempt(lookup, key);
    return attempt ? &lookup->log->tests.items[attempt->test] : NULL;
}

struct point test_edge(const struct run *run, const struct test_attempt *attempt, bool is_end)
{
    struct mark mark = *(is_end && attempt->end ? attempt->end : attempt->start);
    const struct process *process = &run->processes.items[mark.process - 1];
    const struct query_ops *ops = runtime_of(process)->queries;
    if (ops->has_one_timeline)
        mark.thread = 0;

    // A recording without marks cannot say which attempt a point means, so it gets the event's own.
    if (process->rules < RULES_WITH_MARKS)
        return (struct point){
            .process = mark.process, .thread = mark.thread, .event = mark.event, .part_count = 2};
    mark.event += (uint64_t)ops->events_after_mark;
    return point_of_test(&mark, is_end);
}
