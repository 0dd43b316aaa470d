// The source files of a JVM's classes, as scripts.
#include "base/json_text.h"
#include "base/urls.h"
#include "recorder/sources/source_maps.h"
#include "replayer/jvm/target/target.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_SOURCES = 1 << 20, MOST_LINES = 1 << 16 }; // a class file counts lines in 16 bits

static struct jvm_source *add_source(struct jvm_target *jvm, const char *path)
{
    const char *recorded = jvm_sources_find_in(jvm->base.recorded, jvm->base.process->id, path);
    struct jvm_source *source = allocate(sizeof *source);
    *source = (struct jvm_source){
        .script = (int)jvm->sources.count + 1,
        .path = copy_text(path),
        .recorded = recorded,
        .url = recorded ? path_to_url(recorded)
                        : format_text("java:/%s", *path ? path : "(generated)"),
    };
    ARRAY_PUSH(&jvm->sources, source);
    HASH_ADD_KEYPTR(hh, jvm->sources_by_path, source->path, strlen(path), source);
    jvm->has_recorded_source |= recorded != NULL;

    char *hash = format_text("%016" PRIx64, id_of_text(path, 0));
    scripts_add(&jvm->base.scripts,
                (struct new_script){.id = source->script,
                                    .url = source->url,
                                    .hash = hash,
                                    .kind = recorded ? CODE_PROGRAM : CODE_MISSING});
    free(hash);
    return source;
}

struct jvm_source *jvm_source_at(struct jvm_target *jvm, const char *path)
{
    struct jvm_source *source;
    HASH_FIND_STR(jvm->sources_by_path, path, source);
    if (source)
        return source;
    return jvm->sources.count < MOST_SOURCES ? add_source(jvm, path) : *jvm->sources.items;
}

const struct jvm_source *jvm_source_of(const struct jvm_target *jvm, int script,
                                       struct error *error)
{
    if (script > 0 && (size_t)script <= jvm->sources.count)
        return jvm->sources.items[script - 1];
    fail_as(error, ERROR_INVALID, "there is no such script");
    return NULL;
}

static int compare_lines(const void *left, const void *right)
{
    int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
    return (a > b) - (a < b);
}

// Each class of a file brings its own lines.
void jvm_sources_add_lines(struct jvm_target *jvm, struct message response, const void *data)
{
    struct jvm_source *source = jvm_source_at(
        jvm, jvm_response_text(response, data, response.line_count * sizeof(int32_t), 0));
    for (size_t i = 0; i < response.line_count; i++) {
        int32_t line;
        memcpy(&line, (const char *)data + i * sizeof line, sizeof line);
        ARRAY_PUSH(&source->lines, line & (MOST_LINES - 1));
    }
    int32_t *lines = source->lines.items;
    size_t kept = 0;
    if (lines)
        qsort(lines, source->lines.count, sizeof *lines, compare_lines);
    ARRAY_EACH (line, &source->lines)
        if (!kept || *line != lines[kept - 1])
            lines[kept++] = *line;
    source->lines.count = kept;
}

void jvm_sources_free(struct jvm_target *jvm)
{
    HASH_CLEAR(hh, jvm->sources_by_path);
    ARRAY_EACH (source, &jvm->sources) {
        free((*source)->path);
        free((*source)->url);
        free((*source)->lines.items);
        free(*source);
    }
    ARRAY_FREE(&jvm->sources);
}

struct location jvm_location(const struct jvm_source *source, int line)
{
    return (struct location){.script = source->script, .spot.line = line > 0 ? line - 1 : 0};
}

int jvm_line_of(struct spot spot)
{
    return spot.line < INT32_MAX ? spot.line + 1 : spot.line;
}

json_t *jvm_op_script_text(struct target *target, int script, struct error *error)
{
    const struct jvm_source *source = jvm_source_of(jvm_target_of(target), script, error);
    if (!source)
        return NULL;
    struct buffer file = {0};
    bool is_read = source->recorded && recorded_sources_read(target->recorded, target->process->id,
                                                             source->recorded, &file);
    json_t *text = is_read ? json_text((char *)file.data + byte_order_mark(file.data, file.size))
                           : json_string("// The recording does not have this source.\n");
    free(file.data);
    return text;
}

bool jvm_op_breakable_spots(struct target *target, struct script_range range, spot_list *spots,
                            struct error *error)
{
    const struct jvm_target *jvm = jvm_target_of(target);
    const struct jvm_source *source = jvm_source_of(jvm, range.script, error);
    if (!source)
        return false;
    size_t before = spots->count;
    ARRAY_EACH (line, &source->lines) {
        struct spot spot = jvm_location(source, *line).spot;
        if (spot.line >= range.from.line && spot_compare(spot, range.until) < 0)
            ARRAY_PUSH(spots, spot);
    }
    // Until the first pass is over, a class with code in that range may still be loaded.
    if (spots->count == before && !jvm->bookmark.has_all_events)
        ARRAY_PUSH(spots, (struct spot){.line = range.from.line});
    return true;
}
