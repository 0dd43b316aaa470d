#include "recorder/launcher/crash.h"

#include "recorder/launcher/processes.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile pid_t owner, command; // the second is 0 once it has ended
static volatile sig_atomic_t known_status;

static void pass_on(int number)
{
    kill(command, number);
}

// The descriptors are closed because the agents then stop recording, instead of waiting for the
// ring to drain.
static void outlive_crash(int number)
{
    static const char text[] = "reprise: it has crashed, so the recording may stop early\n";
    if (getpid() != owner) {
        raise(number);
        return;
    }
    (void)!write(STDERR_FILENO, text, sizeof text - 1);
    if (!command)
        _exit(known_status);
    closefrom(STDERR_FILENO + 1);
    sigset_t cancelling;
    sigemptyset(&cancelling);
    for (const int *each = (const int[]){SIGHUP, SIGINT, SIGTERM, 0}; *each; each++) {
        sigaction(*each, &(struct sigaction){.sa_handler = pass_on, .sa_flags = SA_RESTART}, NULL);
        sigaddset(&cancelling, *each);
    }
    sigprocmask(SIG_UNBLOCK, &cancelling, NULL);
    int wait_status;
    _exit(waitpid(command, &wait_status, 0) == command ? processes_exit_status(wait_status)
                                                       : 128 + number);
}

static void catch_crashes(void)
{
    static const int signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE};
    struct sigaction action = {.sa_handler = outlive_crash, .sa_flags = SA_RESETHAND};
    owner = getpid();
    on_no_memory = abort;
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &action, NULL);
}

void crash_awaits(pid_t child)
{
    command = child;
    catch_crashes();
}

void crash_exits_with(int status)
{
    known_status = status;
    command = 0;
    catch_crashes();
}
