// The writing end of the ring. A full ring makes the program wait; nothing is ever dropped.
#include "recorder/agent/recording.h"
#include "recorder/syscalls/modules.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

// The launcher drains the ring many times a second anyway, so it is signalled only when the program
// writes faster than that.
enum { DOORBELL_STRIDE = RING_SIZE / 4 };

static const struct timespec launcher_check = {.tv_nsec = 200000000};

struct ring_cursor ring_cursor;

static uint64_t lap_start, last_rung;

static uint64_t position(void)
{
    return ring_cursor.at ? lap_start + (uint64_t)(ring_cursor.at - ring->bytes) : 0;
}

// Wakes the launcher, or gives false if it has gone. The agent's path names one of the launcher's
// descriptors, which even a zombie has closed.
static bool ring_doorbell(void)
{
    last_rung = position();
    if (ring->closed || kernel_call(SYS_access, agent_path(), F_OK) == -ENOENT)
        return false;
    kernel_call(SYS_kill, agent_settings.launcher, DOORBELL_SIGNAL);
    return true;
}

static void find_room(void)
{
    uint64_t now = position();
    lap_start = now - now % RING_SIZE;
    ring_cursor.at = ring_cursor.end = ring->bytes + now % RING_SIZE;
    for (;;) {
        uint32_t drains = ring->drains;
        uint64_t limit = MIN(ring->read, lap_start) + RING_SIZE;
        if (limit > now) {
            ring_cursor.end += limit - now;
            return;
        }
        ring->written = now;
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
        size_t part = MIN(size, (size_t)(ring_cursor.end - ring_cursor.at));
        if (!part) {
            find_room();
            continue;
        }
        ring_cursor.at = mempcpy(ring_cursor.at, data, part);
        data = (const char *)data + part;
        size -= part;
    }
}

// Prefetches the next cache lines for writing. The launcher's core has read them since the last
// lap, and a store would otherwise wait for that core.
static void claim_lines_ahead(void)
{
    enum { LINE = 64, AHEAD = 8 * LINE };
    static uint64_t claimed;
    for (uint64_t now = position(); (claimed = MAX(claimed, now)) < now + AHEAD; claimed += LINE)
        __asm__("prefetchw %0" ::"m"(ring->bytes[claimed % RING_SIZE]));
}

void ring_publish(void)
{
    if (tape_abandoned)
        return;
    claim_lines_ahead();
    uint64_t now = position();
    atomic_store_explicit(&ring->written, now, memory_order_release);
    if (now - last_rung >= DOORBELL_STRIDE)
        ring_doorbell();
}

int ring_await_library(void)
{
    for (;;) {
        uint32_t drains = ring->drains;
        int answer = atomic_exchange(&ring->library_answer, 0);
        if (answer)
            return answer - 1;
        if (tape_abandoned || !ring_doorbell())
            return 0;
        kernel_call(SYS_futex, &ring->drains, FUTEX_WAIT, drains, &launcher_check);
    }
}
