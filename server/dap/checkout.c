// Finds the recorded files in the user's checkout. A recording has the paths of another machine, so
// a file here stands for a recorded one if the ends of their paths agree, and their texts do.
#include "server/dap/adapter.h"

#include "base/urls.h"
#include "recorder/sources/capture.h"
#include "recorder/sources/source_maps.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { MOST_ROOTS = 64 };

void dap_add_root(struct adapter *adapter, const char *folder)
{
    if (!starts_with(folder, "/") || adapter->roots.count == MOST_ROOTS)
        return;
    ARRAY_EACH (root, &adapter->roots)
        if (!strcmp(*root, folder))
            return;
    ARRAY_PUSH(&adapter->roots, copy_text(folder));
    adapter->checkout_generation++;
}

static bool is_file(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

// Line ends are not compared, since Git may have given the checkout other ones.
static bool is_same_text(const json_t *first, const json_t *second)
{
    const char *a = json_string_value(first), *a_end = a + json_string_length(first);
    const char *b = json_string_value(second), *b_end = b + json_string_length(second);
    a += byte_order_mark(a, json_string_length(first));
    b += byte_order_mark(b, json_string_length(second));
    for (;; a++, b++) {
        a += strspn(a, "\r");
        b += strspn(b, "\r");
        if (a == a_end || b == b_end || *a != *b)
            return a == a_end && b == b_end;
    }
}

static bool file_has_text(const char *path, const json_t *text)
{
    struct buffer content = {0};
    json_t *local = capture_read_file(NULL, path, &content) ? source_text_of(&content) : NULL;
    bool same = local && is_same_text(local, text);
    json_decref(local);
    free(content.data);
    return same;
}

static bool has_text_of(struct adapter *adapter, const char *path, struct source source)
{
    if (!is_file(path))
        return false;
    if (source.code->kind == CODE_MISSING) // there is only its name to go by
        return true;
    json_t *text = dap_source_text(adapter, source);
    bool same = text && file_has_text(path, text);
    json_decref(text);
    return same;
}

// It is to be freed, and is NULL if the source is no file.
static char *recorded_path(struct source source)
{
    const char *url = source_url(source), *colon = strchr(url, ':');
    return source.code->kind == CODE_MISSING && colon ? copy_text(colon + 1)
                                                      : url_to_path(url, NULL);
}

// The longest end of the recorded path that fits is the best.
static char *search_roots(struct adapter *adapter, struct source source, const char *recorded)
{
    for (const char *end = recorded; end && *end; end = strchr(end + 1, '/')) {
        ARRAY_EACH (root, &adapter->roots) {
            char *path = format_text("%s%s", text_is(*root, "/") ? "" : *root, end);
            if (has_text_of(adapter, path, source))
                return path;
            free(path);
        }
    }
    return has_text_of(adapter, recorded, source) ? copy_text(recorded) : NULL;
}

const char *dap_local_path(struct adapter *adapter, struct source source)
{
    struct dap_source *known = dap_source(adapter, source);
    if (known->path_generation != adapter->checkout_generation) {
        char *recorded = recorded_path(source);
        free(known->local_path);
        known->local_path = recorded ? search_roots(adapter, source, recorded) : NULL;
        known->path_generation = adapter->checkout_generation;
        free(recorded);
    }
    return known->local_path;
}

// The length of the whole names that both paths end with, each with the slash before it.
static size_t common_end(const char *first, const char *second)
{
    size_t common = 0, a = strlen(first), b = strlen(second);
    for (size_t n = 1; n <= a && n <= b && first[a - n] == second[b - n]; n++)
        common = first[a - n] == '/' ? n : common;
    return common;
}

// Whether the common end covers all of the recorded path that lies below the process's folder.
static bool ends_alike(const struct adapter *adapter, const char *recorded, size_t common)
{
    const char *folder = debugger_target(adapter->debugger)->process->directory;
    size_t above =
        starts_with(recorded, folder) && recorded[strlen(folder)] == '/' ? strlen(folder) : 0;
    return common >= strlen(recorded) - above;
}

static enum dap_likeness compare_paths(struct adapter *adapter, struct source source,
                                       const char *recorded, const char *path)
{
    size_t common = common_end(recorded, path);
    if (!common)
        return FILE_UNRELATED;
    bool alike = ends_alike(adapter, recorded, common);
    if (!is_file(path))
        return alike ? FILE_THE_SAME : FILE_UNRELATED;
    if (!has_text_of(adapter, path, source))
        return alike ? FILE_EDITED : FILE_UNRELATED;
    const char *known = dap_local_path(adapter, source);
    if (!alike && known && !text_is(known, path)) // it is a copy in another folder
        return FILE_UNRELATED;
    char *root = format_text("%.*s", (int)(strlen(path) - common), path);
    dap_add_root(adapter, root);
    free(root);
    return FILE_THE_SAME;
}

static json_t *text_of_known(struct adapter *adapter, const struct dap_source *known)
{
    const struct scripts *scripts = dap_scripts(adapter);
    for (size_t i = 0; i < scripts->codes.count; i++)
        EACH_SOURCE (source, scripts->codes.items[i])
            if (dap_source(adapter, source) == known)
                return dap_source_text(adapter, source);
    return NULL;
}

// A file may be both a script of its own, and the original of another.
static bool is_copy_of(struct adapter *adapter, struct source source, int reference)
{
    const struct dap_source *listed = dap_listed_source(adapter, source);
    if (!listed || listed->reference != reference)
        return false;
    json_t *text = dap_source_text(adapter, source), *listed_text = text_of_known(adapter, listed);
    bool is_same = text && listed_text && is_same_text(text, listed_text);
    json_decref(text);
    json_decref(listed_text);
    return is_same;
}

enum dap_likeness dap_compare_source(struct adapter *adapter, struct source source,
                                     const json_t *file)
{
    int reference = int_member(file, "sourceReference");
    if (reference > 0)
        return reference == dap_source(adapter, source)->reference ||
                       is_copy_of(adapter, source, reference)
                   ? FILE_THE_SAME
                   : FILE_UNRELATED;
    const char *path = string_member(file, "path");
    char *recorded = path ? recorded_path(source) : NULL;
    enum dap_likeness likeness =
        recorded ? compare_paths(adapter, source, recorded, path) : FILE_UNRELATED;
    free(recorded);
    return likeness;
}
