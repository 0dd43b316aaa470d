// Records the libraries that the dynamic loader loads. Where it looks for one depends on the
// processor, on its cache and on what it has tried before. So the search stays off the tape, and
// each file that it finds goes on the tape whole. A replay offers that file in the first place
// where the loader looks. Constructors are on the tape as usual.
#include "recorder/syscalls/calls.h"
#include "recorder/syscalls/modules.h"
#include "recorder/syscalls/placement.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum { LIBRARY_DESCRIPTOR = 1 << 20 };

bool has_loaded_library;

// The file that a replay has open. The loader closes each before it opens the next.
static THREAD_LOCAL struct {
    const char *bytes;
    size_t size, position;
    int64_t device, inode;
} library;

bool call_is_from_loader(const struct call *call)
{
    return call->context && modules_in_loader((void *)call->context->uc_mcontext.gregs[REG_RIP]);
}

bool loader_is_file_call(const struct call *call)
{
    switch (call->number) {
    case SYS_mmap:
        if (call->arguments[3] & MAP_ANONYMOUS)
            return false;
        break;
    case SYS_openat:
    case SYS_read:
    case SYS_pread64:
    case SYS_lseek:
    case SYS_close:
    case SYS_stat:
    case SYS_fstat:
    case SYS_newfstatat:
    case SYS_getcwd:
    case SYS_readlink:
    case SYS_readlinkat:
        break;
    default:
        return false;
    }
    return call_is_from_loader(call);
}

static void transfer_library(const char *name, const struct stat *file, const void *bytes)
{
    library.size = (size_t)file->st_size;
    library.position = 0;
    tape_begin(EVENT_LIBRARY);
    has_loaded_library = true;
    if (placement_is_wanted &&
        !self.urgency.depth) // the loader's lock is held until dlopen returns
        self.urgency.depth = 1;
    tape_text(name);
    library.device = tape_integer((int64_t)file->st_dev);
    library.inode = tape_integer((int64_t)file->st_ino);
    library.bytes = tape_view(bytes, &library.size);
    tape_end();
}

static long open_and_record(const struct call *call, const char *name)
{
    long descriptor = call_kernel(call);
    struct stat file;
    if (descriptor < 0 || strcmp(name, "ld.so.cache") == 0 ||
        kernel_call(SYS_fstat, descriptor, &file) < 0)
        return descriptor;
    long bytes = kernel_call(SYS_mmap, NULL, file.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (kernel_failed(bytes))
        file.st_size = 0;
    tape_offer_library((int)descriptor, &file);
    transfer_library(name, &file, (void *)bytes);
    kernel_call(SYS_munmap, bytes, file.st_size);
    return descriptor;
}

static long open_from_tape(const char *name)
{
    const char *recorded = tape_next_text(EVENT_LIBRARY);
    if (!recorded || strcmp(recorded, name) != 0)
        return -ENOENT;
    transfer_library(name, &(struct stat){0}, NULL);
    return LIBRARY_DESCRIPTOR;
}

static long copy_out(void *buffer, size_t size, size_t offset)
{
    size_t left = offset < library.size ? library.size - offset : 0;
    if (size > left)
        size = left;
    if (size)
        memcpy(buffer, library.bytes + offset, size);
    return (long)size;
}

static long map_library(const long *a)
{
    long address = kernel_call(SYS_mmap, a[0], a[1], PROT_READ | PROT_WRITE,
                               (a[3] & MAP_FIXED) | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!kernel_failed(address)) {
        copy_out((void *)address, (size_t)(a[1] + PAGE_BYTES - 1) & -(size_t)PAGE_BYTES,
                 (size_t)a[5]);
        kernel_call(SYS_mprotect, address, a[1], a[2]);
    }
    return address;
}

// A replay says that every directory exists, or the loader would never look there again.
static long describe(struct stat *file, bool is_library)
{
    *file = is_library ? (struct stat){.st_dev = library.device,
                                       .st_ino = library.inode,
                                       .st_mode = S_IFREG,
                                       .st_size = (off_t)library.size}
                       : (struct stat){.st_mode = S_IFDIR};
    return 0;
}

long loader_file_call(struct call *call)
{
    long *a = call->arguments;
    // The loader maps its cache too, but only a library with this flag.
    if (call->number == SYS_mmap && placement_is_wanted && !a[0] && (a[3] & MAP_DENYWRITE))
        a[0] = (long)placement_next(ZONE_LIBRARIES, (size_t)a[1]);
    if (call->number == SYS_openat) {
        const char *name = basename(pointer_argument(call, 1));
        return replaying ? open_from_tape(name) : open_and_record(call, name);
    }
    if (!replaying)
        return call_kernel(call);

    long size;
    switch (call->number) {
    case SYS_read:
        size = copy_out(pointer_argument(call, 1), (size_t)a[2], library.position);
        library.position += (size_t)size;
        return size;
    case SYS_pread64:
        return copy_out(pointer_argument(call, 1), (size_t)a[2], (size_t)a[3]);
    case SYS_lseek:
        return (long)(library.position = (size_t)a[1]);
    case SYS_mmap:
        return map_library(a);
    case SYS_stat:
    case SYS_fstat:
        return describe(pointer_argument(call, 1), call->number == SYS_fstat);
    case SYS_newfstatat:
        return describe(pointer_argument(call, 2), a[0] == LIBRARY_DESCRIPTOR);
    case SYS_close:
        return 0;
    default:
        return -ENOENT;
    }
}
