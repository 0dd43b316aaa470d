// The rows for calls that wait for descriptors, and for those that create descriptors to wait for.
#include "recorder/syscalls/calls.h"
#include "recorder/syscalls/map.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/timerfd.h>

// An addon may give epoll an address, to get it back with each event. In a replay this maps the
// recorded word to the replay's own, where the two differ.
static struct map own_words;

static void transfer_interest(const struct call *call)
{
    const struct epoll_event *interest = pointer_argument(call, 3);
    if (call->result < 0 || (int)call->arguments[1] == EPOLL_CTL_DEL || !has_native_rules())
        return;
    uint64_t own = interest->data.u64, recorded = (uint64_t)tape_integer((int64_t)own);
    if (!replaying || !recorded)
        return;
    map_take(&own_words, recorded);
    if (own != recorded)
        map_put(&own_words, recorded, (void *)own);
}

static void translate_events(const struct call *call)
{
    struct epoll_event *events = pointer_argument(call, 1);
    for (long i = 0; own_words.count && i < call->result && i < (int)call->arguments[2]; i++) {
        void *own = events[i].data.u64 ? map_get(&own_words, events[i].data.u64) : NULL;
        if (own)
            events[i].data.ptr = own;
    }
}

// The kernel writes the remaining time into the timeout, even if the wait is interrupted. An
// unchanged timeout is not written back, since it may be read-only.
static void transfer_time_left(const struct call *call, int index)
{
    struct timespec *timeout = pointer_argument(call, index);
    if (!timeout || !has_native_rules())
        return;
    struct timespec left = *timeout;
    tape_bytes(&left, sizeof left);
    if (left.tv_sec != timeout->tv_sec || left.tv_nsec != timeout->tv_nsec)
        *timeout = left;
}

static void transfer_select(const struct call *call)
{
    size_t words = ((size_t)(unsigned)call->arguments[0] + NFDBITS - 1) / NFDBITS;
    for (int set = 1; set <= 3 && call->result >= 0; set++)
        if (call->arguments[set])
            tape_bytes(pointer_argument(call, set), words * sizeof(fd_mask));
    transfer_time_left(call, 4);
}

static void transfer_ppoll(const struct call *call)
{
    transfer_time_left(call, 2);
}

// Timeouts are not checked: a handle that the collector closes shortens one, to no effect.
static const struct call_row rows[] = {
    RECORDED(epoll_create, ANY),
    RECORDED(epoll_create1, INT),
    RECORDED_WITH(transfer_interest, epoll_ctl, INT, INT, INT),
    RECORDED_WITH(translate_events, epoll_wait, INT, FILLED(2, struct epoll_event)),
    RECORDED_WITH(translate_events, epoll_pwait, INT, FILLED(2, struct epoll_event)),
    RECORDED_WITH(translate_events, epoll_pwait2, INT, FILLED(2, struct epoll_event)),
    RECORDED(poll, OUT_ARRAY(1, struct pollfd), INT),
    RECORDED_WITH(transfer_ppoll, ppoll, OUT_ARRAY(1, struct pollfd), INT),
    RECORDED_WITH(transfer_select, select, INT),
    RECORDED_WITH(transfer_select, pselect6, INT),

    RECORDED(eventfd, INT),
    RECORDED(eventfd2, INT, INT),
    RECORDED(timerfd_create, INT, INT),
    RECORDED(timerfd_settime, INT, INT, ANY, OUT(struct itimerspec)),
    RECORDED(timerfd_gettime, INT, OUT(struct itimerspec)),
    RECORDED(inotify_init, ANY),
    RECORDED(inotify_init1, INT),
    RECORDED(inotify_add_watch, INT, TEXT, INT),
    RECORDED(inotify_rm_watch, INT, INT),
    RECORDED(fanotify_init, INT, INT),
    RECORDED(fanotify_mark, INT, INT, LONG, INT, TEXT),
};
CALL_TABLE(wait_calls, rows);
