#include "replayer/node/agent/getters.h"

#include "replayer/node/agent/peek.h"
#include "replayer/node/agent/values.h"

#include <ctype.h>
#include <string.h>

// V8 shortens the text of a longer function.
enum { TEXT_SIZE = 160, MOST_GETTERS = 32 };

NODE_FUNCTION(v8_handle, detail_string, v8_handle, v8_handle);
NODE_FUNCTION(v8_handle, current_context, struct isolate *);
NODE_FUNCTION(bool, is_object, v8_handle);
NODE_FUNCTION(bool, is_proxy, v8_handle);

// What a getter returns: `variable`, `variable.member` or `variable[member]`.
struct returned {
    v8_handle variable, member; // names; the second may be NULL
    bool is_computed;
};

static bool is_in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c & 0x80;
}

// Passes over white space and comments, and then over `word` if that is there.
static bool take(const char **at, const char *word)
{
    *at += strspn(*at, " \t\r\n");
    while (!strncmp(*at, "/*", 2) && strstr(*at, "*/")) {
        *at = strstr(*at, "*/") + 2;
        *at += strspn(*at, " \t\r\n");
    }
    size_t size = strlen(word);
    if (strncmp(*at, word, size) != 0 || (is_in_name(*word) && is_in_name((*at)[size])))
        return false;
    *at += size;
    return true;
}

static v8_handle take_name(const char **at)
{
    char name[TEXT_SIZE] = "";
    take(at, "");
    for (char *out = name; is_in_name(**at); ++*at)
        *out++ = **at;
    return *name ? v8_string(debugged, name) : NULL;
}

static bool parse_getter(const char *text, struct returned *returned)
{
    const char *at = strchrnul(text, '(');
    if (!take(&at, "(") || !take(&at, ")"))
        return false;
    take(&at, "=>");
    if (take(&at, "{") && ((take(&at, "try") && !take(&at, "{")) || !take(&at, "return")))
        return false;
    take(&at, "(");
    *returned = (struct returned){.variable = take_name(&at)};
    returned->is_computed = take(&at, "[");
    if (returned->is_computed || take(&at, ".")) {
        returned->member = take_name(&at);
        if (!returned->member)
            return false;
    }
    while (take(&at, "]") || take(&at, ")") || take(&at, ";") || take(&at, "}") ||
           (take(&at, "catch") && take(&at, "{")))
        continue;
    return returned->variable && !*at && !strstr(text, "this");
}

// Returns NULL unless the variable holds an object or a string.
static v8_handle object_in(struct variable variable)
{
    struct value value = variable.offset ? value_of(*field_of(*variable.holder, variable.offset))
                                         : (struct value){0};
    return value.kind == VALUE_OBJECT ? v8_local(debugged, value.content) : NULL;
}

// A function's context is the field after its shared information.
static struct variable variable_of(v8_handle function, v8_handle name)
{
    return find_variable(v8_local(debugged, *field_of(*function, layout.function_shared + WORD)),
                         name);
}

struct variable follow_getters(v8_handle *holder, v8_handle *key)
{
    FORBID_JAVASCRIPT;
    for (int i = 0; i < MOST_GETTERS && !is_proxy(*holder); i++) {
        char text[TEXT_SIZE];
        struct returned returned;
        v8_handle getter = own_property(*holder, *key).getter;
        v8_handle source = getter ? detail_string(getter, current_context(debugged)) : NULL;
        if (!parse_getter(v8_text(debugged, source, text, sizeof text), &returned))
            break;
        struct variable variable = variable_of(getter, returned.variable);
        if (!returned.member)
            return variable;
        v8_handle next = object_in(variable);
        v8_handle member = returned.is_computed ? object_in(variable_of(getter, returned.member))
                                                : returned.member;
        if (!next || !is_object(next) || !member || !is_string(*member))
            break;
        *holder = next;
        *key = member;
    }
    return (struct variable){0};
}
