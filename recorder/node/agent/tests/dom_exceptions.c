#include "recorder/node/agent/tests/dom_exceptions.h"

#include "recorder/node/agent/tests/values.h"

enum { DATA_CLONE_ERR = 25, MOST_PROTOTYPES = 8 };

NODE_FUNCTION(v8_handle, prototype_of, v8_handle);
NODE_FUNCTION(v8_handle, own_descriptor, v8_handle, v8_handle, v8_handle);
NODE_FUNCTION(v8_handle, current_context, struct isolate *);
NODE_FUNCTION(v8_handle, preview_entries, v8_handle, bool *);
NODE_FUNCTION(void, scopes_of_function, void **, struct isolate *, v8_handle);
NODE_FUNCTION(bool, scopes_done, void *);
NODE_FUNCTION(void, scopes_advance, void *);
NODE_FUNCTION(v8_handle, scope_object, void *);
NODE_FUNCTION(void, scopes_delete, void *);

static v8_handle find_getter(struct isolate *isolate, v8_handle object)
{
    v8_handle context = current_context(isolate), name = v8_string(isolate, "message");
    for (int i = 0; i < MOST_PROTOTYPES; i++) {
        object = prototype_of(object);
        if (!js_is_object(object))
            break;
        v8_handle getter = js_get(own_descriptor(object, context, name), "get");
        if (getter)
            return getter;
    }
    return NULL;
}

static v8_handle find_in_closure(struct isolate *isolate, v8_handle function, const char *name)
{
    void *scopes = NULL;
    v8_handle found = NULL;
    scopes_of_function(&scopes, isolate, function);
    if (!scopes)
        return NULL;
    for (; !found && !scopes_done(scopes); scopes_advance(scopes))
        found = js_get(scope_object(scopes), name);
    scopes_delete(scopes);
    return found;
}

// Node keeps the fields in a WeakMap, which the getters have in their closure.
v8_handle dom_exception_fields(v8_handle error)
{
    if (js_integer(js_get(error, "DATA_CLONE_ERR")) != DATA_CLONE_ERR ||
        !node_spans[SYMBOL_prototype_of].start || !node_spans[SYMBOL_scopes_of_function].start ||
        !node_spans[SYMBOL_scopes_delete].start)
        return NULL;
    struct isolate *isolate = v8_current_isolate();
    v8_handle getter = find_getter(isolate, error);
    v8_handle map = getter ? find_in_closure(isolate, getter, DOM_EXCEPTION_MAP) : NULL;
    bool has_pairs;
    v8_handle entries = js_is_object(map) ? preview_entries(map, &has_pairs) : NULL;
    for (uint32_t i = 0; i < js_length(entries); i += 2)
        if (*js_item(entries, i) == *error)
            return js_item(entries, i + 1);
    return NULL;
}
