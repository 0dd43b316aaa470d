#include "store/undo_log.h"

#include <string.h>
#include <xxhash.h>

// A commit changes some tens of pages, and a few thousand in a very large file.
enum { MAX_LOG_SIZE = 1 << 30, SMALLEST_PAGE = 512 };

static const char magic[] = "RPRSUND";

struct entry {
    uint64_t offset, size;
};

struct buffer undo_log_encode(const page_list *pages, int64_t file_size)
{
    struct buffer log = {0};
    ARRAY_EACH (page, pages) {
        buffer_append(&log, &(struct entry){.offset = (uint64_t)page->offset, .size = page->size},
                      sizeof(struct entry));
        buffer_append(&log, page->before, page->size);
    }
    struct undo_trailer trailer = {
        .log_size = log.size,
        .file_size = (uint64_t)file_size,
        .checksum = XXH3_64bits_withSeed(log.data, log.size, (uint64_t)file_size)};
    memcpy(trailer.magic, magic, sizeof trailer.magic);
    buffer_append(&log, &trailer, sizeof trailer);
    return log;
}

bool undo_log_ends(const struct undo_trailer *trailer, int64_t size)
{
    uint64_t room = (uint64_t)size - sizeof *trailer;
    return size % 2 && memcmp(trailer->magic, magic, sizeof trailer->magic) == 0 &&
           trailer->log_size <= MAX_LOG_SIZE && trailer->log_size <= room &&
           trailer->file_size <= room - trailer->log_size;
}

// Only checks the entries if `pages` is NULL.
static bool take_entries(const uint8_t *log, const struct undo_trailer *trailer, page_list *pages)
{
    struct entry entry;
    for (size_t left = trailer->log_size; left; left -= entry.size, log += entry.size) {
        if (left < sizeof entry)
            return false;
        memcpy(&entry, log, sizeof entry);
        log += sizeof entry;
        left -= sizeof entry;
        if (entry.size > left || entry.size < SMALLEST_PAGE || entry.offset >= trailer->file_size)
            return false;
        if (pages)
            ARRAY_PUSH(pages,
                       (struct held_page){.offset = (int64_t)entry.offset,
                                          .size = entry.size,
                                          .before = memcpy(allocate(entry.size), log, entry.size)});
    }
    return true;
}

bool undo_log_decode(const uint8_t *log, const struct undo_trailer *trailer, page_list *pages)
{
    return trailer->checksum == XXH3_64bits_withSeed(log, trailer->log_size, trailer->file_size) &&
           take_entries(log, trailer, NULL) && take_entries(log, trailer, pages);
}
