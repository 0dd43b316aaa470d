#include "replayer/process/memory_monitor.h"

#include "base/clock.h"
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
#include <unistd.h>

// It looks again before the room that is left can have been filled, at this speed on each core.
enum { BYTES_PER_MS = 3 << 20, SHORTEST_REST_MS = 10, LONGEST_REST_MS = 250 };

// A process that lives only between two looks can hand its memory down to a copy unseen. So all are
// also measured now and then, with a small share of a core.
enum { LEAST_MS_BETWEEN_MEASURES = 1000, REST_PER_MEASURE = 40 };

enum { DOZE_AFTER_MS = 1000, QUIET_AFTER_MS = 3000, MOST_UNASKED_MS = 3000, REMEMBERED = 256 };

struct inmate {
    pid_t pid;
    struct usage_counts counts;
    struct usage_memory memory;
    uint64_t share; // of the memory of all, when that was last measured
    uint64_t unasked_ms;
    bool is_measured, is_killed;
};

// Processes share most of their pages, and it is slow to measure what they take together. So that
// is done only when it could be near the limit, going by all that they may have added since.
struct roll {
    ARRAY(struct inmate) inmates; // in rising order
    uint64_t measured, grown;
    int64_t next_measure_ms;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct verdict {
    pid_t pid;
    enum offence offence;
} verdicts[REMEMBERED];
static size_t verdict_count;

static pid_t group;
static int bell = -1; // wakes it from a doze
static atomic_bool is_dozing;
static atomic_int waits;
static _Atomic int64_t last_wait_ms;

void warden_begin_wait(void)
{
    waits++;
    if (atomic_exchange(&is_dozing, false))
        eventfd_write(bell, 1);
}

void warden_end_wait(void)
{
    last_wait_ms = steady_ms();
    waits--;
}

static int64_t ms_without_waits(void)
{
    return waits ? 0 : steady_ms() - last_wait_ms;
}

bool warden_is_quiet(void)
{
    return ms_without_waits() > QUIET_AFTER_MS;
}

// It need not be our child, so its id may have gone to another process by now.
void warden_kill(pid_t pid, enum offence offence)
{
    pthread_mutex_lock(&lock);
    verdicts[verdict_count++ % REMEMBERED] = (struct verdict){pid, offence};
    pthread_mutex_unlock(&lock);
    int handle = (int)syscall(SYS_pidfd_open, pid, 0);
    if (getpgid(pid) == group &&
        (handle < 0 || syscall(SYS_pidfd_send_signal, handle, SIGKILL, NULL, 0) != 0))
        kill(pid, SIGKILL);
    if (handle >= 0)
        close(handle);
}

enum offence warden_explain(pid_t pid, struct error *error)
{
    enum offence offence = OFFENCE_NONE;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < REMEMBERED; i++)
        if (verdicts[i].pid == pid)
            offence = verdicts[i].offence;
    pthread_mutex_unlock(&lock);
    struct allowance allowance = allowance_get();
    if (offence == OFFENCE_MEMORY)
        fail(error, "the replay needs more than the %" PRIu64 " MB that %s allows it",
             allowance.replay >> 20, allowance.source);
    else if (offence == OFFENCE_MEMORY_TOGETHER)
        fail(error,
             "the replay's processes need more than the %" PRIu64
             " MB that %s allows them together",
             allowance.together >> 20, allowance.source);
    else if (offence == OFFENCE_PROCESSES)
        fail(error, "the replay asked for more than %d processes, which is the limit",
             MOST_PROCESSES);
    else if (offence == OFFENCE_UNASKED)
        fail(error, "the replay process went on working when nothing was asked of it");
    return offence;
}

static void condemn(struct inmate *inmate, enum offence offence)
{
    warden_kill(inmate->pid, offence);
    *inmate = (struct inmate){.pid = inmate->pid, .is_killed = true};
}

static uint64_t resident(const struct inmate *inmate)
{
    return inmate->memory.own + inmate->memory.shared;
}

// Writing to a page that a copy shares takes a new page, which shows only as a fault. Gives the
// most that it may have added.
static uint64_t update(struct inmate *inmate, bool is_quiet)
{
    struct inmate old = *inmate;
    struct usage_counts now = inmate->counts = usage_counts(inmate->pid);
    if (now.faults != old.counts.faults || now.resident_pages != old.counts.resident_pages)
        inmate->memory = usage_memory(inmate->pid);
    if (!now.resident_pages) // it has ended
        return 0;
    uint64_t copied = (now.faults - MIN(old.counts.faults, now.faults)) * (uint64_t)getpagesize();
    uint64_t added =
        old.counts.resident_pages ? resident(inmate) - MIN(resident(&old), resident(inmate)) : 0;
    if (is_quiet)
        inmate->unasked_ms +=
            now.user_ms + now.system_ms - old.counts.user_ms - old.counts.system_ms;

    if (inmate->memory.own + inmate->memory.tables > allowance_get().replay)
        condemn(inmate, OFFENCE_MEMORY);
    else if (inmate->unasked_ms > MOST_UNASKED_MS)
        condemn(inmate, OFFENCE_UNASKED);
    return MAX(copied, added);
}

static void call_the_roll(struct roll *roll)
{
    bool is_quiet = warden_is_quiet();
    pid_list members = usage_list_group(group);
    __auto_type before = roll->inmates;
    roll->inmates = (__typeof__(before)){0};
    size_t known = 0;
    ARRAY_EACH (pid, &members) {
        while (known < before.count && before.items[known].pid < *pid)
            known++;
        struct inmate inmate = {.pid = *pid};
        if (known < before.count && before.items[known].pid == *pid)
            inmate = before.items[known];
        // Where there is no gate, this is all that limits their number.
        if (!inmate.is_killed && roll->inmates.count >= 2 * (size_t)MOST_PROCESSES)
            condemn(&inmate, OFFENCE_PROCESSES);
        if (!inmate.is_killed)
            roll->grown += update(&inmate, is_quiet);
        ARRAY_PUSH(&roll->inmates, inmate);
    }
    free(members.items);
    free(before.items);
}

