// The rows for calls about the process, its threads and children, time, and the machine.
#include "recorder/syscalls/calls.h"
#include "recorder/syscalls/clones.h"
#include "recorder/syscalls/native_code.h"
#include "recorder/syscalls/signals.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/timex.h>
#include <sys/utsname.h>
#include <time.h>

static long exit_process(struct call *call)
{
    int status = (int)call->arguments[0] & 0xff;
    tape_begin(EVENT_SYSTEM_CALL + SYS_exit_group);
    tape_expect_integer("the exit code", status);
    tape_end_with_exit(status);
    return call_kernel(call);
}

// If execve succeeds, EVENT_EXEC is the last event of the tape.
static long replace_program(struct call *call)
{
    const char *path = pointer_argument(call, 0);
    tape_begin(EVENT_EXEC);
    tape_expect_text("the program", path);
    long failure = tape_end_with_exec(path, pointer_argument(call, 1), pointer_argument(call, 2));
    tape_begin(EVENT_SYSTEM_CALL + SYS_execve);
    failure = tape_integer(failure);
    tape_end();
    return failure;
}

// A thread that is still on the tape as it exits must release the baton. Its last event lets a
// replay skip readings of an addon's clock that it did not need.
static long exit_thread(struct call *call)
{
    clone_exit();
    if (has_native_rules())
        tape_turn(EVENT_SYSTEM_CALL + SYS_exit);
    tape_yield();
    signals_take_stack_back();
    return call_outside(call);
}

// A futex wait in libc or the engine is for a lock whose contention differs between runs, so it is
// no event. An addon's is one, as it is through syscall().
static long use_futex(struct call *call)
{
    return !self.computing && call_is_from_addon(call) ? call_recorded(call)
                                                       : native_code_futex(call);
}

static void transfer_capget(const struct call *call)
{
    struct __user_cap_header_struct *header = pointer_argument(call, 0);
    // libcap offers a version that is unknown, to be told the kernel's own.
    if ((call->result == -EINVAL || !call->arguments[1]) && has_native_rules())
        header->version = (uint32_t)tape_integer(header->version);
    size_t count = header->version == _LINUX_CAPABILITY_VERSION_1 ? 1 : 2;
    if (call->result == 0 && call->arguments[1])
        tape_bytes(pointer_argument(call, 1), count * sizeof(struct __user_cap_data_struct));
}

// The struct starts with the number of bytes that the kernel has written.
static void transfer_scheduling(const struct call *call)
{
    uint32_t *attributes = pointer_argument(call, 1);
    if (call->result == 0)
        tape_bytes(attributes, tape_size(*attributes, (unsigned)call->arguments[2]));
}

static void transfer_wait(const struct call *call)
{
    if (call->result > 0 && call->arguments[1])
        tape_bytes(pointer_argument(call, 1), sizeof(int));
    if (call->result > 0 && call->arguments[3])
        tape_bytes(pointer_argument(call, 3), sizeof(struct rusage));
}

// The launcher is told the status, since only its parent can see how a killed process ended.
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
    SPECIAL(clone_start, clone, ANY),
    SPECIAL(clone_start, clone3, ANY),
    SPECIAL(clone_start, fork, ANY),
    SPECIAL(clone_start, vfork, ANY),
    SPECIAL(replace_program, execve, ANY),
    UNRECORDABLE(execveat),
    SPECIAL_WITH(wait_for_child, transfer_wait, wait4, INT, ANY, INT),
    RECORDED(waitid, INT, INT, OUT(siginfo_t), INT, OUT(struct rusage)),
    RECORDED(pidfd_open, INT),
    RECORDED(kcmp, ANY, ANY, INT),
    RECORDED(unshare, INT),
    RECORDED(setns, INT, INT),
    RECORDED(personality, INT),

    SPECIAL(use_futex, futex, ANY),
    SPECIAL(exit_thread, exit, ANY),
    EXECUTED(set_robust_list),
    RECORDED(sched_yield, ANY),
    RECORDED(sched_getaffinity, ANY, INT, FILLED(1, char)),
    RECORDED(sched_setaffinity, ANY),
    RECORDED(sched_getparam, ANY, OUT(int)),
    RECORDED(sched_setparam, ANY),
    RECORDED_WITH(transfer_scheduling, sched_getattr, ANY),
    RECORDED(sched_setattr, ANY),
    RECORDED(sched_rr_get_interval, ANY, OUT(struct timespec)),
    RECORDED(sched_getscheduler, ANY),
    RECORDED(sched_setscheduler, ANY, INT),
    RECORDED(sched_get_priority_min, INT),
    RECORDED(sched_get_priority_max, INT),
    RECORDED(getcpu, OUT(unsigned), OUT(unsigned)),
    RECORDED(getpriority, INT),
    RECORDED(setpriority, INT, ANY, INT),
    RECORDED(ioprio_get, INT),
    RECORDED(ioprio_set, INT, ANY, INT),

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
    RECORDED(capset, ANY),
    RECORDED(setuid, INT),
    RECORDED(setgid, INT),
    RECORDED(setreuid, INT, INT),
    RECORDED(setregid, INT, INT),
    RECORDED(setresuid, INT, INT, INT),
    RECORDED(setresgid, INT, INT, INT),
    RECORDED(setfsuid, INT),
    RECORDED(setfsgid, INT),
    RECORDED(setgroups, INT),
    RECORDED(getrlimit, INT, OUT(struct rlimit)),
    RECORDED(setrlimit, INT),
    RECORDED(prlimit64, ANY, INT, ANY, OUT(struct rlimit)),
    RECORDED(getrusage, INT, OUT(struct rusage)),
    RECORDED(times, OUT(struct tms)),
    RECORDED(uname, OUT(struct utsname)),
    RECORDED(sethostname, ANY),
    RECORDED(setdomainname, ANY),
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
    RECORDED(timer_create, ANY, ANY, OUT(int)),
    RECORDED(timer_settime, INT, INT, ANY, OUT(struct itimerspec)),
    RECORDED(timer_gettime, INT, OUT(struct itimerspec)),
    RECORDED(timer_getoverrun, INT),
    RECORDED(timer_delete, INT),
    RECORDED(adjtimex, OUT(struct timex)),
    RECORDED(clock_adjtime, ANY, OUT(struct timex)),
    RECORDED(clock_settime, ANY),
    RECORDED(settimeofday, ANY),

    // These write where the table cannot say, or change what the agent relies on.
    UNRECORDABLE(ptrace),
    UNRECORDABLE(seccomp),
    UNRECORDABLE(bpf),
    UNRECORDABLE(perf_event_open),
    UNRECORDABLE(keyctl),
    UNRECORDABLE(add_key),
    UNRECORDABLE(request_key),
    UNRECORDABLE(syslog),
    UNRECORDABLE(quotactl),
    UNRECORDABLE(modify_ldt),
    UNRECORDABLE(rseq),
    UNRECORDABLE(set_tid_address),
    UNRECORDABLE(get_robust_list),
    UNRECORDABLE(futex_waitv),
    UNRECORDABLE(futex_wait),
    UNRECORDABLE(futex_wake),
    UNRECORDABLE(futex_requeue),
};
CALL_TABLE(process_calls, rows);
