#include "replayer/target/console.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_WRITTEN_BYTES = 512 << 20 };

#define FIRST_LOGGED_KEY (UINT64_C(1) << 40)

struct console_entry *console_entry_copy(struct console_entry entry, size_t origin_size)
{
    struct console_entry *copy = allocate(sizeof entry + origin_size + entry.size + 1);
    char *origin = (char *)(copy + 1);
    *copy = entry;
    copy->origin = memcpy(origin, entry.origin, origin_size);
    copy->text = memcpy(origin + origin_size, entry.text, entry.size);
    return copy;
}

void console_entry_list_free(console_entry_list *entries)
{
    ARRAY_EACH (entry, entries)
        free(*entry);
    ARRAY_FREE(entries);
}

void console_entry_list_append(console_entry_list *entries, console_entry_list *later)
{
    ARRAY_EACH (entry, later)
        ARRAY_PUSH(entries, *entry);
    ARRAY_FREE(later);
}

void console_add(struct console *console, struct console_entry *entry)
{
    console->is_full = console->written_bytes >= MOST_WRITTEN_BYTES;
    if (console->is_full || entry->entries_before != console->written.count) {
        free(entry);
        return;
    }
    entry->key = console->written.count;
    console->written_bytes += (size_t)(entry->text + entry->size - (const char *)entry);
    ARRAY_PUSH(&console->written, entry);
}

void console_number(struct console *console, const console_entry_list *entries)
{
    ARRAY_EACH (entry, entries)
        (*entry)->key = FIRST_LOGGED_KEY + console->logged_ever++;
}

const struct console_entry *console_find(const struct console *console, uint64_t key)
{
    if (key < console->written.count)
        return console->written.items[key];
    ARRAY_EACH (entry, &console->logged)
        if ((*entry)->key == key)
            return *entry;
    return NULL;
}

void console_close(struct console *console)
{
    console_entry_list_free(&console->written);
    console_entry_list_free(&console->logged);
}
