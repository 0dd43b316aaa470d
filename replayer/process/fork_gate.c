#include "replayer/process/fork_gate.h"

#include "base/threads.h"
#include "replayer/process/memory_monitor.h"
#include "replayer/process/usage.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static int listeners; // an epoll
static pid_t group;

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
                        &(struct sock_fprog){COUNT_OF(filter), filter});
}

// Counting is slow, so it waits until there have been enough forks to have reached the limit.
static bool has_room(void)
{
    static size_t at_most;
    if (!at_most || at_most >= MOST_PROCESSES) {
        pid_list members = usage_list_group(group);
        at_most = members.count;
        free(members.items);
    }
    return at_most++ < MOST_PROCESSES;
}

static void answer(int listener)
{
    struct seccomp_notif request = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0)
        return;
    struct seccomp_notif_resp response = {request.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    bool is_unasked = warden_is_quiet();
    if (is_unasked || !has_room()) {
        warden_kill((pid_t)request.pid, is_unasked ? OFFENCE_UNASKED : OFFENCE_PROCESSES);
        response = (struct seccomp_notif_resp){request.id, .error = -EAGAIN};
    }
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

static void *serve(void *unused)
{
    for (;;) {
        struct epoll_event event;
        if (epoll_wait(listeners, &event, 1, -1) != 1)
            continue;
        if (event.events & EPOLLIN) {
            answer(event.data.fd);
        } else if (event.events & EPOLLHUP) {
            epoll_ctl(listeners, EPOLL_CTL_DEL, event.data.fd, NULL);
            close(event.data.fd);
        }
    }
    return unused;
}

// If nobody listens, the forks fail.
void fork_gate_serve(int listener, pid_t kept)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static pid_t started_in;
    pthread_mutex_lock(&lock);
    if (started_in != getpid() && (listeners = epoll_create1(EPOLL_CLOEXEC)) >= 0) {
        started_in = getpid();
        group = kept;
        pthread_detach(start_thread(serve, NULL));
    }
    if (epoll_ctl(listeners, EPOLL_CTL_ADD, listener,
                  &(struct epoll_event){EPOLLIN, {.fd = listener}}) != 0)
        close(listener);
    pthread_mutex_unlock(&lock);
}
