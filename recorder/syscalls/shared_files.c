#include "recorder/syscalls/shared_files.h"

#include "recorder/syscalls/mapped_changes.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

struct view shared_views[MOST_VIEWS];

static size_t slots_used;

void shared_files_add(const struct mapping *mapping)
{
    size_t slot = 0;
    struct stat file = {0};
    if (!replaying) {
        kernel_call(SYS_fstat, mapping->descriptor, &file);
        while (slot < MOST_VIEWS && shared_views[slot].size)
            slot++;
    }
    slot = tape_size(slot, MOST_VIEWS);
    if (slot == MOST_VIEWS) {
        tape_warn_soon(WARN_OF_MANY_MAPPINGS);
        return;
    }
    shared_views[slot] = (struct view){.address = mapping->address,
                                       .size = roundup(mapping->size, PAGE_BYTES),
                                       .protection = mapping->protection,
                                       .offset = mapping->offset,
                                       .device = file.st_dev,
                                       .inode = file.st_ino};
    slots_used = MAX(slots_used, slot + 1);
    mapped_changes_accept(&shared_views[slot], 0, 0);
    if (replaying) // all at once, since mremap cannot move pages whose protection differs
        kernel_call(SYS_mprotect, mapping->address, mapping->size,
                    mapping->protection | PROT_WRITE);
}

// If part of a view is unmapped, only what lies before that part is still followed.
void shared_files_remove(const char *address, size_t size)
{
    for (struct view *view = shared_views; !replaying && view < shared_views + slots_used; view++) {
        if (address >= view->address + view->size || view->address >= address + size)
            continue;
        mapped_changes_forget(view);
        view->size = address > view->address ? (size_t)(address - view->address) : 0;
        if (view->size)
            mapped_changes_accept(view, 0, 0);
    }
}

static void copy_pieces(char *to, const struct iovec *pieces, size_t skipped, size_t size)
{
    for (; size; pieces++) {
        size_t start = MIN(skipped, pieces->iov_len), part = MIN(size, pieces->iov_len - start);
        to = mempcpy(to, (const char *)pieces->iov_base + start, part);
        skipped -= start;
        size -= part;
    }
}

// `size` bytes of a write, from `skipped` on, appear at `start` in the view.
struct overlap {
    size_t slot, start, skipped, size;
};

static void transfer_overlap(struct overlap overlap, const struct iovec *pieces, size_t written)
{
    tape_begin(EVENT_MAPPED_WRITE);
    struct view *view = &shared_views[tape_size(overlap.slot, MOST_VIEWS - 1)];
    size_t start = tape_size(overlap.start, view->size);
    size_t skipped = tape_size(overlap.skipped, written);
    size_t size = tape_size(overlap.size, MIN(view->size - start, written - skipped));
    if (replaying) {
        size_t page = start & -(size_t)PAGE_BYTES; // the program may have protected it since
        kernel_call(SYS_mprotect, view->address + page, start + size - page,
                    view->protection | PROT_WRITE);
        copy_pieces(view->address + start, pieces, skipped, size);
    }
    tape_end();
    mapped_changes_accept(view, start, size);
}

static off_t position_of_write(const struct call *call)
{
    bool has_position = call->number == SYS_pwrite64 || call->number == SYS_pwritev ||
                        (call->number == SYS_pwritev2 && call->arguments[3] != -1);
    if (has_position)
        return call->arguments[3];
    return kernel_call(SYS_lseek, call->arguments[0], 0, SEEK_CUR) - call->result;
}

void shared_files_written(const struct call *call, const struct iovec *pieces)
{
    if (!slots_used)
        return;
    while (tape_next_is(EVENT_MAPPED_WRITE))
        transfer_overlap((struct overlap){0}, pieces, (size_t)call->result);

    struct stat file;
    if (replaying || kernel_call(SYS_fstat, call->arguments[0], &file) < 0)
        return;
    for (size_t slot = 0; slot < slots_used; slot++) {
        const struct view *view = &shared_views[slot];
        if (view->inode != file.st_ino || view->device != file.st_dev)
            continue;
        off_t position = position_of_write(call), from = MAX(position, view->offset);
        off_t to = MIN(position + call->result, view->offset + (off_t)view->size);
        if (from < to)
            transfer_overlap((struct overlap){.slot = slot,
                                              .start = (size_t)(from - view->offset),
                                              .skipped = (size_t)(from - position),
                                              .size = (size_t)(to - from)},
                             pieces, (size_t)call->result);
    }
}

// Finds where the file ends by futex calls. Touching a page past the end would fault, but a system
// call only fails.
static size_t bytes_readable(const char *start, size_t size)
{
    size_t done = 0;
    while (done < size && kernel_call(SYS_futex, start + done, FUTEX_WAIT_PRIVATE, INT_MIN,
                                      &(struct timespec){0}) != -EFAULT)
        done += PAGE_BYTES;
    return done;
}

static struct view *find_moved_view(const char *from)
{
    for (size_t slot = 0; slot < slots_used; slot++) {
        bool is_live = replaying
                           ? tape_next_is(EVENT_REMAPPED) && tape_next_integer(0) == (int64_t)slot
                           : shared_views[slot].size != 0;
        if (is_live && shared_views[slot].address == from)
            return &shared_views[slot];
    }
    return NULL;
}

// A view that grows shows more of its file, so the new part goes on the tape.
void shared_files_move(const char *from, char *to, size_t size)
{
    struct view *view = find_moved_view(from);
    if (!view)
        return;
    size = roundup(size, PAGE_BYTES);
    tape_begin(EVENT_REMAPPED);
    tape_integer(view - shared_views);
    size_t kept = tape_size(MIN(view->size, size), size);
    size_t fresh = tape_size(replaying ? 0 : bytes_readable(to + kept, size - kept), size - kept);
    tape_bytes(to + kept, fresh);
    mapped_changes_forget(view);
    view->address = to;
    view->size = size;
    tape_end();
    mapped_changes_accept(view, 0, 0);
}
