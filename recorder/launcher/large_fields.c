#include "recorder/launcher/large_fields.h"

#include "recorder/launcher/shared_objects.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

// The listener gets a copy in windows. They overlap by more than the length of a private key, so
// that none is missed.
enum { WINDOW_SIZE = 2 << 20, WINDOW_OVERLAP = 64 << 10 };

static int add(large_field_list *list, struct large_field field)
{
    size_t place = 0;
    while (place < list->count && list->items[place].descriptor >= 0)
        place++;
    if (place == list->count)
        ARRAY_PUSH(list, field);
    list->items[place] = field;
    return (int)place + 1;
}

static struct large_field *find(const large_field_list *list, struct field field)
{
    bool is_known = field.type == FIELD_BLOB && field.integer >= 1 &&
                    (uint64_t)field.integer <= list->count &&
                    list->items[field.integer - 1].descriptor >= 0;
    return is_known ? &list->items[field.integer - 1] : NULL;
}

int large_field_open_library(large_field_list *list, int pid, const struct event *note)
{
    struct decoder fields = event_fields(note);
    struct field number = decode_field(&fields), inode = decode_field(&fields);
    char *path = format_text("/proc/%d/fd/%" PRId64, pid, number.integer);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    free(path);
    struct stat file;
    if (descriptor < 0)
        return 0;
    if (fstat(descriptor, &file) != 0 || !S_ISREG(file.st_mode) || !file.st_size ||
        file.st_ino != (ino_t)inode.integer) {
        close(descriptor);
        return 0;
    }
    return add(list, (struct large_field){.descriptor = descriptor,
                                          .size = (uint64_t)file.st_size,
                                          .is_library = true,
                                          .modified = file.st_mtim});
}

int large_field_open_copy(large_field_list *list, const char *path, uint64_t size)
{
    char *copy = copy_text(path);
    int descriptor =
        open(dirname(copy), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    free(copy);
    return descriptor < 0 ? 0
                          : add(list, (struct large_field){.descriptor = descriptor, .size = size});
}

bool large_field_fill(large_field_list *list, int number, struct bytes part, struct error *error)
{
    for (size_t done = 0; done < part.size;) {
        ssize_t written = write(list->items[number - 1].descriptor, (const char *)part.data + done,
                                part.size - done);
        if (written < 0)
            return fail_errno(error, "cannot keep a large read");
        done += (size_t)written;
    }
    return true;
}

uint64_t large_fields_size(const large_field_list *list, const struct event *event)
{
    if (!list->count)
        return 0;
    uint64_t size = 0;
    struct decoder fields = event_fields(event);
    for (struct field field = decode_field(&fields); field.type != FIELD_END;
         field = decode_field(&fields)) {
        const struct large_field *large = find(list, field);
        size += large ? large->size : 0;
    }
    return size;
}

// Each window has the full size, so that the listener takes none for a small file.
static void notify_listener(const struct listener *listener, const struct large_field *copy)
{
    size_t size = MIN(copy->size, WINDOW_SIZE);
    for (uint64_t at = 0; at + WINDOW_OVERLAP < copy->size; at += WINDOW_SIZE - WINDOW_OVERLAP) {
        listener->file(listener->context, (uint8_t *)copy->bytes + MIN(at, copy->size - size),
                       size);
        madvise(copy->bytes, copy->size, MADV_DONTNEED);
    }
}

static bool check_unchanged(const struct large_field *library, struct error *error)
{
    struct stat file;
    bool is_same = fstat(library->descriptor, &file) == 0 &&
                   (uint64_t)file.st_size == library->size &&
                   file.st_mtim.tv_sec == library->modified.tv_sec &&
                   file.st_mtim.tv_nsec == library->modified.tv_nsec;
    return is_same || fail(error, "a library was overwritten just after it was loaded");
}

// The listener is not given a library, just as it is not given those that a process starts with.
static bool store(struct large_field *large, struct writer *writer, const struct listener *listener,
                  int64_t *blob, struct error *error)
{
    void *bytes = mmap(NULL, large->size, PROT_READ, MAP_PRIVATE, large->descriptor, 0);
    if (bytes == MAP_FAILED)
        return fail_errno(error, "cannot map a large file");
    large->bytes = bytes;
    struct bytes content = {.data = bytes, .size = large->size};
    if (large->is_library)
        return check_unchanged(large, error) &&
               shared_objects_store_late(content, writer, blob, error) &&
               check_unchanged(large, error);
    if (listener)
        notify_listener(listener, large);
    struct blob_head head = blob_head_of_mapping(content);
    return writer_add_mapped_blob(writer, content, &head, blob, error);
}

bool large_fields_store(large_field_list *list, const struct event *event, struct writer *writer,
                        const struct listener *listener, struct buffer *out, struct error *error)
{
    struct decoder fields = event_fields(event);
    for (struct field field = {.type = FIELD_INTEGER}; field.type != FIELD_END;) {
        field = decode_field(&fields);
        struct large_field *large = find(list, field);
        if (field.type == FIELD_BLOB && (!large || large->bytes))
            return fail(error, "a process sent an event with a file that it had not offered");
        if (large && !store(large, writer, listener, &field.integer, error))
            return false;
        append_field(out, field);
    }
    return true;
}

struct bytes large_field_bytes(const large_field_list *list, struct field field)
{
    const struct large_field *large = find(list, field);
    return large ? (struct bytes){.data = large->bytes, .size = large->size}
                 : (struct bytes){.data = field.data, .size = field.size};
}

static void close_field(struct large_field *large)
{
    if (large->bytes)
        munmap(large->bytes, large->size);
    if (large->descriptor >= 0)
        close(large->descriptor);
    *large = (struct large_field){.descriptor = -1};
}

void large_fields_release(large_field_list *list)
{
    ARRAY_EACH (large, list)
        if (large->bytes)
            close_field(large);
    while (list->count && list->items[list->count - 1].descriptor < 0)
        list->count--;
}

void large_fields_free(large_field_list *list)
{
    ARRAY_EACH (large, list)
        close_field(large);
    free(list->items);
}
