#include "replayer/run/recorded_sources.h"

#include "base/log.h"
#include "recorder/sources/source_maps.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

// A file may change during a run. Each version is listed once, with the first process that used it.
struct file_version {
    int64_t process, blob;
};

struct recorded_file {
    char *path;
    ARRAY(struct file_version) versions;
    UT_hash_handle hh;
};

// These paths have the same name, or the same extension. The key lies in the first of them.
struct recorded_group {
    ARRAY(const char *) paths;
    UT_hash_handle hh;
};

static struct recorded_group *find_group(struct recorded_group *groups, const char *key)
{
    struct recorded_group *group;
    HASH_FIND_STR(groups, key, group);
    return group;
}

static void add_to_group(struct recorded_group **groups, const char *key, const char *path)
{
    struct recorded_group *group = find_group(*groups, key);
    if (!group) {
        group = allocate(sizeof *group);
        HASH_ADD_KEYPTR(hh, *groups, key, strlen(key), group);
    }
    ARRAY_PUSH(&group->paths, path);
}

static void free_groups(struct recorded_group *groups)
{
    struct recorded_group *first = groups;
    HASH_CLEAR(hh, groups);
    for (struct recorded_group *group = first, *next; group; group = next) {
        next = group->hh.next;
        free(group->paths.items);
        free(group);
    }
}

static struct recorded_file *find_file(const struct recorded_sources *recorded, const char *path)
{
    struct recorded_file *file;
    HASH_FIND_STR(recorded->by_path, path, file);
    return file;
}

static bool add_row(void *context, enum table_id table, const void *data, struct error *error)
{
    (void)table, (void)error;
    struct recorded_sources *recorded = context;
    const struct file_row *row = data;
    char *path = text_of_bytes(row->path);
    struct recorded_file *file = find_file(recorded, path);
    if (file) {
        free(path);
    } else {
        file = allocate(sizeof *file);
        file->path = path;
        HASH_ADD_KEYPTR(hh, recorded->by_path, path, strlen(path), file);
        add_to_group(&recorded->by_name, basename(path), path);
        add_to_group(&recorded->by_extension, strrchr(path, '.') ?: "", path);
    }
    ARRAY_PUSH(&file->versions, (struct file_version){.process = row->process, .blob = row->blob});
    return true;
}

static char *class_key(int process, const char *class_path, size_t length)
{
    return format_text("%d %.*s", process, (int)length, class_path);
}

static void index_classes(struct recorded_sources *recorded)
{
    const struct run *run = reader_run(recorded->reader);
    ARRAY_EACH (fact, &run->facts) {
        const char *line_end = strchr(fact->value, '\n');
        if (strcmp(fact->name, FACT_SOURCE) != 0 || !line_end)
            continue;
        char *key = class_key(fact->process, fact->value, (size_t)(line_end - fact->value));
        hash_map_set(&recorded->by_class, key, strlen(key), (size_t)(fact - run->facts.items));
        free(key);
    }
}

bool recorded_sources_open(struct recorded_sources *recorded, struct reader *reader,
                           struct error *error)
{
    *recorded = (struct recorded_sources){.reader = reader};
    index_classes(recorded);
    return reader_read_files(reader, add_row, recorded, error);
}

void recorded_sources_close(struct recorded_sources *recorded)
{
    hash_map_free(&recorded->by_class);
    free_groups(recorded->by_name);
    free_groups(recorded->by_extension);
    struct recorded_file *first = recorded->by_path;
    HASH_CLEAR(hh, recorded->by_path);
    for (struct recorded_file *file = first, *next; file; file = next) {
        next = file->hh.next;
        free(file->path);
        free(file->versions.items);
        free(file);
    }
}

const char *recorded_sources_of_class(const struct recorded_sources *recorded, int process,
                                      const char *class_path)
{
    char *key = class_key(process, class_path, strlen(class_path));
    const size_t *index = hash_map_find(&recorded->by_class, key, strlen(key));
    free(key);
    if (!index)
        return process ? recorded_sources_of_class(recorded, 0, class_path) : NULL;
    const char *value = reader_run(recorded->reader)->facts.items[*index].value;
    const struct recorded_file *file = find_file(recorded, strchr(value, '\n') + 1);
    return file ? file->path : NULL;
}

const char *recorded_sources_find_by_tail(const struct recorded_sources *recorded, const char *tail)
{
    const struct recorded_group *group = find_group(recorded->by_name, basename(tail));
    if (!group)
        return NULL;
    const char *best = NULL;
    ARRAY_EACH (path, &group->paths) {
        size_t length = strlen(*path);
        if (length <= strlen(tail) || (best && length >= strlen(best)))
            continue;
        const char *end = *path + length - strlen(tail);
        if (end[-1] == '/' && strcmp(end, tail) == 0)
            best = *path;
    }
    return best;
}

void recorded_sources_each(const struct recorded_sources *recorded,
                           void (*visit)(void *context, const char *path), void *context)
{
    for (const struct recorded_file *file = recorded->by_path; file; file = file->hh.next)
        visit(context, file->path);
}

bool recorded_sources_has_extension(const struct recorded_sources *recorded, const char *extension)
{
    return find_group(recorded->by_extension, extension);
}

static bool append_piece(void *context, const uint8_t *data, size_t size, struct error *error)
{
    struct buffer *content = context;
    buffer_append(content, data, size);
    return content->size <= LARGEST_SOURCE || fail(error, "a source is too large");
}

bool recorded_sources_read(const struct recorded_sources *recorded, int process, const char *path,
                           struct buffer *content)
{
    const struct recorded_file *file = find_file(recorded, path);
    if (!file)
        return false;
    int64_t blob = file->versions.items[0].blob;
    ARRAY_EACH (version, &file->versions) {
        if (version->process <= process)
            blob = version->blob;
        if (version->process == process)
            break;
    }
    struct error error;
    if (reader_read_blob(recorded->reader, blob, append_piece, content, &error))
        return content->size > 0;
    // Callers can do without a source, by showing the script as it ran.
    LOG("process", "a recorded source cannot be read: %s", error.text);
    return false;
}
