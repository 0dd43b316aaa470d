#include "recorder/sources/capture.h"

#include "base/text.h"
#include "base/urls.h"
#include "recorder/sources/source_maps.h"

#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

// Few people step through their dependencies, and some of those come with very large maps.
enum { MOST_OWN_BYTES = 512 << 20, MOST_LIBRARY_BYTES = 16 << 20 };

struct capture_request {
    struct source_capture *capture;
    struct writer *writer;
    int process;
    struct error *error;
    bool failed;
};

static int compare_hashes(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

static bool is_new(struct source_capture *capture, const char *text, uint64_t version)
{
    void *hash = (void *)(uintptr_t)XXH3_64bits_withSeed(text, strlen(text), version);
    return !tfind(hash, &capture->seen, compare_hashes) &&
           tsearch(hash, &capture->seen, compare_hashes);
}

static bool fits(const struct capture_request *request, const char *path, uint64_t size)
{
    struct source_capture *capture = request->capture;
    bool is_library = strstr(path, "/node_modules/");
    uint64_t *used = is_library ? &capture->library_bytes : &capture->own_bytes;
    if (size > LARGEST_SOURCE || !writer_has_room(request->writer, size, capture->max_size) ||
        *used + size > (is_library ? MOST_LIBRARY_BYTES : MOST_OWN_BYTES)) {
        capture->overflowed |= !is_library;
        return false;
    }
    *used += size;
    return true;
}

bool capture_read_file(void *context, const char *path, struct buffer *content)
{
    (void)context;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    struct stat file;
    bool whole =
        fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) && file.st_size <= LARGEST_SOURCE &&
        read(descriptor, buffer_extend(content, (size_t)file.st_size), (size_t)file.st_size) ==
            file.st_size;
    close(descriptor);
    return whole;
}

// A file that has been kept already is not read again. If it is a map, neither are its sources.
static bool read_and_keep(void *context, const char *path, struct buffer *content)
{
    struct capture_request *request = context;
    struct stat file;
    if (request->failed || stat(path, &file) != 0 || !S_ISREG(file.st_mode) || !file.st_size ||
        !is_new(request->capture, path, XXH3_64bits(&file.st_ctim, sizeof file.st_ctim)) ||
        !fits(request, path, (uint64_t)file.st_size))
        return false;
    bool whole = capture_read_file(NULL, path, content);
    size_t size = content->size;
    const struct listener *listener = request->capture->listener;
    if (whole && listener)
        listener->file(listener->context, content->data, size);
    request->failed = whole && !writer_add_file(request->writer, request->process, path,
                                                content->data, size, request->error);
    return whole;
}

bool capture_script(struct source_capture *capture, struct writer *writer, int process,
                    const char *script, const char *map_url, struct error *error)
{
    struct capture_request request = {
        .capture = capture, .writer = writer, .process = process, .error = error};
    char *path = url_to_path(script, NULL);
    struct buffer content = {0};
    bool is_inline = !strncmp(map_url, "data:", strlen("data:"));
    if (!*map_url && path) // Node has blanked out its types
        read_and_keep(&request, path, &content);
    else if (!is_inline || is_new(capture, map_url, XXH3_64bits(script, strlen(script))))
        json_decref(
            source_map_load(script, map_url, (struct file_source){read_and_keep, &request}));
    free(content.data);
    free(path);
    return !request.failed;
}

bool capture_detached_map(struct source_capture *capture, struct writer *writer, int process,
                          const char *script, const char *map_url, struct error *error)
{
    struct capture_request request = {.capture = capture, .writer = writer};
    char *name = format_text(DETACHED_MAP_NAME, script);
    size_t size = strlen(map_url);
    bool is_wanted = strlen(name) <= PATH_MAX &&
                     is_new(capture, name, XXH3_64bits(map_url, size)) &&
                     fits(&request, script, size);
    if (is_wanted && capture->listener)
        capture->listener->file(capture->listener->context, (const uint8_t *)map_url, size);
    bool stored = !is_wanted || (writer_add_file(writer, process, name, map_url, size, error) &&
                                 capture_script(capture, writer, process, script, map_url, error));
    free(name);
    return stored;
}

// The first source that a path had stands for the whole run, so a process needs a fact of its own
// only if it has another.
static bool store_class_source(struct capture_request *request, const char *path, const char *whole)
{
    struct source_capture *capture = request->capture;
    const char *usual = json_string_value(json_object_get(capture->usual_sources, path));
    if (text_is(usual, whole))
        return true;
    if (!usual)
        json_object_set_new_nocheck(capture->usual_sources, path, json_string_nocheck(whole));
    int process = usual ? request->process : 0;
    char *value = format_text("%s\n%s", path, whole);
    bool stored = !is_new(capture, value, (uint64_t)process) ||
                  writer_add_fact(request->writer, process, FACT_SOURCE, value, request->error);
    free(value);
    return stored;
}

bool capture_class(struct source_capture *capture, struct writer *writer, int process,
                   struct loaded_class class, const char **found, struct error *error)
{
    struct capture_request request = {
        .capture = capture, .writer = writer, .process = process, .error = error};
    char *key = format_text("%s\n%s", class.origin, class.path);
    if (!capture->found_sources) {
        capture->found_sources = json_object();
        capture->usual_sources = json_object();
    }
    if (!json_object_get(capture->found_sources, key)) {
        char *whole = class_sources_find(&capture->class_sources, class);
        struct buffer content = {0};
        if (whole)
            read_and_keep(&request, whole, &content);
        json_object_set_new_nocheck(capture->found_sources, key,
                                    whole ? json_string_nocheck(whole) : json_null());
        free(content.data);
        free(whole);
    }
    *found = json_string_value(json_object_get(capture->found_sources, key));
    free(key);
    return !request.failed && (!*found || store_class_source(&request, class.path, *found));
}

static void free_nothing(void *hash)
{
    (void)hash;
}

void capture_free(struct source_capture *capture)
{
    class_sources_free(&capture->class_sources);
    json_decref(capture->found_sources);
    json_decref(capture->usual_sources);
    tdestroy(capture->seen, free_nothing);
}
