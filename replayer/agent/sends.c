#include "replayer/agent/sends.h"

#include <sys/param.h>

static const struct sought *sought;
static void (*on_unexplained_write)(int rank, uint64_t event);

// The data of the last send has yet to leave the process.
static bool is_in_flight;

void sends_start(const struct sought *wanted, void (*on_write)(int rank, uint64_t event))
{
    sought = wanted;
    on_unexplained_write = on_write;
}

bool sends_are_sought(void)
{
    return sought;
}

int sends_rank_of(const void *data, size_t size)
{
    return sought_find(sought, data, size, 0, &(size_t){0});
}

bool sends_take_call(bool is_direct)
{
    bool is_send = is_direct || !is_in_flight;
    is_in_flight = true;
    return is_send;
}

void sends_note_write(uint64_t event, const struct iovec *pieces, size_t size)
{
    int rank = NOT_SOUGHT;
    bool may_hide = false;
    for (size_t part; sought && size; size -= part, pieces++) {
        part = MIN(pieces->iov_len, size);
        int found = sends_rank_of(pieces->iov_base, part);
        rank = MIN(rank, found);
        may_hide = may_hide || sought_may_hide_in(pieces->iov_base, part);
    }
    if (rank != NOT_SOUGHT && !is_in_flight && on_unexplained_write)
        on_unexplained_write(rank, event);
    if (rank != NOT_SOUGHT || may_hide)
        is_in_flight = false;
}
