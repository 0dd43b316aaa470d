// Tells from the recording alone which Workers are worth a replay, after their process was stopped.
#include "recorder/launcher/endings.h"
#include "recorder/syscalls/kinds.h"
#include "replayer/node/failures/search.h"

#include <stdlib.h>

enum likelihood { WAS_IDLE, LOOKS_IDLE, IS_UNKNOWN, WAS_IN_A_CALL, WAS_COMPUTING };

// The kinds of a thread's last two events.
struct tail {
    uint64_t before_last, last;
};

static bool note_tail(void *context, const uint8_t *data, size_t size, struct error *error)
{
    (void)error;
    struct tail *tail = context;
    struct decoder decoder = {.at = data, .end = data + size};
    for (struct event event = {0}; decoder.at < decoder.end && decode_event(&decoder, &event);)
        *tail = (struct tail){.before_last = tail->last, .last = event.kind};
    return true;
}

// Only the time limit makes every thread note where it is. Without a note, the tape gives a hint:
// just before libuv waits, it reads the clock and takes the lock of its metrics.
static enum likelihood likelihood_of(const struct thread_ending *noted, struct tail tail)
{
    bool looks_idle = tail.before_last == EVENT_CLOCK && tail.last == EVENT_LOCK;
    if (noted->cause == ENDING_UNKNOWN)
        return looks_idle ? LOOKS_IDLE : IS_UNKNOWN;
    if (noted->state == THREAD_COMPUTING)
        return WAS_COMPUTING;
    if (noted->function_count || noted->addon_call)
        return WAS_IN_A_CALL;
    return noted->state == THREAD_IN_CALL && looks_idle ? WAS_IDLE : IS_UNKNOWN;
}

// Where nothing is known, the later Worker is the less likely to have ended.
static int compare_workers(const void *left, const void *right)
{
    const struct busy_worker *a = left, *b = right;
    if (a->likelihood != b->likelihood)
        return b->likelihood - a->likelihood;
    return a->likelihood == IS_UNKNOWN ? b->thread - a->thread : a->thread - b->thread;
}

bool node_list_busy_workers(struct process_search search, busy_worker_list *workers,
                            struct error *error)
{
    const struct run *run = reader_run(search.reader);
    int id = search.process->id;
    ARRAY_EACH (worker, &search.process->workers) {
        struct thread_ending noted = endings_find(run, id, worker->thread);
        struct tail tail = {0};
        if (worker->thread < search.process->threads &&
            !reader_read_stream(search.reader, id, worker->thread, note_tail, &tail, error))
            return false;
        enum likelihood likelihood = likelihood_of(&noted, tail);
        if (likelihood != WAS_IDLE)
            ARRAY_PUSH(workers,
                       (struct busy_worker){.thread = worker->thread, .likelihood = likelihood});
    }
    if (workers->count)
        qsort(workers->items, workers->count, sizeof *workers->items, compare_workers);
    return true;
}
