#include "recorder/syscalls/modules.h"

#include "recorder/syscalls/agent.h"

#include <gnu/libc-version.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_START_UP_RANGES = 1024 }; // twice the libraries that a replay allows

struct module_search {
    uintptr_t address; // or else
    const char *name;
    struct dl_phdr_info found;
};

static bool contains(const struct dl_phdr_info *module, uintptr_t address)
{
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            address - (module->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            return true;
    }
    return false;
}

static int visit(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    struct module_search *search = context;
    if (search->name ? strcmp(basename(module->dlpi_name), search->name) != 0
                     : !contains(module, search->address))
        return 0;
    search->found = *module;
    return 1;
}

static struct dl_phdr_info module_around(const void *address)
{
    struct module_search search = {.address = (uintptr_t)address};
    dl_iterate_phdr(visit, &search);
    return search.found;
}

const char *agent_path(void)
{
    static const char *path;
    if (!path)
        path = module_around(&path).dlpi_name;
    return path;
}

const char *module_path(const void *address, uintptr_t *bias)
{
    struct dl_phdr_info module = module_around(address);
    *bias = module.dlpi_addr;
    return module.dlpi_name;
}

bool modules_contain(const void *address)
{
    return module_around(address).dlpi_phdr;
}

bool modules_in_agent(const void *address)
{
    return module_around(address).dlpi_name == agent_path();
}

bool modules_in_libc(const void *address)
{
    static struct dl_phdr_info libc;
    if (!libc.dlpi_phdr)
        libc = module_around(gnu_get_libc_version());
    return contains(&libc, (uintptr_t)address);
}

bool modules_in_loader(const void *address)
{
    static struct dl_phdr_info loader;
    if (!loader.dlpi_phdr)
        loader = module_around((void *)getauxval(AT_BASE));
    return contains(&loader, (uintptr_t)address);
}

// The executable's range comes first, and most lookups end there.
static struct {
    struct code_range {
        uintptr_t start, size;
    } ranges[MAX_START_UP_RANGES];
    size_t count;
} start_up;

static struct code_range late_code;

void modules_note_own_code(const void *start, size_t size)
{
    if (start_up.count < MAX_START_UP_RANGES)
        start_up.ranges[start_up.count++] = (struct code_range){(uintptr_t)start, size};
}

static int note_code(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size, (void)context;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
            modules_note_own_code((void *)(module->dlpi_addr + segment->p_vaddr), segment->p_memsz);
    }
    return 0;
}

void modules_note_start_up(void)
{
    dl_iterate_phdr(note_code, NULL);
}

void modules_note_late_code(const void *start, size_t size)
{
    late_code = (struct code_range){.start = (uintptr_t)start, .size = size};
}

bool modules_loaded_late(const void *code)
{
    if ((uintptr_t)code - late_code.start < late_code.size)
        return true;
    for (size_t i = 0; i < start_up.count; i++)
        if ((uintptr_t)code - start_up.ranges[i].start < start_up.ranges[i].size)
            return false;
    return true;
}

bool module_bias(const char *name, uintptr_t *bias)
{
    struct module_search search = {.name = name};
    bool found = dl_iterate_phdr(visit, &search);
    *bias = search.found.dlpi_addr;
    return found;
}

void modules_hide_preload(const char *library)
{
    static const char prefix[] = "LD_PRELOAD=";
    char **entry = environ;
    while (*entry && strncmp(*entry, prefix, strlen(prefix)) != 0)
        entry++;
    char *value = *entry ? *entry + strlen(prefix) : NULL;
    char *start = value ? strstr(value, library) : NULL;
    if (!start)
        return;

    char *end = start + strlen(library);
    if (start == value && !*end) {
        for (; *entry; entry++)
            entry[0] = entry[1];
        return;
    }
    if (*end)
        end++;
    else
        start--;
    memmove(start, end, strlen(end) + 1);
}

bool patch_code(void *address, const void *code, size_t size)
{
    uintptr_t page = (uintptr_t)address & -(uintptr_t)PAGE_BYTES;
    size_t span = (uintptr_t)address + size - page;
    if (kernel_call(SYS_mprotect, page, span, PROT_READ | PROT_WRITE | PROT_EXEC) < 0)
        return false;
    memcpy(address, code, size);
    return kernel_call(SYS_mprotect, page, span, PROT_READ | PROT_EXEC) == 0;
}

void patch_write_far_jump(uint8_t *code, const void *target)
{
    static const uint8_t jump_through_next_word[] = {0xff, 0x25, 0, 0, 0, 0};
    memcpy(mempcpy(code, jump_through_next_word, sizeof jump_through_next_word), &target,
           sizeof target);
}

void *modules_libc_function(const char *name)
{
    void *function = dlsym(RTLD_NEXT, name);
    return modules_in_libc(function) ? function : NULL;
}
