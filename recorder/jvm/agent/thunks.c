#include "recorder/jvm/agent/thunks.h"

#include "recorder/syscalls/map.h"
#include "recorder/syscalls/modules.h"
#include "recorder/syscalls/placement.h"
#include "recorder/syscalls/tape.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

_Static_assert(offsetof(struct thread, selector) == SELF_SELECTOR &&
                   offsetof(struct thread, in_program) == SELF_IN_PROGRAM &&
                   offsetof(struct thread, outside) == SELF_OUTSIDE &&
                   offsetof(struct thread, urgency) == SELF_URGENCY &&
                   offsetof(struct thunk, entry) == THUNK_ENTRY &&
                   offsetof(struct thunk, target) == THUNK_TARGET &&
                   offsetof(struct thunk, partner) == THUNK_PARTNER &&
                   offsetof(struct thunk, stack_words) == THUNK_STACK_WORDS &&
                   offsetof(struct thunk, outside) == THUNK_OUTSIDE &&
                   offsetof(struct thunk, urgency) == THUNK_URGENCY,
               "thunks.S knows where these are");

// The most that the JDK's core libraries pass is nine words, for an fscanf in libnet.
enum { LIBC_STACK_WORDS = 12 };

enum { POOL_STEP = 16 * PAGE_BYTES };

extern const char thunk_to_hotspot[], thunk_to_libc[], thunk_to_native[], thunk_to_native_end[],
    thunk_to_stub_with_first[], thunk_to_stub_with_second[], thunk_to_downcall_function[];

THREAD_LOCAL const void *thunk_downcall_function;

static struct pool {
    struct thunk *next, *end;
    struct thunk *freed; // linked through `partner`
} common_pool, upcall_pool;

static struct map libc_thunks, native_thunks; // by target

// HotSpot's own threads bind native methods too, without the baton.
static atomic_flag is_locked = ATOMIC_FLAG_INIT;

static void lock(void)
{
    while (atomic_flag_test_and_set(&is_locked))
        kernel_call(SYS_sched_yield);
}

static void unlock(void)
{
    atomic_flag_clear(&is_locked);
}

static bool grow_pool(struct pool *pool)
{
    const int protection = PROT_READ | PROT_WRITE | PROT_EXEC;
    void *hint = pool == &upcall_pool ? placement_next(ZONE_CALLBACKS, POOL_STEP) : NULL;
    long start =
        kernel_call(SYS_mmap, hint, POOL_STEP, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (kernel_failed(start))
        return false;
    pool->next = (struct thunk *)start;
    pool->end = pool->next + POOL_STEP / sizeof *pool->next;
    return true;
}

// The stack's alignment needs an even number of words.
static uint32_t even(uint32_t stack_words)
{
    return roundup(stack_words, 2);
}

static struct thunk *make_locked(struct pool *pool, struct thunk model)
{
    static const uint8_t code[] = {
        0x4c, 0x8d, 0x1d, 0xf9,        0xff, 0xff, 0xff, // lea -7(%rip), %r11
        0x41, 0xff, 0x63, THUNK_ENTRY,                   // jmp *entry(%r11)
    };
    struct thunk *thunk = pool->freed;
    if (thunk) {
        pool->freed = thunk->partner;
    } else if (pool->next != pool->end || grow_pool(pool)) {
        thunk = pool->next++;
    } else {
        tape_abandon("there was no memory left to follow its native code");
        return NULL;
    }
    memcpy(model.code, code, sizeof code);
    model.stack_words = even(model.stack_words);
    *thunk = model;
    return thunk;
}

static void *make(struct pool *pool, struct thunk model)
{
    lock();
    struct thunk *thunk = make_locked(pool, model);
    unlock();
    return thunk ?: (void *)model.target;
}

// A library may bind one address to methods with different parameters, as JNA does.
static void *make_once(struct map *known, struct thunk model)
{
    lock();
    struct thunk *thunk = map_get(known, (uintptr_t)model.target);
    if (thunk) {
        thunk->stack_words = MAX(thunk->stack_words, even(model.stack_words));
    } else {
        thunk = make_locked(&common_pool, model);
        if (thunk)
            map_put(known, (uintptr_t)model.target, thunk);
    }
    unlock();
    return thunk ?: (void *)model.target;
}

static void mark_native_entry(void)
{
    modules_note_late_code(thunk_to_native, (size_t)(thunk_to_native_end - thunk_to_native));
}

void *thunks_into_libc(const void *target)
{
    return make_once(
        &libc_thunks,
        (struct thunk){.entry = thunk_to_libc, .target = target, .stack_words = LIBC_STACK_WORDS});
}

void *thunks_into_native(const void *target, uint32_t stack_words)
{
    mark_native_entry();
    return make_once(
        &native_thunks,
        (struct thunk){.entry = thunk_to_native, .target = target, .stack_words = stack_words});
}

static struct thunk into_hotspot(const void *target, uint32_t stack_words)
{
    return (struct thunk){
        .entry = thunk_to_hotspot, .target = target, .stack_words = stack_words, .outside = 1};
}

void *thunks_into_hotspot(const void *target, uint32_t stack_words)
{
    return make(&common_pool, into_hotspot(target, stack_words));
}

void *thunks_into_upcall(const void *stub)
{
    return make(&upcall_pool, into_hotspot(stub, MOST_STACK_WORDS));
}

void *thunks_around_downcall(struct downcall downcall)
{
    mark_native_entry();
    struct thunk *partner = make(&common_pool, (struct thunk){.entry = thunk_to_downcall_function,
                                                              .stack_words = downcall.stack_words,
                                                              .urgency = downcall.is_urgent});
    if (!partner)
        return (void *)downcall.stub;
    const void *entry =
        downcall.takes_function_second ? thunk_to_stub_with_second : thunk_to_stub_with_first;
    return make(&common_pool,
                (struct thunk){.entry = entry, .target = downcall.stub, .partner = partner});
}

static void free_locked(struct pool *pool, struct thunk *thunk)
{
    thunk->partner = pool->freed;
    pool->freed = thunk;
}

const void *thunks_free(void *address)
{
    struct thunk *thunk = address;
    const void *stub = thunk->target;
    bool is_upcall = thunk->entry == thunk_to_hotspot;
    if (!is_upcall && thunk->entry != thunk_to_stub_with_first &&
        thunk->entry != thunk_to_stub_with_second)
        return address; // there was no memory for a thunk, so this is the stub
    lock();
    if (!is_upcall)
        free_locked(&common_pool, thunk->partner);
    free_locked(is_upcall ? &upcall_pool : &common_pool, thunk);
    unlock();
    return stub;
}
