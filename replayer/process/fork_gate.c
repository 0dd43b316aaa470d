#include "replayer/process/fork_gate.h"

#include "replayer/process/usage.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

// The sandbox's own filter refuses other architectures, and every other way to fork.
int fork_gate_install(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return -1;
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                        &(struct sock_fprog){.len = COUNT_OF(filter), .filter = filter});
}

// Counting is slow, so it is put off until there have been enough forks to reach the limit.
static bool has_room(struct fork_gate *gate)
{
    if (!gate->most_members || gate->most_members >= MOST_PROCESSES) {
        pid_list members = usage_list_group(gate->group);
        gate->most_members = members.count;
        free(members.items);
    }
    return gate->most_members++ < MOST_PROCESSES;
}

void fork_gate_answer(struct fork_gate *gate, int listener)
{
    struct seccomp_notif request = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0)
        return; // The process has died, or got a signal, since it asked.
    struct seccomp_notif_resp response = {.id = request.id,
                                          .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    bool is_unasked = memory_monitor_is_quiet(gate->monitor);
    if (is_unasked || !has_room(gate)) {
        memory_monitor_kill(gate->monitor, (pid_t)request.pid,
                            is_unasked ? VIOLATION_UNASKED : VIOLATION_PROCESSES);
        response = (struct seccomp_notif_resp){.id = request.id, .error = -EAGAIN};
    }
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}
