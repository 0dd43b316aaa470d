// Finds the settings in JSON. People indent it, and programs that talk to each other do not, so of
// the latter kind only what was asked for by name is taken.
#include "replayer/secrets/finder.h"

#include <jansson.h>
#include <stdlib.h>

struct document {
    struct finder *finder;
    struct span colon; // from the end of a name to the start of its text, as it is written here
    bool indented;
};

static struct span colon_in(struct span content)
{
    const char *end = content.at + content.size;
    for (const char *at = content.at; (at = memchr(at, '"', (size_t)(end - at))); at++) {
        struct span gap = {at + 1, leading(span_between(at + 1, end), " \t:")};
        if (contains(gap, ":") && gap.at + gap.size < end && gap.at[gap.size] == '"')
            return (struct span){at, gap.size + 2};
    }
    return span_of("\": \"");
}

// In these parts of a manifest or a lock file, names such as `js-token` are not those of settings.
static bool lists_packages_or_commands(const char *name)
{
    return strstr(name, "ependencies") || strcmp(name, "requires") == 0 ||
           strcmp(name, "scripts") == 0 || strcmp(name, "bin") == 0;
}

static void walk(const struct document *document, const char *parent, const char *name,
                 json_t *value)
{
    const char *key;
    size_t index;
    json_t *member;
    json_object_foreach (value, key, member)
        walk(document, name, key, member);
    json_array_foreach (value, index, member)
        walk(document, name, "", member);
    if (!json_is_string(value))
        return;
    struct setting setting = {.name = span_of(name), .value = span_of(json_string_value(value))};
    bool is_asked = is_asked_for(document->finder, setting.name);
    if (!is_asked && !document->indented)
        return;
    if (!is_asked &&
        (lists_packages_or_commands(parent) || !is_secret(document->finder, setting))) {
        find_in_urls(document->finder, setting.name, setting.value);
        return;
    }
    char *before = format_text("%s%.*s", name, (int)document->colon.size, document->colon.at);
    setting.before = span_of(before);
    find_in_setting(document->finder, setting);
    free(before);
}

bool find_in_json(struct finder *finder, struct span content)
{
    content = trimmed(content);
    bool indented = contains(content, "\n");
    if (!leading(content, "{[") || (!indented && !finder->wishes->also.count))
        return false;
    json_t *root = json_loadb(content.at, content.size, 0, NULL);
    if (!root)
        return false;
    walk(&(struct document){finder, colon_in(content), indented}, "", "", root);
    json_decref(root);
    return true;
}
