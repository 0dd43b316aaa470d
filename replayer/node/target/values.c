// Turns V8's remote objects into values, whose texts look as they do in a browser's console.
#include "replayer/node/target/values.h"

#include "base/json_text.h"

#include <stdio.h>
#include <stdlib.h>

static bool member_is(const json_t *object, const char *name, const char *text)
{
    return text_is(string_member(object, name), text);
}

static bool is_array(const json_t *object)
{
    return member_is(object, "subtype", "array") || member_is(object, "subtype", "typedarray");
}

static void print_line(FILE *out, const char *text)
{
    fwrite(text, 1, strcspn(text, "\r\n"), out);
}

static void print_literal(FILE *out, const json_t *value)
{
    json_dumpf(value, out, JSON_ENCODE_ANY);
}

// In a preview, even a number's value is a text.
static void print_brief(FILE *out, const json_t *value, const char *member)
{
    const char *text = string_member(value, member);
    if (member_is(value, "type", "string"))
        print_literal(out, json_object_get(value, member));
    else if (member_is(value, "type", "function"))
        fputs("ƒ", out);
    else if (member_is(value, "type", "accessor"))
        fputs("(…)", out);
    else
        print_line(out, !text ? "" : strcmp(text, "Object") ? text : "{…}");
}

static void print_members(FILE *out, const json_t *preview, bool of_array)
{
    const json_t *entries = json_object_get(preview, "entries");
    json_t *member;
    size_t index;
    json_array_foreach (entries ? entries : json_object_get(preview, "properties"), index, member) {
        const char *name = string_member(member, "name");
        fputs(index ? ", " : "", out);
        if (json_object_get(member, "key")) {
            print_brief(out, json_object_get(member, "key"), "description");
            fputs(" => ", out);
        } else if (name && !(of_array && strspn(name, "0123456789"))) {
            fprintf(out, "%s: ", name);
        }
        print_brief(out, entries ? json_object_get(member, "value") : member,
                    entries ? "description" : "value");
    }
    if (flag_member(preview, "overflow"))
        fputs(index ? ", …" : "…", out);
}

static void print_object(FILE *out, const json_t *value, const char *description)
{
    const json_t *preview = json_object_get(value, "preview");
    if (!preview || member_is(value, "subtype", "error") || member_is(value, "subtype", "date") ||
        member_is(value, "subtype", "regexp")) {
        print_line(out, description);
        return;
    }
    if (strcmp(description, "Object") != 0)
        fprintf(out, "%s ",
                description + (starts_with(description, "Array(") ? strlen("Array") : 0));
    fputc(is_array(value) ? '[' : '{', out);
    print_members(out, preview, is_array(value));
    fputc(is_array(value) ? ']' : '}', out);
}

static char *text_of(const json_t *value, bool plain)
{
    const char *description = string_member(value, "description"),
               *string = string_member(value, "value");
    if (plain && string)
        return text_without_nuls(string, json_string_length(json_object_get(value, "value")));
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        abort();
    if (!description && json_object_get(value, "value"))
        print_literal(out, json_object_get(value, "value"));
    else if (!description)
        fputs("undefined", out);
    else if (plain && (!json_object_get(value, "preview") || member_is(value, "subtype", "error")))
        fputs(description, out);
    else
        print_object(out, value, description);
    fclose(out);
    return text;
}

static struct value closed_value(const json_t *object)
{
    const char *type = string_member(object, "className") ?: string_member(object, "type");
    struct value value = {
        .kind = VALUE_OBJECT,
        .type = type ? copy_text(type) : NULL,
        .text = text_of(object, false),
        .plain = text_of(object, true),
    };
    if (!object || member_is(object, "type", "undefined"))
        value.kind = VALUE_UNDEFINED;
    else if (member_is(object, "subtype", "null"))
        value.kind = VALUE_NULL;
    else if (member_is(object, "type", "boolean"))
        value.kind = VALUE_BOOLEAN;
    else if (member_is(object, "type", "number") || member_is(object, "type", "bigint"))
        value.kind = VALUE_NUMBER;
    else if (member_is(object, "type", "string"))
        value.kind = VALUE_STRING;
    return value;
}

value_list node_values_of(const json_t *objects)
{
    value_list values = {0};
    json_t *object;
    size_t index;
    json_array_foreach (objects, index, object)
        ARRAY_PUSH(&values, closed_value(object));
    return values;
}

// V8 describes an array as "Array(3)".
int64_t node_array_length(const json_t *object)
{
    const char *bracket = strrchr(string_member(object, "description") ?: "", '(');
    return is_array(object) && bracket ? strtoll(bracket + 1, NULL, 10) : -1;
}

value_reference node_add_reference(struct node_target *node, json_t *meaning)
{
    struct node_stop *present = node_present(node);
    if (!present->references)
        present->references = json_array();
    json_array_append_new(present->references, meaning);
    return json_array_size(present->references);
}

struct value node_value(struct node_target *node, const json_t *object, const json_t *heir)
{
    struct value value = closed_value(object);
    if (!string_member(object, "className") || !string_member(object, "objectId"))
        return value;
    int64_t length = node_array_length(object);
    value.length = length > 0 ? length : 0;
    value.reference =
        node_add_reference(node, json_pack("{sO sO*}", "object", object, "heir", heir));
    return value;
}
