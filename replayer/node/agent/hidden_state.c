#include "replayer/node/agent/hidden_state.h"

#include "replayer/node/agent/peek.h"
#include "replayer/node/agent/values.h"

#include <string.h>

enum { MOST_SYMBOLS = 128, MOST_GETTERS = 64, MOST_PROTOTYPES = 8, MOST_ENTRIES = 1 << 16 };

NODE_FUNCTION(v8_handle, current_context, struct isolate *);
NODE_FUNCTION(v8_handle, own_names, v8_handle, v8_handle, int, int);
NODE_FUNCTION(v8_handle, get_by_key, v8_handle, v8_handle, v8_handle);
NODE_FUNCTION(v8_handle, data_property, struct isolate *, v8_handle, v8_handle);
// Releases pass the list of arguments in different ways, but an empty one is two zeros in each.
NODE_FUNCTION(v8_handle, call_for_debugger, v8_handle, v8_handle, v8_handle, long, void *, bool);
NODE_FUNCTION(v8_handle, function_script_name, v8_handle);
NODE_FUNCTION(int, function_script, v8_handle);
NODE_FUNCTION(void, begin_permitting, void *, struct isolate *);
NODE_FUNCTION(void, end_permitting, void *);
NODE_FUNCTION(uint32_t, array_length, v8_handle);
NODE_FUNCTION(bool, is_truthy, v8_handle, struct isolate *);
NODE_FUNCTION(bool, is_object, v8_handle);
NODE_FUNCTION(bool, is_proxy, v8_handle);
NODE_FUNCTION(bool, is_function, v8_handle);

// The functions through which a class shows its state.
struct interface {
    struct hidden_member getters[MOST_GETTERS];
    size_t getter_count;
    v8_handle entries; // the method, if the class is a collection of Node's own
    bool is_nodes;     // the first of them is Node's own code
};

static void add_member(struct hidden_state *state, v8_handle key, v8_handle value)
{
    if (state->count < MOST_HIDDEN_MEMBERS)
        state->members[state->count] = (struct hidden_member){.key = key, .value = value};
    state->count++;
}

static bool text_starts_with(v8_handle value, const char *prefix)
{
    char start[sizeof "node:"];
    return value && is_string(*value) &&
           !strncmp(v8_text(debugged, value, start, sizeof start), prefix, strlen(prefix));
}

// A private name is a symbol whose description is the name, with its '#'.
static void add_private_fields(struct hidden_state *state, v8_handle object)
{
    v8_object found[MOST_SYMBOLS];
    v8_handle symbols[MOST_SYMBOLS];
    size_t count = data_property ? own_symbols(*object, found, MOST_SYMBOLS) : 0;
    for (size_t i = 0; i < count; i++)
        symbols[i] = v8_local(debugged, found[i]);
    for (size_t i = 0; i < count; i++) {
        v8_handle name = v8_local(debugged, *field_of(*symbols[i], SYMBOL_DESCRIPTION));
        if (text_starts_with(name, "#"))
            add_member(state, name, data_property(debugged, object, symbols[i]));
    }
}

static bool is_nodes_function(v8_handle function)
{
    if (!function || !is_function(function) || function_script(function) <= 0 ||
        !function_script_name)
        return false;
    v8_handle shared_info = v8_local(debugged, *field_of(*function, layout.function_shared));
    return text_starts_with(function_script_name(shared_info), "node:");
}

static void add_getters(struct interface *interface, v8_handle prototype)
{
    v8_handle keys = own_names(prototype, current_context(debugged), SKIP_SYMBOLS, KEYS_AS_STRINGS);
    for (uint32_t i = 0; keys && i < array_length(keys); i++) {
        v8_handle key = item_at(keys, i), getter = key ? own_property(prototype, key).getter : NULL;
        bool is_wanted = getter && interface->getter_count < MOST_GETTERS;
        for (size_t k = 0; is_wanted && k < interface->getter_count; k++)
            is_wanted = *interface->getters[k].key != *key;
        if (is_wanted)
            interface->getters[interface->getter_count++] =
                (struct hidden_member){.key = key, .value = getter};
    }
}

