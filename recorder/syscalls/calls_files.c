// The rows for calls on files and pipes.
#include "recorder/syscalls/calls.h"
#include "recorder/syscalls/modules.h"
#include "recorder/syscalls/vdso.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

typedef int descriptor_pair[2];
typedef uint64_t cache_statistics[5];

THREAD_LOCAL struct pointer_pipe pointer_pipe;
THREAD_LOCAL int last_descriptor_read;

// The descriptor through which an addon reads the auxiliary vector, or a negative number.
static THREAD_LOCAL long vector_descriptor = -1;

void note_descriptor_read(const struct call *call)
{
    last_descriptor_read = (int)call->arguments[0];
}

static void after_read(const struct call *call)
{
    note_descriptor_read(call);
    if (call->result > 0 && (int)call->arguments[0] == vector_descriptor)
        vdso_hide_in(pointer_argument(call, 1), (size_t)call->result);
    if (pointer_pipe.translate && pointer_pipe.descriptor == (int)call->arguments[0] &&
        call->result > 0)
        pointer_pipe.translate(pointer_pipe.context, pointer_argument(call, 1),
                               (size_t)call->result);
}

// Opening or copying a descriptor may make it one of the command's outputs. One that arrives over a
// socket needs no hook, since its number was closed before.
static void after_opening(const struct call *call)
{
    tape_descriptor_changed(call->result);
}

static void after_opening_path(const struct call *call)
{
    after_opening(call);
    const char *path = pointer_argument(call, call->number == SYS_open ? 0 : 1);
    if (call_is_from_addon(call) && strcmp(path, "/proc/self/auxv") == 0)
        vector_descriptor = call->result;
}

// libc reads nsswitch.conf for each lookup, so this finds lookups that are not recorded whole.
// Those may not replay, because the ones that run outside leave libc's caches fuller than in a
// replay.
static void notice_lookup(const struct call *call)
{
    const char *path = pointer_argument(call, call->number == SYS_stat ? 0 : 1);
    if (path && strcmp(path, "/etc/nsswitch.conf") == 0 && modules_in_libc(path))
        tape_warn_soon(WARN_OF_LOOKUP);
}

static void after_openat(const struct call *call)
{
    after_opening_path(call);
    notice_lookup(call);
}

// A handle that does not fit is refused, but its size is still written.
static void transfer_handle(const struct call *call)
{
    struct file_handle *handle = pointer_argument(call, 2);
    if (call->result < 0 && call->result != -EOVERFLOW)
        return;
    size_t size = tape_size(call->result < 0 ? 0 : handle->handle_bytes, handle->handle_bytes);
    tape_bytes(handle, sizeof *handle + size);
    enum { WITH_LONG_MOUNT_ID = 1 }; // AT_HANDLE_MNT_ID_UNIQUE, from Linux 6.12
    tape_bytes(pointer_argument(call, 3),
               call->arguments[4] & WITH_LONG_MOUNT_ID ? sizeof(uint64_t) : sizeof(int));
}

// Older tapes refused io_setup, but not all of its users cope with that, so now it stops the
// recording.
static long start_asynchronous_io(struct call *call)
{
    return has_native_rules() ? call_unrecordable(call) : call_refused(call);
}

// malloc reads this file once, at a moment that depends on the collector, so the call must make no
// event. It is recognised by the path being libc's own constant. Without the file, malloc assumes
// the kernel's default.
static long open_unless_for_malloc(struct call *call)
{
    const char *path = pointer_argument(call, 1);
    if (path && strcmp(path, "/proc/sys/vm/overcommit_memory") == 0 && modules_in_libc(path))
        return -ENOENT;
    return call_recorded(call);
}

static void after_closing(const struct call *call)
{
    tape_descriptor_changed((int)call->arguments[0]);
    if ((int)call->arguments[0] == vector_descriptor)
        vector_descriptor = -1;
}

static void after_closing_many(const struct call *call)
{
    for (unsigned each = (unsigned)call->arguments[0];
         each <= (unsigned)call->arguments[1] && each < DESCRIPTORS_REMEMBERED; each++)
        tape_descriptor_changed(each);
}

