#include "replayer/target/scripts.h"

#include "base/text.h"
#include "base/urls.h"
#include "recorder/sources/source_maps.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SCRIPTS = 1 << 20, MOST_MAP_BYTES = 1 << 30 };

struct scripts scripts_open(const struct recorded_sources *recorded, int process)
{
    return (struct scripts){.recorded = recorded, .process = process};
}

static void free_code(struct code *code)
{
    free(code->key);
    free(code->url);
    free(code->own_url);
    free(code->hash);
    json_decref(code->map);
    free(code->map_url);
    free(code->originals.items);
    free(code->segments.items);
    free(code);
}

void scripts_close(struct scripts *scripts)
{
    HASH_CLEAR(hh, scripts->by_id);
    HASH_CLEAR(hh, scripts->by_key);
    ARRAY_EACH (script, &scripts->list) {
        free((*script)->description);
        free(*script);
    }
    ARRAY_EACH (code, &scripts->codes)
        free_code(*code);
    free(scripts->list.items);
    free(scripts->codes.items);
    *scripts = (struct scripts){0};
}

static bool read_for_map(void *context, const char *path, struct buffer *content)
{
    struct scripts *scripts = context;
    bool found = scripts->map_bytes < MOST_MAP_BYTES &&
                 recorded_sources_read(scripts->recorded, scripts->process, path, content);
    scripts->map_bytes += content->size;
    return found;
}

// Says whether the recording has the text of any.
static bool list_originals(struct code *code)
{
    bool any = false;
    for (size_t i = 0; i < source_map_part_count(code->map); i++) {
        const json_t *part = source_map_part(code->map, i);
        json_t *url;
        size_t index;
        json_array_foreach (json_object_get(part, "sources"), index, url) {
            const json_t *content = json_array_get(json_object_get(part, "sourcesContent"), index);
            any |= json_is_string(content);
            ARRAY_PUSH(&code->originals,
                       (struct original){json_is_string(url) ? json_string_value(url) : "",
                                         json_is_string(content) ? content : NULL});
        }
    }
    return any;
}

static void load_map(struct scripts *scripts, struct code *code, const char *url)
{
    code->map = source_map_load(code->url, url, (struct file_source){read_for_map, scripts});
    char *text = code->map && list_originals(code) ? json_dumps(code->map, JSON_COMPACT) : NULL;
    if (text)
        code->map_url = data_url_of_json(text);
    free(text);
}

static void load_detached_map(struct scripts *scripts, struct code *code)
{
    char *path = url_to_path(code->url, NULL);
    char *name = format_text(DETACHED_MAP_NAME, path ?: code->url);
    struct buffer url = {0};
    if (read_for_map(scripts, name, &url))
        load_map(scripts, code, (const char *)url.data);
    free(url.data);
    free(name);
    free(path);
}

static bool has_original_at(const struct code *code, const char *path)
{
    bool has = false;
    ARRAY_EACH (original, &code->originals) {
        char *other = url_to_path(original->url, NULL);
        has |= text_is(other, path);
        free(other);
    }
    return has;
}

// A compiler may have left no map. Runtimes differ on whether a byte order mark counts.
static bool differs_from_file(const struct scripts *scripts, const char *path, int length)
{
    struct buffer file = {0};
    bool is_known =
        length && recorded_sources_read(scripts->recorded, scripts->process, path, &file);
    json_t *text = is_known ? source_text_of(&file) : NULL;
    long units = 0;
    for (size_t i = 0; i < json_string_length(text); i++)
        units += utf16_units(json_string_value(text)[i]);
    json_decref(text);
    free(file.data);
    return is_known && labs(units - length) > 1;
}

static void name_own_text(const struct scripts *scripts, struct code *code, int length)
{
    char *path = url_to_path(code->url, NULL);
    if (path && (has_original_at(code, path) || differs_from_file(scripts, path, length))) {
        char *name = format_text("%s (compiled)", path);
        code->own_url = path_to_url(name);
        free(name);
    }
    free(path);
}

