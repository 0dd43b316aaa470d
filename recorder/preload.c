#include "recorder/preload.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_SEGMENTS = 32, NAME_SIZE = 128 };

static const char prefix[] = "LD_PRELOAD=";
#define PREFIX_LENGTH (sizeof prefix - 1)

struct program {
    int file;
    Elf64_Phdr segments[MOST_SEGMENTS];
    int count;
};

static bool name_contains(const struct program *program, off_t offset, const char *part)
{
    char name[NAME_SIZE + 1] = "";
    return pread(program->file, name, NAME_SIZE, offset) > 0 && strstr(name, part);
}

static off_t offset_of(const struct program *program, uint64_t address)
{
    for (const Elf64_Phdr *segment = program->segments;
         segment < program->segments + program->count; segment++)
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            return (off_t)(address - segment->p_vaddr + segment->p_offset);
    return -1;
}

// ASan refuses to start unless its library is loaded first, so only the first library is checked.
static bool needs_asan_first(const struct program *program, const Elf64_Phdr *dynamic)
{
    int64_t first = -1, names = -1;
    Elf64_Dyn entry;
    for (size_t at = 0; at < dynamic->p_filesz && (first < 0 || names < 0); at += sizeof entry) {
        if (pread(program->file, &entry, sizeof entry, (off_t)(dynamic->p_offset + at)) !=
            sizeof entry)
            return false;
        if (entry.d_tag == DT_NEEDED && first < 0)
            first = (int64_t)entry.d_un.d_val;
        if (entry.d_tag == DT_STRTAB)
            names = offset_of(program, entry.d_un.d_ptr);
    }
    return first >= 0 && names >= 0 && name_contains(program, names + first, "asan");
}

static bool file_tolerates_agent(int file)
{
    Elf64_Ehdr header;
    if (pread(file, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return true;
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64)
        return false;

    struct program program = {.file = file};
    ssize_t size = pread(file, program.segments, sizeof program.segments, (off_t)header.e_phoff);
    program.count = size < 0 ? 0 : (int)((size_t)size / sizeof *program.segments);
    if (program.count > header.e_phnum)
        program.count = header.e_phnum;
    for (const Elf64_Phdr *segment = program.segments; segment < program.segments + program.count;
         segment++) {
        if (segment->p_type == PT_INTERP &&
            !name_contains(&program, (off_t)segment->p_offset, "ld-linux"))
            return false;
        if (segment->p_type == PT_DYNAMIC && needs_asan_first(&program, segment))
            return false;
    }
    return true;
}

bool preload_is_tolerated(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file < 0)
        return true;
    bool tolerates = file_tolerates_agent(file);
    close(file);
    return tolerates;
}

// Gives the count of variables, and the index of LD_PRELOAD, or the count if there is none.
static size_t scan(char *const *environment, size_t *preload)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    for (*preload = 0;
         *preload < count && strncmp(environment[*preload], prefix, PREFIX_LENGTH) != 0;)
        ++*preload;
    return count;
}

size_t preload_size(char *const *environment, const char *agent)
{
    size_t preload, count = scan(environment, &preload);
    return (count + 2) * sizeof(char *) + sizeof prefix + strlen(agent) +
           (preload < count ? strlen(environment[preload]) : 0);
}

char **preload_add(char *const *environment, const char *agent, void *room)
{
    size_t preload, count = scan(environment, &preload);
    char **copy = room;
    for (size_t i = 0; i < count; i++)
        copy[i] = environment[i];
    copy[count] = copy[count + 1] = NULL;
    copy[preload] = (char *)(copy + count + 2);
    char *end = stpcpy(stpcpy(copy[preload], prefix), agent);
    if (preload < count)
        stpcpy(stpcpy(end, ":"), environment[preload] + PREFIX_LENGTH);
    return copy;
}

const char *preload_first(char *const *environment, size_t *length)
{
    size_t preload, count = scan(environment, &preload);
    const char *value = preload < count ? environment[preload] + PREFIX_LENGTH : "";
    *length = strcspn(value, ": ");
    return value;
}
