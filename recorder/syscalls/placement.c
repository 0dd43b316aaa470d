#include "recorder/syscalls/placement.h"

#include "recorder/syscalls/agent.h"

#include <sys/mman.h>
#include <sys/param.h>

bool placement_is_wanted;

static size_t used[ZONES];

void *placement_next(enum zone zone, size_t size)
{
    if (size > ZONE_SIZE / 2)
        return NULL;
    size = roundup(size, PAGE_BYTES);
    if (size > ZONE_SIZE - used[zone])
        used[zone] = 0;
    uintptr_t address = ZONES_START + zone * ZONE_SIZE + used[zone];
    used[zone] += size;
    return (void *)address;
}

void *placement_map(enum zone zone, size_t size, int protection)
{
    void *wanted = placement_next(zone, size);
    long address =
        kernel_call(SYS_mmap, wanted, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (kernel_failed(address))
        return NULL;
    if ((void *)address == wanted)
        return wanted;
    kernel_call(SYS_munmap, address, size);
    return NULL;
}
