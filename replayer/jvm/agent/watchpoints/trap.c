// Keeps the page of a slot read-only. A write to it faults, and is then let through for one step of
// the processor, after which the slot is compared with its last value.
#include "recorder/syscalls/signals.h"
#include "replayer/jvm/agent/watchpoints/watchpoints.h"

#include <sys/mman.h>

enum { STEP_FLAG = 0x100, HANDLE_TAGS = 3 };

int64_t trap_patience;
bool trap_has_given_up;

static jweak holder;
static struct jvm_slot slot;
static void (*tell_of_change)(void);

static char *address; // of the slot while the trap is set, or NULL
static bool was_set;  // before the collection that is under way
static uint64_t value;

static uintptr_t page_of(const void *inside)
{
    return (uintptr_t)inside & -(uintptr_t)PAGE_BYTES;
}

static void protect(int protection)
{
    kernel_call(SYS_mprotect, page_of(address), PAGE_BYTES, protection);
}

// With the serial collector, a handle points to the plain address of its object.
static char *find_slot(void)
{
    char *object = holder ? *(char **)((uintptr_t)holder & ~(uintptr_t)HANDLE_TAGS) : NULL;
    return object ? object + slot.offset : NULL;
}

static uint64_t read_slot(const char *at)
{
    uint64_t bits = 0;
    memcpy(&bits, at, slot.size);
    return bits;
}

static void take_value(void)
{
    const char *at = find_slot();
    value = at ? read_slot(at) : 0;
}

void trap_compare(void)
{
    const char *at = find_slot();
    if (!at || read_slot(at) == value)
        return;
    value = read_slot(at);
    tell_of_change();
}

void trap_set(void)
{
    trap_has_given_up |= trap_patience <= 0 && find_slot();
    if (address || trap_patience <= 0)
        return;
    address = find_slot();
    if (address)
        protect(PROT_READ);
}

void trap_lift(void)
{
    if (address)
        protect(PROT_READ | PROT_WRITE);
    address = NULL;
}

static bool claim_fault(const siginfo_t *info, ucontext_t *context)
{
    if (!address || info->si_code != SEGV_ACCERR || page_of(info->si_addr) != page_of(address))
        return false;
    if (trap_patience <= 0) {
        trap_has_given_up = true;
        trap_lift();
        return true;
    }
    trap_patience--;
    protect(PROT_READ | PROT_WRITE);
    context->uc_mcontext.gregs[REG_EFL] |= STEP_FLAG;
    return true;
}

static void after_step(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~(greg_t)STEP_FLAG;
    trap_compare();
    if (address)
        protect(PROT_READ);
}

void trap_aim(jweak object, const struct jvm_slot *wanted, void (*on_change)(void))
{
    holder = object;
    slot = *wanted;
    tell_of_change = on_change;
    take_value();
    signals_claim_faults(claim_fault);
    signal_install(SIGTRAP, (struct kernel_sigaction){.handler = after_step, .flags = SA_SIGINFO});
    WATCH_JVMTI(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_GARBAGE_COLLECTION_START, NULL);
    WATCH_JVMTI(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH,
                NULL);
}

// The collector moves the object, and changes the slot if that points to another which it moves.
void trap_on_collection_start(jvmtiEnv *environment)
{
    (void)environment;
    trap_compare();
    was_set = address;
    trap_lift();
}

void trap_on_collection_finish(jvmtiEnv *environment)
{
    (void)environment;
    take_value();
    if (was_set)
        trap_set();
}
