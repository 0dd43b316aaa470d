#include "replayer/process/process_table.h"

#include "base/log.h"
#include "replayer/process/fork_gate.h"
#include "replayer/process/usage.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// The rest of the budget is for search processes, and for growth between two measurements.
enum { TARGET_PERCENT = 80 };

// The count grows by at most this factor, because later checkpoints may be larger than those so
// far.
enum { GROWTH_BETWEEN_MEASURES = 4 };

struct process_table {
    pthread_mutex_t lock;
    pid_list living;
    pid_list dying; // killed, but not yet waited for
};

struct process_table *process_table_open(void)
{
    struct process_table *table = allocate(sizeof *table);
    pthread_mutex_init(&table->lock, NULL);
    return table;
}

void process_table_close(struct process_table *table)
{
    ASSERT(table->living.count == 0);
    ARRAY_EACH (pid, &table->dying)
        TEMP_FAILURE_RETRY(waitpid(*pid, NULL, 0));
    free(table->living.items);
    free(table->dying.items);
    free(table);
}

void process_table_add(struct process_table *table, pid_t pid)
{
    pthread_mutex_lock(&table->lock);
    ARRAY_PUSH(&table->living, pid);
    pthread_mutex_unlock(&table->lock);
}

static void reap(pid_list *dying)
{
    for (size_t i = dying->count; i--;)
        if (waitpid(dying->items[i], NULL, WNOHANG) != 0)
            dying->items[i] = dying->items[--dying->count];
}

static void kill_and_remove(pid_list *living, pid_t pid)
{
    ASSERT(pid > 0); // kill() takes the other numbers for whole groups
    kill(pid, SIGKILL);
    for (size_t i = living->count; i--;)
        if (living->items[i] == pid)
            living->items[i] = living->items[--living->count];
}

void process_table_kill(struct process_table *table, pid_t pid)
{
    pthread_mutex_lock(&table->lock);
    kill_and_remove(&table->living, pid);
    ARRAY_PUSH(&table->dying, pid);
    reap(&table->dying);
    pthread_mutex_unlock(&table->lock);
}

int process_table_kill_and_wait(struct process_table *table, pid_t pid)
{
    int status = 0;
    pthread_mutex_lock(&table->lock);
    kill_and_remove(&table->living, pid);
    pthread_mutex_unlock(&table->lock);
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return status;
}

uint64_t process_table_memory(struct process_table *table)
{
    pid_list all = {0};
    ARRAY_PUSH(&all, getpid());
    pthread_mutex_lock(&table->lock);
    reap(&table->dying);
    ARRAY_EACH (pid, &table->living)
        ARRAY_PUSH(&all, *pid);
    pthread_mutex_unlock(&table->lock);

    uint64_t bytes = 0;
    ARRAY_EACH (pid, &all)
        bytes += usage_pss(*pid);
    free(all.items);
    return bytes;
}

double process_table_load(struct process_table *table, uint64_t budget)
{
    double memory = (double)process_table_memory(table) / (double)budget;
    pthread_mutex_lock(&table->lock);
    double processes = (double)table->living.count * 2 / MOST_PROCESSES;
    pthread_mutex_unlock(&table->lock);
    return fmax(memory, processes);
}

size_t process_table_affordable(struct process_table *table, size_t count, size_t most,
                                uint64_t used, uint64_t budget)
{
    double fits = (double)count * (double)budget / 100 * TARGET_PERCENT / fmax(1, (double)used);
    pthread_mutex_lock(&table->lock);
    fits = fmin(fits, (double)count * MOST_PROCESSES / 2 / fmax(1, (double)table->living.count));
    pthread_mutex_unlock(&table->lock);
    return (size_t)fmax(FEWEST_CHECKPOINTS,
                        fmin(fits, fmin((double)count * GROWTH_BETWEEN_MEASURES, (double)most)));
}
