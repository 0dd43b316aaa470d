// The first code of a replay process, and the last that is trusted. It turns the sandbox on, and
// only then does what the kernel does for a program: it maps the executable and the recorded
// loader, and jumps there. The loader's opens trap, and are served from the descriptors that we
// were given.
//
// It has no libc and no relocations. Its arguments and environment are already the program's.
#include "recorder/syscalls/signals.h"
#include "replayer/process/protocol.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_SEGMENTS = 64 };

struct loaded {
    uintptr_t bias, entry, segments, segment_count;
};

static const struct image_header *image;

#define GIVE_UP(why)                                                                               \
    do {                                                                                           \
        kernel_call(SYS_write, LOG_FD, why, sizeof(why) - 1);                                      \
        kernel_call(SYS_exit_group, STUB_FAILED);                                                  \
        __builtin_unreachable();                                                                   \
    } while (0)

static bool has_file_name(const char *path, const char *name)
{
    for (const char *at = path; *at; at++)
        if (*at == '/')
            path = at + 1;
    for (; *path && *path == *name; path++)
        name++;
    return *path == *name;
}

// Only a library's file name counts, so the loader finds it in the first folder that it tries.
static long open_module(const char *path)
{
    for (int i = LOADER_MODULE + 1; i < image->module_count; i++) {
        if (has_file_name(path, image->module_names[i])) {
            kernel_call(SYS_lseek, FIRST_MODULE_FD + i, 0, SEEK_SET);
            return kernel_call(SYS_dup, FIRST_MODULE_FD + i);
        }
    }
    return -ENOENT;
}

static long serve(int number, const greg_t *registers)
{
    switch (number) {
    case SYS_open:
        return open_module((const char *)registers[REG_RDI]);
    case SYS_openat:
        return open_module((const char *)registers[REG_RSI]);
    case SYS_newfstatat:
        if (*(const char *)registers[REG_RSI])
            return -ENOENT;
        return kernel_call(SYS_fstat, registers[REG_RDI], registers[REG_RDX]);
    case SYS_stat:
    case SYS_access:
    case SYS_readlink:
    case SYS_readlinkat:
        return -ENOENT;
    case SYS_futex: // with one thread, it is a wake-up for nobody
        return 0;
    default:
        return -ENOSYS;
    }
}

static void on_refused_call(int number, siginfo_t *info, void *context)
{
    (void)number;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    registers[REG_RAX] = serve(info->si_syscall, registers);
}

static void enter_sandbox(void)
{
    struct kernel_sigaction action = {.handler = on_refused_call,
                                      .flags = SA_SIGINFO | SA_HAS_RESTORER,
                                      .restorer = kernel_return_from_signal};
    struct sock_fprog filter = {.len = image->filter_length,
                                .filter = (struct sock_filter *)image->filter};
    if (kernel_call(SYS_rt_sigaction, SIGSYS, &action, NULL, sizeof action.mask) < 0 ||
        kernel_call(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1) < 0 ||
        kernel_call(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) < 0)
        GIVE_UP("the kernel refused the seccomp sandbox");
}

static uintptr_t page_down(uintptr_t address)
{
    return address & -(uintptr_t)PAGE_BYTES;
}

static uintptr_t page_up(uintptr_t address)
{
    return page_down(address + PAGE_BYTES - 1);
}

