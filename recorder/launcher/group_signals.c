#include "recorder/launcher/group_signals.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NO_SENDER = -1 }; // the kernel, as a sender, is 0

void rename_process(const char *name)
{
    char piece[4096];
    size_t size = 0;
    int file = open("/proc/self/cmdline", O_RDONLY);
    for (ssize_t got = read(file, piece, sizeof piece); got > 0;
         got = read(file, piece, sizeof piece))
        size += (size_t)got;
    memset(program_invocation_name, 0, size);
    prctl(PR_SET_NAME, name);
}

// The detector blocks all signals, so each stays pending until reprise asks about it.
__attribute__((noreturn)) static void run_detector(int socket)
{
    rename_process("signal-witness"); // or `pkill reprise` would look like a signal to the group
    dup2(socket, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    for (int number; read(STDIN_FILENO, &number, sizeof number) == sizeof number;) {
        sigset_t wanted;
        siginfo_t signal;
        sigemptyset(&wanted);
        sigaddset(&wanted, number);
        pid_t sender =
            sigtimedwait(&wanted, &signal, &(struct timespec){0}) > 0 ? signal.si_pid : NO_SENDER;
        send(STDIN_FILENO, &sender, sizeof sender, 0);
    }
    _exit(0);
}

void group_detector_start(struct group_detector *detector)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    sigset_t all, original;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &original);
    // A fork without an exit signal, so that waitpid() still tells when no other child is left.
    pid_t pid = (pid_t)syscall(SYS_clone, 0L, NULL, NULL, NULL, 0L);
    if (pid == 0)
        run_detector(ends[1]);
    sigprocmask(SIG_SETMASK, &original, NULL);
    close(ends[1]);
    if (pid < 0)
        close(ends[0]);
    else
        *detector = (struct group_detector){pid, ends[0]};
}

// The kernel signals a group's youngest member first, so the detector has the signal by now.
bool group_detector_saw(struct group_detector *detector, int signal, pid_t sender)
{
    if (!detector->pid)
        return false;
    pid_t seen;
    kill(detector->pid, SIGCONT); // a stopped detector would never answer
    return send(detector->socket, &signal, sizeof signal, MSG_NOSIGNAL) == sizeof signal &&
           read(detector->socket, &seen, sizeof seen) == sizeof seen && seen == sender;
}

void group_detector_kill(const struct group_detector *detector)
{
    if (detector->pid)
        kill(detector->pid, SIGKILL);
}

void group_detector_stop(struct group_detector *detector)
{
    if (!detector->pid)
        return;
    group_detector_kill(detector);
    waitpid(detector->pid, NULL, __WALL);
    close(detector->socket);
    *detector = (struct group_detector){0};
}
