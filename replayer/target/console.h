// What the program has written to its console and its output, and what logpoints would have.
//
// The program's entries come from the first pass, for the whole run. Those of logpoints take a
// search, so the debugger keeps only the ones near the present.
#pragma once

#include "replayer/target/scripts.h"

struct console_entry {
    enum { ENTRY_STDOUT, ENTRY_STDERR, ENTRY_CALL, ENTRY_LOGPOINT } kind;
    uint64_t key;             // the program's entries have their number, and others come far above
    uint64_t entries_before;  // how many the program had written by then
    uint64_t tick;            // of a logpoint's hit
    char method[12];          // of the console, such as "log" or "warn"
    struct location location; // of the call; its script is 0 if that is not known

    // The bytes that were written, or else the arguments in the runtime's own form. A NUL follows.
    const char *text;
    size_t size;

    const void *origin; // what the runtime needs to come back to it
};

typedef ARRAY(struct console_entry *) console_entry_list;

struct console {
    console_entry_list written; // by the program
    size_t written_bytes;
    bool is_full; // later entries have been dropped

    console_entry_list logged; // by logpoints, in order
    uint64_t logged_ever;
};

// Copies `entry`, its text and `origin_size` bytes of its origin into one block, to be freed.
struct console_entry *console_entry_copy(struct console_entry entry, size_t origin_size);
void console_entry_list_free(console_entry_list *entries);

// Moves the entries of `later` to the end of `entries`.
void console_entry_list_append(console_entry_list *entries, console_entry_list *later);

// Takes the program's next entry. One that is out of turn, or for which there is no room, is freed.
void console_add(struct console *console, struct console_entry *entry);

// Gives each of a logpoint's new entries a key.
void console_number(struct console *console, const console_entry_list *entries);

const struct console_entry *console_find(const struct console *console, uint64_t key); // or NULL
void console_close(struct console *console);
