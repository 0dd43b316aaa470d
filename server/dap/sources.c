// Sources as an editor knows them: by the path of a local file that is the same, or else by a
// reference, with which it asks for the recorded text.
#include "server/dap/adapter.h"

#include "base/urls.h"

#include <stdlib.h>
#include <string.h>

const char *source_key(struct adapter *adapter, struct source source)
{
    return keep_text(adapter,
                     format_text("%s %s", source.original == OWN_TEXT ? source.code->hash : "",
                                 source_url(source)));
}

const json_t *source_content(struct adapter *adapter, struct source source)
{
    if (source.original != OWN_TEXT)
        return source.code->originals.items[source.original].content;
    const json_t *answer =
        call(adapter, "Debugger.getScriptSource",
             json_pack("{so}", "scriptId", json_sprintf("%d", source.code->script)));
    return string_member(answer, "scriptSource") ? json_object_get(answer, "scriptSource") : NULL;
}

json_int_t source_reference(struct adapter *adapter, struct source source)
{
    const char *key = source_key(adapter, source);
    if (!json_object_get(adapter->references, key))
        json_object_set_new_nocheck(
            adapter->references, key,
            json_integer((json_int_t)json_object_size(adapter->references) + 1));
    return json_integer_value(json_object_get(adapter->references, key));
}

json_t *describe_source(struct adapter *adapter, struct source source)
{
    const char *url = source_url(source), *local = local_path(adapter, source);
    if (local)
        return json_pack("{so so}", "name", json_text(basename(local)), "path", json_text(local));
    const char *path = keep_text(adapter, url_to_path(url, NULL));
    path = path ? path : *url ? url : keep_text(adapter, format_text("VM%d", source.code->script));
    bool is_runtime = starts_with(url, "node:");
    bool is_missing = starts_with(url, JAVA_SCHEME);
    const char *origin = is_runtime   ? "Node's own code"
                         : is_missing ? "not in the recording"
                         : source.original == OWN_TEXT && source.code->originals.count
                             ? "compiled, from the recording"
                             : "from the recording";
    return json_pack("{so so sI ss ss}", "name", json_text(basename(path)), "path", json_text(path),
                     "sourceReference", source_reference(adapter, source), "origin", origin,
                     "presentationHint", is_runtime || is_missing ? "deemphasize" : "normal");
}

json_t *with_place(struct adapter *adapter, json_t *object, struct source_spot place)
{
    json_object_set_new(object, "source", describe_source(adapter, place.source));
    return with_spot(adapter, object, place.spot);
}

// Those that are not in the set `seen` yet. A script that has originals is listed by them.
static json_t *list_sources(struct adapter *adapter, size_t first_code, json_t *seen)
{
    json_t *list = json_array();
    for (size_t i = first_code; i < adapter->session->scripts.codes.count; i++) {
        struct code *code = adapter->session->scripts.codes.items[i];
        EACH_SOURCE (source, code) {
            const char *key = source_key(adapter, source);
            if (json_object_get(seen, key) ||
                (source.original == OWN_TEXT ? code->originals.count || !*code->url
                                             : !source_content(adapter, source)))
                continue;
            json_object_set_new_nocheck(seen, key, json_true());
            json_array_append_new(list, describe_source(adapter, source));
        }
    }
    return list;
}

// Comparing every script with the checkout takes time, so it waits until the editor shows a list.
void announce_sources(struct adapter *adapter)
{
    if (!json_object_size(adapter->announced))
        return;
    size_t first = adapter->codes_known, index;
    adapter->codes_known = adapter->session->scripts.codes.count;
    const json_t *list = keep(adapter, list_sources(adapter, first, adapter->announced));
    json_t *source;
    json_array_foreach (list, index, source)
        emit(adapter, "loadedSource", json_pack("{ss sO}", "reason", "new", "source", source));
}

static bool give_loaded_sources(struct adapter *adapter, const json_t *arguments)
{
    (void)arguments;
    json_object_clear(adapter->announced);
    adapter->codes_known = adapter->session->scripts.codes.count;
    return respond(adapter,
                   json_pack("{so}", "sources", list_sources(adapter, 0, adapter->announced)));
}

static bool give_source(struct adapter *adapter, const json_t *arguments)
{
    const json_t *file = json_object_get(arguments, "source");
    file = int_member(file, "sourceReference") || !int_member(arguments, "sourceReference")
               ? file
               : arguments;
    for (size_t i = 0; i < adapter->session->scripts.codes.count; i++) {
        EACH_SOURCE (source, adapter->session->scripts.codes.items[i]) {
            const json_t *content = compare_source(adapter, source, file) == THE_SAME
                                        ? source_content(adapter, source)
                                        : NULL;
            if (content)
                return respond(adapter, json_pack("{sO}", "content", content));
        }
    }
    return fail(&adapter->error, "this process has no such source");
}

const struct command source_commands[] = {
    {"source", give_source}, {"loadedSources", give_loaded_sources}, {0}};
