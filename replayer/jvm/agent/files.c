// Answers the system calls that HotSpot makes for itself in a replay. It finds its own JDK wherever
// it looks, and as much memory as the recorded machine had.
#include "replayer/jvm/agent/debugger.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>

// Copies of this process would share the kernel's offsets, so open files are kept here.
enum { FIRST_FILE = 2000, MOST_FILES = 64, PROCESSORS = 2 };

static struct open_file {
    int descriptor; // or 0
    long offset;
} files[MOST_FILES];

// Gives the descriptor of the JDK's file with that name, or 0.
static int descriptor_named(const char *path)
{
    for (int i = LOADER_MODULE + 1; i < image->module_count; i++)
        if (strcmp(basename(path), image->module_names[i]) == 0 && !strstr(path, "/glibc-hwcaps/"))
            return FIRST_MODULE_FD + i;
    return 0;
}

static long open_file(const char *path)
{
    int descriptor = descriptor_named(path);
    for (int i = 0; descriptor && i < MOST_FILES; i++) {
        if (!files[i].descriptor) {
            files[i] = (struct open_file){.descriptor = descriptor};
            return FIRST_FILE + i;
        }
    }
    return descriptor ? -EMFILE : -ENOENT;
}

// The loader asks only about folders. It would never search one again that it has found missing,
// not even for a library that is on the tape.
static long describe_path(const struct call *call, const char *path, struct stat *status)
{
    int descriptor = descriptor_named(path);
    if (descriptor)
        return kernel_call(SYS_fstat, descriptor, status);
    if (!call_is_from_loader(call))
        return -ENOENT;
    *status = (struct stat){.st_mode = S_IFDIR};
    return 0;
}

static struct open_file *file_of(long descriptor)
{
    unsigned index = (unsigned)descriptor - FIRST_FILE;
    return index < MOST_FILES && files[index].descriptor ? &files[index] : NULL;
}

static long seek(struct open_file *file, long offset, int whence)
{
    struct stat status = {0};
    kernel_call(SYS_fstat, file->descriptor, &status);
    long base = whence == SEEK_END ? status.st_size : whence == SEEK_CUR ? file->offset : 0;
    return file->offset = base + offset;
}

static long use_file(struct open_file *file, const struct call *call)
{
    const long *a = call->arguments;
    long result;
    switch (call->number) {
    case SYS_read:
        result = kernel_call(SYS_pread64, file->descriptor, a[1], a[2], file->offset);
        file->offset += MAX(result, 0);
        return result;
    case SYS_pread64:
        return kernel_call(SYS_pread64, file->descriptor, a[1], a[2], a[3]);
    case SYS_lseek:
        return seek(file, a[1], (int)a[2]);
    case SYS_fstat:
        return kernel_call(SYS_fstat, file->descriptor, a[1]);
    case SYS_newfstatat:
        return kernel_call(SYS_fstat, file->descriptor, a[2]);
    case SYS_mmap:
        return kernel_call(SYS_mmap, a[0], a[1], a[2], (a[3] & ~MAP_SHARED) | MAP_PRIVATE,
                           file->descriptor, a[5]);
    case SYS_close:
        file->descriptor = 0;
        return 0;
    default:
        return 0;
    }
}

static long describe_processors(uint8_t *set, size_t size)
{
    memset(set, 0, size);
    *set = (1 << PROCESSORS) - 1;
    return sizeof(long);
}

// Gives -ENOSYS for a call that this file does not answer.
static long answer(const struct call *call)
{
    const long *a = call->arguments;
    struct open_file *file = file_of(a[call->number == SYS_mmap ? 4 : 0]);
    switch (call->number) {
    case SYS_newfstatat:
        return file ? use_file(file, call) : describe_path(call, (char *)a[1], (void *)a[2]);
    case SYS_read:
    case SYS_pread64:
    case SYS_lseek:
    case SYS_fstat:
    case SYS_fcntl:
    case SYS_mmap:
    case SYS_close:
        return file ? use_file(file, call) : -ENOSYS;
    case SYS_open:
        return open_file((char *)a[0]);
    case SYS_openat:
        return open_file((char *)a[1]);
    case SYS_stat:
    case SYS_lstat:
        return describe_path(call, (char *)a[0], (void *)a[1]);
    case SYS_access:
    case SYS_readlink: // so every path is its own real path
        return call->number == SYS_access ? 0 : -EINVAL;
    case SYS_getcwd: // the JDK asks before it loads a class of its own for an evaluation
        return a[1] < 2 ? -ERANGE : stpcpy((char *)a[0], "/") + 1 - (char *)a[0];
    case SYS_sysinfo:
        *(struct sysinfo *)a[0] =
            (struct sysinfo){.totalram = jvm_memory, .freeram = jvm_memory, .mem_unit = 1};
        return 0;
    case SYS_sched_getaffinity:
        return describe_processors((void *)a[2], (size_t)a[1]);
    case SYS_prlimit64:
        return a[2] ? 0 : call_kernel(call);
    case SYS_geteuid:
    case SYS_getuid:
        return 0;
    default:
        return -ENOSYS;
    }
}

// HotSpot's own messages go to the log, to explain a crash.
bool runtime_answers(struct call *call)
{
    if (call->number == SYS_write && (int)call->arguments[0] == 1)
        call->arguments[0] = LOG_FD;
    call->result = boot_files_answer(call);
    if (call->result == -ENOSYS)
        call->result = answer(call);
    return call->result != -ENOSYS;
}
