// The rows for calls on the process's own memory. Addresses are never on the tape, but the bytes of
// a mapped file are.
#include "recorder/syscalls/calls.h"
#include "recorder/syscalls/clones.h"
#include "recorder/syscalls/native_code.h"
#include "recorder/syscalls/placement.h"
#include "recorder/syscalls/shared_files.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

// Pages past the end of a file fault when they are touched.
static size_t bytes_in_file(const struct mapping *mapping)
{
    struct stat file;
    if (kernel_call(SYS_fstat, mapping->descriptor, &file) < 0 || file.st_size <= mapping->offset)
        return 0;
    size_t left = (size_t)(file.st_size - mapping->offset);
    size_t whole_pages = (mapping->size + PAGE_BYTES - 1) & -(size_t)PAGE_BYTES;
    return left < whole_pages ? left : whole_pages;
}

static long map_blank(const struct mapping *mapping)
{
    int flags = (mapping->flags & MAP_FIXED) | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void *hint = (mapping->flags & MAP_FIXED) || placement_is_wanted ? mapping->address : NULL;
    return kernel_call(SYS_mmap, hint, mapping->size, PROT_READ | PROT_WRITE, flags, -1, 0);
}

// libc makes anonymous mappings for itself at other times in a replay, so those are not placed
// here. The loader makes one without access only to reserve the room for a library.
static void place(struct call *call)
{
    long *a = call->arguments;
    if (!placement_is_wanted || a[0] || (a[3] & (MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_32BIT)))
        return;
    if (!(a[3] & MAP_ANONYMOUS) || call_is_from_addon(call))
        a[0] = (long)placement_next(ZONE_MAPPINGS, (size_t)a[1]);
    else if (a[2] == PROT_NONE && call_is_from_loader(call))
        a[0] = (long)placement_next(ZONE_LIBRARIES, (size_t)a[1]);
}

static long map_file(struct call *call)
{
    place(call);
    const long *a = call->arguments;
    struct mapping mapping = {.address = (void *)a[0],
                              .size = a[1],
                              .protection = (int)a[2],
                              .flags = (int)a[3],
                              .descriptor = (int)a[4],
                              .offset = a[5]};
    if (mapping.flags & MAP_FIXED)
        shared_files_remove(mapping.address, mapping.size);
    if ((mapping.flags & MAP_ANONYMOUS) && (mapping.flags & MAP_SHARED) && has_loaded_library)
        clone_note_shared_memory();
    if (mapping.flags & MAP_ANONYMOUS)
        return call_outside(call);

    long address = replaying ? 0 : call_kernel(call);
    bool mapped = !replaying && !kernel_failed(address);
    if (mapped && (mapping.flags & MAP_SHARED) && (mapping.protection & PROT_WRITE))
        tape_warn("it mapped a file for writing, and what other processes write there is not kept");
    if (mapped && !(mapping.protection & PROT_READ))
        kernel_call(SYS_mprotect, address, mapping.size, mapping.protection | PROT_READ);

    tape_begin(EVENT_SYSTEM_CALL + SYS_mmap);
    long failure = tape_integer(mapped ? 0 : address);
    tape_expect_integer("the file", mapping.descriptor);
    tape_expect_integer("the size", (int64_t)mapping.size);
    tape_expect_integer("the offset", mapping.offset);
    if (!failure) {
        size_t size = tape_size(mapped ? bytes_in_file(&mapping) : 0,
                                (mapping.size + PAGE_BYTES - 1) & -(size_t)PAGE_BYTES);
        if (replaying)
            address = map_blank(&mapping);
        if (kernel_failed(address))
            tape_abandon("there is no room to map a file");
        tape_bytes((void *)address, size);
        kernel_call(SYS_mprotect, address, mapping.size, mapping.protection);
        mapping.address = (char *)address;
        if ((mapping.flags & MAP_SHARED) && has_native_rules())
            shared_files_add(&mapping);
    }
    tape_end();
    return failure ? failure : address;
}

static long unmap(struct call *call)
{
    shared_files_remove(pointer_argument(call, 0), (size_t)call->arguments[1]);
    return call_outside(call);
}

static long remap(struct call *call)
{
    long address = call_outside(call);
    if (!kernel_failed(address))
        shared_files_move(pointer_argument(call, 0), (char *)address, (size_t)call->arguments[2]);
    return address;
}

// The loader protects a part of each library once it has relocated it.
static long protect(struct call *call)
{
    if (call_is_from_loader(call))
        native_code_note_relocation();
    return call_outside(call);
}

static void transfer_residence(const struct call *call)
{
    if (call->result == 0)
        tape_bytes(pointer_argument(call, 2), howmany((size_t)call->arguments[1], PAGE_BYTES));
}

// The kernel fills whole words, for one node fewer than it is told.
static void transfer_nodes(const struct call *call)
{
    enum { WORD_BITS = 64 };
    size_t nodes = (size_t)call->arguments[2];
    if (call->result == 0 && call->arguments[1] && nodes)
        tape_bytes(pointer_argument(call, 1), howmany(nodes - 1, WORD_BITS) * sizeof(uint64_t));
}

static const struct call_row rows[] = {
    SPECIAL(map_file, mmap, ANY),
    SPECIAL(unmap, munmap, ANY),
    SPECIAL(remap, mremap, ANY),
    SPECIAL(protect, mprotect, ANY),
    EXECUTED(madvise),
    EXECUTED(brk),
    EXECUTED(membarrier),
    EXECUTED(pkey_alloc),
    EXECUTED(pkey_free),
    EXECUTED(pkey_mprotect),
    RECORDED(msync, ANY, LONG, INT),
    RECORDED(mlock, ANY, LONG),
    RECORDED(mlock2, ANY, LONG),
    RECORDED(munlock, ANY, LONG),
    RECORDED(mlockall, INT),
    RECORDED(munlockall, ANY),
    RECORDED(mseal, ANY, LONG),
    RECORDED_WITH(transfer_residence, mincore, ANY, LONG),
    RECORDED(process_madvise, INT),
    RECORDED(process_mrelease, INT),

    RECORDED(mbind, ANY),
    RECORDED(set_mempolicy, INT),
    RECORDED(set_mempolicy_home_node, ANY),
    RECORDED_WITH(transfer_nodes, get_mempolicy, OUT(int)),
    RECORDED(migrate_pages, ANY),
    RECORDED(move_pages, ANY, LONG, ANY, ANY, OUT_ARRAY(1, int)),

    UNRECORDABLE(remap_file_pages),
    UNRECORDABLE(userfaultfd),
    UNRECORDABLE(process_vm_readv),
    UNRECORDABLE(process_vm_writev),
};
CALL_TABLE(memory_calls, rows);
