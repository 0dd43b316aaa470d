#include "replayer/process/reaper.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noreturn)) static void become_reaper(int lifeline)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    prctl(PR_SET_NAME, "reprise-reaper");
    setpgid(0, 0);
    dup2(lifeline, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    while (read(STDIN_FILENO, &(char){0}, 1) > 0)
        continue;
    kill(-getpid(), SIGKILL);
    _exit(1);
}

bool reaper_start(struct reaper *reaper, struct error *error)
{
    int lifeline[2];
    if (pipe2(lifeline, O_CLOEXEC) != 0)
        return fail_errno(error, "cannot start a replay");
    pid_t pid = fork();
    if (pid == 0)
        become_reaper(lifeline[0]);
    if (pid > 0) {
        setpgid(pid, pid);
        *reaper = (struct reaper){.group = pid, .lifeline = lifeline[1]};
    } else {
        fail_errno(error, "cannot start a replay");
        close(lifeline[1]);
    }
    close(lifeline[0]);
    return pid > 0;
}

// Nothing waits for the reaper before this. So even if it was killed, its id is no other group's.
void reaper_stop(struct reaper reaper)
{
    kill(-reaper.group, SIGKILL);
    close(reaper.lifeline);
    while (TEMP_FAILURE_RETRY(waitpid(-reaper.group, NULL, 0)) > 0)
        continue;
}
