// The input is an ELF file, which is read as a recording's Node is. A small file lacks most of
// Node's symbols, so each of its functions is also moved as a hooked one would be. What comes of
// all that must pass the check that reprise makes of the sandbox's answer.
#include "base/memory.h"
#include "recorder/launcher/prologue.h"
#include "recorder/node/resolve.h"

#include <stdlib.h>
#include <string.h>

static void move_function(void *file, const char *name, uint64_t address, uint64_t size)
{
    (void)name, (void)size;
    struct patch_site site = {0};
    const uint8_t *code = elf_file_at(file, address, PROLOGUE_BYTES);
    if (!code)
        return;
    if (prologue_move(code, PROLOGUE_BYTES, &site) && !prologue_is_sound(&site))
        abort();
    prologue_first_field_read(code, PROLOGUE_BYTES, &(uint32_t){0});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct node_map map;
    static struct error error;
    struct elf_file file;
    void *bytes = memcpy(allocate(size ?: 1), data, size);
    if (elf_file_parse(&file, bytes, size, "node", &error)) {
        free(elf_file_build_id(&file));
        elf_file_symbols(&file, move_function, &file);
        node_resolve(&(struct node_module){"node", &file}, 1, &map, &(struct node_version){0},
                     &error);
        if (map.layout.major && !node_map_is_sound(&map))
            abort();
        elf_end(file.elf);
    }
    free(bytes);
    return 0;
}
