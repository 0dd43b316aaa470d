#include "replayer/process/process_table.h"

#include "replayer/process/fork_gate.h"
#include "replayer/process/usage.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// The rest is for scouts, and for what grows between two measurements.
enum { TARGET_PERCENT = 80 };

// The next checkpoints may be larger than those so far.
enum { GROWTH_BETWEEN_MEASURES = 4 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_list living, dying;

void process_table_add(pid_t pid)
{
    pthread_mutex_lock(&lock);
    ARRAY_PUSH(&living, pid);
    pthread_mutex_unlock(&lock);
}

static void reap(void)
{
    for (size_t i = dying.count; i--;)
        if (waitpid(dying.items[i], NULL, WNOHANG) != 0)
            dying.items[i] = dying.items[--dying.count];
}

static void strike_off(pid_t pid)
{
    kill(pid, SIGKILL);
    for (size_t i = living.count; i--;)
        if (living.items[i] == pid)
            living.items[i] = living.items[--living.count];
}

void process_table_kill(pid_t pid)
{
    pthread_mutex_lock(&lock);
    strike_off(pid);
    ARRAY_PUSH(&dying, pid);
    reap();
    pthread_mutex_unlock(&lock);
}

int process_table_kill_and_wait(pid_t pid)
{
    int status = 0;
    pthread_mutex_lock(&lock);
    strike_off(pid);
    pthread_mutex_unlock(&lock);
    waitpid(pid, &status, 0);
    return status;
}

struct upkeep process_table_upkeep(pid_t pid)
{
    struct usage_counts counts = usage_counts(pid);
    return (struct upkeep){counts.faults, counts.system_ms};
}

uint64_t process_table_memory(void)
{
    pid_list all = {0};
    ARRAY_PUSH(&all, getpid());
    pthread_mutex_lock(&lock);
    reap();
    ARRAY_EACH (pid, &living)
        ARRAY_PUSH(&all, *pid);
    pthread_mutex_unlock(&lock);

    uint64_t bytes = 0;
    ARRAY_EACH (pid, &all)
        bytes += usage_pss(*pid);
    free(all.items);
    return bytes;
}

size_t process_table_affordable(size_t count, size_t most, uint64_t used, uint64_t budget)
{
    double fits = (double)count * (double)budget / 100 * TARGET_PERCENT / fmax(1, (double)used);
    pthread_mutex_lock(&lock);
    fits = fmin(fits, (double)count * MOST_PROCESSES / 2 / fmax(1, (double)living.count));
    pthread_mutex_unlock(&lock);
    return (size_t)fmax(FEWEST_CHECKPOINTS,
                        fmin(fits, fmin((double)count * GROWTH_BETWEEN_MEASURES, (double)most)));
}