static const struct call_row rows[] = {
    RECORDED_WITH(after_read, read, INT, FILLED(2, char), LONG),
    RECORDED(pread64, INT, FILLED(2, char), LONG, LONG),
    RECORDED(readv, INT, FILLED_VECTOR(2), INT),
    RECORDED(preadv, INT, FILLED_VECTOR(2), INT, LONG),
    RECORDED(preadv2, INT, FILLED_VECTOR(2), INT, LONG),
    RECORDED(write, INT, SENT(2)),
    RECORDED(pwrite64, INT, SENT(2), ANY, LONG),
    RECORDED(writev, INT, SENT_VECTOR(2)),
    RECORDED(pwritev, INT, SENT_VECTOR(2), ANY, LONG),
    RECORDED(pwritev2, INT, SENT_VECTOR(2), ANY, LONG),
    RECORDED(sendfile, INT, INT, OUT(off_t), LONG),
    RECORDED(copy_file_range, INT, OUT(off_t), INT, OUT(off_t), LONG),
    RECORDED(splice, INT, OUT(off_t), INT, OUT(off_t), LONG),
    RECORDED(tee, INT, INT, LONG),
    UNRECORDABLE(vmsplice),
    RECORDED(lseek, INT, LONG, INT),

    RECORDED_WITH(after_opening_path, open, TEXT, INT),
    SPECIAL_WITH(open_unless_for_malloc, after_openat, openat, INT, TEXT, INT),
    RECORDED_WITH(after_opening, openat2, INT, TEXT),
    RECORDED_WITH(after_opening, creat, TEXT),
    RECORDED_WITH(transfer_handle, name_to_handle_at, INT, TEXT),
    RECORDED_WITH(after_opening, open_by_handle_at, INT),
    RECORDED_WITH(after_opening, pidfd_getfd, INT, INT),
    RECORDED(memfd_create, TEXT, INT),
    RECORDED_WITH(after_closing, close, INT),
    RECORDED_WITH(after_closing_many, close_range, INT, INT, INT),
    RECORDED_WITH(after_opening, dup, INT),
    RECORDED_WITH(after_opening, dup2, INT, INT),
    RECORDED_WITH(after_opening, dup3, INT, INT, INT),
    RECORDED(pipe, OUT(descriptor_pair)),
    RECORDED(pipe2, OUT(descriptor_pair), INT),
    RECORDED(flock, INT, INT),
    RECORDED(fsync, INT),
    RECORDED(fdatasync, INT),
    RECORDED(sync, ANY),
    RECORDED(syncfs, INT),
    RECORDED(sync_file_range, INT),
    RECORDED(fadvise64, INT),
    RECORDED(readahead, INT),
    RECORDED(fallocate, INT, INT, LONG, LONG),
    RECORDED(truncate, TEXT, LONG),
    RECORDED(ftruncate, INT, LONG),

    RECORDED_WITH(notice_lookup, stat, TEXT, OUT(struct stat)),
    RECORDED(lstat, TEXT, OUT(struct stat)),
    RECORDED(fstat, INT, OUT(struct stat)),
    RECORDED_WITH(notice_lookup, newfstatat, INT, TEXT, OUT(struct stat), INT),
    RECORDED(statx, INT, TEXT, INT, INT, OUT(struct statx)),
    RECORDED(statfs, TEXT, OUT(struct statfs)),
    RECORDED(fstatfs, INT, OUT(struct statfs)),
    RECORDED(cachestat, INT, ANY, OUT(cache_statistics)),
    RECORDED(listmount, ANY, FILLED(2, uint64_t)),
    RECORDED(access, TEXT, INT),
    RECORDED(faccessat, INT, TEXT, INT),
    RECORDED(faccessat2, INT, TEXT, INT, INT),
    RECORDED(readlink, TEXT, FILLED(2, char)),
    RECORDED(readlinkat, INT, TEXT, FILLED(3, char)),
    RECORDED(getdents, INT, FILLED(2, char)),
    RECORDED(getdents64, INT, FILLED(2, char)),
    RECORDED(getxattr, TEXT, TEXT, FILLED(3, char)),
    RECORDED(lgetxattr, TEXT, TEXT, FILLED(3, char)),
    RECORDED(fgetxattr, INT, TEXT, FILLED(3, char)),
    RECORDED(listxattr, TEXT, FILLED(2, char)),
    RECORDED(llistxattr, TEXT, FILLED(2, char)),
    RECORDED(flistxattr, INT, FILLED(2, char)),
    RECORDED(listxattrat, INT, TEXT, INT, FILLED(4, char)),
    RECORDED(setxattr, TEXT, TEXT),
    RECORDED(lsetxattr, TEXT, TEXT),
    RECORDED(fsetxattr, INT, TEXT),
    RECORDED(setxattrat, INT, TEXT, INT, TEXT),
    RECORDED(removexattr, TEXT, TEXT),
    RECORDED(lremovexattr, TEXT, TEXT),
    RECORDED(fremovexattr, INT, TEXT),
    RECORDED(removexattrat, INT, TEXT, INT, TEXT),
    RECORDED(getcwd, FILLED(1, char)),
    RECORDED(chdir, TEXT),
    RECORDED(fchdir, INT),
    RECORDED(umask, INT),

    RECORDED(mkdir, TEXT, INT),
    RECORDED(mkdirat, INT, TEXT, INT),
    RECORDED(mknod, TEXT, INT),
    RECORDED(mknodat, INT, TEXT, INT),
    RECORDED(rmdir, TEXT),
    RECORDED(unlink, TEXT),
    RECORDED(unlinkat, INT, TEXT, INT),
    RECORDED(rename, TEXT, TEXT),
    RECORDED(renameat, INT, TEXT, INT, TEXT),
    RECORDED(renameat2, INT, TEXT, INT, TEXT, INT),
    RECORDED(link, TEXT, TEXT),
    RECORDED(linkat, INT, TEXT, INT, TEXT, INT),
    RECORDED(symlink, TEXT, TEXT),
    RECORDED(symlinkat, TEXT, INT, TEXT),
    RECORDED(chmod, TEXT, INT),
    RECORDED(fchmod, INT, INT),
    RECORDED(fchmodat, INT, TEXT, INT),
    RECORDED(fchmodat2, INT, TEXT, INT, INT),
    RECORDED(chown, TEXT, INT, INT),
    RECORDED(lchown, TEXT, INT, INT),
    RECORDED(fchown, INT, INT, INT),
    RECORDED(fchownat, INT, TEXT, INT, INT),
    RECORDED(utime, TEXT),
    RECORDED(utimes, TEXT),
    RECORDED(futimesat, INT, TEXT),
    RECORDED(utimensat, INT, TEXT),

    RECORDED(chroot, TEXT),
    RECORDED(pivot_root, TEXT, TEXT),
    RECORDED(mount, ANY, TEXT),
    RECORDED(mount_setattr, INT, TEXT),
    RECORDED(umount2, TEXT, INT),
    RECORDED(landlock_create_ruleset, ANY),
    RECORDED(landlock_add_rule, INT, INT),
    RECORDED(landlock_restrict_self, INT),

    REFUSED(io_uring_setup),
    SPECIAL(start_asynchronous_io, io_setup, ANY),
};
CALL_TABLE(file_calls, rows);
