#include "server/queries/print.h"

#include "base/json_read.h"
#include "base/text.h"
#include "base/urls.h"
#include "server/queries/findings.h"

#include <stdlib.h>

#define VERBATIM_KEY "$verbatim"

void print_string(FILE *file, const json_t *string)
{
    print_untrusted(file, json_string_value(string) ?: "", false);
}

void print_member(FILE *file, const json_t *object, const char *name)
{
    print_string(file, json_object_get(object, name));
}

void print_location(FILE *file, const struct query_scope *scope, const json_t *object)
{
    const char *folder = query_scope_process(scope)->directory;
    const char *url = string_member(object, "url") ?: "";
    char *path = url_to_path(url, NULL);
    const char *whole = path ? path : *url ? url : "(no file)";
    const char *shown = path_from_folder(folder, whole);
    if (shown == whole)
        shown = path_from_run(reader_run(scope->reader), whole);
    print_untrusted(file, shown, false);
    if (int_member(object, "line"))
        fprintf(file, ":%d", int_member(object, "line"));
    free(path);
}

void print_frame(FILE *file, const struct query_scope *scope, const json_t *frame)
{
    print_member(file, frame, "function");
    fputs(" (", file);
    print_location(file, scope, frame);
    fputc(')', file);
}

void print_test(FILE *file, const json_t *arguments, const json_t *item)
{
    if (!string_member(item, "test") || string_member(arguments, "test"))
        return;
    fputs("  [", file);
    print_member(file, item, "test");
    fputc(']', file);
}

void print_json(FILE *file, const json_t *json)
{
    json_dumpf(json, file, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(13));
}

// The names of an item's members are our own, so they need no escapes.
static void print_json_line(FILE *file, const json_t *item)
{
    const char *name, *before = "";
    json_t *value;
    fputc('{', file);
    json_object_foreach ((json_t *)item, name, value) {
        const char *verbatim = print_unwrap_verbatim(value);
        fprintf(file, "%s\"%s\":", before, name);
        if (verbatim)
            fputs(verbatim, file);
        else
            print_json(file, value);
        before = ",";
    }
    fputs("}\n", file);
}

void print_json_lines(FILE *file, const json_t *items)
{
    json_t *item;
    size_t index;
    if (json_is_object(items))
        print_json_line(file, items);
    json_array_foreach (items, index, item)
        print_json_line(file, item);
}

json_t *print_wrap_verbatim(const char *json)
{
    return json_pack("{so}", VERBATIM_KEY, json_string_nocheck(json));
}

const char *print_unwrap_verbatim(const json_t *wrapper)
{
    return string_member(wrapper, VERBATIM_KEY);
}
