// Makes the machine seem busy and the network choppy, for --chaos. Evenly spread noise finds few
// races. So most of the time nothing happens, and now and then one thread is starved while the
// others run on.
#include "recorder/syscalls/chaos.h"
#include "recorder/agent/recording.h"

#include <limits.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>

// After a delay, no other of its kind comes for this many times its length. That bounds the
// slowdown.
enum { REST_FACTOR = 4 };

enum { SHORT_READ_ODDS = 3, MOST_READABLE = 32 };

struct delay {
    unsigned odds; // one in so many
    uint64_t shortest_us;
    unsigned doublings; // how often the shortest length may be doubled
    _Atomic uint64_t rests_until_us;
};

static struct delay starved_job = {.odds = 3, .shortest_us = 25000, .doublings = 4},
                    starved_loop = {.odds = 8, .shortest_us = 25000, .doublings = 4},
                    preemption = {.odds = 16, .shortest_us = 50, .doublings = 6};

// The descriptors that epoll last reported as readable and not closing. Only reads from these are
// shortened, since libuv takes a short read from a closing one for the end of its data.
static THREAD_LOCAL struct {
    int descriptors[MOST_READABLE];
    size_t count;
} readable;

// This is SplitMix64. Each thread has its own stream, so that a seed has much the same effect in
// each run.
static uint64_t draw_below(uint64_t bound)
{
    static THREAD_LOCAL uint64_t draws;
    uint64_t bits = agent_settings.chaos_seed + ((uint64_t)agent_settings.process << 48) +
                    ((uint64_t)self.id << 32) + ++draws * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (bits ^ bits >> 31) % bound;
}

static uint64_t now_us(void)
{
    struct timespec now;
    kernel_call(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    return (uint64_t)(now.tv_sec * 1000000 + now.tv_nsec / 1000);
}

// Signals are blocked meanwhile, since a thread that is really starved runs no handler either.
static void starve(uint64_t microseconds)
{
    struct timespec length = {(time_t)(microseconds / 1000000),
                              (long)(microseconds % 1000000 * 1000)};
    uint64_t all = UINT64_MAX, mask;
    kernel_call(SYS_rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask);
    kernel_call(SYS_nanosleep, &length);
    kernel_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

static void maybe(struct delay *delay)
{
    if (draw_below(delay->odds))
        return;
    uint64_t length = delay->shortest_us << draw_below(delay->doublings);
    length += draw_below(length);
    uint64_t now = now_us(), rested = delay->rests_until_us;
    if (now >= rested && atomic_compare_exchange_strong(&delay->rests_until_us, &rested,
                                                        now + length * (1 + REST_FACTOR)))
        starve(length);
}

static int socket_option(int descriptor, int name)
{
    int value = 0;
    kernel_call(SYS_getsockopt, descriptor, SOL_SOCKET, name, &value, &(socklen_t){sizeof value});
    return value;
}

// Gives the unit in which this descriptor's bytes may arrive, or 0 if a message never comes apart.
// Small writes to a pipe or a local socket arrive whole.
static int grain_of(int descriptor)
{
    struct stat file;
    if (kernel_call(SYS_fstat, descriptor, &file) < 0)
        return 0;
    if (S_ISFIFO(file.st_mode))
        return PIPE_BUF;
    if (!S_ISSOCK(file.st_mode) || socket_option(descriptor, SO_TYPE) != SOCK_STREAM)
        return 0;
    return socket_option(descriptor, SO_DOMAIN) == AF_UNIX ? PIPE_BUF : 1;
}

static bool take_if_readable(int descriptor)
{
    for (size_t i = 0; i < readable.count; i++) {
        if (readable.descriptors[i] == descriptor) {
            readable.descriptors[i] = readable.descriptors[--readable.count];
            return true;
        }
    }
    return false;
}

static void maybe_shorten_read(struct call *read)
{
    int descriptor = (int)read->arguments[0], waiting = 0;
    if (!take_if_readable(descriptor) || draw_below(SHORT_READ_ODDS))
        return;
    kernel_call(SYS_ioctl, descriptor, FIONREAD, &waiting);
    long whole = waiting < read->arguments[2] ? waiting : read->arguments[2];
    long grain = grain_of(descriptor);
    if (grain && whole > grain)
        read->arguments[2] = grain * (1 + (long)draw_below((uint64_t)((whole - 1) / grain)));
}

// A loop that is late finds its timers overdue, and several things ready at once.
static void before_call(struct call *call)
{
    maybe(call->number == SYS_epoll_pwait ? &starved_loop : &preemption);
    if (call->number == SYS_read || call->number == SYS_recvfrom)
        maybe_shorten_read(call);
}

static void shuffle(struct epoll_event *events, size_t count)
{
    for (; count > 1; count--) {
        struct epoll_event *chosen = &events[draw_below(count)], last = events[count - 1];
        events[count - 1] = *chosen;
        *chosen = last;
    }
}

// Shuffles the ready descriptors. Only libuv waits with epoll_pwait, and epoll reminds it of any
// data that a short read has left.
static void after_call(const struct call *call)
{
    if (call->number != SYS_epoll_pwait)
        return;
    struct epoll_event *events = pointer_argument(call, 1);
    size_t count = call->result > 0 ? (size_t)call->result : 0;
    shuffle(events, count);
    readable.count = 0;
    for (size_t i = 0; i < count && readable.count < MOST_READABLE; i++)
        if ((events[i].events & ~EPOLLOUT) == EPOLLIN)
            readable.descriptors[readable.count++] = events[i].data.fd;
}

static void before_job(void)
{
    maybe(&starved_job);
}

void chaos_begin(void)
{
    static const struct chaos hooks = {.before_call = before_call,
                                       .after_call = after_call,
                                       .before_job = before_job,
                                       .draw_below = draw_below};
    chaos = &hooks;
}
