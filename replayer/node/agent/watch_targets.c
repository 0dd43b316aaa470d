// Works out which storage an expression names: a variable, `a.b`, `a[b]`, `a.get(b)` or `a.has(b)`.
#include "replayer/node/agent/watch_targets.h"

#include "replayer/node/agent/debugger.h"
#include "replayer/node/agent/getters.h"
#include "replayer/node/agent/identity.h"
#include "replayer/node/agent/variables.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// These flags are added to the kind.
enum { KEY_IS_TEXT = 0x100, KEY_IS_NUMBER = 0x200, KIND_BITS = 0xff };

enum { MESSAGE_SIZE = 300 };

struct parts {
    enum { NAME, MEMBER, INDEX, ENTRY } form;
    char *holder, *key;
    uint64_t frame; // how many frames to skip
};

NODE_FUNCTION(bool, is_object, v8_handle);
NODE_FUNCTION(bool, is_proxy, v8_handle);
NODE_FUNCTION(bool, is_array, v8_handle);
NODE_FUNCTION(bool, is_typed_array, v8_handle);
NODE_FUNCTION(bool, is_map, v8_handle);
NODE_FUNCTION(bool, is_set, v8_handle);

static char *trim(char *text)
{
    size_t size = strlen(text);
    while (size && (isspace((unsigned char)text[size - 1]) || strchr(";?.", text[size - 1])))
        text[--size] = 0;
    return text + strspn(text, " \t\r\n");
}

// Returns the last '.', '[' or '(' that is in no brackets or quotes.
static char *last_access(char *text)
{
    char *last = NULL, quote = 0;
    for (int depth = 0; *text; text++) {
        if (quote && *text == '\\' && text[1])
            text++;
        else if (quote ? *text == quote : strchr("'\"`", *text) != NULL)
            quote = (char)(quote ? 0 : *text);
        if (quote)
            continue;
        if (!depth && strchr(".[(", *text))
            last = text;
        depth += !!strchr("[({", *text) - !!strchr("])}", *text);
    }
    return last;
}

static bool is_name(const char *text)
{
    const char *at = text + (*text == '#');
    while (isalnum((unsigned char)*at) || *at == '_' || *at == '$' || *at & 0x80)
        at++;
    return !*at && at > text && !isdigit((unsigned char)*text) && strcmp(text, "this") != 0;
}

static struct parts split(const char *expression)
{
    char *text = trim(strdup(expression)), *access = last_access(text);
    struct parts parts = {.form = NAME, .holder = NULL, .key = text};
    bool understood = true;
    if (access) {
        char opening = *access, *end = access + strlen(access) - 1;
        parts.form = opening == '.' ? MEMBER : opening == '[' ? INDEX : ENTRY;
        understood = parts.form == MEMBER || *end == (parts.form == INDEX ? ']' : ')');
        *(parts.form == MEMBER ? access : end) = 0;
        *access = 0;
        parts.holder = trim(text);
        parts.key = trim(access + 1);
    }
    if (parts.form == ENTRY) {
        char *method = last_access(text);
        understood &= method && (!strcmp(method, ".get") || !strcmp(method, ".has"));
        if (understood)
            *method = 0;
        trim(text);
    }
    if (!understood || (parts.holder && !*parts.holder) ||
        (parts.form <= MEMBER && !is_name(parts.key)))
        refuse("%.200s names no place that can change; try x, a.b, a[i] or map.get(key)",
               expression);
    return parts;
}

static bool report_if_local(struct call_frame call, void *name)
{
    struct local local = find_local(call, name);
    if (local.offset)
        respond(RESPONSE_LOCAL, &local, sizeof local);
    return false;
}

void report_local(const char *expression)
{
    struct parts parts = split(expression);
    if (parts.form == NAME)
        each_frame(report_if_local, v8_string(debugged, parts.key));
}

// Returns a FixedArray of the two values. The null in the array keeps numbers in their boxes.
static v8_handle evaluate_pair(struct call_frame call, const char *first, const char *second)
{
    char *source, message[MESSAGE_SIZE];
    if (asprintf(&source, "try { [(%s\n), (%s\n), null] } catch (error) { `${error}` }", first,
                 second) < 0)
        abort();
    v8_handle pair = evaluate_in(call, source);
    free(source);
    if (!pair)
        refuse("that is not an expression");
    if (!is_array(pair))
        refuse("%s", v8_text(debugged, pair, message, sizeof message));
    return v8_local(debugged, *field_of(*pair, OBJECT_ELEMENTS));
}

static struct variable resolve(struct call_frame call, const char *name)
{
    struct variable variable = find_variable(context_of(call), v8_string(debugged, name));
    if (!variable.holder)
        refuse("%.200s is not defined here, or is in a caller's frame", name);
    return variable;
}

static void set_key(struct watch_target *target, v8_handle key)
{
    struct value value = value_of(*key);
    if (value.kind == VALUE_BITS) {
        target->kind |= KEY_IS_NUMBER;
        target->number = value.content << 1 ? value.content : 0; // As a key, -0 is 0.
    } else if (is_string(*key)) {
        target->kind |= KEY_IS_TEXT;
        v8_text(debugged, key, target->text, sizeof target->text);
        v8_handle copy = v8_string(debugged, target->text);
        if (!are_same(value_of(*key), value_of(*copy)))
            refuse("that key is longer than %zu bytes, or is not text", sizeof target->text - 1);
    } else {
        target->objects[KEY] = name_of(*key);
    }
}

