// The undo log holds what a commit is about to overwrite. It stays at the end of the file for as
// long as the commit takes, so that a kill leaves a file that can still be read as it was.
// docs/file-format.md has the layout.
#pragma once

#include "base/memory.h"

#include <stdbool.h>

struct held_page {
    int64_t offset;
    size_t size;
    uint8_t *before, *after;
};

typedef ARRAY(struct held_page) page_list;

// Its size is odd, so a file that ends with whole pages, whatever they hold, has no log.
struct __attribute__((packed)) undo_trailer {
    uint64_t log_size, file_size, checksum;
    char magic[7];
};

// Gives the log with its trailer, to be freed.
struct buffer undo_log_encode(const page_list *pages, int64_t file_size);

// Says whether these last bytes of a file of that size may end a log.
bool undo_log_ends(const struct undo_trailer *trailer, int64_t size);

// Adds each page as it was. Adds none, and fails, unless the log is whole.
bool undo_log_decode(const uint8_t *log, const struct undo_trailer *trailer, page_list *pages);
