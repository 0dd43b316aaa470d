// Calls on files, pipes and terminals, and the waits for them.
#include "recorder/boundary/calls.h"
#include "recorder/boundary/modules.h"

#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/vfs.h>

typedef int descriptor_pair[2];

enum { KERNEL_TERMIOS_SIZE = 36, UNKNOWN_SIZE = -1 };

THREAD_LOCAL struct pointer_pipe pointer_pipe;
THREAD_LOCAL int last_descriptor_read;

void note_descriptor_read(const struct call *call)
{
    last_descriptor_read = (int)call->arguments[0];
}

static void after_read(const struct call *call)
{
    note_descriptor_read(call);
    if (pointer_pipe.translate && pointer_pipe.descriptor == (int)call->arguments[0] &&
        call->result > 0)
        pointer_pipe.translate(pointer_pipe.context, pointer_argument(call, 1),
                               (size_t)call->result);
}

// A descriptor can become one of the command's outputs by being opened or copied. One that is
// received was closed first.
static void after_opening(const struct call *call)
{
    tape_descriptor_changed(call->result);
}

// How many bytes an ioctl writes. The oldest requests do not encode that in their number.
static long ioctl_output_size(unsigned request)
{
    switch (request) {
    case TCGETS:
        return KERNEL_TERMIOS_SIZE;
    case TIOCGWINSZ:
        return sizeof(struct winsize);
    case FIONREAD:
    case TIOCOUTQ:
    case TIOCGPGRP:
    case TIOCGSID:
    case TIOCMGET:
        return sizeof(int);
    case SIOCGIFNAME:
    case SIOCGIFINDEX:
    case SIOCGIFFLAGS:
    case SIOCGIFADDR:
    case SIOCGIFHWADDR:
    case SIOCGIFMTU:
    case SIOCGIFNETMASK:
    case SIOCGIFBRDADDR:
    case SIOCGIFDSTADDR:
        return sizeof(struct ifreq);
    case TCSETS:
    case TCSETSW:
    case TCSETSF:
    case TCFLSH:
    case TCSBRK:
    case TIOCSWINSZ:
    case TIOCSPGRP:
    case TIOCSCTTY:
    case TIOCNOTTY:
    case FIONBIO:
    case FIOCLEX:
    case FIONCLEX:
        return 0;
    default:
        if (_IOC_DIR(request) == _IOC_NONE)
            return UNKNOWN_SIZE;
        return _IOC_DIR(request) & _IOC_READ ? _IOC_SIZE(request) : 0;
    }
}

// Without a buffer it only learns the size.
static void transfer_interfaces(struct ifconf *list)
{
    int room = list->ifc_buf && replaying ? list->ifc_len : INT32_MAX;
    list->ifc_len = (int)tape_size((size_t)list->ifc_len, (size_t)room);
    if (list->ifc_buf)
        tape_bytes(list->ifc_buf, (size_t)list->ifc_len);
}

static void transfer_ioctl(const struct call *call)
{
    unsigned request = (unsigned)call->arguments[1];
    long size = call->result < 0 ? 0 : ioctl_output_size(request);
    if (size && request == SIOCGIFCONF)
        transfer_interfaces(pointer_argument(call, 2));
    else if (size == UNKNOWN_SIZE)
        tape_abandon("it made ioctl %#x, which reprise cannot record", request);
    else if (size)
        tape_bytes(pointer_argument(call, 2), (size_t)size);
}

static void transfer_fcntl(const struct call *call)
{
    int command = (int)call->arguments[1];
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
        after_opening(call);
    if (call->result >= 0 && (command == F_GETLK || command == F_OFD_GETLK))
        tape_bytes(pointer_argument(call, 2), sizeof(struct flock));
}

static void transfer_select(const struct call *call)
{
    size_t words = ((size_t)(unsigned)call->arguments[0] + NFDBITS - 1) / NFDBITS;
    for (int set = 1; set <= 3 && call->result >= 0; set++)
        if (call->arguments[set])
            tape_bytes(pointer_argument(call, set), words * sizeof(fd_mask));
}

// malloc looks at this file once, at a moment that depends on the collector. It is known by the
// path being libc's own constant, and without the file it assumes the kernel's default.
static long open_unless_for_malloc(struct call *call)
{
    const char *path = pointer_argument(call, 1);
    if (path && strcmp(path, "/proc/sys/vm/overcommit_memory") == 0 && belongs_to_libc(path))
        return -ENOENT;
    return call_recorded(call);
}

