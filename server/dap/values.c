// Values as text, in the manner of a browser's console.
#include "server/dap/adapter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool member_is(const json_t *object, const char *name, const char *text)
{
    const char *member = string_member(object, name);
    return member && !strcmp(member, text);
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

static void print_members(FILE *out, const json_t *preview, bool is_array)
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
        } else if (name && !(is_array && strspn(name, "0123456789"))) {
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
    bool is_array =
        member_is(value, "subtype", "array") || member_is(value, "subtype", "typedarray");
    if (!preview || member_is(value, "subtype", "error") || member_is(value, "subtype", "date") ||
        member_is(value, "subtype", "regexp")) {
        print_line(out, description);
        return;
    }
    if (strcmp(description, "Object") != 0)
        fprintf(out, "%s ",
                description + (starts_with(description, "Array(") ? strlen("Array") : 0));
    fputc(is_array ? '[' : '{', out);
    print_members(out, preview, is_array);
    fputc(is_array ? ']' : '}', out);
}

char *value_text(const json_t *value, bool plain)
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
