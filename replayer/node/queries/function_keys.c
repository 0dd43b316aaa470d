#include "replayer/node/queries/function_keys.h"

#include <xxhash.h>

// Equal lines are told apart by how many came before.
static key_list keys_of_lines(const char *text, size_t size)
{
    key_list lines = {0};
    struct hash_map copies = {0};
    for (size_t at = 0; at < size;) {
        const char *end = memchr(text + at, '\n', size - at) ?: text + size;
        size_t length = (size_t)(end - text) - at;
        uint64_t hash = XXH3_64bits(text + at, length);
        const size_t *known = hash_map_find(&copies, &hash, sizeof hash);
        size_t earlier = known ? *known : 0;
        hash_map_set(&copies, &hash, sizeof hash, earlier + 1);
        ARRAY_PUSH(&lines, hash + earlier);
        at += length + 1;
    }
    hash_map_free(&copies);
    return lines;
}

// The list is empty for compiled code, and for a text that cannot be had. A replay that has failed
// here fails again at its next step.
static key_list read_lines(const struct tracer *tracer, struct source source)
{
    if (source.original != OWN_TEXT) {
        const json_t *text = source.code->originals.items[source.original].content;
        return keys_of_lines(json_string_value(text), json_string_length(text));
    }
    if (source.code->map)
        return (key_list){0};
    struct error error;
    struct conversation conversation = {.replica = tracer->replica, .error = &error};
    const json_t *result =
        conversation_ask(&conversation, "Debugger.getScriptSource",
                         json_pack("{so}", "scriptId", json_sprintf("%d", source.code->script)));
    const json_t *text = json_object_get(result, "scriptSource");
    key_list lines = keys_of_lines(json_string_value(text), json_string_length(text));
    json_decref(conversation.answer);
    return lines;
}

static const key_list *lines_of(struct function_keys *keys, const struct tracer *tracer,
                                struct source source)
{
    int id[] = {source.code->script, source.original};
    const size_t *index = hash_map_find(&keys->by_source, id, sizeof id);
    if (index)
        return &keys->lines.items[*index];
    hash_map_set(&keys->by_source, id, sizeof id, keys->lines.count);
    ARRAY_PUSH(&keys->lines, read_lines(tracer, source));
    return &keys->lines.items[keys->lines.count - 1];
}

// The class is left out of the name, since it is that of the first call's receiver.
uint64_t function_keys_find(struct function_keys *keys, const struct tracer *tracer,
                            const struct traced_function *function)
{
    const key_list *lines = lines_of(keys, tracer, function->original.source);
    struct spot spot = function->original.spot;
    const char *file = basename(function->code->url), *name = function->name + function->bare_name;
    uint64_t parts[] = {XXH3_64bits(file, strlen(file)), XXH3_64bits(name, strlen(name)), 0, 0};

    // A file's top level starts on its first line, whatever that says.
    if (function->generated.id.start) {
        parts[2] = (size_t)spot.line < lines->count ? lines->items[spot.line] : (uint64_t)spot.line;
        parts[3] = (uint64_t)spot.column + 1;
    }
    return XXH3_64bits(parts, sizeof parts);
}

void function_keys_free(struct function_keys *keys)
{
    ARRAY_EACH (lines, &keys->lines)
        free(lines->items);
    free(keys->lines.items);
    hash_map_free(&keys->by_source);
}
