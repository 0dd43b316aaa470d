// An editor knows a source by the path of a local file with the same text, or else by a reference,
// with which it asks for the recorded text.
#include "server/dap/adapter.h"

#include "base/log.h"
#include "base/urls.h"

#include <stdlib.h>

struct dap_source *dap_source(struct adapter *adapter, struct source source)
{
    char *key = format_text("%s %s", source.original == OWN_TEXT ? source.code->hash : "",
                            source_url(source));
    struct dap_source *known;
    HASH_FIND_STR(adapter->sources, key, known);
    if (known) {
        free(key);
        return known;
    }
    known = allocate(sizeof *known);
    known->key = key;
    HASH_ADD_KEYPTR(hh, adapter->sources, key, strlen(key), known);
    return known;
}

// It is to be freed. A module that is imported again with a query is still the same file.
static char *file_of(struct source source)
{
    return url_to_path(source_url(source), NULL) ?: copy_text(source_url(source));
}

const struct dap_source *dap_listed_source(struct adapter *adapter, struct source source)
{
    char *file = file_of(source);
    const char *key = string_member(adapter->listed, file);
    struct dap_source *known = NULL;
    if (key)
        HASH_FIND_STR(adapter->sources, key, known);
    free(file);
    return known;
}

void dap_free_sources(struct adapter *adapter)
{
    json_decref(adapter->listed);
    struct dap_source *known = adapter->sources;
    HASH_CLEAR(hh, adapter->sources);
    while (known) {
        struct dap_source *next = known->hh.next;
        free(known->key);
        free(known->local_path);
        free(known);
        known = next;
    }
}

// Callers search many sources, and one whose text cannot be had is just not the one they want.
json_t *dap_source_text(struct adapter *adapter, struct source source)
{
    struct error error;
    json_t *text = debugger_source_text(adapter->debugger, source, &error);
    if (!text)
        LOG("dap", "a source of script %d has no text: error %d", source.code->script, error.code);
    return text;
}

static char *origin_of(const struct adapter *adapter, struct source source)
{
    if (source.code->kind == CODE_RUNTIME)
        return format_text("%s's own code", debugger_target(adapter->debugger)->runtime->title);
    if (source.code->kind == CODE_MISSING)
        return copy_text("not in the recording");
    bool is_compiled =
        source.original == OWN_TEXT && (source.code->originals.count || source.code->own_url);
    return copy_text(is_compiled ? "compiled, from the recording" : "from the recording");
}

// An editor folds away the frames of a source with this hint.
static json_t *describe_file(const struct adapter *adapter, struct source source, const char *path)
{
    bool is_hidden = source.code->kind != CODE_PROGRAM ||
                     (adapter->hides_libraries && source_is_library(source));
    return json_pack("{so so ss*}", "name", json_text(basename(path)), "path", json_text(path),
                     "presentationHint", is_hidden ? "deemphasize" : NULL);
}

static json_t *describe_source(struct adapter *adapter, struct source source)
{
    const char *local = dap_local_path(adapter, source);
    if (local)
        return describe_file(adapter, source, local);
    char *path = *source_url(source) ? file_of(source) : format_text("VM%d", source.code->script);
    json_t *fields = describe_file(adapter, source, path);
    free(path);
    struct dap_source *known = dap_source(adapter, source);
    if (!known->reference)
        known->reference = ++adapter->references_ever;
    json_object_update_new(fields, json_pack("{si so}", "sourceReference", known->reference,
                                             "origin", json_take_text(origin_of(adapter, source))));
    return fields;
}

json_t *dap_with_source_spot(struct adapter *adapter, json_t *object, struct source_spot place)
{
    json_object_set_new(object, "source", describe_source(adapter, place.source));
    return dap_with_spot(adapter, object, place.spot);
}

json_t *dap_with_location(struct adapter *adapter, json_t *object, struct location location)
{
    struct source_spot place = scripts_original(dap_scripts(adapter), location);
    return place.source.code ? dap_with_source_spot(adapter, object, place) : object;
}

// A script that has originals is listed by those, if the recording has their text.
static bool is_worth_listing(struct source source)
{
    if (source.original == OWN_TEXT)
        return !source.code->originals.count && *source.code->url;
    return source.code->originals.items[source.original].content;
}

static json_t *list_new_sources(struct adapter *adapter)
{
    const struct scripts *scripts = dap_scripts(adapter);
    json_t *list = json_array();
    for (; adapter->codes_listed < scripts->codes.count; adapter->codes_listed++) {
        EACH_SOURCE (source, scripts->codes.items[adapter->codes_listed]) {
            if (!is_worth_listing(source) || dap_listed_source(adapter, source))
                continue;
            char *file = file_of(source);
            json_object_set_new_nocheck(adapter->listed, file,
                                        json_string_nocheck(dap_source(adapter, source)->key));
            free(file);
            json_array_append_new(list, describe_source(adapter, source));
        }
    }
    return list;
}

// Comparing every script with the checkout takes time, so it waits until the editor shows a list.
void dap_announce_sources(struct adapter *adapter)
{
    if (!adapter->listed)
        return;
    json_t *list = list_new_sources(adapter), *source;
    size_t index;
    json_array_foreach (list, index, source)
        dap_send_event(adapter, "loadedSource",
                       json_pack("{ss sO}", "reason", "new", "source", source));
    json_decref(list);
}

static bool give_loaded_sources(struct adapter *adapter, struct dap_request *request)
{
    json_decref(adapter->listed);
    adapter->listed = json_object();
    adapter->codes_listed = 0;
    return dap_respond(adapter, request, json_pack("{so}", "sources", list_new_sources(adapter)));
}

static bool give_source(struct adapter *adapter, struct dap_request *request)
{
    // The protocol allows the reference beside the source as well as in it.
    const json_t *file = json_object_get(request->arguments, "source");
    if (!int_member(file, "sourceReference") && int_member(request->arguments, "sourceReference"))
        file = request->arguments;
    const struct scripts *scripts = dap_scripts(adapter);
    for (size_t i = 0; i < scripts->codes.count; i++) {
        EACH_SOURCE (source, scripts->codes.items[i]) {
            if (dap_compare_source(adapter, source, file) != FILE_THE_SAME)
                continue;
            json_t *text = dap_source_text(adapter, source);
            if (text)
                return dap_respond(adapter, request, json_pack("{so}", "content", text));
        }
    }
    return fail_as(&request->error, ERROR_INVALID, "this process has no such source");
}

const struct dap_command dap_source_commands[] = {
    {.name = "source", .handle = give_source},
    {.name = "loadedSources", .handle = give_loaded_sources},
    {0},
};
