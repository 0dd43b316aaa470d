#include "recorder/sources/source_maps.h"

#include "base/urls.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SOURCES = 100000 };

size_t byte_order_mark(const void *text, size_t size)
{
    static const char mark[] = "\uFEFF";
    return size >= strlen(mark) && !memcmp(text, mark, strlen(mark)) ? strlen(mark) : 0;
}

size_t source_map_part_count(const json_t *map)
{
    const json_t *sections = json_object_get(map, "sections");
    return sections ? json_array_size(sections) : 1;
}

json_t *source_map_part(json_t *map, size_t index)
{
    const json_t *sections = json_object_get(map, "sections");
    return sections ? json_object_get(json_array_get(sections, index), "map") : map;
}

// Compilers count columns from after a byte order mark.
static json_t *read_source(const char *path, struct file_source files)
{
    struct buffer content = {0};
    json_t *text = NULL;
    if (path && files.read(files.context, path, &content)) {
        size_t skipped = byte_order_mark(content.data, content.size);
        text = json_stringn((const char *)content.data + skipped, content.size - skipped);
    }
    free(content.data);
    return text ? text : json_null();
}

static char *with_root(const json_t *part, const char *source)
{
    const char *root = json_string_value(json_object_get(part, "sourceRoot"));
    if (!root || !*root || *source == '/' || strstr(source, "://"))
        return copy_text(source);
    return format_text("%s%s%s", root, root[strlen(root) - 1] == '/' ? "" : "/", source);
}

static bool complete_part(json_t *part, const char *base, struct file_source files, size_t *total)
{
    json_t *sources = json_object_get(part, "sources"), *source;
    *total += json_array_size(sources);
    if (!json_is_array(sources) || !json_is_string(json_object_get(part, "mappings")) ||
        *total > MOST_SOURCES)
        return false;
    json_t *contents = json_array(), *read = json_object(); // by URL, since names may repeat
    size_t index;
    json_array_foreach (sources, index, source) {
        char *name = with_root(part, json_is_string(source) ? json_string_value(source) : "");
        char *path = url_to_path(name, base), *url = path ? path_to_url(path) : copy_text(name);
        json_t *content = json_array_get(json_object_get(part, "sourcesContent"), index);
        if (json_is_string(content) || json_object_get(read, url))
            content = json_is_string(content) ? json_incref(content) : json_null();
        else
            content = read_source(path, files);
        json_object_set_new(read, url, json_true());
        json_array_append_new(contents, content);
        json_array_set_new(sources, index, json_string(url));
        free(url);
        free(path);
        free(name);
    }
    json_decref(read);
    json_object_del(part, "sourceRoot");
    json_object_set_new(part, "sourcesContent", contents);
    return true;
}

json_t *source_map_load(const char *script_url, const char *map_url, struct file_source files)
{
    char *script_path = url_to_path(script_url, NULL),
         *map_path = url_to_path(map_url, script_path);
    struct buffer text = {0};
    json_t *map = NULL;
    if (map_path ? files.read(files.context, map_path, &text) : data_url_decode(map_url, &text)) {
        size_t skipped = byte_order_mark(text.data, text.size);
        map = json_loadb((const char *)text.data + skipped, text.size - skipped, JSON_ALLOW_NUL,
                         NULL);
    }
    free(text.data);
    for (size_t i = 0, total = 0; map && i < source_map_part_count(map); i++) {
        if (!complete_part(source_map_part(map, i), map_path ? map_path : script_path, files,
                           &total)) {
            json_decref(map);
            map = NULL;
        }
    }
    free(map_path);
    free(script_path);
    return map;
}
