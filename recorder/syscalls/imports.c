#include "recorder/syscalls/imports.h"

#include "recorder/syscalls/agent.h"
#include "recorder/syscalls/modules.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>

struct redirection {
    const char *module;
    void *(*choose)(const char *name);
};

struct linkage {
    uintptr_t bias;
    uintptr_t values[DT_NUM]; // of the dynamic section, whose addresses the loader has relocated
    size_t relative_count;    // these come first, and name no symbol
    bool is_libc;             // it imports its own allocator, so that a program can replace that
};

static void redirect_table(const struct redirection *redirection, const struct linkage *linkage,
                           const ElfW(Rela) * entry, const ElfW(Rela) * end)
{
    const ElfW(Sym) *symbols = (void *)linkage->values[DT_SYMTAB];
    for (; entry < end; entry++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(entry->r_info)];
        uint32_t type = ELF64_R_TYPE(entry->r_info);
        if ((type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT && type != R_X86_64_64) ||
            (symbol->st_shndx != SHN_UNDEF && !linkage->is_libc) ||
            ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
            continue;
        void *replacement =
            redirection->choose((char *)linkage->values[DT_STRTAB] + symbol->st_name);
        if (replacement)
            *(void **)(linkage->bias + entry->r_offset) = replacement;
    }
}

void *imports_find(const struct import *imports, size_t count, const char *name)
{
    for (; count--; imports++)
        if (*name == *imports->name && strcmp(name, imports->name) == 0)
            return imports->replacement;
    return NULL;
}

static void protect(uintptr_t bias, const ElfW(Phdr) * segment, int protection)
{
    if (!segment)
        return;
    uintptr_t start = (bias + segment->p_vaddr) & -(uintptr_t)PAGE_BYTES,
              end = (bias + segment->p_vaddr + segment->p_memsz) & -(uintptr_t)PAGE_BYTES;
    kernel_call(SYS_mprotect, start, end - start, protection);
}

static int redirect_module(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    const struct redirection *redirection = context;
    const ElfW(Phdr) *read_only = NULL;
    const ElfW(Dyn) *entry = NULL;
    for (const ElfW(Phdr) *at = module->dlpi_phdr; at < module->dlpi_phdr + module->dlpi_phnum;
         at++) {
        if (at->p_type == PT_DYNAMIC && (at->p_flags & PF_W))
            entry = (void *)(module->dlpi_addr + at->p_vaddr);
        if (at->p_type == PT_GNU_RELRO)
            read_only = at;
    }
    if (!entry ||
        (redirection->module ? strcmp(basename(module->dlpi_name), redirection->module) != 0
                             : module->dlpi_name == agent_path() || modules_in_libc(entry) ||
                                   modules_in_loader(entry)))
        return 0;

    struct linkage linkage = {.bias = module->dlpi_addr, .is_libc = modules_in_libc(entry)};
    for (; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag < DT_NUM)
            linkage.values[entry->d_tag] = entry->d_un.d_val;
        if (entry->d_tag == DT_RELACOUNT)
            linkage.relative_count = entry->d_un.d_val;
    }
    const uintptr_t *values = linkage.values;
    protect(linkage.bias, read_only, PROT_READ | PROT_WRITE);
    redirect_table(redirection, &linkage, (void *)values[DT_JMPREL],
                   (void *)(values[DT_JMPREL] + values[DT_PLTRELSZ]));
    redirect_table(redirection, &linkage, (ElfW(Rela) *)values[DT_RELA] + linkage.relative_count,
                   (void *)(values[DT_RELA] + values[DT_RELASZ]));
    protect(linkage.bias, read_only, PROT_READ);
    return 0;
}

void imports_redirect(const char *module, void *(*choose)(const char *name))
{
    agent_path(); // each of these looks through the modules when it is first called
    modules_in_loader(NULL);
    modules_in_libc(NULL);
    dl_iterate_phdr(redirect_module, &(struct redirection){module, choose});
}
