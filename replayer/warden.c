#include "replayer/warden.h"

#include "replayer/fork_gate.h"
#include "replayer/threads.h"
#include "replayer/usage.h"
#include "store/allowance.h"
#include "store/clock.h"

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

// Shares are slow to measure, so that is done in turns, with a twentieth of a core. The turn goes
// to the process that has grown most, and time since its last turn counts as growth.
enum { REST_PER_MEASURE = 19, STALE_BYTES_PER_MS = 16 << 10 };

enum { DOZE_AFTER_MS = 1000, QUIET_AFTER_MS = 3000, MOST_UNASKED_MS = 3000, REMEMBERED = 256 };

struct inmate {
    pid_t pid;
    struct usage_counts counts;
    struct usage_memory memory;
    uint64_t share, grown; // when it was last measured, and at most how much it has added since
    int64_t measured_ms;
    uint64_t unasked_ms;
    bool is_killed;
};

typedef ARRAY(struct inmate) inmate_list;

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

static uint64_t estimate(const struct inmate *inmate)
{
    return MIN(inmate->share + inmate->grown, resident(inmate)) + inmate->memory.tables;
}

// Writing to a page that a copy shares takes a new page, which shows only as a fault.
static void update(struct inmate *inmate, bool is_quiet)
{
    struct inmate old = *inmate;
    struct usage_counts now = inmate->counts = usage_counts(inmate->pid);
    if (now.faults != old.counts.faults || now.resident_pages != old.counts.resident_pages)
        inmate->memory = usage_memory(inmate->pid);
    if (!now.resident_pages) // it has ended
        return;
    uint64_t copied = (now.faults - MIN(old.counts.faults, now.faults)) * (uint64_t)getpagesize();
    uint64_t added =
        old.counts.resident_pages ? resident(inmate) - MIN(resident(&old), resident(inmate)) : 0;
    inmate->grown += MAX(copied, added);
    if (is_quiet)
        inmate->unasked_ms +=
            now.user_ms + now.system_ms - old.counts.user_ms - old.counts.system_ms;

    if (inmate->memory.own + inmate->memory.tables > allowance_get().replay)
        condemn(inmate, OFFENCE_MEMORY);
    else if (inmate->unasked_ms > MOST_UNASKED_MS)
        condemn(inmate, OFFENCE_UNASKED);
}

// Both lists are in rising order.
static void call_the_roll(inmate_list *inmates)
{
    bool is_quiet = warden_is_quiet();
    pid_list members = usage_list_group(group);
    inmate_list present = {0};
    size_t known = 0;
    ARRAY_EACH (pid, &members) {
        while (known < inmates->count && inmates->items[known].pid < *pid)
            known++;
        struct inmate inmate = {.pid = *pid, .measured_ms = steady_ms()};
        if (known < inmates->count && inmates->items[known].pid == *pid)
            inmate = inmates->items[known];
        if (!inmate.is_killed)
            update(&inmate, is_quiet);
        ARRAY_PUSH(&present, inmate);
    }
    // Where there is no gate, this is all that limits their number.
    for (size_t i = 2 * (size_t)MOST_PROCESSES; i < present.count; i++)
        condemn(&present.items[i], OFFENCE_PROCESSES);
    free(members.items);
    free(inmates->items);
    *inmates = present;
}

// What reprise keeps of the reports counts too.
static uint64_t sum_of(const inmate_list *inmates, uint64_t (*size_of)(const struct inmate *))
{
    uint64_t bytes = usage_memory(getpid()).own;
    ARRAY_EACH (inmate, inmates)
        bytes += size_of(inmate);
    return bytes;
}

static void measure(struct inmate *inmate)
{
    inmate->share = inmate->is_killed ? 0 : usage_share(inmate->pid);
    inmate->grown = 0;
    inmate->measured_ms = steady_ms();
}

static uint64_t doubt_about(const struct inmate *inmate, int64_t now)
{
    return inmate->grown + (uint64_t)(now - inmate->measured_ms) * STALE_BYTES_PER_MS;
}

// Gives the time of the next turn.
static int64_t measure_one(inmate_list *inmates)
{
    int64_t began = steady_ms();
    struct inmate *chosen = inmates->items;
    ARRAY_EACH (inmate, inmates)
        if (doubt_about(inmate, began) > doubt_about(chosen, began))
            chosen = inmate;
    if (chosen)
        measure(chosen);
    return steady_ms() + (steady_ms() - began) * REST_PER_MEASURE;
}

// A parked process goes sooner, since it is mostly a checkpoint that can be done without.
static uint64_t weight_of(const struct inmate *inmate)
{
    return estimate(inmate) * (inmate->counts.is_running ? 1 : 2);
}

// The group stands still meanwhile, so that nothing grows while the rest is measured.
static void enforce_total(inmate_list *inmates, uint64_t limit)
{
    kill(-group, SIGSTOP);
    kill(group, SIGCONT); // the keeper must be awake if reprise dies now
    ARRAY_EACH (inmate, inmates)
        measure(inmate);
    while (sum_of(inmates, estimate) > limit) {
        struct inmate *heaviest = inmates->items;
        ARRAY_EACH (inmate, inmates)
            if (weight_of(inmate) > weight_of(heaviest))
                heaviest = inmate;
        if (!heaviest || !weight_of(heaviest))
            break;
        condemn(heaviest, OFFENCE_MEMORY_TOGETHER);
    }
    kill(-group, SIGCONT);
}

static int64_t safe_rest_ms(const inmate_list *inmates, struct allowance allowance)
{
    cpu_set_t cores;
    uint64_t core_count =
        sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint64_t)CPU_COUNT(&cores) : CPU_SETSIZE;
    uint64_t total = sum_of(inmates, estimate);
    uint64_t room = (allowance.together - MIN(total, allowance.together)) / core_count;
    ARRAY_EACH (inmate, inmates)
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
    inmate_list inmates = {0};
    for (int64_t next_turn_ms = 0;; rest(safe_rest_ms(&inmates, allowance))) {
        call_the_roll(&inmates);
        if (sum_of(&inmates, estimate) > allowance.together)
            enforce_total(&inmates, allowance.together);
        else if (steady_ms() >= next_turn_ms && sum_of(&inmates, resident) > allowance.together / 2)
            next_turn_ms = measure_one(&inmates);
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