struct lookup lookup_for(const struct watch_target *target)
{
    struct lookup lookup = {.kind = target->kind & KIND_BITS, .number = target->number};
    if (target->kind & KEY_IS_NUMBER)
        lookup.key = (struct value){VALUE_BITS, target->number};
    else if (target->kind & KEY_IS_TEXT)
        lookup.key = value_of(*v8_string(debugged, target->text));
    return lookup;
}

static bool parse_index(const char *text, uint64_t *index)
{
    char canonical[sizeof "4294967295"];
    *index = strtoull(text, NULL, 10);
    snprintf(canonical, sizeof canonical, "%u", (unsigned)*index);
    return *index < UINT32_MAX && strcmp(canonical, text) == 0;
}

// Returns the object in `holder`'s chain of prototypes that has the property, or else `holder`.
static v8_handle find_owner(const struct watch_target *target, v8_handle holder, v8_handle key)
{
    struct lookup lookup = lookup_for(target);
    if (!(target->kind & KEY_IS_TEXT))
        lookup.key = value_of(*key);
    for (v8_object owner = *holder; is_object(&owner);
         owner = *field_of(map_of(owner), MAP_PROTOTYPE)) {
        lookup.holder = &owner;
        int kind = is_proxy(&owner) ? VALUE_COMPUTED : look_up(&lookup).kind;
        if (kind == VALUE_COMPUTED)
            refuse("that is computed by a getter, a proxy or native code; ask about what it reads "
                   "instead");
        if (kind != VALUE_ABSENT)
            return v8_local(debugged, owner);
    }
    return holder;
}

static v8_handle target_bytes(struct watch_target *target, struct call_frame call,
                              const char *holder)
{
    char *source;
    if (asprintf(&source, "((a) => %u < a.length && a.BYTES_PER_ELEMENT)(%s\n)",
                 (unsigned)target->number, holder) < 0)
        abort();
    v8_handle pair = evaluate_pair(call, holder, source);
    free(source);
    uint64_t size = is_smi(*item_of(*pair, 1)) ? (uint64_t)smi_value(*item_of(*pair, 1)) : 0;
    if (!size || size > MAX_ELEMENT_SIZE)
        refuse("that is past the end of the array");
    *target = (struct watch_target){.kind = WATCH_BYTES,
                                    .number = target->number * size * MAX_ELEMENT_SIZE + size - 1};
    return v8_local(debugged, *item_of(*pair, 0));
}

static v8_handle target_property(struct watch_target *target, v8_handle holder, v8_handle key)
{
    target->kind = WATCH_PROPERTY;
    set_key(target, key);
    if (parse_index(target->text, &target->number))
        target->kind = WATCH_ELEMENT;
    else if (!strcmp(target->text, "length") && is_array(holder))
        *target = (struct watch_target){.kind = WATCH_FIELD, .number = OBJECT_FIRST_FIELD};
    else if (!strcmp(target->text, "size") && (is_map(holder) || is_set(holder)))
        target->kind = WATCH_SIZE;
    return target->kind == WATCH_ELEMENT && is_typed_array(holder)
               ? NULL
               : find_owner(target, holder, key);
}

static v8_handle target_variable(struct watch_target *target, struct call_frame call,
                                 const char *name)
{
    struct variable variable = resolve(call, name);
    if (!variable.offset)
        return target_property(target, variable.holder, v8_string(debugged, name));
    *target = (struct watch_target){.kind = WATCH_FIELD, .number = variable.offset};
    return variable.holder;
}

static v8_handle target_member(struct watch_target *target, struct call_frame call,
                               const struct parts *parts)
{
    char *key_source;
    if (asprintf(&key_source,
                 parts->form == INDEX   ? "((k) => typeof k === 'symbol' ? k : `${k}`)((%s\n))"
                 : parts->form == ENTRY ? "%s"
                                        : "'%s'",
                 parts->key) < 0)
        abort();
    v8_handle pair = evaluate_pair(call, parts->holder, key_source);
    free(key_source);
    v8_handle holder = v8_local(debugged, *item_of(*pair, 0));
    v8_handle key = v8_local(debugged, *item_of(*pair, 1));
    if (!is_object(holder))
        refuse("%.200s is not an object", parts->holder);
    if (parts->form == ENTRY) {
        if (!is_map(holder) && !is_set(holder))
            refuse("%.200s is not a Map or a Set", parts->holder);
        target->kind = is_map(holder) ? WATCH_MAP_ENTRY : WATCH_SET_MEMBER;
        set_key(target, key);
        return holder;
    }
    if (parts->form == MEMBER && *parts->key == '#') {
        struct variable name = resolve(call, parts->key);
        key = v8_local(debugged, value_of(*field_of(*name.holder, name.offset)).content);
    }
    struct variable exported = follow_getters(&holder, &key);
    if (exported.offset) {
        *target = (struct watch_target){.kind = WATCH_FIELD, .number = exported.offset};
        return exported.holder;
    }
    holder = target_property(target, holder, key);
    return holder ? holder : target_bytes(target, call, parts->holder);
}

static bool target_in_frame(struct call_frame call, void *context)
{
    struct parts *parts = context;
    if (parts->frame--)
        return true;
    struct watch_target target = {0};
    v8_handle holder = parts->form == NAME ? target_variable(&target, call, parts->key)
                                           : target_member(&target, call, parts);
    target.objects[HOLDER] = name_of(*holder);
    respond(RESPONSE_WATCH_TARGET, &target, sizeof target);
    return false;
}

void report_target(const char *expression, uint64_t frame)
{
    struct parts parts = split(expression);
    parts.frame = frame;
    each_frame(target_in_frame, &parts);
}
