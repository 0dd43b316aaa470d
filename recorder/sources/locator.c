#include "recorder/sources/locator.h"

#include "base/text.h"
#include "base/urls.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

struct map_reader {
    struct file_source files;
    bool has_map;
};

// Only the map itself is needed, and not the sources that it names.
static bool read_only_map(void *context, const char *path, struct buffer *content)
{
    struct map_reader *reader = context;
    if (reader->has_map)
        return false;
    reader->has_map = reader->files.read(reader->files.context, path, content);
    return reader->has_map;
}

void locator_add_map(struct locator *locator, const char *script, const char *map_url)
{
    struct map_reader reader = {.files = locator->files, .has_map = starts_with(map_url, "data:")};
    json_t *url,
        *map = source_map_load(script, map_url,
                               (struct file_source){.read = read_only_map, .context = &reader});
    if (!map)
        return;
    struct mapped_script mapped = {.segments = mappings_parse(map)};
    for (size_t part = 0, index; part < source_map_part_count(map); part++)
        json_array_foreach (json_object_get(source_map_part(map, part), "sources"), index, url)
            ARRAY_PUSH(&mapped.sources, copy_text(json_string_value(url) ?: ""));
    json_decref(map);
    if (!locator->by_name)
        locator->by_name = json_object();
    json_object_set_new_nocheck(locator->by_name, script,
                                json_integer((json_int_t)locator->scripts.count));
    ARRAY_PUSH(&locator->scripts, mapped);
}

void locator_add_source(struct locator *locator, const char *path, const char *whole)
{
    if (!locator->sources)
        locator->sources = json_object();
    json_object_set_new_nocheck(locator->sources, path, json_string_nocheck(whole));
}

char *locator_find(const struct locator *locator, const char *script, int *line, int column)
{
    const char *whole = json_string_value(json_object_get(locator->sources, script));
    if (whole)
        return copy_text(whole);
    const json_t *index = column > 0 ? json_object_get(locator->by_name, script) : NULL;
    const char *url = script;
    if (index) {
        const struct mapped_script *mapped = &locator->scripts.items[json_integer_value(index)];
        const struct segment *segment =
            mappings_find(&mapped->segments, (struct spot){*line - 1, column - 1});
        // A line of compiled code says nothing about the file as it was written.
        *line = segment && segment->original.line < INT_MAX ? segment->original.line + 1 : 0;
        if (segment && (size_t)segment->source < mapped->sources.count)
            url = mapped->sources.items[segment->source];
    }
    bool is_relative = locator->directory && !strncmp(url, "./", 2);
    char *absolute = is_relative ? format_text("%s/%s", locator->directory, url) : copy_text(url);
    char *path = url_to_path(absolute, NULL) ?: copy_text(absolute);
    free(absolute);
    return path;
}

void locator_free(struct locator *locator)
{
    ARRAY_EACH (script, &locator->scripts) {
        text_list_free(&script->sources);
        free(script->segments.items);
    }
    free(locator->scripts.items);
    json_decref(locator->by_name);
    json_decref(locator->sources);
    *locator = (struct locator){0};
}