static void map_segment(int file, const Elf64_Phdr *segment, uintptr_t bias)
{
    int protection = (segment->p_flags & PF_R ? PROT_READ : 0) |
                     (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                     (segment->p_flags & PF_X ? PROT_EXEC : 0);
    uintptr_t start = page_down(bias + segment->p_vaddr);
    uintptr_t file_end = bias + segment->p_vaddr + segment->p_filesz;
    uintptr_t end = page_up(bias + segment->p_vaddr + segment->p_memsz);
    if (segment->p_filesz &&
        kernel_failed(kernel_call(SYS_mmap, start, file_end - start, protection,
                                  MAP_PRIVATE | MAP_FIXED, file, page_down(segment->p_offset))))
        GIVE_UP("a segment of the runtime cannot be mapped");
    if (segment->p_memsz == segment->p_filesz)
        return;

    uintptr_t zero_pages = segment->p_filesz ? page_up(file_end) : start;
    for (volatile char *byte = (char *)file_end; (uintptr_t)byte < zero_pages; byte++)
        *byte = 0;
    kernel_call(SYS_mprotect, zero_pages, end - zero_pages, protection);
}

static struct loaded load_module(int module)
{
    int file = FIRST_MODULE_FD + module;
    static Elf64_Ehdr header;
    static Elf64_Phdr segments[MAX_SEGMENTS];
    if (kernel_call(SYS_pread64, file, &header, sizeof header, 0) != sizeof header ||
        header.e_phnum > MAX_SEGMENTS ||
        kernel_call(SYS_pread64, file, segments, sizeof segments, header.e_phoff) <
            (long)(header.e_phnum * sizeof *segments))
        GIVE_UP("the recorded loader is not an ELF file");

    uintptr_t low = UINTPTR_MAX, high = 0;
    for (const Elf64_Phdr *segment = segments; segment < segments + header.e_phnum; segment++) {
        if (segment->p_type == PT_LOAD && page_down(segment->p_vaddr) < low)
            low = page_down(segment->p_vaddr);
        if (segment->p_type == PT_LOAD && segment->p_vaddr + segment->p_memsz > high)
            high = segment->p_vaddr + segment->p_memsz;
    }
    bool fixed = header.e_type == ET_EXEC;
    long base = kernel_call(SYS_mmap, fixed ? low : 0, high - low, PROT_NONE,
                            MAP_PRIVATE | MAP_ANONYMOUS | (fixed ? MAP_FIXED_NOREPLACE : 0), -1, 0);
    if (kernel_failed(base))
        GIVE_UP("there is no room to map the runtime");

    uintptr_t bias = (uintptr_t)base - low;
    struct loaded loaded = {.bias = bias,
                            .entry = bias + header.e_entry,
                            .segments = 0,
                            .segment_count = header.e_phnum};
    for (const Elf64_Phdr *segment = segments; segment < segments + header.e_phnum; segment++) {
        if (segment->p_type == PT_LOAD)
            map_segment(file, segment, bias);
        if (segment->p_type == PT_PHDR)
            loaded.segments = bias + segment->p_vaddr;
    }
    return loaded;
}

// `stack` holds argc, the arguments, the environment and the auxiliary vector, in that order.
static void describe_to_loader(uintptr_t *stack, struct loaded executable, struct loaded loader)
{
    uintptr_t *word = stack + 1 + stack[0] + 1;
    while (*word++)
        continue;
    for (Elf64_auxv_t *entry = (Elf64_auxv_t *)word; entry->a_type != AT_NULL; entry++) {
        if (entry->a_type == AT_PHDR)
            entry->a_un.a_val = executable.segments;
        else if (entry->a_type == AT_PHNUM)
            entry->a_un.a_val = executable.segment_count;
        else if (entry->a_type == AT_ENTRY)
            entry->a_un.a_val = executable.entry;
        else if (entry->a_type == AT_BASE)
            entry->a_un.a_val = loader.bias;
    }
}

// Called from entry.S, which jumps to the address that it returns.
uintptr_t stub_main(uintptr_t *stack)
{
    long header = kernel_call(SYS_mmap, NULL, sizeof *image, PROT_READ, MAP_PRIVATE, IMAGE_FD, 0);
    if (kernel_failed(header))
        GIVE_UP("the tape cannot be mapped");
    image = (const struct image_header *)header;
    enter_sandbox();
    struct loaded executable = load_module(EXECUTABLE_MODULE), loader = load_module(LOADER_MODULE);
    describe_to_loader(stack, executable, loader);
    return loader.entry;
}
