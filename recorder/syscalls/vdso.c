#include "recorder/syscalls/vdso.h"

#include "recorder/syscalls/calls.h"
#include "recorder/syscalls/clocks.h"
#include "recorder/syscalls/modules.h"

#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

// As the vDSO's functions do, these fail with a negated errno.
static int (*real_clock_gettime)(clockid_t clock, struct timespec *now);
static long (*real_getrandom)(void *bytes, size_t size, unsigned flags, void *state, size_t room);

static int inner_clock_gettime(clockid_t clock, struct timespec *now)
{
    if (!on_tape())
        return real_clock_gettime(clock, now);
    int saved_errno = errno;
    int result = clock_read_for_addon(clock, now) == 0 ? 0 : -errno;
    errno = saved_errno;
    return result;
}

// This makes the same event as libc does on a kernel whose vDSO lacks getrandom, since a replay may
// run on one.
static long inner_getrandom(void *bytes, size_t size, unsigned flags, void *state, size_t room)
{
    if (!on_tape())
        return real_getrandom(bytes, size, flags, state, room);
    return call_recorded(
        &(struct call){.number = SYS_getrandom, .arguments = {(long)bytes, (long)size, flags}});
}

// The vDSO is mapped whole, with its section headers, and is linked at address 0.
static void *find_function(const char *vdso, const char *name)
{
    const ElfW(Ehdr) *header = (const void *)vdso;
    const ElfW(Shdr) *sections = (const void *)(vdso + header->e_shoff);
    for (const ElfW(Shdr) *table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type != SHT_DYNSYM)
            continue;
        const ElfW(Sym) *symbols = (const void *)(vdso + table->sh_offset);
        const char *names = vdso + sections[table->sh_link].sh_offset;
        for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++)
            if (strcmp(names + symbols[i].st_name, name) == 0)
                return (void *)(vdso + symbols[i].st_value);
    }
    return NULL;
}

// From glibc 2.31, libc calls the vDSO through pointers in the loader's read-only data.
static int redirect_pointers(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size, (void)context;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        void **start = (void **)(module->dlpi_addr + segment->p_vaddr);
        void **end = start + segment->p_memsz / sizeof *start;
        if (segment->p_type != PT_GNU_RELRO || !modules_in_loader(start))
            continue;
        uintptr_t first_page = (uintptr_t)start & -(uintptr_t)PAGE_BYTES;
        size_t span = ((uintptr_t)end & -(uintptr_t)PAGE_BYTES) - first_page;
        if (kernel_call(SYS_mprotect, first_page, span, PROT_READ | PROT_WRITE) < 0)
            return 1;
        for (void **word = start; word < end; word++) {
            if (*word && *word == real_clock_gettime)
                *word = inner_clock_gettime;
            else if (*word && *word == real_getrandom)
                *word = inner_getrandom;
        }
        kernel_call(SYS_mprotect, first_page, span, PROT_READ);
        return 1;
    }
    return 0;
}

// The first stack holds argc, the arguments, the environment and the vector, in that order. Each
// variable that has been removed leaves one more NULL behind the environment.
static void hide_from_getauxval(void)
{
    uintptr_t **stack = dlsym(RTLD_DEFAULT, "__libc_stack_end");
    if (!stack)
        return;
    uintptr_t *word = *stack + 1 + **stack + 1;
    while (*word)
        word++;
    while (!*word)
        word++;
    for (ElfW(auxv_t) *entry = (void *)word; entry->a_type != AT_NULL; entry++)
        if (entry->a_type == AT_SYSINFO_EHDR)
            entry->a_un.a_val = 0;
}

void vdso_divert(void)
{
    const char *vdso = (const char *)getauxval(AT_SYSINFO_EHDR);
    if (!vdso)
        return;
    real_clock_gettime = find_function(vdso, "__vdso_clock_gettime");
    real_getrandom = find_function(vdso, "__vdso_getrandom");
    modules_in_loader(NULL); // it looks through the modules when it is first called
    dl_iterate_phdr(redirect_pointers, NULL);
    hide_from_getauxval();
}

void vdso_hide_in(void *vector, size_t size)
{
    for (size_t at = 0; at + sizeof(ElfW(auxv_t)) <= size; at += sizeof(ElfW(auxv_t))) {
        ElfW(auxv_t) entry;
        memcpy(&entry, (char *)vector + at, sizeof entry);
        uint64_t type = entry.a_type;
        if (type == AT_SYSINFO_EHDR) // rustix panics at an address of 0
            entry = (ElfW(auxv_t)){.a_type = AT_IGNORE};
        else if (replaying && (type == AT_PHDR || type == AT_BASE || type == AT_ENTRY ||
                               type == AT_PLATFORM || type == AT_RANDOM || type == AT_EXECFN))
            entry.a_un.a_val = getauxval(type);
        memcpy((char *)vector + at, &entry, sizeof entry);
    }
}
