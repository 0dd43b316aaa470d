// Processes share most of their pages, and it is slow to *measure* what they take together. So the
// monitor mostly only *samples* their counters, which is quick and bounds how much they can have
// grown. It measures when that bound comes near the limit.
#include "replayer/process/memory_monitor.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/threads.h"
#include "replayer/process/fork_gate.h"
#include "replayer/process/usage.h"
#include "store/allowance.h"

#include <inttypes.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

// The next sample comes before the free memory can have been filled, at this speed on each core.
enum { BYTES_PER_MS = 3 << 20, SHORTEST_REST_MS = 10, LONGEST_REST_MS = 250 };

// A process that lives only between two samples can pass its memory on to a copy unseen. So the
// monitor also measures now and then, with a small share of a core.
enum { LEAST_MS_BETWEEN_MEASURES = 1000, REST_PER_MEASURE = 40 };

// After these times without a wait, the monitor samples seldom, and then expects no more work.
enum { IDLE_AFTER_MS = 1000, QUIET_AFTER_MS = 3000 };

enum { MOST_UNASKED_MS = 3000, KILLS_REMEMBERED = 256 };

// A process of the group.
struct member {
    pid_t pid;
    struct usage_counts counts;
    struct usage_memory memory;
    uint64_t share; // of the memory of all, when that was last measured
    uint64_t unasked_ms;
    bool is_measured, is_killed;
};

struct memory_monitor {
    pid_t group;
    struct allowance allowance;
    pthread_t thread;
    int wake; // an eventfd that cuts a rest short
    atomic_bool is_idle, is_stopping;
    atomic_int waits;
    _Atomic int64_t last_wait_ms;

    pthread_mutex_t lock; // for the next three
    bool is_halted;       // the monitor has stopped the group
    struct kill {
        pid_t pid;
        enum violation violation;
    } kills[KILLS_REMEMBERED]; // a ring
    size_t kill_count;

    // Only the monitor's thread uses the rest.
    ARRAY(struct member) members; // in rising order of their ids
    uint64_t measured, grown;     // the bytes at the last measure, and the most added since
    int64_t next_measure_ms;
};

void memory_monitor_begin_wait(struct memory_monitor *monitor)
{
    monitor->waits++;
    if (atomic_exchange(&monitor->is_idle, false))
        eventfd_write(monitor->wake, 1);
}

void memory_monitor_end_wait(struct memory_monitor *monitor)
{
    monitor->last_wait_ms = steady_ms();
    int before = monitor->waits--;
    ASSERT(before > 0);
}

static int64_t ms_without_waits(const struct memory_monitor *monitor)
{
    return monitor->waits ? 0 : steady_ms() - monitor->last_wait_ms;
}

bool memory_monitor_is_quiet(const struct memory_monitor *monitor)
{
    return ms_without_waits(monitor) > QUIET_AFTER_MS;
}

void memory_monitor_continue(struct memory_monitor *monitor, pid_t pid)
{
    siginfo_t child = {0};
    pthread_mutex_lock(&monitor->lock);
    if (!monitor->is_halted &&
        waitid(P_PID, (id_t)pid, &child, WSTOPPED | WNOHANG | WNOWAIT) == 0 && child.si_pid) {
        LOG("process", "continuing %d, which something else has stopped", pid);
        kill(pid, SIGCONT);
    }
    pthread_mutex_unlock(&monitor->lock);
}

// The process need not be our child, so its id may have gone to another process by now.
void memory_monitor_kill(struct memory_monitor *monitor, pid_t pid, enum violation violation)
{
    LOG("process", "killing %d for violation %d", pid, violation);
    pthread_mutex_lock(&monitor->lock);
    monitor->kills[monitor->kill_count++ % KILLS_REMEMBERED] =
        (struct kill){.pid = pid, .violation = violation};
    pthread_mutex_unlock(&monitor->lock);
    int handle = (int)syscall(SYS_pidfd_open, pid, 0);
    if (getpgid(pid) == monitor->group &&
        (handle < 0 || syscall(SYS_pidfd_send_signal, handle, SIGKILL, NULL, 0) != 0))
        kill(pid, SIGKILL);
    if (handle >= 0)
        close(handle);
}

bool memory_monitor_explain(struct memory_monitor *monitor, pid_t pid, struct error *error)
{
    enum violation violation = VIOLATION_NONE;
    pthread_mutex_lock(&monitor->lock);
    for (size_t i = 0; i < KILLS_REMEMBERED; i++)
        if (monitor->kills[i].pid == pid)
            violation = monitor->kills[i].violation;
    pthread_mutex_unlock(&monitor->lock);
    struct allowance allowance = monitor->allowance;
    if (violation == VIOLATION_MEMORY)
        fail(error, "the replay needs more than the %" PRIu64 " MB that %s allows it",
             allowance.replay >> 20, allowance.source);
    else if (violation == VIOLATION_MEMORY_TOGETHER)
        fail_as(error, ERROR_KILLED,
                "the replay's processes need more than the %" PRIu64
                " MB that %s allows them together",
                allowance.together >> 20, allowance.source);
    else if (violation == VIOLATION_PROCESSES)
        fail(error, "the replay asked for more than %d processes, which is the limit",
             MOST_PROCESSES);
    else if (violation == VIOLATION_UNASKED)
        fail(error, "the replay process went on working when nothing was asked of it");
    return violation != VIOLATION_NONE;
}

