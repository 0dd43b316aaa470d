#include "recorder/launcher/elf_file.h"

#include "base/memory.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool elf_file_parse(struct elf_file *file, void *bytes, size_t size, const char *name,
                    struct error *error)
{
    elf_version(EV_CURRENT);
    *file = (struct elf_file){.elf = elf_memory(bytes, size), .bytes = bytes, .size = size};
    GElf_Ehdr header;
    if (gelf_getclass(file->elf) == ELFCLASS64 && gelf_getehdr(file->elf, &header) &&
        header.e_machine == EM_X86_64)
        return true;
    elf_end(file->elf);
    *file = (struct elf_file){0};
    return fail(error, "%s is not an x86-64 ELF file", name);
}

static bool map_file(struct elf_file *file, int descriptor, const char *name, struct error *error)
{
    *file = (struct elf_file){0};
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return fail_errno(error, "cannot read %s", name);
    void *bytes = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        return fail_errno(error, "cannot read %s", name);
    if (!elf_file_parse(file, bytes, status.st_size, name, error)) {
        munmap(bytes, status.st_size);
        return false;
    }
    file->status = status;
    return true;
}

bool elf_file_open(struct elf_file *file, const char *path, struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        *file = (struct elf_file){0};
        return fail_errno(error, "cannot read %s", path);
    }
    bool mapped = map_file(file, descriptor, path, error);
    close(descriptor);
    return mapped;
}

void elf_file_close(struct elf_file *file)
{
    elf_end(file->elf);
    if (file->bytes)
        munmap((void *)file->bytes, file->size);
    *file = (struct elf_file){0};
}

// Headers and symbols are copied out, since a file may put them at any address.
static Elf_Scn *next_section(const struct elf_file *file, Elf_Scn *section, Elf64_Word type)
{
    while ((section = elf_nextscn(file->elf, section))) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            break;
    }
    return section;
}

static char *hex(const uint8_t *bytes, size_t size)
{
    char *text = allocate(2 * size + 1);
    for (size_t i = 0; i < size; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
    return text;
}

char *elf_file_build_id(const struct elf_file *file)
{
    for (Elf_Scn *section = NULL; (section = next_section(file, section, SHT_NOTE));) {
        Elf_Data *notes = elf_getdata(section, NULL);
        GElf_Nhdr note;
        size_t at = 0, name, content;
        while (notes) {
            at = gelf_getnote(notes, at, &note, &name, &content);
            if (!at)
                break;
            if (note.n_type == NT_GNU_BUILD_ID)
                return hex((const uint8_t *)notes->d_buf + content, note.n_descsz);
        }
    }
    return copy_text("");
}

const uint8_t *elf_file_at(const struct elf_file *file, uint64_t address, size_t size)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        uint64_t into = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && into < segment.p_filesz && segment.p_offset < file->size &&
            into < file->size - segment.p_offset && size <= file->size - segment.p_offset - into)
            return file->bytes + segment.p_offset + into;
    }
    return NULL;
}

void elf_file_symbols(const struct elf_file *file, symbol_visitor *visit, void *context)
{
    Elf_Scn *table = next_section(file, NULL, SHT_SYMTAB);
    if (!table)
        table = next_section(file, NULL, SHT_DYNSYM);
    GElf_Shdr header;
    if (!table || !gelf_getshdr(table, &header))
        return;
    Elf_Data *symbols = elf_getdata(table, NULL);
    Elf_Data *names = elf_getdata(elf_getscn(file->elf, header.sh_link), NULL);
    if (!symbols || !symbols->d_buf || !names || !names->d_buf || !names->d_size ||
        ((const char *)names->d_buf)[names->d_size - 1])
        return;

    Elf64_Sym symbol;
    for (size_t at = 0; at + sizeof symbol <= symbols->d_size; at += sizeof symbol) {
        memcpy(&symbol, (const char *)symbols->d_buf + at, sizeof symbol);
        if (symbol.st_shndx != SHN_UNDEF && symbol.st_name < names->d_size)
            visit(context, (const char *)names->d_buf + symbol.st_name, symbol.st_value,
                  symbol.st_size);
    }
}
