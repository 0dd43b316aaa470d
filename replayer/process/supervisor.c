#include "replayer/process/supervisor.h"

#include "base/log.h"
#include "base/threads.h"
#include "replayer/process/fork_gate.h"
#include "replayer/process/reaper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

struct call {
    void (*run)(void *context);
    void *context;
    sem_t has_returned;
};

struct supervisor {
    atomic_int references;
    struct reaper reaper;
    struct process_table *processes;
    struct memory_monitor *monitor;
    int calls[2]; // a pipe that carries pointers to calls, and then NULL

    // Only the supervisor's thread uses these.
    struct fork_gate gate;
    ARRAY(struct pollfd) watched; // the pipe, and then the listeners of the fork gate
};

static void send_call(struct supervisor *supervisor, struct call *call)
{
    ssize_t size = TEMP_FAILURE_RETRY(write(supervisor->calls[1], &call, sizeof(struct call *)));
    ASSERT(size == sizeof(struct call *));
}

// Returns false when the last reference has gone.
static bool run_next_call(struct supervisor *supervisor)
{
    struct call *call;
    ssize_t size = TEMP_FAILURE_RETRY(read(supervisor->calls[0], &call, sizeof(struct call *)));
    ASSERT(size == sizeof(struct call *));
    if (!call)
        return false;
    call->run(call->context);
    sem_post(&call->has_returned);
    return true;
}

// A listener hangs up when all the processes that could ask on it have gone.
static void answer_forks(struct supervisor *supervisor)
{
    for (size_t i = supervisor->watched.count - 1; i > 0; i--) {
        struct pollfd *listener = &supervisor->watched.items[i];
        if (listener->revents & POLLIN) {
            fork_gate_answer(&supervisor->gate, listener->fd);
        } else if (listener->revents & POLLHUP) {
            close(listener->fd);
            ARRAY_REMOVE(&supervisor->watched, listener);
        }
    }
}

static void destroy(struct supervisor *supervisor)
{
    LOG("process", "group %d ends", supervisor->reaper.group);
    memory_monitor_stop(supervisor->monitor);
    process_table_close(supervisor->processes);
    reaper_stop(supervisor->reaper);
    ARRAY_EACH (watched, &supervisor->watched)
        close(watched->fd);
    free(supervisor->watched.items);
    close(supervisor->calls[1]);
    free(supervisor);
}

static void *serve(void *context)
{
    struct supervisor *supervisor = context;
    for (bool is_open = true; is_open;) {
        if (poll(supervisor->watched.items, supervisor->watched.count, -1) <= 0)
            continue;
        answer_forks(supervisor);
        if (supervisor->watched.items[0].revents)
            is_open = run_next_call(supervisor);
    }
    destroy(supervisor);
    return NULL;
}

static void *start(struct error *error)
{
    struct reaper reaper;
    if (!reaper_start(&reaper, error))
        return NULL;
    struct memory_monitor *monitor = memory_monitor_start(reaper.group, error);
    int calls[2];
    if (!monitor || pipe2(calls, O_CLOEXEC) != 0) {
        if (monitor) {
            fail_errno(error, "cannot start a replay");
            memory_monitor_stop(monitor);
        }
        reaper_stop(reaper);
        return NULL;
    }
    struct supervisor *supervisor = allocate(sizeof *supervisor);
    *supervisor = (struct supervisor){
        .references = 1,
        .reaper = reaper,
        .processes = process_table_open(),
        .monitor = monitor,
        .calls = {calls[0], calls[1]},
        .gate = {.group = reaper.group, .monitor = monitor},
    };
    ARRAY_PUSH(&supervisor->watched, (struct pollfd){.fd = calls[0], .events = POLLIN});
    LOG("process", "group %d starts", reaper.group);
    pthread_detach(start_lasting_thread(serve, supervisor));
    return supervisor;
}

static void release_for_readers(void *supervisor)
{
    supervisor_release(supervisor);
}

struct supervisor *supervisor_of(struct reader *reader, struct error *error)
{
    struct supervisor *supervisor = reader_attachment(reader, start, release_for_readers, error);
    return supervisor ? supervisor_share(supervisor) : NULL;
}

struct supervisor *supervisor_share(struct supervisor *supervisor)
{
    int before = supervisor->references++;
    ASSERT(before > 0);
    return supervisor;
}

void supervisor_release(struct supervisor *supervisor)
{
    if (supervisor && --supervisor->references == 0)
        send_call(supervisor, NULL);
}

pid_t supervisor_group(const struct supervisor *supervisor)
{
    return supervisor->reaper.group;
}

struct process_table *supervisor_processes(const struct supervisor *supervisor)
{
    return supervisor->processes;
}

struct memory_monitor *supervisor_monitor(const struct supervisor *supervisor)
{
    return supervisor->monitor;
}

void supervisor_call(struct supervisor *supervisor, void (*run)(void *context), void *context)
{
    struct call call = {.run = run, .context = context};
    sem_init(&call.has_returned, 0, 0);
    send_call(supervisor, &call);
    TEMP_FAILURE_RETRY(sem_wait(&call.has_returned));
    sem_destroy(&call.has_returned);
}

struct new_gate {
    struct supervisor *supervisor;
    int listener;
};

static void watch_gate(void *context)
{
    struct new_gate *gate = context;
    ARRAY_PUSH(&gate->supervisor->watched, (struct pollfd){.fd = gate->listener, .events = POLLIN});
}

void supervisor_add_gate(struct supervisor *supervisor, int listener)
{
    supervisor_call(supervisor, watch_gate,
                    &(struct new_gate){.supervisor = supervisor, .listener = listener});
}
