// The writing end of the ring. A full ring makes the program wait; nothing is ever dropped.
#include "recorder/agent/recording.h"
#include "recorder/boundary/modules.h"

#include <errno.h>
#include <linux/futex.h>
#include <time.h>
#include <unistd.h>

// The launcher looks by itself many times a second, and is rung only for a program that is faster.
enum { DOORBELL_STRIDE = RING_SIZE / 4 };

static const struct timespec launcher_check = {.tv_nsec = 200000000};

static uint64_t position, last_rung;
static uint64_t limit; // up to here the ring is known to be free, and does not wrap

// The agent's path is one of the launcher's descriptors, which even a zombie has closed.
static bool ring_doorbell(void)
{
    last_rung = position;
    if (ring->closed || kernel_call(SYS_access, agent_path(), F_OK) == -ENOENT)
        return false;
    kernel_call(SYS_kill, welcome.launcher, DOORBELL_SIGNAL);
    return true;
}

static void find_room(void)
{
    for (;;) {
        uint32_t drains = ring->drains;
        uint64_t free_until = ring->read + RING_SIZE;
        uint64_t wrap = position - position % RING_SIZE + RING_SIZE;
        limit = free_until < wrap ? free_until : wrap;
        if (limit > position)
            return;
        ring->written = position;
        if (!ring_doorbell()) {
            tape_abandon("the recorder has gone");
            return;
        }
        kernel_call(SYS_futex, &ring->drains, FUTEX_WAIT, drains, &launcher_check);
    }
}

void ring_put(const void *data, size_t size)
{
    while (size && !tape_abandoned) {
        if (position == limit) {
            find_room();
            continue;
        }
        size_t part = size < limit - position ? size : limit - position;
        memcpy(ring->bytes + position % RING_SIZE, data, part);
        position += part;
        data = (const char *)data + part;
        size -= part;
    }
}

void ring_publish(void)
{
    if (tape_abandoned)
        return;
    atomic_store_explicit(&ring->written, position, memory_order_release);
    if (position - last_rung >= DOORBELL_STRIDE)
        ring_doorbell();
}
