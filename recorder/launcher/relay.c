#include "recorder/launcher/relay.h"

#include "base/memory.h"
#include "recorder/handshake.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

// Nothing in it is executable, so it also loads from a file system that is mounted with noexec.
struct relay_image {
    Elf64_Ehdr header;
    Elf64_Phdr segments[3];
    Elf64_Dyn dynamic[7];
    Elf64_Sym no_symbol;
    uint32_t hash[4]; // one empty bucket, and one chain
    char names[1 + AGENT_PATH_SIZE];
};

static Elf64_Phdr segment(uint32_t type, size_t start, size_t size, size_t alignment)
{
    return (Elf64_Phdr){.p_type = type,
                        .p_flags = PF_R | PF_W,
                        .p_offset = start,
                        .p_vaddr = start,
                        .p_filesz = size,
                        .p_memsz = size,
                        .p_align = alignment};
}

static struct relay_image make_image(const char *agent_path)
{
    struct relay_image image = {
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                               EV_CURRENT},
                   .e_type = ET_DYN,
                   .e_machine = EM_X86_64,
                   .e_version = EV_CURRENT,
                   .e_phoff = offsetof(struct relay_image, segments),
                   .e_ehsize = sizeof image.header,
                   .e_phentsize = sizeof *image.segments,
                   .e_phnum = COUNT_OF(image.segments)},
        .segments = {segment(PT_LOAD, 0, sizeof image, (size_t)getpagesize()),
                     segment(PT_DYNAMIC, offsetof(struct relay_image, dynamic),
                             sizeof image.dynamic, sizeof(Elf64_Addr)),
                     segment(PT_GNU_STACK, 0, 0, 0)},
        .dynamic = {{DT_AUXILIARY, {1}},
                    {DT_HASH, {offsetof(struct relay_image, hash)}},
                    {DT_SYMTAB, {offsetof(struct relay_image, no_symbol)}},
                    {DT_SYMENT, {sizeof image.no_symbol}},
                    {DT_STRTAB, {offsetof(struct relay_image, names)}},
                    {DT_STRSZ, {sizeof image.names}}},
        .hash = {1, 1},
    };
    snprintf(image.names + 1, sizeof image.names - 1, "%s", agent_path);
    return image;
}

static char *write_in(const char *folder, const struct relay_image *image)
{
    char *path = format_text("%s/.XXXXXX" RELAY_SUFFIX, folder);
    int file = mkostemps(path, (int)strlen(RELAY_SUFFIX), O_CLOEXEC);
    if (file >= 0) {
        bool written = write(file, image, sizeof *image) == sizeof *image && !fchmod(file, 0644);
        close(file);
        if (written)
            return path;
        unlink(path);
    }
    free(path);
    return NULL;
}

// TMPDIR will not do: it may be private, short-lived, or have a space, at which LD_PRELOAD is
// split.
char *relay_create(const char *agent_path, struct error *error)
{
    struct relay_image image = make_image(agent_path);
    char *path = write_in("/tmp", &image) ?: write_in("/dev/shm", &image);
    if (!path)
        fail_errno(error, "cannot write a small file in /tmp or /dev/shm");
    return path;
}