static void kill_member(struct memory_monitor *monitor, struct member *member,
                        enum violation violation)
{
    memory_monitor_kill(monitor, member->pid, violation);
    *member = (struct member){.pid = member->pid, .is_killed = true};
}

static uint64_t resident(const struct member *member)
{
    return member->memory.own + member->memory.shared;
}

// Gives the most bytes that the member can have added since its last sample. Writing to a page that
// a copy shares takes a new page, which shows only as a fault.
static uint64_t sample_member(struct memory_monitor *monitor, struct member *member, bool is_quiet)
{
    struct member old = *member;
    struct usage_counts now = usage_counts(member->pid);
    member->counts = now;
    if (now.faults != old.counts.faults || now.resident_pages != old.counts.resident_pages)
        member->memory = usage_memory(member->pid);
    if (!now.resident_pages) // The process has ended.
        return 0;
    uint64_t copied = (now.faults - MIN(old.counts.faults, now.faults)) * (uint64_t)getpagesize();
    uint64_t added =
        old.counts.resident_pages ? resident(member) - MIN(resident(&old), resident(member)) : 0;
    if (is_quiet)
        member->unasked_ms +=
            now.user_ms + now.system_ms - old.counts.user_ms - old.counts.system_ms;

    if (member->memory.own + member->memory.tables > monitor->allowance.replay)
        kill_member(monitor, member, VIOLATION_MEMORY);
    else if (member->unasked_ms > MOST_UNASKED_MS)
        kill_member(monitor, member, VIOLATION_UNASKED);
    return MAX(copied, added);
}

static void sample_group(struct memory_monitor *monitor)
{
    bool is_quiet = memory_monitor_is_quiet(monitor);
    pid_list pids = usage_list_group(monitor->group);
    __auto_type before = monitor->members;
    monitor->members = (__typeof__(before)){0};
    size_t known = 0;
    ARRAY_EACH (pid, &pids) {
        while (known < before.count && before.items[known].pid < *pid)
            known++;
        struct member member = {.pid = *pid};
        if (known < before.count && before.items[known].pid == *pid)
            member = before.items[known];
        // Where there is no fork gate, only this limits the number of processes.
        if (!member.is_killed && monitor->members.count >= 2 * (size_t)MOST_PROCESSES)
            kill_member(monitor, &member, VIOLATION_PROCESSES);
        if (!member.is_killed)
            monitor->grown += sample_member(monitor, &member, is_quiet);
        ARRAY_PUSH(&monitor->members, member);
    }
    free(pids.items);
    free(before.items);
}

// Gives the most that all can be taking, if their pages take at most `pages` bytes. The memory of
// reprise itself counts too, because it keeps what the processes send.
static uint64_t total_with(const struct memory_monitor *monitor, uint64_t pages)
{
    uint64_t unshared = 0, rest = usage_memory(getpid()).own;
    ARRAY_EACH (member, &monitor->members) {
        unshared += resident(member);
        rest += member->memory.tables;
    }
    return MIN(pages, unshared) + rest;
}

static uint64_t most_in_use(const struct memory_monitor *monitor)
{
    return total_with(monitor, monitor->measured + monitor->grown);
}

static struct member *next_unmeasured(const struct memory_monitor *monitor)
{
    ARRAY_EACH (member, &monitor->members)
        if (!member->is_measured)
            return member;
    return NULL;
}

static bool is_worth_measuring(const struct memory_monitor *monitor)
{
    uint64_t limit = monitor->allowance.together;
    uint64_t known = MIN(total_with(monitor, monitor->measured), limit);
    if (most_in_use(monitor) > limit - (limit - known) / 4)
        return true;
    return steady_ms() >= monitor->next_measure_ms && next_unmeasured(monitor) &&
           total_with(monitor, UINT64_MAX) > limit;
}

static void set_halted(struct memory_monitor *monitor, bool is_halted)
{
    pthread_mutex_lock(&monitor->lock);
    monitor->is_halted = is_halted;
    kill(-monitor->group, is_halted ? SIGSTOP : SIGCONT);
    kill(monitor->group, SIGCONT); // The reaper must be awake in case reprise dies now.
    pthread_mutex_unlock(&monitor->lock);
}