// The most that all can be taking, if their pages are at most `pages` bytes. What reprise keeps of
// their reports counts too.
static uint64_t total_with(const struct roll *roll, uint64_t pages)
{
    uint64_t unshared = 0, rest = usage_memory(getpid()).own;
    ARRAY_EACH (inmate, &roll->inmates) {
        unshared += resident(inmate);
        rest += inmate->memory.tables;
    }
    return MIN(pages, unshared) + rest;
}

static uint64_t most_in_use(const struct roll *roll)
{
    return total_with(roll, roll->measured + roll->grown);
}

static struct inmate *next_unmeasured(const struct roll *roll)
{
    ARRAY_EACH (inmate, &roll->inmates)
        if (!inmate->is_measured)
            return inmate;
    return NULL;
}

static bool is_worth_measuring(const struct roll *roll, uint64_t limit)
{
    uint64_t known = MIN(total_with(roll, roll->measured), limit);
    if (most_in_use(roll) > limit - (limit - known) / 4)
        return true;
    return steady_ms() >= roll->next_measure_ms && next_unmeasured(roll) &&
           total_with(roll, UINT64_MAX) > limit;
}

static bool halt_if_over(const struct roll *roll, uint64_t limit)
{
    if (most_in_use(roll) <= limit)
        return false;
    kill(-group, SIGSTOP);
    kill(group, SIGCONT); // the keeper must be awake if reprise dies now
    return true;
}

// A parked process goes sooner, since it is mostly a checkpoint that can be done without.
static uint64_t weight_of(const struct inmate *inmate)
{
    return (inmate->share + inmate->memory.tables) * (inmate->counts.is_running ? 1 : 2);
}

// What the dead shared stays with the living, so `measured` is left as it is, to be measured again.
static void kill_heaviest(struct roll *roll, uint64_t limit)
{
    for (uint64_t left = roll->measured; total_with(roll, left) > limit;) {
        struct inmate *heaviest = roll->inmates.items;
        ARRAY_EACH (inmate, &roll->inmates)
            if (weight_of(inmate) > weight_of(heaviest))
                heaviest = inmate;
        if (!heaviest || !weight_of(heaviest))
            return;
        left -= heaviest->share;
        condemn(heaviest, OFFENCE_MEMORY_TOGETHER);
    }
}

// The replays run on meanwhile, unless they may have reached the limit. Only a measure during which
// they all stood still is exact enough to kill by.
static void measure(struct roll *roll, uint64_t limit)
{
    int64_t began = steady_ms(), called = began;
    uint64_t grown_before = roll->grown;
    bool is_exact = halt_if_over(roll, limit), is_halted = is_exact;
    ARRAY_EACH (inmate, &roll->inmates)
        inmate->is_measured = false;
    for (struct inmate *inmate; (inmate = next_unmeasured(roll));) {
        inmate->share = inmate->is_killed ? 0 : usage_share(inmate->pid);
        inmate->is_measured = true;
        if (!is_halted && steady_ms() - called >= SHORTEST_REST_MS) {
            call_the_roll(roll);
            is_halted = halt_if_over(roll, limit);
            called = steady_ms();
        }
    }
    roll->grown -= grown_before;
    roll->measured = 0;
    ARRAY_EACH (inmate, &roll->inmates)
        roll->measured += inmate->share;
    if (is_exact)
        kill_heaviest(roll, limit);
    if (is_halted)
        kill(-group, SIGCONT);
    roll->next_measure_ms =
        steady_ms() + MAX((steady_ms() - began) * REST_PER_MEASURE, LEAST_MS_BETWEEN_MEASURES);
}

static int64_t safe_rest_ms(const struct roll *roll, struct allowance allowance)
{
    cpu_set_t cores;
    int core_count =
        sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
    uint64_t total = most_in_use(roll);
    uint64_t room = (allowance.together - MIN(total, allowance.together)) / (uint64_t)core_count;
    ARRAY_EACH (inmate, &roll->inmates)
        room = MIN(room, allowance.replay - MIN(inmate->memory.own, allowance.replay));
    return (int64_t)MIN(MAX(room / BYTES_PER_MS, SHORTEST_REST_MS), LONGEST_REST_MS);
}

static void rest(int64_t milliseconds)
{
    if (milliseconds < LONGEST_REST_MS && ms_without_waits() > DOZE_AFTER_MS) {
        is_dozing = true;
        milliseconds = waits ? milliseconds : LONGEST_REST_MS;
    }
    if (poll(&(struct pollfd){bell, POLLIN}, 1, (int)milliseconds) > 0)
        eventfd_read(bell, &(eventfd_t){0});
    is_dozing = false;
}

static void *watch(void *unused)
{
    struct allowance allowance = allowance_get();
    for (struct roll roll = {0};; rest(safe_rest_ms(&roll, allowance))) {
        call_the_roll(&roll);
        if (roll.inmates.count && is_worth_measuring(&roll, allowance.together))
            measure(&roll, allowance.together);
    }
    return unused;
}

// A fork of reprise has none of its threads, and so starts its own.
void warden_start(pid_t kept)
{
    static pid_t started_in;
    last_wait_ms = steady_ms();
    pthread_mutex_lock(&lock);
    if (started_in != getpid()) {
        started_in = getpid();
        group = kept;
        bell = eventfd(0, EFD_CLOEXEC);
        pthread_detach(start_thread(watch, NULL));
    }
    pthread_mutex_unlock(&lock);
}
