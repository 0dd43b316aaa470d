// The source files of a JVM's classes, as scripts.
#include "replayer/jvm/sources.h"
#include "base/json_text.h"
#include "base/urls.h"
#include "recorder/sources/source_maps.h"
#include "server/jvm/jvm.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_SOURCES = 1 << 20, MOST_LINES = 1 << 16 }; // a class file counts lines in 16 bits

bool jvm_has_source(const struct jvm_scene *jvm, const char *path)
{
    return recorded_sources_find_java_source(jvm->recorded, path);
}

static void add_script(struct session *session, const struct jvm_source *source)
{
    size_t id = session->scene.jvm->sources.count;
    char *event = json_finish(json_pack(
        "{ss s{so so so si si si si si}}", "method", "Debugger.scriptParsed", "params", "scriptId",
        json_sprintf("%zu", id), "url", json_text(source->url), "hash",
        json_sprintf("%016" PRIx64, id_of_text(source->path, 0)), "startLine", 0, "startColumn", 0,
        "endLine", MOST_LINES, "endColumn", 0, "executionContextId", 1));
    node_scripts_hear(&session->scripts, (struct message){RESPONSE_INSPECTOR}, event);
    free(event);
    ARRAY_EACH (client, &session->clients)
        announce_scripts(session, client, id - 1);
}

struct jvm_source *jvm_source_at(struct session *session, const char *path)
{
    struct jvm_scene *jvm = session->scene.jvm;
    const json_t *index = json_object_get(jvm->by_path, path);
    if (index || jvm->sources.count == MOST_SOURCES)
        return &jvm->sources.items[json_integer_value(index)];
    const char *recorded = recorded_sources_find_java_source(jvm->recorded, path);
    struct jvm_source source = {copy_text(path), recorded ? copy_text(recorded) : NULL,
                                recorded
                                    ? path_to_url(recorded)
                                    : format_text(JAVA_SCHEME "/%s", *path ? path : "(generated)")};
    jvm->has_sources |= recorded != NULL;
    json_object_set_new_nocheck(jvm->by_path, path, json_integer((json_int_t)jvm->sources.count));
    ARRAY_PUSH(&jvm->sources, source);
    add_script(session, &source);
    return &jvm->sources.items[jvm->sources.count - 1];
}

struct jvm_source *jvm_source_of(const struct jvm_scene *jvm, const json_t *location)
{
    const char *id = string_member(location, "scriptId");
    size_t index = (id ? strtoul(id, NULL, 10) : 0) - 1;
    return index < jvm->sources.count ? &jvm->sources.items[index] : NULL;
}

static int compare_lines(const void *left, const void *right)
{
    int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
    return (a > b) - (a < b);
}

void jvm_hear_source(struct session *session, struct message report, const void *data)
{
    struct jvm_source *source = jvm_source_at(
        session, jvm_response_text(report, data, report.line_count * sizeof(int32_t), 0));
    bool is_new = !source->lines.count;
    for (size_t i = 0; i < report.line_count; i++) {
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
    if (is_new)
        jvm_announce_breakpoints(session, source);
}

json_t *jvm_location(const struct jvm_scene *jvm, const struct jvm_source *source, int line)
{
    return json_pack("{so si si}", "scriptId", json_sprintf("%td", source - jvm->sources.items + 1),
                     "lineNumber", line > 0 ? line - 1 : 0, "columnNumber", 0);
}

json_t *jvm_script_source(struct session *session, const struct request *request,
                          struct error *error)
{
    const struct jvm_source *source = jvm_source_of(session->scene.jvm, request->params);
    struct buffer file = {0};
    if (!source) {
        fail(error, "there is no such script");
        return NULL;
    }
    json_t *text =
        source->recorded && recorded_sources_read(session->recorded, session->scene.process->id,
                                                  source->recorded, &file)
            ? json_text((char *)file.data + byte_order_mark(file.data, file.size))
            : json_string("// The recording does not have this source.\n");
    free(file.data);
    return json_pack("{so}", "scriptSource", text);
}
