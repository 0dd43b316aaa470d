// Talks to reprise over the channel, and makes the forks that it requests.
#include "replayer/agent/replaying.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { GATHERED_SIZE = 64 << 10, REFUSAL_SIZE = 1024 };

static uint8_t gathered[GATHERED_SIZE];
static size_t gathered_size;

__attribute__((noreturn)) static void leave(void)
{
    kernel_call(SYS_exit_group, 0);
    __builtin_unreachable();
}

static void write_all(const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        long written = kernel_call(SYS_write, CHANNEL_FD, (const char *)data + done, size - done);
        if (written < 0 && written != -EINTR)
            leave();
        done += written > 0 ? (size_t)written : 0;
    }
}

void responses_flush(void)
{
    write_all(gathered, gathered_size);
    gathered_size = 0;
}

static void gather(const void *data, size_t size)
{
    if (size > GATHERED_SIZE - gathered_size)
        responses_flush();
    if (size > GATHERED_SIZE) {
        write_all(data, size);
    } else if (size) {
        memcpy(gathered + gathered_size, data, size);
        gathered_size += size;
    }
}

void respond_with(struct message response, const void *data, size_t size)
{
    response.size = (uint32_t)size;
    gather(&response, sizeof response);
    gather(data, size);
}

void respond(uint32_t type, const void *data, size_t size)
{
    respond_with((struct message){.type = type}, data, size);
}

void respond_in_two(uint32_t type, const void *head, size_t head_size, const void *rest,
                    size_t size)
{
    gather(&(struct message){.type = type, .size = (uint32_t)(head_size + size)},
           sizeof(struct message));
    gather(head, head_size);
    gather(rest, size);
}

void (*before_last_response)(void);

void respond_and_exit(enum response_type type)
{
    if (before_last_response)
        before_last_response();
    struct replica_status status = current_status();
    status.is_at_end |= type == RESPONSE_ENDED;
    respond(type, &status, sizeof status);
    responses_flush();
    leave();
}

void refuse(const char *format, ...)
{
    char why[REFUSAL_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    respond(RESPONSE_REFUSED, why, strlen(why));
    respond_and_exit(RESPONSE_STOPPED);
}

// The descriptors that come with REQUEST_FORK.
struct copy_files {
    int channel, shared;
};

static struct copy_files read_all(void *data, size_t size)
{
    struct copy_files files = {.channel = -1, .shared = -1};
    for (size_t done = 0; done < size;) {
        union {
            struct cmsghdr header;
            char room[CMSG_SPACE(sizeof files)];
        } control;
        struct msghdr message = {
            .msg_iov = &(struct iovec){(char *)data + done, size - done},
            .msg_iovlen = 1,
            .msg_control = &control,
            .msg_controllen = sizeof control,
        };
        long got = kernel_call(SYS_recvmsg, CHANNEL_FD, &message, 0);
        if (got == -EINTR)
            continue;
        if (got <= 0)
            leave();
        if (message.msg_controllen)
            memcpy(&files, CMSG_DATA(&control.header), sizeof files);
        done += (size_t)got;
    }
    return files;
}

// A raw clone skips the atfork handlers, so the copy is exact. It inherits neither setting below.
static long copy_process(long flags)
{
    long child;
    do // A signal may come while the fork waits for reprise to allow it.
        child = kernel_call(SYS_clone, flags | SIGCHLD);
    while (child == -EINTR);
    if (child == 0) {
        kernel_call(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
        trap_this_thread(&always_trap);
        note_fork();
    }
    return child;
}

long fork_privately(void)
{
    return copy_process(0);
}

int ask_copy(int (*function)(void *), void *context)
{
    responses_flush();
    long copy = fork_privately();
    if (copy == 0) {
        int answer = function(context);
        responses_flush();
        kernel_call(SYS_exit_group, answer);
    }
    int status = 0;
    if (copy < 0 || kernel_call(SYS_wait4, copy, &status, 0, NULL) != copy)
        diverge("no process could be made for an evaluation");
    return WIFEXITED(status) ? WEXITSTATUS(status) : 0;
}

void *share_with_copies(size_t size)
{
    static size_t used;
    long memory =
        kernel_call(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, SHARED_FD, used);
    used += (size + PAGE_BYTES - 1) & -(size_t)PAGE_BYTES;
    if (kernel_failed(memory) || used > SHARED_SIZE)
        diverge("there is no memory left");
    return (void *)memory;
}

// The copy is reprise's own child, so that it outlives this process and not reprise.
static void fork_onto(struct copy_files files)
{
    if (copy_process(CLONE_PARENT) == 0) {
        kernel_call(SYS_dup2, files.channel, CHANNEL_FD);
        kernel_call(SYS_dup2, files.shared, SHARED_FD);
        respond(RESPONSE_READY, NULL, 0);
    }
    kernel_call(SYS_close, files.channel);
    kernel_call(SYS_close, files.shared);
}

struct message request_receive(const void **data)
{
    static void *payload;
    for (;;) {
        responses_flush();
        struct message request;
        struct copy_files files = read_all(&request, sizeof request);
        if (request.type == REQUEST_FORK) {
            fork_onto(files);
            continue;
        }
        free(payload);
        payload = malloc(request.size + 1);
        if (!payload)
            leave();
        read_all(payload, request.size);
        ((char *)payload)[request.size] = 0;
        *data = payload;
        return request;
    }
}
