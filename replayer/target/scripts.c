#include "replayer/target/scripts.h"

#include "base/urls.h"
#include "recorder/sources/source_maps.h"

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
    else
        code->originals.count = 0;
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

const segment_list *code_segments(struct code *code)
{
    if (!code->has_segments && code->originals.count)
        code->segments = mappings_parse(code->map);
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
    return source.original == OWN_TEXT ? source.code->url
                                       : source.code->originals.items[source.original].url;
}
