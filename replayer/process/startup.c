#include "replayer/process/startup.h"

#include "recorder/descriptors.h"
#include "recorder/launcher/embedded.h"
#include "recorder/preload.h"
#include "replayer/process/fork_gate.h"
#include "replayer/stub_file.h"

#include <asm/hwcap2.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

EMBED(stub, STUB_FILE);

// A program may have been given a large --stack-size. Only what is used costs memory.
enum { STACK_SIZE = 256 << 20 };

bool startup_check_machine(struct error *error)
{
    return (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) ||
           fail_as(error, ERROR_UNSUPPORTED,
                   "a replay needs the FSGSBASE instructions, which this machine does not offer");
}

// Gives `files` the numbers from 0 and closes all others. The last is closed by the exec.
static bool arrange_descriptors(int *files, int count)
{
    for (int i = 0; i < count; i++) {
        files[i] = fcntl(files[i], F_DUPFD, count);
        if (files[i] < 0)
            return false;
    }
    for (int i = 0; i < count; i++)
        if (dup3(files[i], i, i == count - 1 ? O_CLOEXEC : 0) < 0)
            return false;
    closefrom(count);
    return true;
}

// If the machine runs out of memory all the same, the kernel ends replays before anything else.
static void volunteer_for_oom_killer(void)
{
    static const char most[] = "1000";
    int file = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    (void)!write(file, most, strlen(most));
}

// The first byte on the channel carries the fork gate's listener, if there is one.
static void send_gate(int channel)
{
    int listener = fork_gate_install();
    if (listener < 0)
        send_all(channel, "", 1);
    else
        send_with_descriptors(channel, "", 1, &listener, 1);
}

// The process joins the reaper's group, where the terminal's signals do not reach it.
__attribute__((noreturn)) static void become_stub(pid_t group, const descriptor_list *files,
                                                  char **argv, char **environment)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    struct rlimit stack;
    getrlimit(RLIMIT_STACK, &stack);
    stack.rlim_cur = stack.rlim_max < STACK_SIZE ? stack.rlim_max : STACK_SIZE;
    setrlimit(RLIMIT_STACK, &stack);
    volunteer_for_oom_killer();
    send_gate(files->items[CHANNEL_FD]);
    int log = files->items[LOG_FD];
    if (setpgid(0, group) == 0 && arrange_descriptors(files->items, (int)files->count)) {
        log = LOG_FD;
        fexecve((int)files->count - 1, argv, environment);
    }
    dprintf(log, "it could not be started: %s", strerrordesc_np(errno));
    _exit(STUB_FAILED);
}

void startup_receive_gate(const struct image *image, int socket)
{
    int listener;
    if (receive_with_descriptors(socket, &(char){0}, 1, &listener, 1))
        supervisor_add_gate(image->supervisor, listener);
}

static char **ending_with_null(const text_list *texts)
{
    char **array = allocate((texts->count + 1) * sizeof *array);
    for (size_t i = 0; i < texts->count; i++)
        array[i] = texts->items[i];
    return array;
}

struct spawn {
    pid_t group;
    descriptor_list files;
    char **argv, **environment;
    struct error *error;
    pid_t pid;
};

static void fork_stub(void *context)
{
    struct spawn *spawn = context;
    spawn->pid = fork();
    if (spawn->pid == 0)
        become_stub(spawn->group, &spawn->files, spawn->argv, spawn->environment);
    if (spawn->pid < 0)
        fail_errno(spawn->error, "cannot start a replay");
}

pid_t startup_spawn(const struct image *image, struct startup_files files, struct error *error)
{
    if (!startup_check_machine(error))
        return -1;
    int stub = memory_file_of("reprise-replay", stub_start, stub_end - stub_start, error);
    if (stub < 0)
        return -1;
    char **environment = ending_with_null(&image->process->environment);
    void *room = allocate(preload_size(environment, REPLAY_AGENT_PATH));
    struct spawn spawn = {
        .group = supervisor_group(image->supervisor),
        .argv = ending_with_null(&image->process->argv),
        .environment = preload_add(environment, REPLAY_AGENT_PATH, room),
        .error = error,
    };
    ARRAY_PUSH(&spawn.files, files.channel);
    ARRAY_PUSH(&spawn.files, image->tape);
    ARRAY_PUSH(&spawn.files, files.log);
    ARRAY_PUSH(&spawn.files, files.shared);
    ARRAY_EACH (module, &image->modules)
        ARRAY_PUSH(&spawn.files, *module);
    ARRAY_PUSH(&spawn.files, stub);

    supervisor_call(image->supervisor, fork_stub, &spawn);
    free(room);
    free(environment);
    free(spawn.argv);
    free(spawn.files.items);
    close(stub);
    return spawn.pid;
}
