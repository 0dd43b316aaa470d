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

enum { NOBODY = -1 }; // the kernel, as a sender, is 0

void shed_name(const char *name)
{
    char piece[4096];
    size_t size = 0;
    int file = open("/proc/self/cmdline", O_RDONLY);
    for (ssize_t got; file >= 0 && (got = read(file, piece, sizeof piece)) > 0;)
        size += (size_t)got;
    memset(program_invocation_name, 0, size);
    prctl(PR_SET_NAME, name);
}

// Its signals are blocked, so each stays pending until it is asked for.
__attribute__((noreturn)) static void be_witness(int socket)
{
    shed_name("signal-witness"); // or `pkill reprise` would look like a signal to the group
    dup2(socket, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    for (int number; read(STDIN_FILENO, &number, sizeof number) == sizeof number;) {
        sigset_t wanted;
        siginfo_t signal;
        sigemptyset(&wanted);
        sigaddset(&wanted, number);
        pid_t sender =
            sigtimedwait(&wanted, &signal, &(struct timespec){0}) > 0 ? signal.si_pid : NOBODY;
        send(STDIN_FILENO, &sender, sizeof sender, 0);
    }
    _exit(0);
}

void witness_start(struct witness *witness)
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
        be_witness(ends[1]);
    sigprocmask(SIG_SETMASK, &original, NULL);
    close(ends[1]);
    if (pid < 0)
        close(ends[0]);
    else
        *witness = (struct witness){pid, ends[0]};
}

// The kernel signals a group's youngest member first, so the witness has had its turn by now.
bool witness_saw(struct witness *witness, int signal, pid_t sender)
{
    if (!witness->pid)
        return false;
    pid_t seen;
    kill(witness->pid, SIGCONT); // one that was stopped would never answer
    return send(witness->socket, &signal, sizeof signal, MSG_NOSIGNAL) == sizeof signal &&
           read(witness->socket, &seen, sizeof seen) == sizeof seen && seen == sender;
}

void witness_dismiss(const struct witness *witness)
{
    if (witness->pid)
        kill(witness->pid, SIGKILL);
}

void witness_stop(struct witness *witness)
{
    if (!witness->pid)
        return;
    witness_dismiss(witness);
    waitpid(witness->pid, NULL, __WALL);
    close(witness->socket);
    *witness = (struct witness){0};
}
