// Binds the functions that symbols.h names, and patches those that are hooked.
#include "recorder/node/agent/hooks.h"

#include "recorder/node/agent/addons.h"
#include "recorder/syscalls/imports.h"
#include "recorder/syscalls/modules.h"
#include "recorder/syscalls/wrappers.h"

#include <malloc.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/sysinfo.h>

extern const struct symbol_binding bindings_start[] __asm__("__start_node_bindings");
extern const struct symbol_binding bindings_end[] __asm__("__stop_node_bindings");
extern const char node_start[] __asm__(NODE_START_SYMBOL) __attribute__((weak));

struct node_layout layout;
struct span node_spans[SYMBOL_COUNT];

bool running_in_node(void)
{
    return node_start != NULL;
}

// Changes the protection for all of a module's hooks at once, since each change splits its mapping.
static bool protect_hooked_code(const struct node_map *map, int protection)
{
    uintptr_t starts[MAX_NODE_MODULES] = {0}, ends[MAX_NODE_MODULES] = {0};
    for (const struct symbol_binding *binding = bindings_start; binding < bindings_end; binding++) {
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
    for (const struct symbol_binding *binding = bindings_start; binding < bindings_end; binding++) {
        const struct patch_site *site = &map->sites[binding->symbol];
        uint8_t *address = (uint8_t *)node_spans[binding->symbol].start;
        if (!address)
            continue;
        uint8_t *callable =
            binding->hook && site->code_size ? patch_copy_prologue(address, site) : address;
        memcpy(binding->variable, &callable, sizeof callable);
        if (!callable || (binding->hook && !patch_jump(address, binding->hook)))
            return false;
    }
    patches_finish();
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
    modules_note_start_up();
    modules_in_loader(NULL); // finds the loader now, rather than in the middle of a load
    if (!trap_install(selector))
        return "this kernel has no Syscall User Dispatch, which came with Linux 5.11";
    if (!bind_all(map))
        return "Node's code could not be patched in memory";
    imports_redirect(NULL, wrappers_find);
    addons_prepare();
    self.in_program = true;
    self.selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    return NULL;
}
