#include "store/page_file.h"

#include "store/undo_log.h"

#include <errno.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct page_file {
    sqlite3_vfs vfs;
    char name[32];
    int descriptor;
    int first_errno;
    int64_t published_size, written_size;
    page_list held;
    bool logged; // the file ends with an undo log, without which it may be inconsistent
};

struct handle {
    sqlite3_file base;
    struct page_file *file;
};

static struct page_file *file_of(sqlite3_file *handle)
{
    return ((struct handle *)handle)->file;
}

static bool note_errno(struct page_file *file)
{
    if (!file->first_errno)
        file->first_errno = errno;
    return false;
}

// Returns how much there was, and zeroes the rest; or returns -1.
static ssize_t read_at(struct page_file *file, uint8_t *data, size_t size, int64_t offset)
{
    size_t done = 0;
    while (done < size) {
        ssize_t count = pread(file->descriptor, data + done, size - done, offset + (int64_t)done);
        if (count == 0)
            break;
        if (count > 0) {
            done += (size_t)count;
        } else if (errno != EINTR) {
            note_errno(file);
            return -1;
        }
    }
    memset(data + done, 0, size - done);
    return (ssize_t)done;
}

static bool write_at(struct page_file *file, const uint8_t *data, size_t size, int64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(file->descriptor, data + done, size - done, offset + (int64_t)done);
        if (count >= 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return note_errno(file);
    }
    return true;
}

// SQLite writes whole pages, and reads whole pages or parts of one.
static struct held_page *find_held(struct page_file *file, int64_t offset)
{
    if (offset >= file->published_size)
        return NULL;
    ARRAY_EACH (page, &file->held)
        if (offset >= page->offset && offset < page->offset + (int64_t)page->size)
            return page;
    return NULL;
}

static bool hold(struct page_file *file, const void *data, size_t size, int64_t offset)
{
    struct held_page *page = find_held(file, offset);
    if (!page) {
        ARRAY_PUSH(&file->held, (struct held_page){.offset = offset,
                                                   .size = size,
                                                   .before = allocate(size),
                                                   .after = allocate(size)});
        page = &file->held.items[file->held.count - 1];
        if (read_at(file, page->before, size, offset) < 0)
            return false;
    }
    memcpy(page->after, data, size);
    return true;
}

static void release_held(struct page_file *file)
{
    ARRAY_EACH (page, &file->held) {
        free(page->before);
        free(page->after);
    }
    file->held.count = 0;
}

static int handle_read(sqlite3_file *handle, void *data, int size, sqlite3_int64 offset)
{
    struct held_page *page = find_held(file_of(handle), offset);
    if (page) {
        if (offset + size > page->offset + (int64_t)page->size)
            return SQLITE_CORRUPT;
        memcpy(data, (page->after ? page->after : page->before) + (offset - page->offset),
               (size_t)size);
        return SQLITE_OK;
    }
    ssize_t count = read_at(file_of(handle), data, (size_t)size, offset);
    return count == size ? SQLITE_OK : count < 0 ? SQLITE_IOERR_READ : SQLITE_IOERR_SHORT_READ;
}

static int handle_write(sqlite3_file *handle, const void *data, int size, sqlite3_int64 offset)
{
    struct page_file *file = file_of(handle);
    if (offset + size > file->written_size)
        file->written_size = offset + size;
    bool written = offset < file->published_size ? hold(file, data, (size_t)size, offset)
                                                 : write_at(file, data, (size_t)size, offset);
    return written ? SQLITE_OK : SQLITE_IOERR_WRITE;
}

static int handle_size(sqlite3_file *handle, sqlite3_int64 *size)
{
    struct stat status;
    if (fstat(file_of(handle)->descriptor, &status) < 0) {
        note_errno(file_of(handle));
        return SQLITE_IOERR_FSTAT;
    }
    *size = status.st_size;
    return SQLITE_OK;
}

// A recording has one writer and only grows, so SQLite has nothing to lock or to truncate.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

static int do_nothing(sqlite3_file *handle)
{
    return SQLITE_OK;
}

static int ignore_level(sqlite3_file *handle, int level)
{
    return SQLITE_OK;
}

static int refuse_truncate(sqlite3_file *handle, sqlite3_int64 size)
{
    return SQLITE_IOERR_TRUNCATE;
}

static int report_unlocked(sqlite3_file *handle, int *locked)
{
    *locked = false;
    return SQLITE_OK;
}

static int refuse_control(sqlite3_file *handle, int operation, void *argument)
{
    return SQLITE_NOTFOUND;
}

static const sqlite3_io_methods methods = {
    .iVersion = 1,
    .xRead = handle_read,
    .xWrite = handle_write,
    .xFileSize = handle_size,
    .xClose = do_nothing,
    .xTruncate = refuse_truncate,
    .xSync = ignore_level,
    .xLock = ignore_level,
    .xUnlock = ignore_level,
    .xCheckReservedLock = report_unlocked,
    .xFileControl = refuse_control,
    .xSectorSize = do_nothing,
    .xDeviceCharacteristics = do_nothing,
};