static v8_handle prototype_of_object(v8_handle object)
{
    v8_handle prototype = v8_local(debugged, *field_of(map_of(*object), MAP_PROTOTYPE));
    return is_object(prototype) && !is_proxy(prototype) ? prototype : NULL;
}

// The last prototype is left out, since it is Object's.
static void read_interface(struct interface *interface, v8_handle object)
{
    v8_handle prototype = prototype_of_object(object);
    for (int i = 0; i < MOST_PROTOTYPES && prototype && prototype_of_object(prototype); i++) {
        v8_handle entries = own_property(prototype, v8_string(debugged, "entries")).value;
        if (is_nodes_function(entries))
            interface->entries = entries;
        add_getters(interface, prototype);
        prototype = prototype_of_object(prototype);
    }
    interface->is_nodes = interface->entries || is_nodes_function(interface->getters->value);
}

// Gives NULL if it throws. Only Node's own code may have side effects, which it needs for caches.
static v8_handle call_method(v8_handle function, v8_handle receiver, bool is_nodes)
{
    if (!call_for_debugger)
        return NULL;
    GUARD_EXCEPTIONS;
    void *permission[ALLOW_SCOPE_WORDS];
    begin_permitting(permission, debugged);
    v8_handle result =
        call_for_debugger(current_context(debugged), function, receiver, 0, NULL, !is_nodes);
    end_permitting(permission);
    return result;
}

static v8_handle member_of(v8_handle object, const char *name)
{
    return object && is_object(object)
               ? get_by_key(object, current_context(debugged), v8_string(debugged, name))
               : NULL;
}

static bool call_entries(struct hidden_state *state, v8_handle object, v8_handle entries)
{
    v8_handle iterator = call_method(entries, object, true), next = member_of(iterator, "next");
    state->are_entries = next && is_function(next);
    while (state->are_entries && state->count < MOST_ENTRIES) {
        v8_handle step = call_method(next, iterator, true);
        v8_handle done = member_of(step, "done"), pair = member_of(step, "value");
        if (!done || is_truthy(done, debugged))
            break;
        add_member(state, member_of(pair, "0"), member_of(pair, "1"));
    }
    return state->are_entries;
}

// Says whether that has told anything.
static bool call_interface(struct hidden_state *state, v8_handle object,
                           const struct interface *interface)
{
    if (interface->entries)
        return call_entries(state, object, interface->entries);
    for (size_t i = 0; i < interface->getter_count; i++) {
        struct hidden_member getter = interface->getters[i];
        v8_handle value = call_method(getter.value, object, is_nodes_function(getter.value));
        if (value)
            add_member(state, getter.key, value);
    }
    return state->count;
}

static void add_symbols(struct hidden_state *state, v8_handle object, v8_handle symbols)
{
    for (uint32_t i = 0; i < array_length(symbols); i++) {
        v8_handle symbol = item_at(symbols, i);
        if (symbol)
            add_member(state, symbol, own_property(object, symbol).value);
    }
}

// The private fields of the program's own classes are what their author knows them by. Those of
// Node's classes mean nothing to a user, so their getters come first.
void hidden_state_read(struct hidden_state *state, v8_handle object, bool has_properties,
                       enum getter_use getters)
{
    state->count = 0;
    state->are_entries = state->is_nodes = state->needs_getters = false;
    add_private_fields(state, object);
    if (getters == GETTERS_IGNORED)
        return;
    v8_handle symbols = own_names(object, current_context(debugged), SKIP_STRINGS, KEYS_AS_STRINGS);
    bool has_symbols = symbols && array_length(symbols);
    if (has_properties && !has_symbols)
        return;

    struct interface interface = {0};
    read_interface(&interface, object);
    state->is_nodes = interface.is_nodes;
    bool is_better = interface.is_nodes ? !has_properties : interface.getter_count && !state->count;
    state->needs_getters = is_better && getters == GETTERS_NOTED;
    if (is_better && getters == GETTERS_CALLED) {
        state->count = 0;
        if (call_interface(state, object, &interface))
            return;
        add_private_fields(state, object);
    }
    if (!has_properties && !state->count && has_symbols)
        add_symbols(state, object, symbols);
}
