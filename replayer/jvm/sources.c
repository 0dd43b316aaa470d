#include "replayer/jvm/sources.h"

#include "base/text.h"

static const char *const extensions[] = {".java", ".kt", ".scala", ".groovy"};

bool jvm_sources_has_extension(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (text_is(strrchr(path, '.'), extensions[i]))
            return true;
    return false;
}

// The shortest path is the likeliest for a class that is in no package.
const char *jvm_sources_find(const struct recorded_sources *recorded, const char *path)
{
    return jvm_sources_has_extension(path) ? recorded_sources_find_by_tail(recorded, path) : NULL;
}

bool jvm_sources_are_recorded(const struct recorded_sources *recorded)
{
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (recorded_sources_has_extension(recorded, extensions[i]))
            return true;
    return false;
}
