#include "replayer/run/recorded_sources.h"

#include "recorder/sources/source_maps.h"
#include "replayer/jvm/protocol.h"

#include <string.h>

enum { PROCESS, BLOB };

static bool add_row(void *rows, enum table_id table, const void *row, struct error *error)
{
    (void)table;
    (void)error;
    const struct file_row *file = row;
    json_t *states = json_object_getn(rows, file->path.data, file->path.size);
    if (!states)
        json_object_setn_new_nocheck(rows, file->path.data, file->path.size, states = json_array());
    json_array_append_new(states,
                          json_pack("[II]", (json_int_t)file->process, (json_int_t)file->blob));
    return true;
}

static void list_java_sources(struct recorded_sources *recorded)
{
    const char *path;
    json_t *states;
    json_object_foreach (recorded->rows, path, states) {
        if (!is_java_source(path))
            continue;
        json_t *paths = json_object_get(recorded->java_sources, basename(path));
        if (!paths)
            json_object_set_new_nocheck(recorded->java_sources, basename(path),
                                        paths = json_array());
        json_array_append_new(paths, json_string_nocheck(path));
    }
}

bool recorded_sources_open(struct recorded_sources *recorded, struct reader *reader,
                           struct error *error)
{
    *recorded = (struct recorded_sources){
        .reader = reader, .rows = json_object(), .java_sources = json_object()};
    if (!reader_read_files(reader, add_row, recorded->rows, error))
        return false;
    list_java_sources(recorded);
    return true;
}

void recorded_sources_close(struct recorded_sources *recorded)
{
    json_decref(recorded->java_sources);
    json_decref(recorded->rows);
}

// The shortest is the likeliest for a class that is in no package.
const char *recorded_sources_find_java_source(const struct recorded_sources *recorded,
                                              const char *path)
{
    const char *best = NULL;
    json_t *each;
    size_t index;
    json_array_foreach (json_object_get(recorded->java_sources, basename(path)), index, each)
        if (json_string_length(each) > strlen(path) &&
            is_same_source(json_string_value(each), path) &&
            (!best || json_string_length(each) < strlen(best)))
            best = json_string_value(each);
    return best;
}

bool recorded_sources_has_java_sources(const struct recorded_sources *recorded)
{
    return json_object_size(recorded->java_sources) > 0;
}

static bool append_piece(void *context, const uint8_t *data, size_t size, struct error *error)
{
    struct buffer *content = context;
    buffer_append(content, data, size);
    return content->size <= LARGEST_SOURCE || fail(error, "a source is too large");
}

// A state is listed once, with the first process that had a use for it.
bool recorded_sources_read(const struct recorded_sources *recorded, int process, const char *path,
                           struct buffer *content)
{
    const json_t *states = json_object_get(recorded->rows, path);
    json_t *chosen = json_array_get(states, 0), *state;
    size_t index;
    json_array_foreach (states, index, state) {
        json_int_t user = json_integer_value(json_array_get(state, PROCESS));
        if (user <= process)
            chosen = state;
        if (user == process)
            break;
    }
    struct error ignored; // the script is shown as it ran
    return chosen &&
           reader_read_blob(recorded->reader, json_integer_value(json_array_get(chosen, BLOB)),
                            append_piece, content, &ignored) &&
           content->size;
}

bool is_java_source(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && (!strcmp(extension, ".java") || !strcmp(extension, ".kt") ||
                         !strcmp(extension, ".scala") || !strcmp(extension, ".groovy"));
}
