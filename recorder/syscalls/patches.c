#include "recorder/syscalls/patches.h"

#include "recorder/syscalls/agent.h"
#include "recorder/syscalls/modules.h"

#include <string.h>
#include <sys/mman.h>

enum {
    ISLAND_SIZE = 16 << 10,
    ISLAND_SEARCH_STEP = 1 << 20,
    JUMP_REACH = 1 << 30,
    MOST_ISLANDS = 6
};

struct island {
    uint8_t *start, *next;
};

static struct island islands[MOST_ISLANDS];

static bool within_reach(const uint8_t *a, const uint8_t *b)
{
    return (a > b ? a - b : b - a) < JUMP_REACH;
}

static uint8_t *map_island_below(uintptr_t highest, const uint8_t *code)
{
    uintptr_t address = highest & -(uintptr_t)ISLAND_SEARCH_STEP;
    for (; address && within_reach((uint8_t *)address, code); address -= ISLAND_SEARCH_STEP) {
        long result = kernel_call(SYS_mmap, address, ISLAND_SIZE, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
        if (!kernel_failed(result))
            return (uint8_t *)result;
    }
    return NULL;
}

// The space below the code is tried first, since the heap never grows there. In a replay a large
// tape may have taken it.
static uint8_t *map_island_near(const uint8_t *code)
{
    return map_island_below((uintptr_t)code, code)
               ?: map_island_below((uintptr_t)code + JUMP_REACH / 2, code);
}

static uint8_t *island_room(const uint8_t *code, size_t size)
{
    for (struct island *island = islands; island < islands + MOST_ISLANDS; island++) {
        if (!island->start)
            island->start = island->next = map_island_near(code);
        if (!island->start)
            return NULL;
        if (within_reach(island->start, code) &&
            island->next + size <= island->start + ISLAND_SIZE) {
            uint8_t *room = island->next;
            island->next += (size + 15) & ~(size_t)15;
            return room;
        }
    }
    return NULL;
}

bool patch_jump(uint8_t *address, const void *target)
{
    uint8_t *far_jump = island_room(address, FAR_JUMP_SIZE);
    if (!far_jump)
        return false;
    patch_write_far_jump(far_jump, target);

    uint8_t near_jump[JUMP_SIZE] = {0xe9};
    int32_t distance = (int32_t)(far_jump - (address + JUMP_SIZE));
    memcpy(near_jump + 1, &distance, sizeof distance);
    memcpy(address, near_jump, sizeof near_jump);
    return true;
}

uint8_t *patch_copy_prologue(const uint8_t *address, const struct patch_site *site)
{
    uint8_t *copy = island_room(address, site->code_size);
    if (!copy)
        return NULL;
    memcpy(copy, site->code, site->code_size);
    for (int i = 0; i < site->fixup_count; i++) {
        int32_t displacement;
        memcpy(&displacement, copy + site->fixups[i], sizeof displacement);
        displacement += (int32_t)(address - copy);
        memcpy(copy + site->fixups[i], &displacement, sizeof displacement);
    }
    return copy;
}

void patches_finish(void)
{
    for (struct island *island = islands; island < islands + MOST_ISLANDS && island->start;
         island++) {
        kernel_call(SYS_mprotect, island->start, ISLAND_SIZE, PROT_READ | PROT_EXEC);
        modules_note_own_code(island->start, ISLAND_SIZE);
    }
}
