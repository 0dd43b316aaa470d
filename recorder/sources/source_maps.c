#include "recorder/sources/source_maps.h"

#include "base/json_read.h"
#include "base/json_text.h"
#include "base/text.h"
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
json_t *source_text_of(const struct buffer *content)
{
    size_t skipped = byte_order_mark(content->data, content->size);
    const char *text = content->size ? (const char *)content->data + skipped : "";
    return json_stringn(text, content->size - skipped) ?: json_text(text);
}

// Gives the file's text, or NULL. The path may be NULL too.
static json_t *read_text(const char *path, struct file_source files)
{
    struct buffer content = {0};
    json_t *text =
        path && files.read(files.context, path, &content) ? source_text_of(&content) : NULL;
    free(content.data);
    return text;
}

// Reads the file that a URL names, and gives its path in `*path`, which is left alone on failure. A
// query or a fragment is no part of the path, but many compilers do not escape a `?` or `#` in one.
static json_t *read_url(const char *url, const char *base, struct file_source files, char **path)
{
    char *found = url_to_path(url, base);
    json_t *text = read_text(found, files);
    if (found && !text && strpbrk(url, "?#")) {
        char *bare = format_text("%.*s", (int)strcspn(url, "?#"), url);
        text = read_url(bare, base, files, path);
        free(bare);
    } else if (text) {
        free(*path);
        *path = copy_text(found);
    }
    free(found);
    return text;
}

// Like DevTools, this leaves alone a whole URL. Some compilers repeat the root in each source.
static char *with_root(const json_t *part, const char *source)
{
    const char *root = json_string_value(json_object_get(part, "sourceRoot"));
    if (!root || !*root || strstr(source, "://") || (*source == '/' && starts_with(source, root)))
        return copy_text(source);
    return format_text("%s%s%s", root, root[strlen(root) - 1] == '/' ? "" : "/", source);
}

struct completion {
    const char *base;
    struct file_source files;
    json_t *tried; // Its keys are the sources that were looked for, since they may repeat.
    size_t total;
};

// Makes the source's URL absolute, and gives its content.
static json_t *complete_source(json_t *part, size_t index, struct completion *completion)
{
    json_t *sources = json_object_get(part, "sources");
    const char *source = json_string_value(json_array_get(sources, index)) ?: "";
    char *name = with_root(part, source), *path = url_to_path(name, completion->base);
    json_t *content = json_array_get(json_object_get(part, "sourcesContent"), index);
    content = json_is_string(content) ? json_incref(content) : NULL;
    if (!content && !json_object_get(completion->tried, path ?: name)) {
        json_object_set_new_nocheck(completion->tried, path ?: name, json_true());
        content = read_url(name, completion->base, completion->files, &path);
        // Older recordings have an absolute source without the root, and some compilers mean that.
        if (!content && *source == '/' && !text_is(source, name))
            content = read_url(source, NULL, completion->files, &path);
    }
    json_array_set_new(sources, index, json_take_text(path ? path_to_url(path) : copy_text(name)));
    free(path);
    free(name);
    return content ?: json_null();
}

static bool complete_part(json_t *part, struct completion *completion)
{
    const json_t *sources = json_object_get(part, "sources");
    completion->total += json_array_size(sources);
    if (!json_is_array(sources) || !json_is_string(json_object_get(part, "mappings")) ||
        completion->total > MOST_SOURCES)
        return false;
    json_t *contents = json_array();
    completion->tried = json_object();
    for (size_t i = 0; i < json_array_size(sources); i++)
        json_array_append_new(contents, complete_source(part, i, completion));
    json_decref(completion->tried);
    json_object_del(part, "sourceRoot");
    json_object_set_new(part, "sourcesContent", contents);
    return true;
}

static json_t *decode_inline(const char *url)
{
    struct buffer content = {0};
    json_t *text = data_url_decode(url, &content) ? source_text_of(&content) : NULL;
    free(content.data);
    return text;
}

json_t *source_map_load(const char *script_url, const char *map_url, struct file_source files)
{
    char *base = url_to_path(script_url, NULL); // which becomes the map's own path, if it has one
    json_t *text = starts_with(map_url, "data:") ? decode_inline(map_url)
                                                 : read_url(map_url, base, files, &base);
    json_t *map = text ? json_parse_loosely(json_string_value(text)) : NULL;
    json_decref(text);
    struct completion completion = {.base = base, .files = files};
    for (size_t i = 0; map && i < source_map_part_count(map); i++) {
        if (!complete_part(source_map_part(map, i), &completion)) {
            json_decref(map);
            map = NULL;
        }
    }
    free(base);
    return map;
}
