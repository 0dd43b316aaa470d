#include "recorder/syscalls/exports.h"

#include "recorder/syscalls/modules.h"

#include <link.h>
#include <string.h>

struct search {
    const char *module, *name;
    const void *replacement; // or NULL
    void *found;
};

struct symbol_table {
    ElfW(Sym) * symbols;
    const char *names;
    const struct gnu_hash {
        uint32_t bucket_count, first_symbol, filter_words, filter_shift;
        uint64_t filter[];
    } * hash;
    const uint32_t *buckets; // NULL if the module has no such table
};

// The loader has relocated the addresses in a dynamic section that is writable.
static struct symbol_table symbol_table_of(const struct dl_phdr_info *module)
{
    struct symbol_table table = {0};
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type != PT_DYNAMIC || !(segment->p_flags & PF_W))
            continue;
        const ElfW(Dyn) *entry = (void *)(module->dlpi_addr + segment->p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++) {
            if (entry->d_tag == DT_SYMTAB)
                table.symbols = (void *)entry->d_un.d_ptr;
            else if (entry->d_tag == DT_STRTAB)
                table.names = (void *)entry->d_un.d_ptr;
            else if (entry->d_tag == DT_GNU_HASH)
                table.hash = (void *)entry->d_un.d_ptr;
        }
    }
    if (table.hash && table.symbols && table.names)
        table.buckets = (const void *)(table.hash->filter + table.hash->filter_words);
    return table;
}

// An odd word ends a chain, and then this gives 0.
static uint32_t next_in_chain(const struct symbol_table *table, uint32_t index)
{
    const uint32_t *chains = table->buckets + table->hash->bucket_count;
    return chains[index - table->hash->first_symbol] & 1 ? 0 : index + 1;
}

static bool is_function(const ElfW(Sym) * symbol)
{
    return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF;
}

static uint32_t hash_of(const char *name)
{
    uint32_t hash = 5381;
    for (; *name; name++)
        hash = hash * 33 + (uint8_t)*name;
    return hash;
}

// A name has one symbol for each of its versions, all in one chain.
static int search_module(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    if (strcmp(basename(module->dlpi_name), search->module) != 0)
        return 0;
    struct symbol_table table = symbol_table_of(module);
    if (!table.buckets)
        return 1;
    uint32_t index = table.buckets[hash_of(search->name) % table.hash->bucket_count];
    for (; index; index = next_in_chain(&table, index)) {
        ElfW(Sym) *symbol = &table.symbols[index];
        if (!is_function(symbol) || strcmp(table.names + symbol->st_name, search->name) != 0)
            continue;
        void *function = (void *)(module->dlpi_addr + symbol->st_value);
        ElfW(Addr) value = (uintptr_t)search->replacement - module->dlpi_addr;
        if (!search->replacement || patch_code(&symbol->st_value, &value, sizeof value))
            search->found = function;
    }
    return 1;
}

static int search_around(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    struct symbol_table table = symbol_table_of(module);
    if (strcmp(module->dlpi_name, search->module) != 0 || !table.buckets)
        return 0;
    for (uint32_t bucket = 0; bucket < table.hash->bucket_count; bucket++) {
        for (uint32_t index = table.buckets[bucket]; index; index = next_in_chain(&table, index)) {
            const ElfW(Sym) *symbol = &table.symbols[index];
            uintptr_t start = module->dlpi_addr + symbol->st_value;
            if (is_function(symbol) && (uintptr_t)search->found - start < symbol->st_size) {
                search->name = table.names + symbol->st_name;
                search->found = (void *)start;
                return 1;
            }
        }
    }
    return 1;
}

const char *exports_function_around(const void *code, uintptr_t *start)
{
    struct search search = {.module = module_path(code, start), .found = (void *)code};
    if (search.module)
        dl_iterate_phdr(search_around, &search);
    *start = (uintptr_t)search.found;
    return search.name;
}

void *exports_find(const char *module, const char *name)
{
    struct search search = {.module = module, .name = name};
    dl_iterate_phdr(search_module, &search);
    return search.found;
}

bool exports_redirect(const char *module, const char *name, const void *replacement)
{
    struct search search = {.module = module, .name = name, .replacement = replacement};
    dl_iterate_phdr(search_module, &search);
    return search.found;
}
