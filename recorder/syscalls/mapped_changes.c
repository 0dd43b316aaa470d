#include "recorder/syscalls/mapped_changes.h"

#include "recorder/syscalls/clocks.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// Comparing may take one part in `SHARE` of the time, and may save up this much.
enum { SHARE = 32, MOST_CREDIT_NS = 20000000 };

enum { PAGES_AT_ONCE = 16 };

bool mapped_changes_are_wanted;

static size_t views_watched;
static bool is_behind; // a comparison has been left out since the last

typedef void page_visitor(struct view *view, size_t start, char *page);

// The kernel makes the copies, since touching a page would fault if the file had been cut short.
static void visit_changed_pages(struct view *view, size_t start, size_t end, page_visitor *visit)
{
    static char copy[PAGES_AT_ONCE * PAGE_BYTES];
    long process = kernel_call(SYS_getpid);
    while (start < end) {
        struct iovec to = {.iov_base = copy, .iov_len = MIN(sizeof copy, end - start)};
        struct iovec from = {.iov_base = view->address + start, .iov_len = to.iov_len};
        long size = kernel_call(SYS_process_vm_readv, process, &to, 1, &from, 1, 0);
        if (size < PAGE_BYTES)
            return;
        for (char *page = copy; page < copy + size; page += PAGE_BYTES, start += PAGE_BYTES) {
            uint64_t hash = XXH3_64bits(page, PAGE_BYTES),
                     *known = &view->hashes[start / PAGE_BYTES];
            if (hash != *known && visit)
                visit(view, start, page);
            *known = hash;
        }
    }
}

void mapped_changes_accept(struct view *view, size_t start, size_t size)
{
    if (!mapped_changes_are_wanted || replaying || (view->protection & PROT_WRITE) ||
        tape_abandoned)
        return;
    if (!view->hashes) {
        view->hashes = OUTSIDE(calloc(view->size / PAGE_BYTES, sizeof *view->hashes));
        views_watched += view->hashes != NULL;
        start = 0;
        size = view->size;
    }
    if (view->hashes)
        visit_changed_pages(view, start & -(size_t)PAGE_BYTES, roundup(start + size, PAGE_BYTES),
                            NULL);
}

static void warn_if_late(struct view *view, size_t start, char *page)
{
    (void)view, (void)start, (void)page;
    if (is_behind)
        tape_warn_soon(WARN_OF_MAPPED_CHANGE);
}

static void transfer_page(struct view *view, size_t start, char *page)
{
    tape_begin(EVENT_MAPPED_CHANGE);
    view = &shared_views[tape_size((size_t)(view - shared_views), MOST_VIEWS - 1)];
    if (!view->size)
        tape_abandon("a page changed in a file that is not mapped");
    start = tape_size(start, view->size - PAGE_BYTES);
    if (replaying) {
        page = view->address + start;
        kernel_call(SYS_mprotect, page, PAGE_BYTES, view->protection | PROT_WRITE);
    }
    tape_bytes(page, PAGE_BYTES);
    tape_end();
    warn_if_late(view, start, page);
}

static void visit_all(page_visitor *visit)
{
    for (struct view *view = shared_views; view < shared_views + MOST_VIEWS; view++)
        if (view->hashes)
            visit_changed_pages(view, 0, view->size, visit);
}

void mapped_changes_catch_up(void)
{
    static int64_t credit, last;
    while (replaying && mapped_changes_are_wanted && tape_next_is(EVENT_MAPPED_CHANGE))
        transfer_page(shared_views, 0, NULL);
    if (!views_watched || tape_abandoned)
        return;
    int64_t pinned = pinned_reading;
    pinned_reading = 0;
    int64_t now = steady_nanoseconds();
    credit = MIN(credit + (now - last) / SHARE, MOST_CREDIT_NS);
    last = now;
    bool is_due = credit > 0;
    if (is_due) {
        visit_all(transfer_page);
        credit -= steady_nanoseconds() - now;
    }
    is_behind = !is_due;
    pinned_reading = pinned;
}

void mapped_changes_forget(struct view *view)
{
    if (!view->hashes || tape_abandoned)
        return;
    if (is_behind)
        visit_changed_pages(view, 0, view->size, warn_if_late);
    outside_enter();
    free(view->hashes);
    outside_leave();
    view->hashes = NULL;
    views_watched--;
}

void mapped_changes_finish(void)
{
    if (is_behind)
        visit_all(warn_if_late);
}
