// Patches Node's code in memory. A hooked function starts with a jump to an island near its module,
// which holds a far jump to the hook and the copy of the instructions that were overwritten.
#include "recorder/node/hooks.h"

#include "recorder/boundary/imports.h"
#include "recorder/boundary/modules.h"
#include "recorder/boundary/wrappers.h"

#include <malloc.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/sysinfo.h>

enum { ISLAND_SIZE = 16 << 10, ISLAND_SEARCH_STEP = 1 << 20, JUMP_REACH = 1 << 30 };

struct island {
    uint8_t *start, *next;
};

extern const struct binding bindings_start[] __asm__("__start_node_bindings");
extern const struct binding bindings_end[] __asm__("__stop_node_bindings");
extern const char node_start[] __asm__("_ZN4node5StartEiPPc") __attribute__((weak));

struct node_layout layout;
struct span node_spans[SYMBOL_COUNT];

static struct island islands[MAX_NODE_MODULES];

bool running_in_node(void)
{
    return node_start != NULL;
}

static bool within_reach(const uint8_t *a, const uint8_t *b)
{
    return (a > b ? a - b : b - a) < JUMP_REACH;
}

// Looks below the code, where the heap never grows.
static uint8_t *map_island_near(const uint8_t *code)
{
    uintptr_t address = (uintptr_t)code & -(uintptr_t)ISLAND_SEARCH_STEP;
    for (; address && within_reach((uint8_t *)address, code); address -= ISLAND_SEARCH_STEP) {
        long result = kernel_call(SYS_mmap, address, ISLAND_SIZE, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
        if (!kernel_failed(result))
            return (uint8_t *)result;
    }
    return NULL;
}

static uint8_t *island_room(const uint8_t *code, size_t size)
{
    for (struct island *island = islands; island < islands + MAX_NODE_MODULES; island++) {
        if (!island->start && !(island->start = island->next = map_island_near(code)))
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

static bool patch_jump(uint8_t *address, const void *target)
{
    uint8_t *far_jump = island_room(address, FAR_JUMP_SIZE);
    if (!far_jump)
        return false;
    write_far_jump(far_jump, target);

    uint8_t near_jump[JUMP_SIZE] = {0xe9};
    int32_t distance = (int32_t)(far_jump - (address + JUMP_SIZE));
    memcpy(near_jump + 1, &distance, sizeof distance);
    memcpy(address, near_jump, sizeof near_jump);
    return true;
}

// All of a module's hooks at once, since each change of protection splits its mapping.
static bool protect_hooked_code(const struct node_map *map, int protection)
{
    uintptr_t starts[MAX_NODE_MODULES] = {0}, ends[MAX_NODE_MODULES] = {0};
    for (const struct binding *binding = bindings_start; binding < bindings_end; binding++) {
        uintptr_t address = node_spans[binding->symbol].start;
        int module = map->sites[binding->symbol].module;
        if (!binding->hook || !address)
            continue;
        starts[module] = starts[module] ? MIN(starts[module], address) : address;
        ends[module] = MAX(ends[module], address + JUMP_SIZE);
    }
    for (int i = 0; i < MAX_NODE_MODULES; i++) {
        uintptr_t page = starts[i] & -(uintptr_t)PAGE_BYTES;
        if (page && kernel_call(SYS_mprotect, page, ends[i] - page, protection) < 0)
            return false;
    }
    return true;
}

static uint8_t *copy_prologue(const uint8_t *address, const struct site *site)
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

static bool bind_all(const struct node_map *map)
{
    uintptr_t biases[MAX_NODE_MODULES];
    for (int i = 0; i < MAX_NODE_MODULES; i++)
        if (!module_bias(map->modules[i], &biases[i]))
            return false;
    for (int i = 0; i < SYMBOL_COUNT; i++)
        if (map->sites[i].offset)
            node_spans[i] = (struct span){biases[map->sites[i].module] + map->sites[i].offset,
                                          map->sites[i].size};

    if (!protect_hooked_code(map, PROT_READ | PROT_WRITE | PROT_EXEC))
        return false;
    for (const struct binding *binding = bindings_start; binding < bindings_end; binding++) {
        const struct site *site = &map->sites[binding->symbol];
        uint8_t *address = (uint8_t *)node_spans[binding->symbol].start;
        if (!address)
            continue;
        uint8_t *callable =
            binding->hook && site->code_size ? copy_prologue(address, site) : address;
        memcpy(binding->variable, &callable, sizeof callable);
        if (!callable || (binding->hook && !patch_jump(address, binding->hook)))
            return false;
    }
    for (struct island *island = islands; island < islands + MAX_NODE_MODULES && island->start;
         island++) {
        kernel_call(SYS_mprotect, island->start, ISLAND_SIZE, PROT_READ | PROT_EXEC);
        note_own_code(island->start, ISLAND_SIZE);
    }
    return protect_hooked_code(map, PROT_READ | PROT_EXEC);
}

// Otherwise malloc counts the processors for itself, on whichever thread first needs to know.
static void settle_allocator(void)
{
    enum { ARENAS_PER_PROCESSOR = 8 }; // malloc's own default
    mallopt(M_ARENA_MAX, replaying ? 1 : ARENAS_PER_PROCESSOR * get_nprocs());
}

const char *node_begin(const struct node_map *map, const volatile char *selector)
{
    layout = map->layout;
    settle_allocator();
    note_start_up_modules();
    belongs_to_loader(NULL); // finds the loader now, rather than in the middle of a load
    if (!trap_install(selector))
        return "this kernel has no Syscall User Dispatch, which came with Linux 5.11";
    if (!bind_all(map))
        return "Node's code could not be patched in memory";
    redirect_imports(NULL, direct_wrapper);
    self.in_program = true;
    self.selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    return NULL;
}
