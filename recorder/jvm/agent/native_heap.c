// A *small* block has one of a few sizes, with a list of free blocks for each. A *large* one is a
// mapping of its own.
#include "recorder/jvm/agent/native_heap.h"

#include "recorder/jvm/agent/jvm.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

// Sizes go up by 16 bytes at first, and then by four steps for each doubling.
enum { STEP_BITS = 2, FINE_BITS = 7, LARGE_BITS = 25 };
enum { FINE_SIZES = (1 << FINE_BITS) / HEAP_ALIGNMENT };
enum { SIZES = FINE_SIZES + ((LARGE_BITS - FINE_BITS) << STEP_BITS) + 1 };

enum { GROWTH = 1 << 20 };

// Free blocks of the first size or more keep their pages only up to the second in all.
enum { SMALLEST_RETURNED = 4 * PAGE_BYTES, MOST_RETAINED = 64 << 20 };

enum block_state { IN_USE = 0x55ed, FREE = 0xf7ee, FREE_AND_ZEROED = 0xf700 };

// This comes just before the memory that a caller gets.
struct header {
    uint64_t size;    // of the whole block
    uint32_t padding; // between the block's start and this header
    uint32_t state;
};

struct free_block {
    struct header header;
    struct free_block *next;
};

static struct heap {
    enum zone small_zone, large_zone;
    char *next, *end;
    struct free_block *free_blocks[SIZES];
    size_t retained;
} heaps[] = {
    [HEAP_OF_JAVA] = {.small_zone = ZONE_JAVA_SMALL, .large_zone = ZONE_JAVA_LARGE},
    [HEAP_OF_LIBRARIES] = {.small_zone = ZONE_NATIVE_SMALL, .large_zone = ZONE_NATIVE_LARGE},
};

// The baton orders all calls. This only keeps out a signal handler that interrupts one.
static THREAD_LOCAL volatile bool is_busy;

