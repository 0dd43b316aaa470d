// The input is a map's URL, and on its next lines the content of every file. A segment that comes
// of it names a source that the map has, and can be found again.
#include "recorder/sources/mappings.h"
#include "recorder/sources/source_maps.h"

#include <stdlib.h>
#include <string.h>

static bool read_file(void *text, const char *path, struct buffer *content)
{
    (void)path;
    buffer_append(content, text, strlen(text));
    return true;
}

static void check_segments(json_t *map)
{
    size_t sources = 0;
    for (size_t i = 0; i < source_map_part_count(map); i++)
        sources += json_array_size(json_object_get(source_map_part(map, i), "sources"));
    segment_list segments = mappings_parse(map);
    ARRAY_EACH (segment, &segments) {
        const struct segment *found = mappings_find(&segments, segment->generated);
        if (found && (spot_compare(found->generated, segment->generated) != 0 ||
                      (size_t)found->source >= sources))
            abort();
    }
    free(segments.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer input = {0};
    buffer_append(&input, data, size);
    char *url = (char *)input.data, *content = strchrnul(url, '\n');
    if (*content)
        *content++ = 0;
    json_t *map = source_map_load("file:///a/b.js", url, (struct file_source){read_file, content});
    if (map)
        check_segments(map);
    json_decref(map);
    free(url);
    return 0;
}
