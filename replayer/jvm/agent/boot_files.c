// Serves HotSpot the files of the boot class path that the tape has kept (boot_files.h).
#include "recorder/jvm/agent/boot_files.h"
#include "replayer/jvm/agent/debugger.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum { FIRST_DESCRIPTOR = 4000, MOST_OPEN = 4096 }; // each jar stays open

static struct open_file {
    const struct boot_file *file; // or NULL
    size_t offset;
} open_files[MOST_OPEN];

static long open_file(const struct boot_file *file)
{
    for (int i = 0; i < MOST_OPEN; i++) {
        if (!open_files[i].file) {
            open_files[i] = (struct open_file){.file = file};
            return FIRST_DESCRIPTOR + i;
        }
    }
    return -EMFILE;
}

static long describe(const struct boot_file *file, struct stat *status)
{
    *status =
        (struct stat){.st_mode = file->is_folder ? S_IFDIR : S_IFREG, .st_size = (off_t)file->size};
    return 0;
}

static size_t copy_out(const struct boot_file *file, void *buffer, size_t size, size_t offset)
{
    if (offset >= file->size)
        return 0;
    size = MIN(size, file->size - offset);
    memcpy(buffer, (const char *)file->bytes + offset, size);
    return size;
}

static long map(const struct boot_file *file, size_t size, size_t offset)
{
    long address = kernel_call(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!kernel_failed(address))
        copy_out(file, (void *)address, size, offset);
    return address;
}

static long use_descriptor(struct open_file *open, const struct call *call)
{
    const long *a = call->arguments;
    size_t size;
    switch (call->number) {
    case SYS_read:
        size = copy_out(open->file, (void *)a[1], (size_t)a[2], open->offset);
        open->offset += size;
        return (long)size;
    case SYS_lseek:
        size = a[2] == SEEK_END ? open->file->size : a[2] == SEEK_CUR ? open->offset : 0;
        open->offset = size + (size_t)a[1];
        return (long)open->offset;
    case SYS_fstat:
        return describe(open->file, (void *)a[1]);
    case SYS_newfstatat:
        return describe(open->file, (void *)a[2]);
    case SYS_mmap:
        return map(open->file, (size_t)a[1], (size_t)a[5]);
    case SYS_close:
        open->file = NULL;
        return 0;
    case SYS_fcntl:
        return 0;
    default:
        return -ENOSYS;
    }
}

static long use_path(const struct call *call)
{
    bool has_folder = call->number == SYS_openat || call->number == SYS_newfstatat;
    if (!has_folder && call->number != SYS_open && call->number != SYS_stat)
        return -ENOSYS;
    const struct boot_file *file = boot_files_find(pointer_argument(call, has_folder));
    if (!file)
        return -ENOSYS;
    if (call->number == SYS_open || call->number == SYS_openat)
        return open_file(file);
    return describe(file, pointer_argument(call, has_folder + 1));
}

long boot_files_answer(const struct call *call)
{
    unsigned index = (unsigned)call->arguments[call->number == SYS_mmap ? 4 : 0] - FIRST_DESCRIPTOR;
    long result = index < MOST_OPEN && open_files[index].file
                      ? use_descriptor(&open_files[index], call)
                      : -ENOSYS;
    return result == -ENOSYS ? use_path(call) : result;
}