static void after_closing(const struct call *call)
{
    tape_descriptor_changed((int)call->arguments[0]);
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
    RECORDED(lseek, INT, LONG, INT),

    RECORDED_WITH(after_opening, open, TEXT, INT),
    SPECIAL_WITH(open_unless_for_malloc, after_opening, openat, INT, TEXT, INT),
    RECORDED_WITH(after_opening, openat2, INT, TEXT),
    RECORDED_WITH(after_opening, creat, TEXT),
    RECORDED(memfd_create, TEXT, INT),
    RECORDED_WITH(after_closing, close, INT),
    RECORDED_WITH(after_closing_many, close_range, INT, INT, INT),
    RECORDED_WITH(after_opening, dup, INT),
    RECORDED_WITH(after_opening, dup2, INT, INT),
    RECORDED_WITH(after_opening, dup3, INT, INT, INT),
    RECORDED(pipe, OUT(descriptor_pair)),
    RECORDED(pipe2, OUT(descriptor_pair), INT),
    RECORDED_WITH(transfer_fcntl, fcntl, INT, INT),
    RECORDED_WITH(transfer_ioctl, ioctl, INT, INT),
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

    RECORDED(stat, TEXT, OUT(struct stat)),
    RECORDED(lstat, TEXT, OUT(struct stat)),
    RECORDED(fstat, INT, OUT(struct stat)),
    RECORDED(newfstatat, INT, TEXT, OUT(struct stat), INT),
    RECORDED(statx, INT, TEXT, INT, INT, OUT(struct statx)),
    RECORDED(statfs, TEXT, OUT(struct statfs)),
    RECORDED(fstatfs, INT, OUT(struct statfs)),
    RECORDED(access, TEXT, INT),
    RECORDED(faccessat, INT, TEXT, INT),
    RECORDED(faccessat2, INT, TEXT, INT, INT),
    RECORDED(readlink, TEXT, FILLED(2, char)),
    RECORDED(readlinkat, INT, TEXT, FILLED(3, char)),
    RECORDED(getdents64, INT, FILLED(2, char)),
    RECORDED(getxattr, TEXT, TEXT, FILLED(3, char)),
    RECORDED(lgetxattr, TEXT, TEXT, FILLED(3, char)),
    RECORDED(fgetxattr, INT, TEXT, FILLED(3, char)),
    RECORDED(listxattr, TEXT, FILLED(2, char)),
    RECORDED(llistxattr, TEXT, FILLED(2, char)),
    RECORDED(flistxattr, INT, FILLED(2, char)),
    RECORDED(setxattr, TEXT, TEXT),
    RECORDED(lsetxattr, TEXT, TEXT),
    RECORDED(fsetxattr, INT, TEXT),
    RECORDED(removexattr, TEXT, TEXT),
    RECORDED(lremovexattr, TEXT, TEXT),
    RECORDED(fremovexattr, INT, TEXT),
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
    RECORDED(chown, TEXT, INT, INT),
    RECORDED(lchown, TEXT, INT, INT),
    RECORDED(fchown, INT, INT, INT),
    RECORDED(fchownat, INT, TEXT, INT, INT),
    RECORDED(utimes, TEXT),
    RECORDED(utimensat, INT, TEXT),

    // Timeouts are not checked: a handle that the collector closes shortens one, to no effect.
    RECORDED(epoll_create, ANY),
    RECORDED(epoll_create1, INT),
    RECORDED(epoll_ctl, INT, INT, INT),
    RECORDED(epoll_wait, INT, FILLED(2, struct epoll_event)),
    RECORDED(epoll_pwait, INT, FILLED(2, struct epoll_event)),
    RECORDED(poll, OUT_ARRAY(1, struct pollfd), INT),
    RECORDED(ppoll, OUT_ARRAY(1, struct pollfd), INT),
    RECORDED_WITH(transfer_select, select, INT),
    RECORDED_WITH(transfer_select, pselect6, INT),
    RECORDED(eventfd2, INT, INT),
    RECORDED(timerfd_create, INT, INT),
    RECORDED(timerfd_settime, INT, INT, ANY, OUT(struct itimerspec)),
    RECORDED(inotify_init, ANY),
    RECORDED(inotify_init1, INT),
    RECORDED(inotify_add_watch, INT, TEXT, INT),
    RECORDED(inotify_rm_watch, INT, INT),

    REFUSED(io_uring_setup),
    REFUSED(io_setup),
};
CALL_TABLE(file_calls, rows);
