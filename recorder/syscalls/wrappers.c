#include "recorder/syscalls/wrappers.h"

#include "recorder/syscalls/calls.h"
#include "recorder/syscalls/imports.h"
#include "recorder/syscalls/modules.h"

#include <fcntl.h>
#include <stdlib.h>

// Each passes its arguments to the kernel as they are.
// clang-format off
#define PLAIN_WRAPPERS(X) \
    X(read, read) X(readv, readv) X(pread64, pread64) \
    X(write, write) X(writev, writev) X(pwrite64, pwrite64) \
    X(close, close) X(lseek64, lseek) X(access, access) X(readlink, readlink) X(ioctl, ioctl) \
    X(mkdir, mkdir) X(rmdir, rmdir) X(unlink, unlink) X(rename, rename) \
    X(epoll_wait, epoll_wait) X(epoll_ctl, epoll_ctl) X(getpid, getpid) \
    X(socket, socket) X(bind, bind) X(listen, listen) X(connect, connect) X(accept4, accept4) \
    X(shutdown, shutdown) X(recvfrom, recvfrom) X(sendto, sendto) \
    X(recvmsg, recvmsg) X(sendmsg, sendmsg) \
    X(getsockname, getsockname) X(getpeername, getpeername) \
    X(getsockopt, getsockopt) X(setsockopt, setsockopt) \
    X(mmap64, mmap) X(munmap, munmap) X(mprotect, mprotect) X(madvise, madvise)
// clang-format on

#define X(name, number)                                                                            \
    static long wrap_##name(long a, long b, long c, long d, long e, long f)                        \
    {                                                                                              \
        return call_directly(&(struct call){SYS_##number, {a, b, c, d, e, f}});                    \
    }
PLAIN_WRAPPERS(X)
#undef X

static long wrap_open64(long path, long flags, long mode)
{
    return call_directly(
        &(struct call){.number = SYS_openat, .arguments = {AT_FDCWD, path, flags, mode}});
}

static long wrap_recv(long socket, long data, long size, long flags)
{
    return wrap_recvfrom(socket, data, size, flags, 0, 0);
}

static long wrap_send(long socket, long data, long size, long flags)
{
    return wrap_sendto(socket, data, size, flags, 0, 0);
}

static long wrap_epoll_pwait(long poller, long events, long most, long timeout, long mask)
{
    return call_directly(
        &(struct call){.number = SYS_epoll_pwait,
                       .arguments = {poller, events, most, timeout, mask, sizeof(uint64_t)}});
}

static const struct import wrappers[] = {
#define X(name, number) {#name, wrap_##name},
    PLAIN_WRAPPERS(X) X(open64, ) X(recv, ) X(send, ) X(epoll_pwait, )
#undef X
};

// Another library may stand in front of libc, and must still be called.
void *wrappers_find(const char *name)
{
    void *wrapper = imports_find(wrappers, COUNT_OF(wrappers), name);
    return wrapper && !getenv("LD_PRELOAD") && modules_libc_function(name) ? wrapper : NULL;
}
