#include "store/allowance.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static uint64_t given;

// The file may be missing, or say "max".
static uint64_t lower_to(uint64_t bytes, const char *path)
{
    char line[32] = "";
    FILE *file = fopen(path, "re");
    uint64_t limit = file && fgets(line, sizeof line, file) ? strtoull(line, NULL, 10) : 0;
    if (file)
        fclose(file);
    return limit && limit < bytes ? limit : bytes;
}

uint64_t allowance_machine_memory(void)
{
    static _Atomic uint64_t known;
    if (!known) {
        uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
        bytes = lower_to(bytes, "/sys/fs/cgroup/memory.max");
        known = lower_to(bytes, "/sys/fs/cgroup/memory/memory.limit_in_bytes");
    }
    return known;
}

void allowance_set(uint64_t bytes)
{
    given = bytes;
}

// Checkpoints are thinned out only after they have been measured, so `together` leaves room for
// that.
struct allowance allowance_get(void)
{
    if (given)
        return (struct allowance){.checkpoints = given,
                                  .replay = given,
                                  .together = given + given / 2,
                                  .unpacked = given,
                                  .source = "--memory"};
    uint64_t quarter = allowance_machine_memory() / 4;
    return (struct allowance){.checkpoints = quarter,
                              .replay = 3 * quarter,
                              .together = 3 * quarter,
                              .unpacked = 2 * quarter,
                              .source = "this machine's memory"};
}
