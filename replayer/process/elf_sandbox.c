#include "replayer/process/elf_sandbox.h"

#include "recorder/node/resolve.h"
#include "replayer/process/sandbox.h"
#include "store/schema.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// Node's symbols take some milliseconds, and under a megabyte besides the files.
enum { MOST_SECONDS = 10, MOST_BYTES = 256 << 20 };

// The fork writes this. It has no bool, since any bytes may be in it.
struct findings {
    enum { UNFINISHED, FOUND, NOT_FOUND } outcome;
    struct node_map map;
    struct error error;
};

struct job {
    const int *files;
    size_t count;
    bool (*parse)(const void *context, const struct bytes *files, struct findings *findings);
    const void *context;
};

// libelf may write to the bytes that it is given.
static struct bytes map_whole(int file)
{
    struct stat status;
    void *data = fstat(file, &status) == 0 ? mmap(NULL, (size_t)status.st_size,
                                                  PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0)
                                           : MAP_FAILED;
    return data == MAP_FAILED ? (struct bytes){"", 0}
                              : (struct bytes){data, (size_t)status.st_size};
}

// A limit that is lower already stays.
static void lower_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && value < limit.rlim_cur)
        setrlimit(resource, &(struct rlimit){value, value});
}

static rlim_t address_space_in_use(void)
{
    char line[32] = "";
    FILE *file = fopen("/proc/self/statm", "re");
    rlim_t pages = file && fgets(line, sizeof line, file) ? strtoull(line, NULL, 10) : 0;
    if (file)
        fclose(file);
    return pages * (rlim_t)getpagesize();
}

__attribute__((noreturn)) static void
become_parser(struct job job, const struct sandbox_filter *filter, struct findings *findings)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    struct bytes *files = allocate(job.count * sizeof *files);
    for (size_t i = 0; i < job.count; i++)
        files[i] = map_whole(job.files[i]);
    lower_limit(RLIMIT_AS, address_space_in_use() + MOST_BYTES);
    lower_limit(RLIMIT_CPU, MOST_SECONDS);
    lower_limit(RLIMIT_CORE, 0);
    closefrom(0);
    bool found = sandbox_enter(filter, &findings->error) && job.parse(job.context, files, findings);
    findings->outcome = found ? FOUND : NOT_FOUND;
    _exit(0);
}

// `map` may be NULL.
static bool run_job(struct job job, struct node_map *map, struct error *error)
{
    struct sandbox_filter filter;
    if (!sandbox_compile_for_parser(&filter, error))
        return false;
    struct findings *findings =
        mmap(NULL, sizeof *findings, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (findings == MAP_FAILED)
        return fail_errno(error, "cannot make room to read the recording's libraries");
    pid_t pid = fork();
    if (pid == 0)
        become_parser(job, &filter, findings);
    if (pid > 0)
        TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));

    bool found = findings->outcome == FOUND;
    if (pid < 0)
        fail_errno(error, "cannot start a process to read the recording's libraries");
    else if (findings->outcome == NOT_FOUND)
        fail(error, "%.*s", (int)sizeof findings->error.text - 1, findings->error.text);
    else if (!found)
        fail(error,
             "the recording's libraries are damaged: reading them crashed, or took more than %d s "
             "or %d MB",
             MOST_SECONDS, MOST_BYTES >> 20);
    else if (map)
        *map = findings->map;
    munmap(findings, sizeof *findings);
    return found;
}

// The fork ends next, so no file is closed.
static bool parse_node(const void *context, const struct bytes *files, struct findings *findings)
{
    static struct elf_file parsed[MAX_MODULES];
    static struct node_module modules[MAX_MODULES];
    const struct process *process = context;
    for (size_t i = 0; i < process->modules.count; i++) {
        modules[i] = (struct node_module){process->modules.items[i].path, &parsed[i]};
        if (!elf_file_parse(&parsed[i], (void *)files[i].data, files[i].size, modules[i].path,
                            &findings->error))
            return false;
    }
    return node_resolve(modules, process->modules.count, &findings->map, &(struct node_version){0},
                        &findings->error);
}

bool elf_sandbox_resolve_node(const struct process *process, const int *files, struct node_map *map,
                              struct error *error)
{
    return run_job((struct job){files, process->modules.count, parse_node, process}, map, error) &&
           (node_map_is_sound(map) ||
            fail(error,
                 "the recording's libraries are damaged: what was read from them makes no sense"));
}

static bool parse_build_id(const void *wanted, const struct bytes *files, struct findings *findings)
{
    struct elf_file file;
    if (!elf_file_parse(&file, (void *)files->data, files->size, "", &findings->error))
        return false;
    char *found = elf_file_build_id(&file);
    bool same = strcmp(found, wanted) == 0;
    free(found);
    return same;
}

bool elf_sandbox_has_build_id(int file, const char *build_id)
{
    return run_job((struct job){&file, 1, parse_build_id, build_id}, NULL, &(struct error){0});
}
