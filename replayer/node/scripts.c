#include "replayer/node/scripts.h"

#include "base/urls.h"
#include "recorder/sources/source_maps.h"
#include "replayer/node/protocol.h"

#include <stdlib.h>

void node_hide_context_kind(json_t *description, const char *key)
{
    if (json_is_false(json_object_get(json_object_get(description, key), "isDefault")))
        json_object_del(description, key);
}

void node_scripts_hear(struct scripts *scripts, struct message response, const char *data)
{
    if (response.type != RESPONSE_INSPECTOR)
        return;
    bool has_failed = inspector_is_event(data, "Debugger.scriptFailedToParse");
    if (!has_failed && !inspector_is_event(data, "Debugger.scriptParsed"))
        return;
    json_t *event = json_parse_loosely(data), *params = json_object_get(event, "params");
    json_t *map_url = json_incref(json_object_get(params, "sourceMapURL"));
    json_object_del(params, "sourceMapURL");
    json_object_del(params, "isLiveEdit"); // The frontend sets both.
    node_hide_context_kind(params, "executionContextAuxData");
    char *description = json_dumps(params, JSON_COMPACT);
    struct new_script script = {
        .id = inspector_location(params).script,
        .url = string_member(params, "url") ?: "",
        .hash = string_member(params, "hash") ?: "",
        .map_url = json_string_length(map_url) ? json_string_value(map_url) : NULL,
        .has_failed = has_failed,
        // Node adds a sourceURL to a file whose types it has blanked out.
        .length = flag_member(params, "hasSourceURL") ? 0 : int_member(params, "length"),
        .description = description,
    };
    script.kind = starts_with(script.url, "node:") ? CODE_RUNTIME : CODE_PROGRAM;
    if (script.id && description)
        scripts_add(scripts, script);
    free(description);
    json_decref(map_url);
    json_decref(event);
}

// Node keeps every byte in its place, and adds a comment at the end.
json_t *node_unstrip_types(const struct scripts *scripts, const struct code *code,
                           const json_t *text)
{
    char *path = url_to_path(code->url, NULL);
    struct buffer file = {0};
    json_t *original = NULL;
    if (path && !code->map &&
        recorded_sources_read(scripts->recorded, scripts->process, path, &file)) {
        const char *ran = json_string_value(text);
        size_t size = json_string_length(text), mark = byte_order_mark(ran, size);
        json_t *written = source_text_of(&file);
        size_t length = mark + json_string_length(written);
        if (length < size && starts_with(ran + length, "\n\n//# sourceURL="))
            original =
                mark ? json_sprintf("\uFEFF%s", json_string_value(written)) : json_incref(written);
        json_decref(written);
    }
    free(file.data);
    free(path);
    return original;
}
