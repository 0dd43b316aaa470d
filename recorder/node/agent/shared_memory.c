#include "recorder/node/agent/shared_memory.h"

#include "recorder/node/agent/preemption.h"
#include "recorder/node/agent/v8.h"
#include "recorder/syscalls/map.h"
#include "recorder/syscalls/write_trap.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

// The write trap needs a buffer to have pages of its own. That wastes most of a page on a small
// one, so a thread does it for only this many of those.
enum { MOST_SMALL_BUFFERS = 1024 };

NODE_FUNCTION(void *, shared_buffer_data, v8_handle);
NODE_FUNCTION(size_t, shared_buffer_size, v8_handle);
NODE_FUNCTION(void *, backing_store_data, const void *);
NODE_FUNCTION(v8_handle, capture_stack, struct isolate *, int, int);
NODE_FUNCTION(int, stack_size, v8_handle);
NODE_FUNCTION(v8_handle, stack_frame, v8_handle, struct isolate *, unsigned);
NODE_FUNCTION(v8_handle, stack_frame_script, v8_handle);

// Node shares a few buffers of its own, as with every Worker and with module hooks. It orders all
// their uses with Atomics, so they cannot race.
enum buffer_kind { BUFFER_OTHER, BUFFER_PAGED, BUFFER_OF_NODE };

static struct map kinds; // by the address of the data
static atomic_flag kinds_lock;
static atomic_bool has_kinds;

static bool is_ordered;
static atomic_int sharing_threads;
static THREAD_LOCAL bool allocates_pages;

void shared_memory_prepare(void)
{
    is_ordered = tape_has_rules(RULES_WITH_SHARED_MEMORY);
    if (is_ordered)
        write_trap_prepare();
}

bool shared_memory_may_race(void)
{
    return sharing_threads > 1 && !is_ordered;
}

// An ordinary recording has no use for any of this.
static bool is_watched(void)
{
    return (is_ordered || replaying) && on_tape();
}

static void lock_kinds(void)
{
    while (atomic_flag_test_and_set(&kinds_lock))
        kernel_call(SYS_sched_yield);
}

static void set_kind(const void *data, enum buffer_kind kind)
{
    if (!data)
        return;
    outside_enter();
    lock_kinds();
    map_take(&kinds, (uintptr_t)data);
    if (kind != BUFFER_OTHER)
        map_put(&kinds, (uintptr_t)data, (void *)(uintptr_t)kind);
    has_kinds = kinds.count > 0;
    atomic_flag_clear(&kinds_lock);
    outside_leave();
}

static enum buffer_kind kind_of(const void *data)
{
    if (!data || !has_kinds)
        return BUFFER_OTHER;
    lock_kinds();
    enum buffer_kind kind = (uintptr_t)map_get(&kinds, (uintptr_t)data);
    atomic_flag_clear(&kinds_lock);
    return kind;
}

// Dropping the pages makes them zeros, and leaves those that are never used without memory.
static void *allocate_pages(size_t size)
{
    void *data;
    size = roundup(size, PAGE_BYTES);
    if (posix_memalign(&data, PAGE_BYTES, size) != 0)
        return NULL;
    if (kernel_call(SYS_madvise, data, size, MADV_DONTNEED) < 0)
        memset(data, 0, size);
    set_kind(data, BUFFER_PAGED);
    return data;
}

NODE_HOOK(void *, allocate_zeroed, void *allocator, size_t size)
{
    return allocates_pages ? OUTSIDE(allocate_pages(size)) : real_allocate_zeroed(allocator, size);
}

// Buffer.allocUnsafe would show whatever the heap held before.
NODE_HOOK(void *, allocate_uninitialized, void *allocator, size_t size)
{
    return hook_allocate_zeroed(allocator, size);
}

NODE_HOOK(void, free_backing_store, void *store)
{
    void *data = backing_store_data(store);
    if (is_ordered && data && (uintptr_t)data % PAGE_BYTES == 0)
        write_trap_remove(data);
    if (kind_of(data) != BUFFER_OTHER)
        set_kind(data, BUFFER_OTHER);
    real_free_backing_store(store);
}

static bool is_called_by_node(struct isolate *isolate)
{
    static const char prefix[] = "node:internal/";
    char name[sizeof prefix];
    HANDLE_SCOPE(isolate);
    v8_handle stack = capture_stack(isolate, 1, STACK_DETAILED | STACK_ACROSS_CONTEXTS);
    v8_handle script =
        stack_size(stack) ? stack_frame_script(stack_frame(stack, isolate, 0)) : NULL;
    return !strcmp(v8_text(isolate, script, name, sizeof name), prefix);
}

// The result is a std::unique_ptr. A buffer's kind is kept only if its end will be seen.
NODE_HOOK(void **, allocate_backing_store, void **result, struct isolate *isolate, size_t size,
          bool is_shared, int initialized)
{
    static THREAD_LOCAL uint64_t small_buffers;
    if (!is_shared || !is_watched() || !real_free_backing_store)
        return real_allocate_backing_store(result, isolate, size, is_shared, initialized);
    bool is_nodes = OUTSIDE(is_called_by_node(isolate));
    allocates_pages =
        is_ordered && !is_nodes && (size >= PAGE_BYTES || small_buffers++ < MOST_SMALL_BUFFERS);
    real_allocate_backing_store(result, isolate, size, is_shared, initialized);
    allocates_pages = false;
    if (is_nodes && *result)
        set_kind(backing_store_data(*result), BUFFER_OF_NODE);
    return result;
}

// V8 itself maps the pages of WebAssembly's memory, and of a buffer that can grow.
static void trap_writes_to(void *data, size_t size)
{
    if (!real_free_backing_store || (uintptr_t)data % PAGE_BYTES)
        return;
    size = kind_of(data) == BUFFER_PAGED ? roundup(size, PAGE_BYTES) : size - size % PAGE_BYTES;
    if (size)
        write_trap_add(data, size);
}

static void note_sharing(v8_handle buffer)
{
    static THREAD_LOCAL bool has_shared;
    if (!buffer || !is_watched())
        return;
    void *data = shared_buffer_data(buffer);
    if (kind_of(data) == BUFFER_OF_NODE)
        return;
    sharing_threads += !has_shared;
    has_shared = true;
    if (!is_ordered)
        return;
    preemption_start();
    trap_writes_to(data, shared_buffer_size(buffer));
}

// The result is a Maybe<uint32_t>.
NODE_HOOK(uint64_t, send_shared_buffer, void *delegate, struct isolate *isolate, v8_handle buffer)
{
    note_sharing(buffer);
    return real_send_shared_buffer(delegate, isolate, buffer);
}

NODE_HOOK(v8_handle, receive_shared_buffer, void *delegate, struct isolate *isolate, uint32_t id)
{
    v8_handle buffer = real_receive_shared_buffer(delegate, isolate, id);
    note_sharing(buffer);
    return buffer;
}
