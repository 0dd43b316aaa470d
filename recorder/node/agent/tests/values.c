#include "recorder/node/agent/tests/values.h"

#include "recorder/node/agent/tests/dom_exceptions.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_TEXT = 16 << 10, LONGEST_NAME = 64, LONGEST_CHARACTER = 4 };

NODE_FUNCTION(v8_handle, data_property, struct isolate *, v8_handle, v8_handle);
NODE_FUNCTION(v8_handle, private_name, struct isolate *, v8_handle);
NODE_FUNCTION(uint16_t, set_private, v8_handle, v8_handle, v8_handle, v8_handle);
NODE_FUNCTION(v8_handle, current_context, struct isolate *);
NODE_FUNCTION(v8_handle, get_by_index, v8_handle, v8_handle, uint32_t);
NODE_FUNCTION(v8_handle, detail_string, v8_handle, v8_handle);
NODE_FUNCTION(v8_handle, constructor_name, v8_handle);
NODE_FUNCTION(uint32_t, array_length, v8_handle);
NODE_FUNCTION(int, string_length, v8_handle);
NODE_FUNCTION(bool, is_object, v8_handle);
NODE_FUNCTION(bool, is_array, v8_handle);
NODE_FUNCTION(bool, is_proxy, v8_handle);
NODE_FUNCTION(bool, is_truthy, v8_handle, struct isolate *);

bool js_is_object(v8_handle value)
{
    return value && is_object(value) && !is_proxy(value);
}

static bool js_is_string(v8_handle value)
{
    return value && is_string(*value);
}

static v8_handle property_of(struct isolate *isolate, v8_handle object, v8_handle name)
{
    v8_handle value = js_is_object(object) ? data_property(isolate, object, name) : NULL;
    return value && *value != *v8_undefined(isolate) ? value : NULL;
}

v8_handle js_get(v8_handle object, const char *path)
{
    struct isolate *isolate = v8_current_isolate();
    while (object && *path) {
        char name[LONGEST_NAME] = "";
        size_t length = strcspn(path, ".");
        memcpy(name, path, length < sizeof name ? length : sizeof name - 1);
        object = property_of(isolate, object, v8_string(isolate, name));
        path += length + (path[length] == '.');
    }
    return object;
}

bool js_is_true(v8_handle value)
{
    return value && is_truthy(value, v8_current_isolate());
}

char *js_copy(v8_handle value, char *text, size_t room)
{
    return v8_text(v8_current_isolate(), js_is_string(value) ? value : NULL, text, (int)room);
}

bool js_starts_with(v8_handle value, const char *text)
{
    char start[LONGEST_NAME];
    return !strncmp(js_copy(value, start, sizeof start), text, strlen(text));
}

bool js_equals(v8_handle value, const char *text)
{
    return js_is_string(value) && (size_t)string_length(value) == strlen(text) &&
           js_starts_with(value, text);
}

bool js_is_same_text(v8_handle a, v8_handle b)
{
    char text[LONGEST_NAME];
    return js_is_string(a) && js_equals(b, js_copy(a, text, sizeof text));
}

int js_integer(v8_handle value)
{
    return value && is_smi(*value) ? smi_value(*value) : 0;
}

uint32_t js_length(v8_handle array)
{
    return array && is_array(array) ? array_length(array) : 0;
}

v8_handle js_element(v8_handle object, uint32_t index)
{
    return js_is_object(object) ? get_by_index(object, current_context(v8_current_isolate()), index)
                                : NULL;
}

v8_handle js_item(v8_handle array, uint32_t index)
{
    return index < js_length(array) ? js_element(array, index) : NULL;
}

v8_handle js_get_hidden(v8_handle object, const char *name)
{
    struct isolate *isolate = v8_current_isolate();
    return property_of(isolate, object, private_name(isolate, v8_string(isolate, name)));
}

void js_set_hidden(v8_handle object, const char *name, v8_handle value)
{
    struct isolate *isolate = v8_current_isolate();
    if (js_is_object(object) && value)
        set_private(object, current_context(isolate),
                    private_name(isolate, v8_string(isolate, name)), value);
}

static void append(struct text *text, const char *bytes, size_t size)
{
    if (text->size > LONGEST_TEXT)
        return;
    text->data = realloc(text->data, text->size + size + 1);
    if (!text->data)
        abort();
    memcpy(text->data + text->size, bytes, size);
    text->data[text->size += size] = 0;
}

void text_add(struct text *text, const char *more)
{
    append(text, more, strlen(more));
}

void text_add_value(struct text *text, v8_handle value)
{
    struct isolate *isolate = v8_current_isolate();
    if (value && !js_is_string(value))
        value = detail_string(value, current_context(isolate));
    if (!value)
        return;
    size_t length = (size_t)string_length(value);
    size_t room = (length < LONGEST_TEXT ? length : LONGEST_TEXT) * LONGEST_CHARACTER + 1;
    char *bytes = malloc(room);
    if (!bytes)
        abort();
    const char *end = bytes + v8_write(isolate, value, bytes, (int)room);
    for (const char *at = bytes; at <= end; at += strlen(at) + 1) {
        if (at > bytes)
            text_add(text, "\u2400");
        text_add(text, at);
    }
    free(bytes);
}

uint64_t js_hash_text(v8_handle value)
{
    OWNED_TEXT(text);
    text_add_value(&text, value);
    uint64_t hash = UINT64_C(0xcbf29ce484222325); // FNV-1a
    for (size_t i = 0; i < text.size; i++)
        hash = (hash ^ (uint8_t)text.data[i]) * UINT64_C(0x100000001b3);
    return hash | UINT64_C(1) << 63;
}

void text_add_title(struct text *text, v8_handle title)
{
    if (!js_is_true(title))
        return;
    if (text->size)
        text_add(text, " > ");
    text_add_value(text, title);
}

static void remove_colours(struct text *text)
{
    char *out = text->data;
    for (const char *at = text->data; *at;) {
        size_t length = at[0] == '\033' && at[1] == '[' ? 2 + strspn(at + 2, "0123456789;") : 0;
        if (length && at[length] == 'm')
            at += length + 1;
        else
            *out++ = *at++;
    }
    *out = 0;
    text->size = (size_t)(out - text->data);
}

void text_add_error(struct text *text, v8_handle error)
{
    v8_handle fields = dom_exception_fields(error) ?: error;
    v8_handle name = js_get(fields, "name"), message = js_get(fields, "message");
    if (!js_is_true(name))
        name = NULL;
    text_add(text, "");
    if (!js_is_object(error)) {
        text_add_value(text, error ?: v8_undefined(v8_current_isolate()));
    } else if (js_is_string(name) || !js_is_string(message)) {
        text_add_value(text, js_is_string(name) ? name : constructor_name(error));
        text_add(text, js_is_string(message) && js_is_true(message) ? ": " : "");
    }
    if (js_is_string(message))
        text_add_value(text, message);
    remove_colours(text);
}

void text_free(struct text *text)
{
    free(text->data);
    *text = (struct text){0};
}
