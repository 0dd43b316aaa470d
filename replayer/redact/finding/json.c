// Finds the settings in JSON as people and programs write it: with comments, single quotes or bare
// names, cut off, or between the binary frames of some protocol. So it only follows the brackets
// and strings, and checks nothing.
#include "replayer/redact/finding/finder.h"

enum { DEEPEST = 64, CONTEXT_IN_LIST = 16 };

struct level {
    struct span name;
    bool is_list;
};

struct json_reader {
    struct finder *finder;
    struct span rest;
    const char *start;
    struct level levels[DEEPEST]; // deeper ones share the last
    size_t depth;
    struct span name; // of the member whose value comes next; or empty
    struct span last_name;
};

static struct level *level_of(struct json_reader *reader)
{
    return &reader->levels[reader->depth < DEEPEST ? reader->depth : DEEPEST - 1];
}

// In these parts of a manifest or a lock file, names such as `js-token` are not those of settings.
static bool lists_packages_or_commands(struct span name)
{
    return contains(name, "ependencies") || equals(name, "requires") || equals(name, "scripts") ||
           equals(name, "bin") || equals(name, "exports");
}

static void take_value(struct json_reader *reader, struct span value)
{
    const struct level *level = level_of(reader);
    struct setting setting = {.name = level->is_list ? level->name : reader->name, .value = value};
    if (level->is_list || !reader->name.size) {
        bool is_near_start = value.at - reader->start < CONTEXT_IN_LIST;
        setting.before =
            span_between(is_near_start ? reader->start : value.at - CONTEXT_IN_LIST, value.at);
    } else {
        setting.before = span_between(reader->name.at, value.at);
        setting.group = level->name;
    }
    if (!lists_packages_or_commands(level->name) || is_asked_for(reader->finder, setting.name))
        find_in_member(reader->finder, setting, &reader->last_name);
    reader->name.size = 0;
}

// A string that is not closed ends with its line.
static struct span take_string(struct span *rest)
{
    const char *at = rest->at + 1, *end = end_of(*rest);
    while (at < end && *at != *rest->at && (uint8_t)*at >= ' ')
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    struct span text = span_between(rest->at + 1, at);
    *rest = span_between(at + (at < end && *at == *rest->at), end);
    return text;
}

static void take_text(struct json_reader *reader, struct span text, bool is_quoted)
{
    struct span next = skipping(reader->rest, leading(reader->rest, " \t"));
    if (starts_with(next, ":")) {
        reader->name = text;
        reader->rest = skipping(next, 1);
    } else if (is_quoted) {
        take_value(reader, text);
    }
}

static void open_level(struct json_reader *reader, bool is_list)
{
    struct span name =
        reader->name.size || !level_of(reader)->is_list ? reader->name : level_of(reader)->name;
    reader->depth++;
    *level_of(reader) = (struct level){.name = name, .is_list = is_list};
}

static void skip_comment(struct span *rest)
{
    if (starts_with(*rest, "//")) {
        take_line(rest);
        return;
    }
    const char *close = memmem(rest->at, rest->size, "*/", 2);
    *rest = span_between(close ? close + 2 : end_of(*rest), end_of(*rest));
}

static void read_punctuation(struct json_reader *reader, char letter)
{
    if (letter == '{' || letter == '[')
        open_level(reader, letter == '[');
    else if (letter == '}' || letter == ']')
        reader->depth--;
    else if ((uint8_t)letter < '\t')
        reader->depth = 0;
    else if (letter != ',')
        return;
    reader->name.size = 0;
}

static void read_token(struct json_reader *reader)
{
    struct span *rest = &reader->rest, word = {rest->at, 0};
    char letter = *rest->at;
    while (word.size < rest->size &&
           (isalnum((uint8_t)word.at[word.size]) || word.at[word.size] == '_'))
        word.size++;
    if (letter == '"' || letter == '\'') {
        take_text(reader, take_string(rest), true);
    } else if (word.size) {
        *rest = skipping(*rest, word.size);
        take_text(reader, word, false);
    } else if (starts_with(*rest, "//") || starts_with(*rest, "/*")) {
        skip_comment(rest);
    } else {
        *rest = skipping(*rest, 1);
        read_punctuation(reader, letter);
    }
}

static bool seek_object(struct span *rest)
{
    const char *end = end_of(*rest);
    for (const char *at = rest->at;;) {
        at = memchr(at, '{', (size_t)(end - at));
        if (!at)
            return false;
        struct span inside = span_between(++at, end);
        if (starts_with(skipping(inside, leading(inside, " \t\r\n")), "\"")) {
            *rest = span_between(at - 1, end);
            return true;
        }
    }
}

void find_in_json(struct finder *finder, struct span content, struct span group)
{
    struct json_reader reader = {
        .finder = finder, .rest = trimmed(content), .start = content.at, .name = group};
    while (starts_with(reader.rest, "//") || starts_with(reader.rest, "/*")) {
        skip_comment(&reader.rest);
        reader.rest = trimmed(reader.rest);
    }
    for (bool is_open = begins_in(reader.rest, "{["); is_open || seek_object(&reader.rest);
         is_open = false) {
        do
            read_token(&reader);
        while (reader.depth && reader.rest.size);
    }
}
