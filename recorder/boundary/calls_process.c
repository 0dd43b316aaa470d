// Calls about the process, its threads and children, time, and the machine.
#include "recorder/boundary/calls.h"

#include <linux/capability.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/utsname.h>
#include <time.h>

enum { THREAD_NAME_SIZE = 16 };

static long exit_process(struct call *call)
{
    int status = (int)call->arguments[0] & 0xff;
    tape_begin(EVENT_SYSTEM_CALL + SYS_exit_group);
    tape_expect_integer("the exit code", status);
    tape_end_with_exit(status);
    return call_kernel(call);
}

// Threads and children that come through libc are dealt with there, and never get here.
static long start_unseen(struct call *call)
{
    tape_abandon("it called %s directly, which reprise cannot record",
                 event_kind_name(EVENT_SYSTEM_CALL + call->number));
    return call_untrapped(call);
}

static void transfer_capget(const struct call *call)
{
    const struct __user_cap_header_struct *header = pointer_argument(call, 0);
    size_t count = header->version == _LINUX_CAPABILITY_VERSION_1 ? 1 : 2;
    if (call->result == 0 && call->arguments[1])
        tape_bytes(pointer_argument(call, 1), count * sizeof(struct __user_cap_data_struct));
}

static void transfer_prctl(const struct call *call)
{
    int option = (int)call->arguments[0];
    if (call->result == 0 && option == PR_GET_NAME)
        tape_bytes(pointer_argument(call, 1), THREAD_NAME_SIZE);
    if (call->result == 0 && (option == PR_GET_PDEATHSIG || option == PR_GET_CHILD_SUBREAPER))
        tape_bytes(pointer_argument(call, 1), sizeof(int));
}

// Naming a mapping is part of making one, which is off the tape.
static long control_process(struct call *call)
{
    return call->arguments[0] == PR_SET_VMA ? call_outside(call) : call_recorded(call);
}

static void transfer_wait(const struct call *call)
{
    if (call->result > 0 && call->arguments[1])
        tape_bytes(pointer_argument(call, 1), sizeof(int));
    if (call->result > 0 && call->arguments[3])
        tape_bytes(pointer_argument(call, 3), sizeof(struct rusage));
}

// Only its parent can see how a killed process ended.
static long wait_for_child(struct call *call)
{
    long child = call_recorded(call);
    if (child > 0 && call->arguments[1])
        tape_child_ended((int)child, *(int *)pointer_argument(call, 1));
    return child;
}

// Process and thread ids are not checked, since libc caches the real ones.
static const struct call_row rows[] = {
    SPECIAL(exit_process, exit_group, ANY),
    SPECIAL(start_unseen, clone, ANY),
    SPECIAL(start_unseen, fork, ANY),
    SPECIAL(start_unseen, vfork, ANY),
    SPECIAL(start_unseen, execve, ANY),
    SPECIAL(start_unseen, execveat, ANY),
    REFUSED(clone3),
    SPECIAL_WITH(wait_for_child, transfer_wait, wait4, INT, ANY, INT),
    RECORDED(waitid, INT, INT, OUT(siginfo_t), INT, OUT(struct rusage)),
    RECORDED(pidfd_open, INT),

    // A wait here is for a lock inside libc or the engine, whose contention differs between runs.
    EXECUTED(futex),
    EXECUTED(exit),
    EXECUTED(set_robust_list),
    RECORDED(sched_yield, ANY),
    RECORDED(sched_getaffinity, ANY, INT, FILLED(1, char)),
    RECORDED(sched_setaffinity, ANY),
    RECORDED(sched_getparam, ANY, OUT(int)),
    RECORDED(sched_getscheduler, ANY),
    RECORDED(sched_setscheduler, ANY, INT),
    RECORDED(sched_get_priority_min, INT),
    RECORDED(sched_get_priority_max, INT),
    RECORDED(getcpu, OUT(unsigned), OUT(unsigned)),
    RECORDED(getpriority, INT),
    RECORDED(setpriority, INT, ANY, INT),

    RECORDED(getpid, ANY),
    RECORDED(getppid, ANY),
    RECORDED(gettid, ANY),
    RECORDED(getpgrp, ANY),
    RECORDED(getpgid, INT),
    RECORDED(setpgid, INT, INT),
    RECORDED(getsid, INT),
    RECORDED(setsid, ANY),
    RECORDED(getuid, ANY),
    RECORDED(geteuid, ANY),
    RECORDED(getgid, ANY),
    RECORDED(getegid, ANY),
    RECORDED(getresuid, OUT(uid_t), OUT(uid_t), OUT(uid_t)),
    RECORDED(getresgid, OUT(gid_t), OUT(gid_t), OUT(gid_t)),
    RECORDED(getgroups, INT, FILLED(0, gid_t)),
    RECORDED_WITH(transfer_capget, capget, ANY),
    SPECIAL_WITH(control_process, transfer_prctl, prctl, INT),
    RECORDED(getrlimit, INT, OUT(struct rlimit)),
    RECORDED(setrlimit, INT),
    RECORDED(prlimit64, ANY, INT, ANY, OUT(struct rlimit)),
    RECORDED(getrusage, INT, OUT(struct rusage)),
    RECORDED(times, OUT(struct tms)),
    RECORDED(uname, OUT(struct utsname)),
    RECORDED(sysinfo, OUT(struct sysinfo)),
    RECORDED(getrandom, FILLED(1, char), LONG),

    RECORDED(clock_gettime, ANY, OUT(struct timespec)),
    RECORDED(clock_getres, ANY, OUT(struct timespec)),
    RECORDED(gettimeofday, OUT(struct timeval), OUT(struct timezone)),
    RECORDED(time, OUT(time_t)),
    RECORDED(nanosleep, ANY, OUT_ALWAYS(struct timespec)),
    RECORDED(clock_nanosleep, INT, INT, ANY, OUT_ALWAYS(struct timespec)),
    RECORDED(alarm, INT),
    RECORDED(setitimer, INT, ANY, OUT(struct itimerval)),
    RECORDED(getitimer, INT, OUT(struct itimerval)),
};
CALL_TABLE(process_calls, rows);
