// An addon is told when a Buffer over its own memory is collected, on whichever thread sweeps it.
// That call is deferred to the next catch-up (see weak.h) of the thread that made the Buffer.
#include "recorder/node/agent/weak.h"
#include "recorder/syscalls/map.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef void deleter(void *data, size_t size, void *context);

struct external {
    struct external *next;
    struct external *_Atomic *swept; // the list of the thread that made it
    uint64_t serial;                 // from 1
    deleter *release;
    void *data, *context;
    size_t size;
};

// The list's head is on the heap and never freed, since a sweeper may outlast the thread.
static THREAD_LOCAL struct external *_Atomic *swept;
static THREAD_LOCAL struct map by_serial; // in a replay
static THREAD_LOCAL uint64_t last_serial;

static void on_swept(void *data, size_t size, void *context)
{
    (void)data, (void)size;
    struct external *external = context;
    if (replaying)
        return;
    external->next = *external->swept;
    while (!atomic_compare_exchange_weak(external->swept, &external->next, external))
        continue;
}

NODE_HOOK(void *, wrap_memory, void *store, void *data, size_t size, deleter *release,
          void *context)
{
    if (!on_tape() || (uintptr_t)release != node_spans[SYMBOL_external_buffer_swept].start)
        return real_wrap_memory(store, data, size, release, context);
    struct external *external = malloc(sizeof *external);
    if (!swept)
        swept = calloc(1, sizeof *swept);
    if (!external || !swept)
        abort();
    *external = (struct external){.next = NULL,
                                  .swept = swept,
                                  .serial = ++last_serial,
                                  .release = release,
                                  .data = data,
                                  .context = context,
                                  .size = size};
    if (replaying)
        map_put(&by_serial, external->serial, external);
    return real_wrap_memory(store, data, size, on_swept, external);
}

bool external_buffers_catch_up(void)
{
    struct external *next = swept && *swept ? atomic_exchange(swept, NULL) : NULL;
    bool any = false;
    for (; replaying ? on_tape() && tape_next_is(EVENT_SWEPT) : next != NULL; any = true) {
        struct external *external = next;
        tape_begin(EVENT_SWEPT);
        uint64_t serial = (uint64_t)tape_integer(external ? (int64_t)external->serial : 0);
        if (!external)
            external = map_take(&by_serial, serial);
        if (!external) {
            tape_abandon("the collector let go of a Buffer that the program does not have");
            break;
        }
        tape_end();
        next = external->next;
        external->release(external->data, external->size, external->context);
        free(external);
    }
    return any;
}