static struct code *code_of(struct scripts *scripts, const struct new_script *script)
{
    char *key = format_text("%s %s", script->hash, script->url);
    struct code *code;
    HASH_FIND_STR(scripts->by_key, key, code);
    if (code) {
        free(key);
        return code;
    }
    code = allocate(sizeof *code);
    *code = (struct code){.url = copy_text(script->url),
                          .hash = copy_text(script->hash),
                          .kind = script->kind,
                          .script = script->id,
                          .key = key};
    if (script->map_url)
        load_map(scripts, code, script->map_url);
    else
        load_detached_map(scripts, code);
    name_own_text(scripts, code, script->length);
    if (!code->map_url) // The recording has the text of none.
        code->originals.count = 0;
    HASH_ADD_KEYPTR(hh, scripts->by_key, key, strlen(key), code);
    ARRAY_PUSH(&scripts->codes, code);
    return code;
}

void scripts_add(struct scripts *scripts, struct new_script script)
{
    if (scripts->list.count == MOST_SCRIPTS || scripts_find(scripts, script.id))
        return;
    struct script *added = allocate(sizeof *added);
    *added =
        (struct script){.id = script.id,
                        .index = scripts->list.count,
                        .code = code_of(scripts, &script),
                        .has_failed = script.has_failed,
                        .description = script.description ? copy_text(script.description) : NULL};
    HASH_ADD_INT(scripts->by_id, id, added);
    ARRAY_PUSH(&scripts->list, added);
}

const struct script *scripts_find(const struct scripts *scripts, int id)
{
    struct script *script;
    HASH_FIND_INT(scripts->by_id, &id, script);
    return script;
}

struct code *scripts_code(const struct scripts *scripts, int id)
{
    const struct script *script = scripts_find(scripts, id);
    return script ? script->code : NULL;
}

struct source_spot scripts_original(const struct scripts *scripts, struct location location)
{
    return code_original(scripts_code(scripts, location.script), location.spot);
}

// The count may be too high, since tools differ on what ends a line.
static int count_lines(const json_t *content)
{
    const char *text = json_string_value(content);
    int lines = 1;
    for (size_t i = 0, size = json_string_length(content); i < size; i++)
        lines += text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n') ||
                 starts_with(text + i, "\u2028") || starts_with(text + i, "\u2029");
    return lines;
}

// A file may have been edited since it was compiled.
static void drop_spots_beyond_originals(struct code *code)
{
    int *lines = allocate(code->originals.count * sizeof *lines);
    ARRAY_EACH (segment, &code->segments) {
        if (segment->source == NO_SOURCE)
            continue;
        const json_t *content = code->originals.items[segment->source].content;
        if (!lines[segment->source])
            lines[segment->source] = content ? count_lines(content) : INT_MAX;
        if (segment->original.line >= lines[segment->source] || segment->original.column == INT_MAX)
            segment->source = NO_SOURCE;
    }
    free(lines);
}

const segment_list *code_segments(struct code *code)
{
    if (!code->has_segments && code->originals.count) {
        code->segments = mappings_parse(code->map);
        drop_spots_beyond_originals(code);
    }
    code->has_segments = true;
    return &code->segments;
}

struct source_spot code_original(struct code *code, struct spot generated)
{
    const struct segment *segment = code ? mappings_find(code_segments(code), generated) : NULL;
    return segment && code->originals.items[segment->source].content
               ? (struct source_spot){{code, segment->source}, segment->original}
               : (struct source_spot){{code, OWN_TEXT}, generated};
}

bool code_is_made_up(struct code *code, struct spot generated)
{
    return code && code_segments(code)->count && !mappings_find(&code->segments, generated);
}

const char *source_url(struct source source)
{
    if (source.original == OWN_TEXT)
        return source.code->own_url ?: source.code->url;
    return source.code->originals.items[source.original].url;
}

bool source_is_library(struct source source)
{
    return strstr(source.code->url, "/node_modules/") ||
           strstr(source_url(source), "/node_modules/");
}
