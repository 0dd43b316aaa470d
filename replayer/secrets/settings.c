// Finds the secrets among named values. Source code is full of names such as `token`, so only what
// looks like a file of settings is read in this way.
#include "replayer/secrets/encodings.h"
#include "replayer/secrets/finder.h"

#include <ctype.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_SETTINGS = 256 << 10, LONGEST_NAME = 200, SHORTEST_SECRET = 4 };

struct setting {
    struct span name, before, value; // `before` goes from the name up to the value
};

// A switch, a path, or a reference to another variable.
static bool is_harmless(struct span value)
{
    return value.size < SHORTEST_SECRET || equals(value, "true") || equals(value, "false") ||
           equals(value, "null") || starts_with(value, "${") || starts_with(value, "./") ||
           starts_with(value, "~/") || (*value.at == '/' && memchr(value.at, '.', value.size));
}

// The program is likely to decode it.
static void add_password(struct finder *finder, struct span name, struct span user,
                         struct span password)
{
    char *text = format_text("%.*s", (int)password.size, password.at);
    char *plain = without_escapes(text);
    finder_add(finder, name, user, password, span_of("@"));
    finder_add(finder, name, user, span_of(plain), span_of("@"));
    free(plain);
    free(text);
}

void find_in_urls(struct finder *finder, struct span name, struct span text)
{
    const char *end = text.at + text.size;
    for (const char *at = text.at; (at = memmem(at, (size_t)(end - at), "://", 3));) {
        const char *user = at += 3, *colon = NULL, *host = NULL;
        for (; at < end && !strchr("/?# \t\"'", *at); at++) {
            colon = !colon && *at == ':' ? at : colon;
            host = *at == '@' ? at : host;
        }
        if (colon && host > colon)
            add_password(finder, name, span_between(user, colon + 1),
                         span_between(colon + 1, host));
    }
}

// What is found by its shape in a value goes by that value's name.
static void judge(struct finder *finder, struct setting setting)
{
    bool asked = false;
    ARRAY_EACH (name, &finder->wishes->also)
        asked |= equals(setting.name, *name);
    if (asked || (names_a_secret(setting.name) && !is_harmless(setting.value)) ||
        is_token(setting.value))
        finder_add(finder, setting.name, setting.before, setting.value, span_of(""));
    else
        find_in_urls(finder, setting.name, setting.value);
}

void find_in_assignment(struct finder *finder, const char *text)
{
    const char *sign = strchr(text, '=');
    if (!sign)
        return;
    judge(finder, (struct setting){span_between(text, sign), span_between(text, sign + 1),
                                   span_of(sign + 1)});
    find_by_shape(finder, span_of(sign + 1));
}

static struct span trimmed(struct span span)
{
    while (span.size && isspace((uint8_t)*span.at))
        span = (struct span){span.at + 1, span.size - 1};
    while (span.size && isspace((uint8_t)span.at[span.size - 1]))
        span.size--;
    return span;
}

static struct span unquoted(struct span value)
{
    if (value.size && strchr("\"'`", *value.at)) {
        const char *close = memchr(value.at + 1, *value.at, value.size - 1);
        while (close && close[-1] == '\\')
            close = memchr(close + 1, *value.at, (size_t)(value.at + value.size - close - 1));
        return span_between(value.at + 1, close ? close : value.at + value.size);
    }
    const char *comment = memmem(value.at, value.size, " #", 2);
    return comment ? trimmed(span_between(value.at, comment)) : value;
}

// `[export] name = value`, or `name: value`.
static bool parse_line(struct span line, struct setting *setting)
{
    const char *end = line.at + line.size;
    const char *name = line.at + (starts_with(line, "export ") ? strlen("export ") : 0), *at = name;
    while (at < end && *at &&
           (isalnum((uint8_t)*at) || strchr("_-./@", *at) ||
            (*at == ':' && at + 1 < end && at[1] != ' ')))
        at++;
    setting->name = span_between(name, at);
    while (at < end && *at == ' ')
        at++;
    if (!setting->name.size || setting->name.size > LONGEST_NAME || at == end ||
        (*at != '=' && *at != ':') || strchr(";,{(", end[-1]))
        return false;
    setting->value = unquoted(trimmed(span_between(at + 1, end)));
    setting->before = span_between(name, setting->value.at);
    return true;
}

// Settings come first, and make up most of the file. A form that was posted is one line with `&`.
static void find_in_lines(struct finder *finder, struct span content)
{
    ARRAY(struct setting) settings = {0};
    size_t others = 0;
    const char *end = content.at + content.size;
    for (const char *at = content.at, *stop; at < end; at = stop + 1) {
        stop = memchr(at, '\n', (size_t)(end - at)) ?: end;
        struct span line = trimmed(span_between(at, stop));
        struct setting setting;
        if (!line.size || (*line.at && strchr("#;[-", *line.at)))
            continue;
        if (parse_line(line, &setting))
            ARRAY_PUSH(&settings, setting);
        else if (!settings.count)
            return;
        else
            others += memchr(line.at, ' ', line.size) != NULL; // or it may be a key's
    }
    bool is_form = settings.count == 1 && end[-1] != '\n' && islower((uint8_t)*content.at);
    ARRAY_EACH (setting, &settings)
        if (others <= settings.count && !is_form &&
            !memchr(setting->value.at, 0, setting->value.size))
            judge(finder, *setting);
    free(settings.items);
}

static void find_in_json(struct finder *finder, const char *name, json_t *value)
{
    const char *key;
    size_t index;
    json_t *member;
    json_object_foreach (value, key, member)
        find_in_json(finder, key, member);
    json_array_foreach (value, index, member)
        find_in_json(finder, "", member);
    if (!json_is_string(value))
        return;
    char *before = format_text("%s\": \"", name);
    judge(finder,
          (struct setting){span_of(name), span_of(before), span_of(json_string_value(value))});
    free(before);
}

// People indent JSON, and programs that talk to each other do not. A package's manifest has no
// secrets, but has dependencies with names such as `js-token`.
void find_in_settings(struct finder *finder, struct span content)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (starts_with(content, byte_order_mark))
        content = span_between(content.at + strlen(byte_order_mark), content.at + content.size);
    if (content.size <= SHORTEST_SECRET || content.size > LARGEST_SETTINGS)
        return;
    if (!starts_with(content, "{\n") && !starts_with(content, "{\r\n")) {
        find_in_lines(finder, content);
        return;
    }
    if (memmem(content.at, content.size, "\"name\":", 7) &&
        (memmem(content.at, content.size, "\"version\":", 10) ||
         memmem(content.at, content.size, "ependencies\":", 13)))
        return;
    json_t *settings = json_loadb(content.at, content.size, 0, NULL);
    find_in_json(finder, "", settings);
    json_decref(settings);
}
