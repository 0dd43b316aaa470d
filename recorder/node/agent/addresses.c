// Node keeps HTTP connections, Workers and MessagePorts in sets that are ordered or hashed by
// address, and the program sees that order: in closeAllConnections(), a broadcast, or Workers
// stopping at exit. So these few objects come from an arena, where they get the same addresses in
// every run.
#include "recorder/node/agent/heap.h"
#include "recorder/node/agent/weak.h"
#include "recorder/syscalls/threads.h"

#include <stdatomic.h>
#include <sys/mman.h>

// The arena lies far from where the kernel and V8 put things. No address is used twice, since the
// collector decides when an object is freed. A page is returned to the kernel once all its objects
// are freed.
#define ARENA_START ((uintptr_t)0x5ec0 << 32)
#define ARENA_SIZE ((uintptr_t)1 << 40)

enum { ALIGNMENT = 16, MAPPED_AT_ONCE = 1 << 20, LARGEST_OBJECT = 1 << 16 };

struct page {
    _Alignas(ALIGNMENT) _Atomic size_t users; // its objects, and the arena while it fills the page
    size_t size; // above PAGE_BYTES if it was stretched for one large object
};

static uintptr_t next = ARENA_START, page_end = ARENA_START, mapped_end = ARENA_START;
static struct page *filling;

static bool is_ordered_by_address(const void *caller)
{
    static const enum node_symbol makers[] = {SYMBOL_create_http_parser, SYMBOL_create_worker,
                                              SYMBOL_construct_worker, SYMBOL_construct_port};
    for (size_t i = 0; i < COUNT_OF(makers); i++)
        if ((uintptr_t)caller - node_spans[makers[i]].start < node_spans[makers[i]].size)
            return true;
    return false;
}

static struct page *page_of(uintptr_t address)
{
    return (struct page *)(address & -(uintptr_t)PAGE_BYTES);
}

static void release(struct page *page)
{
    if (--page->users == 0)
        kernel_call(SYS_madvise, page, page->size, MADV_DONTNEED);
}

static bool turn_page(size_t room)
{
    size_t size = (sizeof(struct page) + room + PAGE_BYTES - 1) & -(size_t)PAGE_BYTES;
    for (; mapped_end < page_end + size; mapped_end += MAPPED_AT_ONCE)
        if (mapped_end == ARENA_START + ARENA_SIZE ||
            kernel_failed(kernel_call(SYS_mmap, mapped_end, MAPPED_AT_ONCE, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0)))
            return false;
    if (filling)
        release(filling);
    filling = page_of(page_end);
    filling->users = 1;
    filling->size = size;
    next = page_end + sizeof(struct page);
    page_end += size;
    return true;
}

// The event orders the threads that allocate, and keeps them apart.
static void *take_from_arena(size_t size)
{
    void *object = NULL;
    tape_begin(EVENT_ADDRESS);
    if (!tape_abandoned && (size <= page_end - next || turn_page(size))) {
        object = (void *)next;
        filling->users++;
        next += (size + ALIGNMENT - 1) & -(size_t)ALIGNMENT;
        if (filling->size > PAGE_BYTES) // page_of() could not find it from its later part
            next = page_end;
    } else {
        tape_abandon("there is no room at the addresses that its objects need");
    }
    tape_end();
    return object;
}

NODE_HOOK(void *, operator_new, size_t size)
{
    void *object = NULL;
    if (is_ordered_by_address(__builtin_return_address(0)) && on_tape() && size &&
        size <= LARGEST_OBJECT)
        object = take_from_arena(size);
    return object ? object : real_operator_new(size);
}

static bool is_in_arena(const void *object)
{
    return (uintptr_t)object - ARENA_START < page_end - ARENA_START;
}

NODE_HOOK(void, operator_delete, void *object)
{
    weak_handles_forget(object);
    if (is_in_arena(object))
        release(page_of((uintptr_t)object));
    else
        real_operator_delete(object);
}

NODE_HOOK(void, operator_delete_sized, void *object, size_t size)
{
    weak_handles_forget(object);
    if (is_in_arena(object))
        release(page_of((uintptr_t)object));
    else
        real_operator_delete_sized(object, size);
}

// The text of a TLS error starts with the address of the thread.
static THREAD_LOCAL bool printing_errors;

NODE_HOOK(void, print_errors, void *print, void *context)
{
    printing_errors = true;
    real_print_errors(print, context);
    printing_errors = false;
}

NODE_HOOK(int64_t, openssl_thread_id, void)
{
    int64_t id = real_openssl_thread_id();
    if (printing_errors && on_tape()) {
        printing_errors = false;
        tape_begin(EVENT_ENGINE_STATE);
        id = tape_integer(id);
        tape_end();
    }
    return id;
}

// Newer Node starts its pool of Buffers at an aligned address, which shows in each `byteOffset`.
NODE_HOOK(void, align_buffer, const struct callback_info *info)
{
    enum { RULES_WITH_ALIGNMENT = 2 };
    real_align_buffer(info);
    v8_handle offset = callback_result(info);
    if (!on_tape() || !tape_has_rules(RULES_WITH_ALIGNMENT) || !is_smi(*offset))
        return;
    tape_begin(EVENT_ENGINE_STATE);
    *offset = smi_of((int32_t)tape_size((size_t)smi_value(*offset), INT32_MAX));
    tape_end();
}
