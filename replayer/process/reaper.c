#include "replayer/process/reaper.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

__attribute__((noreturn)) static void keep(int lifeline)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    prctl(PR_SET_NAME, "reprise-keeper");
    setpgid(0, 0);
    dup2(lifeline, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    while (read(STDIN_FILENO, &(char){0}, 1) > 0)
        continue;
    kill(-getpid(), SIGKILL);
    _exit(1);
}

// Our end of the pipe stays open for good. The keeper is never reaped, so its id is never
// another's.
static pid_t start_keeper(void)
{
    int lifeline[2];
    if (pipe2(lifeline, O_CLOEXEC) != 0)
        return -1;
    pid_t keeper = fork();
    if (keeper == 0)
        keep(lifeline[0]);
    close(lifeline[0]);
    if (keeper > 0)
        setpgid(keeper, keeper);
    else
        close(lifeline[1]);
    return keeper;
}

pid_t reaper_group(struct error *error)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static pid_t keeper = -1;
    pthread_mutex_lock(&lock);
    if (keeper < 0 && (keeper = start_keeper()) < 0)
        fail_errno(error, "cannot start a replay");
    pid_t group = keeper;
    pthread_mutex_unlock(&lock);
    return group;
}
