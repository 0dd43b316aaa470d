#include "replayer/census.h"

#include "store/memory.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// The rest is for scouts, and for what grows between two measurements.
enum { TARGET_PERCENT = 80 };

// The next checkpoints may be larger than those so far.
enum { GROWTH_BETWEEN_MEASURES = 4 };

typedef ARRAY(pid_t) pid_list;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_list living, dying;

void census_add(pid_t pid)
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

void census_kill(pid_t pid)
{
    pthread_mutex_lock(&lock);
    strike_off(pid);
    ARRAY_PUSH(&dying, pid);
    reap();
    pthread_mutex_unlock(&lock);
}

int census_kill_and_wait(pid_t pid)
{
    int status = 0;
    pthread_mutex_lock(&lock);
    strike_off(pid);
    pthread_mutex_unlock(&lock);
    waitpid(pid, &status, 0);
    return status;
}

struct upkeep census_upkeep(pid_t pid)
{
    enum { FAULTS_FIELD = 10, SYSTEM_TIME_FIELD = 15 }; // the name, in brackets, is field 2
    char *path = format_text("/proc/%d/stat", pid), line[1024];
    FILE *file = fopen(path, "re");
    struct upkeep upkeep = {0};
    char *at = file && fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    for (int field = 3; at && field <= SYSTEM_TIME_FIELD && (at = strchr(at + 1, ' ')); field++)
        *(field <= FAULTS_FIELD ? &upkeep.faults : &upkeep.milliseconds) = strtoull(at, NULL, 10);
    upkeep.milliseconds = upkeep.milliseconds * 1000 / (uint64_t)sysconf(_SC_CLK_TCK);
    if (file)
        fclose(file);
    free(path);
    return upkeep;
}

static uint64_t proportional_size(pid_t pid)
{
    static const char label[] = "Pss:";
    char *path = format_text("/proc/%d/smaps_rollup", pid), line[256];
    FILE *file = fopen(path, "re");
    uint64_t kilobytes = 0;
    while (file && !kilobytes && fgets(line, sizeof line, file))
        if (strncmp(line, label, strlen(label)) == 0)
            kilobytes = strtoull(line + strlen(label), NULL, 10);
    if (file)
        fclose(file);
    free(path);
    return kilobytes << 10;
}

uint64_t census_memory(void)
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
        bytes += proportional_size(*pid);
    free(all.items);
    return bytes;
}

size_t census_affordable(size_t count, size_t most, uint64_t used, uint64_t budget)
{
    double fits = (double)count * (double)budget / 100 * TARGET_PERCENT / fmax(1, (double)used);
    return (size_t)fmax(FEWEST_CHECKPOINTS,
                        fmin(fits, fmin((double)count * GROWTH_BETWEEN_MEASURES, (double)most)));
}
