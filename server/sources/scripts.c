#include "server/sources/scripts.h"

#include "base/urls.h"
#include "recorder/sources/source_maps.h"
#include "server/cdp/message.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SCRIPTS = 1 << 20, MOST_MAP_BYTES = 1 << 30 };

struct scripts scripts_open(const struct recorded_sources *recorded, int process)
{
    return (struct scripts){recorded, process, .by_id = json_object(), .by_text = json_object()};
}

static void free_code(struct code *code)
{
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
    ARRAY_EACH (script, &scripts->list)
        free(script->description);
    ARRAY_EACH (code, &scripts->codes)
        free_code(*code);
    free(scripts->list.items);
    free(scripts->codes.items);
    json_decref(scripts->by_id);
    json_decref(scripts->by_text);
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

// False if none can be shown.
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

static const char *text_member(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

static struct code *code_of(struct scripts *scripts, const json_t *description, int id)
{
    const char *url = text_member(description, "url"), *hash = text_member(description, "hash");
    char *key = format_text("%s %s", hash, url);
    if (!json_object_get(scripts->by_text, key)) {
        struct code *code = allocate(sizeof *code);
        *code = (struct code){copy_text(url), copy_text(hash), id};
        if (*text_member(description, "sourceMapURL"))
            load_map(scripts, code, text_member(description, "sourceMapURL"));
        else
            load_detached_map(scripts, code);
        json_object_set_new_nocheck(scripts->by_text, key,
                                    json_integer((json_int_t)scripts->codes.count));
        ARRAY_PUSH(&scripts->codes, code);
    }
    json_int_t index = json_integer_value(json_object_get(scripts->by_text, key));
    free(key);
    return scripts->codes.items[index];
}

void scripts_hide_context_kind(json_t *description, const char *key)
{
    if (json_is_false(json_object_get(json_object_get(description, key), "isDefault")))
        json_object_del(description, key);
}

static void add_script(struct scripts *scripts, json_t *description, bool failed)
{
    const char *id = text_member(description, "scriptId");
    if (!*id || scripts->list.count == MOST_SCRIPTS)
        return;
    struct script script = {(int)strtol(id, NULL, 10), .failed = failed};
    script.code = code_of(scripts, description, script.id);
    json_object_del(description, "sourceMapURL");
    scripts_hide_context_kind(description, "executionContextAuxData");
    if (!(script.description = json_dumps(description, JSON_COMPACT)))
        return;
    json_object_set_new(scripts->by_id, id, json_integer((json_int_t)scripts->list.count));
    ARRAY_PUSH(&scripts->list, script);
}

void scripts_hear(struct scripts *scripts, struct message response, const char *data)
{
    bool failed = is_event(data, "Debugger.scriptFailedToParse");
    if (response.type != RESPONSE_INSPECTOR || !(failed || is_event(data, "Debugger.scriptParsed")))
        return;
    json_t *event = json_parse_loosely(data);
    add_script(scripts, json_object_get(event, "params"), failed);
    json_decref(event);
}

// A map that we lack is not named: a frontend would look for it on this machine, or on the network.
char *script_event(const struct script *script)
{
    return format_text("{\"method\":\"Debugger.%s\",\"params\":{\"sourceMapURL\":\"%s\",%s}",
                       script->failed ? "scriptFailedToParse" : "scriptParsed",
                       script->code->map_url ? script->code->map_url : "", script->description + 1);
}

struct code *scripts_find(const struct scripts *scripts, const char *id)
{
    const json_t *index = id ? json_object_get(scripts->by_id, id) : NULL;
    return index ? scripts->list.items[json_integer_value(index)].code : NULL;
}

// Node keeps every byte's place, and adds a comment.
json_t *scripts_unstrip(const struct scripts *scripts, const struct code *code, const json_t *text)
{
    static const char comment[] = "\n\n//# sourceURL=";
    char *path = url_to_path(code->url, NULL);
    struct buffer file = {0};
    json_t *original = NULL;
    if (path && !code->map &&
        recorded_sources_read(scripts->recorded, scripts->process, path, &file)) {
        const char *ran = json_string_value(text);
        size_t size = json_string_length(text);
        size_t skipped = byte_order_mark(ran, size) ? 0 : byte_order_mark(file.data, file.size);
        size_t length = file.size - skipped;
        if (length < size && !strncmp(ran + length, comment, strlen(comment)))
            original = json_stringn((const char *)file.data + skipped, length);
    }
    free(file.data);
    free(path);
    return original;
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
