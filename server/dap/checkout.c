// A recording has the paths of another machine. A file here stands for a recorded one if the ends
// of their paths agree, and their texts do.
#include "server/dap/adapter.h"

#include "base/urls.h"
#include "recorder/sources/source_maps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_ROOTS = 64 };

void add_root(struct adapter *adapter, const char *folder)
{
    if (!starts_with(folder, "/") || adapter->roots.count == MOST_ROOTS)
        return;
    ARRAY_EACH (root, &adapter->roots)
        if (!strcmp(*root, folder))
            return;
    ARRAY_PUSH(&adapter->roots, copy_text(folder));
    json_object_clear(adapter->local_paths);
}

static bool is_file(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

static int next_byte(FILE *file)
{
    int byte;
    while ((byte = getc_unlocked(file)) == '\r')
        continue;
    return byte;
}

static void skip_byte_order_mark(FILE *file)
{
    char start[sizeof "\uFEFF"];
    fseek(file, (long)byte_order_mark(start, fread(start, 1, sizeof start, file)), SEEK_SET);
}

// Git may have given the checkout other line ends.
static bool has_text_of(struct adapter *adapter, const char *path, struct source source)
{
    if (starts_with(source_url(source), JAVA_SCHEME)) // there is only its name to go by
        return is_file(path);
    const json_t *content = is_file(path) ? source_content(adapter, source) : NULL;
    FILE *local = content ? fopen(path, "re") : NULL;
    if (!local)
        return false;
    const char *at = json_string_value(content), *end = at + json_string_length(content);
    skip_byte_order_mark(local);
    at += byte_order_mark(at, (size_t)(end - at));
    while (at < end && (*at == '\r' || next_byte(local) == (unsigned char)*at))
        at++;
    bool same = at == end && next_byte(local) == EOF;
    fclose(local);
    return same;
}

static char *recorded_path(struct source source)
{
    const char *url = source_url(source);
    return starts_with(url, JAVA_SCHEME) ? copy_text(url + strlen(JAVA_SCHEME))
                                         : url_to_path(url, NULL);
}

// The longest end of the path that fits is the best.
static const char *search_roots(struct adapter *adapter, struct source source, const char *recorded)
{
    for (const char *end = recorded; end; end = strchr(end + 1, '/')) {
        ARRAY_EACH (root, &adapter->roots) {
            char *path = format_text("%s%s", strcmp(*root, "/") ? *root : "", end);
            if (has_text_of(adapter, path, source))
                return keep_text(adapter, path);
            free(path);
        }
    }
    return recorded && has_text_of(adapter, recorded, source) ? recorded : NULL;
}

const char *local_path(struct adapter *adapter, struct source source)
{
    const char *key = source_key(adapter, source);
    if (!json_object_get(adapter->local_paths, key)) {
        const char *found =
            search_roots(adapter, source, keep_text(adapter, recorded_path(source)));
        json_object_set_new_nocheck(adapter->local_paths, key,
                                    found ? json_string_nocheck(found) : json_null());
    }
    return json_string_value(
        keep(adapter, json_incref(json_object_get(adapter->local_paths, key))));
}

// The length of the whole names that both end with, each with the slash before it.
static size_t common_end(const char *first, const char *second)
{
    size_t common = 0, a = strlen(first), b = strlen(second);
    for (size_t n = 1; n <= a && n <= b && first[a - n] == second[b - n]; n++)
        common = first[a - n] == '/' ? n : common;
    return common;
}

// Whether they agree in all of the recorded path that lies below the process's folder.
static bool ends_alike(const struct adapter *adapter, const char *recorded, size_t common)
{
    const char *folder = adapter->session->scene.process->directory;
    size_t above =
        starts_with(recorded, folder) && recorded[strlen(folder)] == '/' ? strlen(folder) : 0;
    return common >= strlen(recorded) - above;
}

// Some compilers give a script the URL of its source.
static bool is_masked(struct source source, const char *path)
{
    bool masked = false;
    ARRAY_EACH (original, &source.code->originals) {
        char *other = source.original == OWN_TEXT ? url_to_path(original->url, NULL) : NULL;
        masked |= other && !strcmp(other, path);
        free(other);
    }
    return masked;
}

enum likeness compare_source(struct adapter *adapter, struct source source, const json_t *file)
{
    const char *path = string_member(file, "path");
    int reference = int_member(file, "sourceReference");
    if (reference > 0)
        return reference == int_member(adapter->references, source_key(adapter, source))
                   ? THE_SAME
                   : UNRELATED;
    char *own = path ? recorded_path(source) : NULL;
    size_t common = own ? common_end(own, path) : 0;
    if (!common || is_masked(source, own)) {
        free(own);
        return UNRELATED;
    }
    bool alike = ends_alike(adapter, keep_text(adapter, own), common);
    if (!is_file(path))
        return alike ? THE_SAME : UNRELATED;
    if (!has_text_of(adapter, path, source))
        return alike ? EDITED : UNRELATED;
    const char *known = local_path(adapter, source);
    if (!alike && known && strcmp(known, path) != 0) // a twin in another folder
        return UNRELATED;
    add_root(adapter, keep_text(adapter, format_text("%.*s", (int)(strlen(path) - common), path)));
    return THE_SAME;
}