static bool halt_if_over(struct memory_monitor *monitor)
{
    if (most_in_use(monitor) <= monitor->allowance.together)
        return false;
    set_halted(monitor, true);
    return true;
}

// A parked process is killed sooner, because most of those are checkpoints that can be made again.
static uint64_t weight_of(const struct member *member)
{
    return (member->share + member->memory.tables) * (member->counts.is_running ? 1 : 2);
}

// The pages that a killed process shared stay in use, so `measured` is kept until the next measure.
static void kill_heaviest(struct memory_monitor *monitor)
{
    uint64_t left = monitor->measured;
    while (total_with(monitor, left) > monitor->allowance.together) {
        struct member *heaviest = monitor->members.items;
        ARRAY_EACH (member, &monitor->members)
            if (weight_of(member) > weight_of(heaviest))
                heaviest = member;
        if (!heaviest || !weight_of(heaviest))
            return;
        left -= heaviest->share;
        kill_member(monitor, heaviest, VIOLATION_MEMORY_TOGETHER);
    }
}

// The processes run on meanwhile, unless they may have reached the limit. Only a measure during
// which they all stood still is exact enough to kill by.
static void measure(struct memory_monitor *monitor)
{
    int64_t began = steady_ms(), sampled = began;
    uint64_t grown_before = monitor->grown;
    bool is_exact = halt_if_over(monitor), is_halted = is_exact;
    ARRAY_EACH (member, &monitor->members)
        member->is_measured = false;
    for (struct member *member = next_unmeasured(monitor); member;
         member = next_unmeasured(monitor)) {
        member->share = member->is_killed ? 0 : usage_share(member->pid);
        member->is_measured = true;
        if (!is_halted && steady_ms() - sampled >= SHORTEST_REST_MS) {
            sample_group(monitor);
            is_halted = halt_if_over(monitor);
            sampled = steady_ms();
        }
    }
    monitor->grown -= grown_before;
    monitor->measured = 0;
    ARRAY_EACH (member, &monitor->members)
        monitor->measured += member->share;
    LOG("process", "group %d has %zu processes, which take %" PRIu64 " MB", monitor->group,
        monitor->members.count, monitor->measured >> 20);
    if (is_exact)
        kill_heaviest(monitor);
    if (is_halted)
        set_halted(monitor, false);
    monitor->next_measure_ms =
        steady_ms() + MAX((steady_ms() - began) * REST_PER_MEASURE, LEAST_MS_BETWEEN_MEASURES);
}

static int64_t safe_rest_ms(const struct memory_monitor *monitor)
{
    struct allowance allowance = monitor->allowance;
    cpu_set_t cores;
    int core_count =
        sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
    uint64_t total = most_in_use(monitor);
    uint64_t room = (allowance.together - MIN(total, allowance.together)) / (uint64_t)core_count;
    ARRAY_EACH (member, &monitor->members)
        room = MIN(room, allowance.replay - MIN(member->memory.own, allowance.replay));
    return (int64_t)MIN(MAX(room / BYTES_PER_MS, SHORTEST_REST_MS), LONGEST_REST_MS);
}

static void rest(struct memory_monitor *monitor)
{
    int64_t milliseconds = safe_rest_ms(monitor);
    if (milliseconds < LONGEST_REST_MS && ms_without_waits(monitor) > IDLE_AFTER_MS) {
        monitor->is_idle = true;
        if (!monitor->waits)
            milliseconds = LONGEST_REST_MS;
    }
    if (poll(&(struct pollfd){.fd = monitor->wake, .events = POLLIN}, 1, (int)milliseconds) > 0)
        eventfd_read(monitor->wake, &(eventfd_t){0});
    monitor->is_idle = false;
}

static void *watch(void *context)
{
    struct memory_monitor *monitor = context;
    while (!monitor->is_stopping) {
        sample_group(monitor);
        if (monitor->members.count && is_worth_measuring(monitor))
            measure(monitor);
        rest(monitor);
    }
    return NULL;
}

struct memory_monitor *memory_monitor_start(pid_t group, struct error *error)
{
    int wake = eventfd(0, EFD_CLOEXEC);
    if (wake < 0) {
        fail_errno(error, "cannot start a replay");
        return NULL;
    }
    struct memory_monitor *monitor = allocate(sizeof *monitor);
    *monitor = (struct memory_monitor){
        .group = group,
        .allowance = allowance_get(),
        .wake = wake,
        .last_wait_ms = steady_ms(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    monitor->thread = start_lasting_thread(watch, monitor);
    return monitor;
}

void memory_monitor_stop(struct memory_monitor *monitor)
{
    monitor->is_stopping = true;
    eventfd_write(monitor->wake, 1);
    pthread_join(monitor->thread, NULL);
    close(monitor->wake);
    free(monitor->members.items);
    free(monitor);
}
