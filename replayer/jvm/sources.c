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

bool jvm_sources_are_recorded(const struct recorded_sources *recorded)
{
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (recorded_sources_has_extension(recorded, extensions[i]))
            return true;
    return false;
}
