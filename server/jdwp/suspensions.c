#include "server/jdwp/suspensions.h"

// A client may name any number of threads that do not exist.
enum { MOST_THREADS = 1 << 16 };

static struct thread_suspensions *find(const struct suspensions *counts, uint64_t thread)
{
    ARRAY_EACH (own, &counts->own)
        if (own->thread == thread)
            return own;
    return NULL;
}

void suspensions_note_event(struct suspensions *counts, enum jdwp_suspend suspend, uint64_t thread)
{
    if (suspend == JDWP_SUSPEND_NONE)
        return;
    counts->event_thread = thread;
    counts->common = 0;
    counts->own.count = 0;
    suspensions_add(counts, suspend == JDWP_SUSPEND_ALL ? ALL_THREADS : thread, 1);
}

static void add_to(int32_t *count, int32_t change)
{
    if (change > 0 ? *count < INT32_MAX : *count > 0)
        *count += change;
}

void suspensions_add(struct suspensions *counts, uint64_t thread, int32_t change)
{
    if (thread == ALL_THREADS)
        add_to(&counts->common, change);
    else if (!find(counts, thread) && counts->own.count < MOST_THREADS)
        ARRAY_PUSH(&counts->own,
                   (struct thread_suspensions){.thread = thread, .count = counts->common});
    ARRAY_EACH (own, &counts->own)
        if (thread == ALL_THREADS || own->thread == thread)
            add_to(&own->count, change);
}

int32_t suspensions_of(const struct suspensions *counts, uint64_t thread)
{
    const struct thread_suspensions *own = find(counts, thread);
    return own ? own->count : counts->common;
}
