// glibc has two thread-local pointers that choose where malloc looks: to the thread's arena, and to
// its cache of small blocks. It fills them in if they are as in a new thread. So a second pair of
// values is a second heap, and a block from either may be freed in the other.
#include "recorder/jvm/agent/own_heap.h"

#include "recorder/jvm/agent/jvm.h"

#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { POINTERS = 2, HEAP_ALIGNMENT = 64 << 20 };

static struct {
    ptrdiff_t offset; // from `self`
    uintptr_t other_value;
} pointers[POINTERS];
static int found;
static atomic_flag is_in_use;
static THREAD_LOCAL bool is_inside;

// They are the only words of libc's that point into the heap which has `block`.
static int find_pointers(struct dl_phdr_info *module, size_t size, void *block)
{
    (void)size;
    if (strcmp(basename(module->dlpi_name), "libc.so.6") != 0 || !module->dlpi_tls_data)
        return 0;
    const ElfW(Phdr) *segment = module->dlpi_phdr;
    while (segment->p_type != PT_TLS)
        segment++;
    const uintptr_t *words = module->dlpi_tls_data;
    const uintptr_t *initial = (const uintptr_t *)(module->dlpi_addr + segment->p_vaddr);
    for (size_t i = 0; i < segment->p_memsz / sizeof *words; i++) {
        if (words[i] / HEAP_ALIGNMENT != (uintptr_t)block / HEAP_ALIGNMENT || found++ >= POINTERS)
            continue;
        pointers[found - 1].offset = (const char *)&words[i] - (const char *)&self;
        pointers[found - 1].other_value = i < segment->p_filesz / sizeof *words ? initial[i] : 0;
    }
    return 1;
}

void own_heap_prepare(void)
{
    enum { TOO_LARGE_FOR_CACHE = 4096 }; // which may hold blocks of other arenas
    void *block = replaying ? NULL : malloc(TOO_LARGE_FOR_CACHE);
    if (block)
        dl_iterate_phdr(find_pointers, block);
    free(block);
}

static void swap_heaps(void)
{
    for (int i = 0; i < POINTERS; i++) {
        volatile uintptr_t *word = (uintptr_t *)((uintptr_t)&self + pointers[i].offset);
        uintptr_t value = *word;
        *word = pointers[i].other_value;
        pointers[i].other_value = value;
    }
}

bool own_heap_enter(void)
{
    if (found != POINTERS || atomic_flag_test_and_set(&is_in_use))
        return false;
    swap_heaps();
    is_inside = true;
    return true;
}

bool own_heap_pause(void)
{
    if (!is_inside)
        return false;
    is_inside = false;
    swap_heaps();
    atomic_flag_clear(&is_in_use);
    return true;
}

void own_heap_leave(const bool *has_entered)
{
    if (*has_entered)
        own_heap_pause();
}
