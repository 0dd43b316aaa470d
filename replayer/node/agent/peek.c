#include "replayer/node/agent/peek.h"

#include <string.h>

enum { MOST_PROTOTYPES = 32 };

NODE_FUNCTION(v8_handle, current_context, struct isolate *);
NODE_FUNCTION(void, forbid_javascript, void *, struct isolate *, int);
NODE_FUNCTION(void, allow_javascript, void *);
NODE_FUNCTION(v8_handle, own_names, v8_handle, v8_handle, int, int);
NODE_FUNCTION(v8_handle, own_descriptor, v8_handle, v8_handle, v8_handle);
NODE_FUNCTION(v8_handle, get_by_key, v8_handle, v8_handle, v8_handle);
NODE_FUNCTION(v8_handle, get_by_index, v8_handle, v8_handle, uint32_t);
NODE_FUNCTION(v8_handle, constructor_name, v8_handle);
NODE_FUNCTION(v8_handle, function_debug_name, v8_handle);
NODE_FUNCTION(v8_handle, function_name, v8_handle);
NODE_FUNCTION(bool, is_object, v8_handle);
NODE_FUNCTION(bool, is_proxy, v8_handle);
NODE_FUNCTION(bool, is_function, v8_handle);

void no_javascript_begin(struct no_javascript *scope)
{
    exception_guard_begin(&scope->guard);
    forbid_javascript(scope->forbidding, debugged, THROW_ON_FAILURE);
}

void no_javascript_end(struct no_javascript *scope)
{
    allow_javascript(scope->forbidding);
    exception_guard_end(&scope->guard);
}

static v8_handle member_of(v8_handle descriptor, const char *name, v8_handle *key)
{
    if (!*key)
        *key = v8_global(debugged, v8_string(debugged, name));
    return get_by_key(descriptor, current_context(debugged), *key);
}

static v8_handle if_function(v8_handle value)
{
    return value && is_function(value) ? value : NULL;
}

struct property own_property(v8_handle object, v8_handle key)
{
    static v8_handle value_key, getter_key, setter_key;
    v8_handle descriptor = own_descriptor(object, current_context(debugged), key);
    if (!descriptor || !is_object(descriptor))
        return (struct property){0};
    v8_handle value = member_of(descriptor, "value", &value_key);
    if (value && *value != *v8_undefined(debugged))
        return (struct property){.value = value};
    v8_handle getter = if_function(member_of(descriptor, "get", &getter_key));
    v8_handle setter = if_function(member_of(descriptor, "set", &setter_key));
    return (struct property){
        .value = getter || setter ? NULL : value, .getter = getter, .setter = setter};
}

v8_handle own_keys(v8_handle object)
{
    return own_names(object, current_context(debugged), ONLY_ENUMERABLE | SKIP_SYMBOLS,
                     KEYS_AS_STRINGS);
}

v8_handle item_at(v8_handle array, uint32_t index)
{
    return get_by_index(array, current_context(debugged), index);
}

// Only a plain function has a name that V8 has inferred.
v8_handle name_of_function(v8_handle function)
{
    v8_handle name = function_debug_name(function);
    name = name && is_string(*name) ? name : function_name(function);
    return name && is_string(*name) ? name : v8_string(debugged, "");
}

static bool is_same(v8_handle a, v8_handle b)
{
    return a && *a == *b;
}

// A private method is no property, so the receiver stands in for its holder.
static v8_handle holder_of(v8_handle receiver, v8_handle closure, const char *name)
{
    bool is_accessor =
        !strncmp(name, "get ", strlen("get ")) || !strncmp(name, "set ", strlen("set "));
    v8_handle key = v8_string(debugged, name + (is_accessor ? strlen("get ") : 0));
    v8_handle holder = receiver;
    for (int i = 0; i < MOST_PROTOTYPES && is_object(holder) && !is_proxy(holder); i++) {
        struct property property = own_property(holder, key);
        if (*name == '#' || is_same(property.value, closure) || is_same(property.getter, closure) ||
            is_same(property.setter, closure))
            return holder;
        holder = v8_local(debugged, *field_of(map_of(*holder), MAP_PROTOTYPE));
    }
    return NULL;
}

void find_class(v8_handle receiver, v8_handle closure, const char *name, char *text, int room)
{
    v8_handle holder = holder_of(receiver, closure, name);
    *text = 0;
    if (!holder)
        return;
    v8_handle class =
        is_function(holder)
            ? holder
            : if_function(own_property(holder, v8_string(debugged, "constructor")).value);
    v8_text(debugged, class ? name_of_function(class) : constructor_name(holder), text, room);
    if (!strcmp(text, "Object") || !strcmp(text, "Module") || !strcmp(text, "global"))
        *text = 0;
}
