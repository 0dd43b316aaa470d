#include "replayer/process/elf_sandbox.h"

#include "base/log.h"
#include "base/memory.h"
#include "recorder/launcher/elf_file.h"
#include "replayer/process/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// Finding a runtime's symbols takes some milliseconds, and under a megabyte besides the files.
enum { MOST_SECONDS = 10, MOST_BYTES = 256 << 20 };

// The fork writes this. It has no bool, because it may hold any bytes.
struct findings {
    enum { UNFINISHED, FOUND, NOT_FOUND } outcome;
    struct error error;
    uint64_t result[];
};

// libelf may write to the bytes that it is given.
static struct bytes map_whole(int file)
{
    struct stat status;
    void *data = fstat(file, &status) == 0 ? mmap(NULL, (size_t)status.st_size,
                                                  PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0)
                                           : MAP_FAILED;
    return data == MAP_FAILED ? (struct bytes){.data = ""}
                              : (struct bytes){.data = data, .size = (size_t)status.st_size};
}

// A limit that is lower already stays.
static void lower_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0 && value < limit.rlim_cur)
        setrlimit(resource, &(struct rlimit){.rlim_cur = value, .rlim_max = value});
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
become_parser(struct elf_job job, const struct sandbox_filter *filter, struct findings *findings)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    struct bytes *files = allocate(job.file_count * sizeof *files);
    for (size_t i = 0; i < job.file_count; i++)
        files[i] = map_whole(job.files[i]);
    lower_limit(RLIMIT_AS, address_space_in_use() + MOST_BYTES);
    lower_limit(RLIMIT_CPU, MOST_SECONDS);
    lower_limit(RLIMIT_CORE, 0);
    closefrom(0);
    bool found = sandbox_enter(filter, &findings->error) &&
                 job.parse(job.context, files, findings->result, &findings->error);
    findings->outcome = found ? FOUND : NOT_FOUND;
    _exit(0);
}

bool elf_sandbox_run(struct elf_job job, struct error *error)
{
    struct sandbox_filter filter;
    if (!sandbox_compile_for_parser(&filter, error))
        return false;
    size_t size = sizeof(struct findings) + job.result_size;
    struct findings *findings =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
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
    else
        memcpy(job.result, findings->result, job.result_size);
    munmap(findings, size);
    return found;
}

static bool compare_build_id(const void *wanted, const struct bytes *files, void *is_same,
                             struct error *error)
{
    struct elf_file file;
    if (!elf_file_parse(&file, (void *)files->data, files->size, "", error))
        return false;
    char *found = elf_file_build_id(&file);
    *(uint8_t *)is_same = strcmp(found, wanted) == 0;
    free(found);
    return true;
}

// The path may come from a recording, and merely opening a device can act on it.
bool elf_sandbox_has_build_id(const char *path, const void *build_id)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    uint8_t is_same = false;
    struct elf_job job = {.files = &file,
                          .file_count = 1,
                          .parse = compare_build_id,
                          .context = build_id,
                          .result = &is_same,
                          .result_size = sizeof is_same};
    struct error error;
    if (!elf_sandbox_run(job, &error))
        LOG("process", "a candidate for the runtime cannot be read: %s", error.text);
    close(file);
    return is_same;
}
