#include "replayer/jvm/sources.h"

#include "base/text.h"

static const char *const extensions[] = {".java", ".kt", ".scala", ".groovy"};

bool is_java_source(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (text_is(strrchr(path, '.'), extensions[i]))
            return true;
    return false;
}

// The shortest path is the likeliest for a class that is in no package.
const char *recorded_sources_find_java_source(const struct recorded_sources *recorded,
                                              const char *path)
{
    return is_java_source(path) ? recorded_sources_find_by_tail(recorded, path) : NULL;
}

bool recorded_sources_has_java_sources(const struct recorded_sources *recorded)
{
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (recorded_sources_has_extension(recorded, extensions[i]))
            return true;
    return false;
}