static int vfs_open(sqlite3_vfs *vfs, const char *name, sqlite3_file *handle, int flags,
                    int *granted)
{
    bool is_main = flags & SQLITE_OPEN_MAIN_DB;
    *(struct handle *)handle =
        (struct handle){.base = {.pMethods = is_main ? &methods : NULL}, .file = vfs->pAppData};
    if (granted)
        *granted = flags;
    return is_main ? SQLITE_OK : SQLITE_CANTOPEN;
}

static int vfs_delete(sqlite3_vfs *vfs, const char *name, int sync)
{
    return SQLITE_OK;
}

static int vfs_access(sqlite3_vfs *vfs, const char *name, int flags, int *exists)
{
    *exists = false;
    return SQLITE_OK;
}

static int vfs_full_name(sqlite3_vfs *vfs, const char *name, int size, char *full)
{
    snprintf(full, (size_t)size, "%s", name);
    return SQLITE_OK;
}

#pragma GCC diagnostic pop

static bool cut_at(struct page_file *file, int64_t size)
{
    if (TEMP_FAILURE_RETRY(ftruncate(file->descriptor, size)) < 0)
        return note_errno(file);
    release_held(file);
    file->published_size = file->written_size = size;
    file->logged = false;
    return true;
}

static bool roll_back(struct page_file *file)
{
    ARRAY_EACH (page, &file->held)
        if (!write_at(file, page->before, page->size, page->offset))
            return false;
    return cut_at(file, file->published_size);
}

static bool load_undo_log(struct page_file *file)
{
    struct undo_trailer trailer;
    int64_t end = file->published_size - (int64_t)sizeof trailer;
    if (end < 0)
        return true;
    if (read_at(file, (uint8_t *)&trailer, sizeof trailer, end) < 0)
        return false;
    if (!undo_log_ends(&trailer, file->published_size))
        return true;
    uint8_t *log = allocate(trailer.log_size);
    bool read = read_at(file, log, trailer.log_size, end - (int64_t)trailer.log_size) >= 0;
    file->logged = read && undo_log_decode(log, &trailer, &file->held);
    if (file->logged)
        file->published_size = (int64_t)trailer.file_size;
    free(log);
    return read;
}

bool page_file_recover(struct page_file *file, bool writing)
{
    return load_undo_log(file) && (!writing || !file->logged || roll_back(file));
}

struct page_file *page_file_open(int descriptor)
{
    const sqlite3_vfs *standard = sqlite3_vfs_find(NULL);
    if (!standard)
        return NULL;
    struct page_file *file = allocate(sizeof *file);
    file->descriptor = descriptor;
    file->published_size = file->written_size = lseek(descriptor, 0, SEEK_END);
    snprintf(file->name, sizeof file->name, "reprise-%p", (void *)file);
    file->vfs = (sqlite3_vfs){
        .iVersion = 1,
        .szOsFile = sizeof(struct handle),
        .mxPathname = standard->mxPathname,
        .zName = file->name,
        .pAppData = file,
        .xOpen = vfs_open,
        .xDelete = vfs_delete,
        .xAccess = vfs_access,
        .xFullPathname = vfs_full_name,
        .xRandomness = standard->xRandomness,
        .xSleep = standard->xSleep,
        .xCurrentTime = standard->xCurrentTime,
    };
    sqlite3_vfs_register(&file->vfs, false);
    return file;
}

void page_file_close(struct page_file *file)
{
    if (!file)
        return;
    if (file->written_size > file->published_size && !file->logged)
        cut_at(file, file->published_size); // this only gives space back
    sqlite3_vfs_unregister(&file->vfs);
    release_held(file);
    free(file->held.items);
    free(file);
}

const char *page_file_vfs(const struct page_file *file)
{
    return file->name;
}

static bool append_undo_log(struct page_file *file)
{
    struct buffer log = undo_log_encode(&file->held, file->published_size);
    int64_t start = file->written_size + file->written_size % 2;
    file->logged = write_at(file, log.data, log.size, start);
    free(log.data);
    return file->logged;
}

// Cutting the log off is the one step that takes a reader from the old state to the new.
bool page_file_publish(struct page_file *file)
{
    bool written = append_undo_log(file);
    ARRAY_EACH (page, &file->held)
        written = written && write_at(file, page->after, page->size, page->offset);
    if (written && cut_at(file, file->written_size))
        return true;
    if (file->logged)
        roll_back(file);
    else
        cut_at(file, file->published_size);
    return false;
}

int page_file_errno(const struct page_file *file)
{
    return file->first_errno;
}
