#include "recorder/syscalls/write_trap.h"

#include "recorder/syscalls/signals.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum { RANGES_KEPT = 64 };

static struct range {
    uintptr_t start;
    size_t size;
} ranges[RANGES_KEPT];
static size_t ranges_added;

static bool is_prepared;
static atomic_flag lock; // guards the ranges and their protection
static atomic_bool is_set;
static atomic_int calls_under_way;

static THREAD_LOCAL void (*own_handler)(void); // while this thread's trap may be set
static THREAD_LOCAL uint64_t event_at_setting;

static void take_lock(void)
{
    while (atomic_flag_test_and_set(&lock))
        kernel_call(SYS_sched_yield);
}

static void protect(int protection)
{
    for (const struct range *range = ranges; range < ranges + RANGES_KEPT; range++)
        if (range->size)
            kernel_call(SYS_mprotect, range->start, range->size, protection);
}

static void clear_with_lock(void)
{
    if (is_set)
        protect(PROT_READ | PROT_WRITE);
    is_set = false;
}

static struct range *range_at(uintptr_t address)
{
    for (struct range *range = ranges; range < ranges + RANGES_KEPT; range++)
        if (address - range->start < range->size)
            return range;
    return NULL;
}

// The handler may let other threads run, which in a replay share this one's mask of signals.
static bool claim_fault(const siginfo_t *info, ucontext_t *context)
{
    enum { PAGE_FAULT_ON_WRITE = 2 };
    if (info->si_code != SEGV_ACCERR ||
        !(context->uc_mcontext.gregs[REG_ERR] & PAGE_FAULT_ON_WRITE) ||
        !range_at((uintptr_t)info->si_addr))
        return false;
    void (*handler)(void) = own_handler;
    write_trap_clear();
    if (!handler || !on_tape() || tape_last_event() != event_at_setting)
        return true;
    int saved_errno = errno;
    kernel_call(SYS_rt_sigprocmask, SIG_SETMASK, &context->uc_sigmask, NULL, sizeof(uint64_t));
    handler();
    errno = saved_errno;
    return true;
}

void write_trap_prepare(void)
{
    is_prepared = true;
    signals_claim_faults(claim_fault);
}

void write_trap_add(void *start, size_t size)
{
    take_lock();
    clear_with_lock();
    if (!range_at((uintptr_t)start))
        ranges[ranges_added++ % RANGES_KEPT] =
            (struct range){.start = (uintptr_t)start, .size = size};
    atomic_flag_clear(&lock);
}

void write_trap_remove(const void *start)
{
    take_lock();
    struct range *range = range_at((uintptr_t)start);
    if (range) {
        clear_with_lock();
        range->size = 0;
    }
    atomic_flag_clear(&lock);
}

// This sets the flag and then reads the count, and a call does the reverse, so at least one of them
// sees the other.
bool write_trap_set(void (*handler)(void))
{
    take_lock();
    clear_with_lock();
    is_set = true;
    bool may_set = !calls_under_way;
    if (may_set)
        protect(PROT_READ);
    is_set = may_set;
    atomic_flag_clear(&lock);
    own_handler = may_set ? handler : NULL;
    event_at_setting = tape_last_event();
    return may_set;
}

void write_trap_clear(void)
{
    own_handler = NULL;
    if (!is_set)
        return;
    take_lock();
    clear_with_lock();
    atomic_flag_clear(&lock);
}

void write_trap_begin_call(void)
{
    if (!is_prepared)
        return;
    calls_under_way++;
    write_trap_clear();
}

void write_trap_end_call(void)
{
    if (is_prepared)
        calls_under_way--;
}
