#include "replayer/jvm/sources.h"

#include "base/text.h"
#include "replayer/jvm/protocol.h"

#include <stdlib.h>

static const char *const extensions[] = {".java", ".kt", ".scala", ".groovy"};

bool jvm_sources_has_extension(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (text_is(strrchr(path, '.'), extensions[i]))
            return true;
    return false;
}

// An older recording does not say which source a class had. The shortest path is then the likeliest
// for a class that is in no package.
const char *jvm_sources_find_in(const struct recorded_sources *recorded, int process,
                                const char *path)
{
    if (!jvm_sources_has_extension(path))
        return NULL;
    return recorded->by_class.entries ? recorded_sources_of_class(recorded, process, path)
                                      : recorded_sources_find_by_tail(recorded, path);
}

const char *jvm_sources_find(const struct recorded_sources *recorded, const char *path)
{
    return jvm_sources_find_in(recorded, 0, path);
}

char *jvm_sources_class_path(const struct recorded_sources *recorded, int process, const char *name)
{
    bool is_elsewhere = false;
    ARRAY_EACH (fact, &reader_run(recorded->reader)->facts) {
        const char *line_end = text_is(fact->name, FACT_SOURCE) ? strchr(fact->value, '\n') : NULL;
        if (!line_end || !is_same_source(line_end + 1, name))
            continue;
        char *path = format_text("%.*s", (int)(line_end - fact->value), fact->value);
        bool is_own = text_is(jvm_sources_find_in(recorded, process, path), line_end + 1);
        if (is_own && !is_same_source(path, name))
            return path;
        free(path);
        if (is_own)
            return copy_text(name);
        is_elsewhere = true;
    }
    return is_elsewhere ? NULL : copy_text(name);
}

struct source_visit {
    jvm_source_visitor *visit;
    void *context;
};

static void visit_file(void *context, const char *path)
{
    const struct source_visit *visit = context;
    if (jvm_sources_has_extension(path))
        visit->visit(visit->context, path, path);
}

// A source need not be in the folder of its package. A fact then has the path that its classes
// give.
void jvm_sources_each(const struct recorded_sources *recorded, jvm_source_visitor *visit,
                      void *context)
{
    recorded_sources_each(recorded, visit_file,
                          &(struct source_visit){.visit = visit, .context = context});
    ARRAY_EACH (fact, &reader_run(recorded->reader)->facts) {
        const char *line_end = text_is(fact->name, FACT_SOURCE) ? strchr(fact->value, '\n') : NULL;
        if (!line_end)
            continue;
        char *alias = format_text("/%.*s", (int)(line_end - fact->value), fact->value);
        if (jvm_sources_has_extension(alias))
            visit(context, line_end + 1, alias);
        free(alias);
    }
}

bool jvm_sources_are_recorded(const struct recorded_sources *recorded)
{
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (recorded_sources_has_extension(recorded, extensions[i]))
            return true;
    return false;
}