static bool enter(void)
{
    if (is_busy || !is_java_thread_on_tape())
        return false;
    is_busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

static void leave(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    is_busy = false;
}

static bool is_large(size_t size)
{
    return size > (size_t)1 << LARGE_BITS;
}

// Rounds the size of a small block up, and gives the number of its list.
static size_t round_size(size_t *size)
{
    if (*size <= 1 << FINE_BITS) {
        *size = MAX(roundup(*size, HEAP_ALIGNMENT), 2 * sizeof(struct header));
        return *size / HEAP_ALIGNMENT;
    }
    int bits = 63 - __builtin_clzl(*size - 1), step_bits = bits - STEP_BITS;
    size_t steps = ((*size - 1) >> step_bits) + 1;
    *size = steps << step_bits;
    return FINE_SIZES + ((size_t)(bits - FINE_BITS) << STEP_BITS) + steps - (1 << STEP_BITS);
}

static char *carve(struct heap *heap, size_t size)
{
    if (size > (size_t)(heap->end - heap->next)) {
        size_t more = roundup(size, GROWTH);
        char *fresh = placement_map(heap->small_zone, more, PROT_READ | PROT_WRITE);
        if (!fresh)
            return NULL;
        if (fresh != heap->end)
            heap->next = fresh;
        heap->end = fresh + more;
    }
    heap->next += size;
    return heap->next - size;
}

static char *take_small(struct heap *heap, size_t *size, bool *is_dirty)
{
    struct free_block **list = &heap->free_blocks[round_size(size)], *block = *list;
    if (!block)
        return carve(heap, *size);
    *list = block->next;
    block->next = NULL;
    *is_dirty = block->header.state == FREE;
    if (*is_dirty && *size >= SMALLEST_RETURNED)
        heap->retained -= *size;
    return (char *)block;
}

void *native_heap_allocate(enum native_heap which, size_t size, size_t alignment, bool is_zeroed)
{
    struct heap *heap = &heaps[which];
    alignment = MAX(alignment, HEAP_ALIGNMENT);
    if (size > ZONE_SIZE || alignment > INT32_MAX || !enter())
        return NULL;
    size_t whole = size + alignment;
    bool is_dirty = false;
    char *block;
    if (is_large(whole)) {
        whole = roundup(whole, PAGE_BYTES);
        block = placement_map(heap->large_zone, whole, PROT_READ | PROT_WRITE);
    } else {
        block = take_small(heap, &whole, &is_dirty);
    }
    leave();
    if (!block)
        return NULL;
    size_t padding = -((uintptr_t)block + sizeof(struct header)) & (alignment - 1);
    struct header *header = (struct header *)(block + padding);
    *header = (struct header){.size = whole, .padding = (uint32_t)padding, .state = IN_USE};
    return is_zeroed && is_dirty ? memset(header + 1, 0, size) : header + 1;
}

static struct header *header_of(const void *memory)
{
    static const char complaint[] = "free(): double free or invalid pointer\n";
    struct header *header = (struct header *)memory - 1;
    if ((uintptr_t)memory % HEAP_ALIGNMENT == 0 && header->state == IN_USE)
        return header;
    (void)!write(STDERR_FILENO, complaint, sizeof complaint - 1);
    abort();
}

static void return_pages(char *block, size_t size)
{
    char *first = (char *)roundup((uintptr_t)block, PAGE_BYTES);
    char *last = (char *)((uintptr_t)(block + size) & -(uintptr_t)PAGE_BYTES);
    memset(block, 0, (size_t)(first - block));
    memset(last, 0, (size_t)(block + size - last));
    if (kernel_call(SYS_madvise, first, last - first, MADV_DONTNEED) < 0) // as for locked memory
        memset(first, 0, (size_t)(last - first));
}

static struct heap *heap_of(const void *memory)
{
    return &heaps[placement_zone_of(memory) < ZONE_NATIVE_SMALL ? HEAP_OF_JAVA : HEAP_OF_LIBRARIES];
}

// A block that is freed off the tape is never used again, since a replay would not have it free.
void native_heap_free(void *memory)
{
    struct header *header = header_of(memory);
    struct heap *heap = heap_of(memory);
    struct free_block *block = (void *)((char *)header - header->padding);
    size_t size = header->size;
    header->state = FREE;
    if (is_large(size)) {
        kernel_call(SYS_munmap, block, size);
        return;
    }
    bool is_reused = enter(), has_pages = size >= SMALLEST_RETURNED;
    bool is_zeroed = has_pages && (!is_reused || heap->retained + size > MOST_RETAINED);
    if (is_zeroed)
        return_pages((char *)block, size);
    if (!is_reused)
        return;
    if (has_pages && !is_zeroed)
        heap->retained += size;
    struct free_block **list = &heap->free_blocks[round_size(&size)];
    block->header = (struct header){.size = size, .state = is_zeroed ? FREE_AND_ZEROED : FREE};
    block->next = *list;
    *list = block;
    leave();
}

size_t native_heap_size_of(const void *memory)
{
    const struct header *header = header_of(memory);
    return header->size - header->padding - sizeof *header;
}

// Moves the pages of a large block to a mapping that was made to reserve their place.
static void *move_large(struct header *header, size_t size)
{
    if (header->padding || size > ZONE_SIZE || !enter())
        return NULL;
    size_t whole = roundup(size + sizeof *header, PAGE_BYTES);
    struct header *moved = placement_map(heap_of(header)->large_zone, whole, PROT_NONE);
    leave();
    if (!moved)
        return NULL;
    if (kernel_failed(kernel_call(SYS_mremap, header, header->size, whole,
                                  MREMAP_MAYMOVE | MREMAP_FIXED, moved))) {
        kernel_call(SYS_munmap, moved, whole);
        return NULL;
    }
    moved->size = whole;
    return moved + 1;
}

void *native_heap_resize(void *memory, size_t size)
{
    struct header *header = header_of(memory);
    size_t room = native_heap_size_of(memory);
    if (size <= room && (size >= room / 2 || room <= 1 << FINE_BITS))
        return memory;
    return is_large(header->size) && is_large(size) ? move_large(header, size) : NULL;
}
