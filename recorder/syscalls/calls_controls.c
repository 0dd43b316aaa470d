// The rows for ioctl, fcntl and prctl, whose arguments depend on the request.
#include "recorder/syscalls/calls.h"
#include "recorder/syscalls/vdso.h"

#include <asm/prctl.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/time.h>

#ifndef PR_GET_AUXV
#define PR_GET_AUXV 0x41555856
#endif

enum { KERNEL_TERMIOS_SIZE = 36, THREAD_NAME_SIZE = 16, UNKNOWN_SIZE = -1 };

// The requests of arch_prctl about the processor's larger registers, from Linux 5.16.
enum { GET_SUPPORTED_STATE = 0x1021, GET_PERMITTED_STATE, REQUEST_STATE };

// How many bytes an ioctl writes. The oldest requests do not encode that in their number.
static long ioctl_output_size(unsigned request)
{
    switch (request) {
    case TCGETS:
    case TIOCGLCKTRMIOS:
        return KERNEL_TERMIOS_SIZE;
    case TIOCGWINSZ:
        return sizeof(struct winsize);
    case FS_IOC_GETFLAGS: // their numbers say long
    case FS_IOC_GETVERSION:
        return has_native_rules() ? sizeof(int) : sizeof(long);
    case FIONREAD:
    case FIGETBSZ:
    case FIOGETOWN:
    case BLKSSZGET:
    case TIOCOUTQ:
    case TIOCGPGRP:
    case TIOCGSID:
    case TIOCGETD:
    case TIOCGSOFTCAR:
    case TIOCMGET:
    case SIOCATMARK:
    case SIOCGPGRP:
    case SIOCOUTQNSD:
        return sizeof(int);
    case FIOQSIZE:
        return sizeof(off_t);
    case SIOCGSTAMP:
    case SIOCGSTAMPNS:
        return sizeof(struct timeval);
    case SIOCGIFNAME:
    case SIOCGIFINDEX:
    case SIOCGIFFLAGS:
    case SIOCGIFADDR:
    case SIOCGIFHWADDR:
    case SIOCGIFMTU:
    case SIOCGIFMETRIC:
    case SIOCGIFTXQLEN:
    case SIOCGIFNETMASK:
    case SIOCGIFBRDADDR:
    case SIOCGIFDSTADDR:
        return sizeof(struct ifreq);
    case TCSETS:
    case TCSETSW:
    case TCSETSF:
    case TCFLSH:
    case TCSBRK:
    case TCSBRKP:
    case TCXONC:
    case TIOCSBRK:
    case TIOCCBRK:
    case TIOCSWINSZ:
    case TIOCSPGRP:
    case TIOCSCTTY:
    case TIOCNOTTY:
    case TIOCEXCL:
    case TIOCNXCL:
    case TIOCMSET:
    case TIOCMBIS:
    case TIOCMBIC:
    case TIOCMIWAIT:
    case TIOCPKT:
    case TIOCSTI:
    case TIOCSETD:
    case TIOCSSOFTCAR:
    case TIOCGPTPEER:
    case FIONBIO:
    case FIOASYNC:
    case FIOSETOWN:
    case FIOCLEX:
    case FIONCLEX:
    case SIOCSPGRP:
        return 0;
    default:
        if (_IOC_DIR(request) == _IOC_NONE)
            return UNKNOWN_SIZE;
        return _IOC_DIR(request) & _IOC_READ ? _IOC_SIZE(request) : 0;
    }
}

// A caller that passes no buffer gets only the size.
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
    if (call->result < 0)
        return;
    long size = ioctl_output_size(request);
    if (request == SIOCGIFCONF)
        transfer_interfaces(pointer_argument(call, 2));
    else if (size == UNKNOWN_SIZE)
        tape_abandon("it made ioctl %#x, which reprise cannot record", request);
    else if (size)
        tape_bytes(pointer_argument(call, 2), (size_t)size);

    if (request == TIOCGPTPEER)
        tape_descriptor_changed(call->result);
    // A struct that the kernel both reads and writes often points to more memory that it fills.
    if (_IOC_DIR(request) == (_IOC_READ | _IOC_WRITE))
        tape_warn_soon(WARN_OF_IOCTL);
}

static size_t fcntl_output_size(int command)
{
    switch (command) {
    case F_GETLK:
    case F_OFD_GETLK:
        return sizeof(struct flock);
    case F_GETOWN_EX:
        return has_native_rules() ? sizeof(struct f_owner_ex) : 0;
    case F_GET_RW_HINT:
        return has_native_rules() ? sizeof(uint64_t) : 0;
    default:
        return 0;
    }
}

static void transfer_fcntl(const struct call *call)
{
    int command = (int)call->arguments[1];
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
        tape_descriptor_changed(call->result);
    if (call->result >= 0 && fcntl_output_size(command))
        tape_bytes(pointer_argument(call, 2), fcntl_output_size(command));
}

static size_t prctl_output_size(const struct call *call)
{
    switch ((int)call->arguments[0]) {
    case PR_GET_NAME:
        return THREAD_NAME_SIZE;
    case PR_GET_PDEATHSIG:
    case PR_GET_CHILD_SUBREAPER:
        return sizeof(int);
    case PR_GET_TSC:
        return has_native_rules() ? sizeof(int) : 0;
    case PR_GET_AUXV: // the result is the size of the whole
        return has_native_rules() ? MIN((size_t)call->result, (size_t)call->arguments[2]) : 0;
    default:
        return 0;
    }
}

static void transfer_prctl(const struct call *call)
{
    size_t size = call->result < 0 ? 0 : prctl_output_size(call);
    if (size)
        tape_bytes(pointer_argument(call, 1), size);
    if (size && (int)call->arguments[0] == PR_GET_AUXV)
        vdso_hide_in(pointer_argument(call, 1), size);
}

static long control_process(struct call *call)
{
    switch ((int)call->arguments[0]) {
    case PR_SET_VMA: // naming a mapping is part of making one, which is off the tape
        return call_outside(call);
    case PR_SET_SYSCALL_USER_DISPATCH:
    case PR_GET_TID_ADDRESS:
        return has_native_rules() ? call_unrecordable(call) : call_recorded(call);
    default:
        return call_recorded(call);
    }
}

static void transfer_processor_state(const struct call *call)
{
    if (call->result == 0 && call->arguments[0] != REQUEST_STATE)
        tape_bytes(pointer_argument(call, 1), sizeof(uint64_t));
}

static long control_processor(struct call *call)
{
    switch (call->arguments[0]) {
    case ARCH_GET_FS:
    case ARCH_GET_GS:
    case ARCH_GET_CPUID:
        return call_kernel(call);
    case REQUEST_STATE:
        if (replaying) // the program is about to use those registers
            call_kernel(call);
        return call_recorded(call);
    case GET_SUPPORTED_STATE:
    case GET_PERMITTED_STATE:
        return call_recorded(call);
    default:
        return call_unrecordable(call);
    }
}

static const struct call_row rows[] = {
    RECORDED_WITH(transfer_fcntl, fcntl, INT, INT),
    RECORDED_WITH(transfer_ioctl, ioctl, INT, INT),
    SPECIAL_WITH(control_process, transfer_prctl, prctl, INT),
    SPECIAL_WITH(control_processor, transfer_processor_state, arch_prctl, INT),
};
CALL_TABLE(control_calls, rows);
