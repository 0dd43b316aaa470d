// Finds the settings in dotenv, INI and YAML. A read has no file name, and source code is full of
// names such as `token`, where a stand-in would change the program. So each line is classed, and
// the file as a whole decides which of them count.
#include "replayer/secrets/finder.h"

#include <stdlib.h>

enum { LONGEST_NAME = 200 };

enum kind {
    NEUTRAL, // a comment, a bare word, or an item of a list
    SECTION, // of INI
    SETTING,
    DOUBTFUL, // a setting or a statement, as with a semicolon at its end
    PROSE,
    CODE,
    KINDS
};

struct entry {
    struct setting setting;
    enum kind kind;
    bool quoted;
    bool tight; // `name=value`, which is not how people write code
};

struct sheet {
    struct span rest;
    ARRAY(struct entry) entries;
    size_t lines[KINDS];
};

static struct span take_line(struct span *rest)
{
    const char *start = rest->at, *end = start + rest->size;
    const char *stop = memchr(start, '\n', rest->size);
    *rest = span_between(stop ? stop + 1 : end, end);
    return span_between(start, stop ? stop : end);
}

static struct span past(struct span span, size_t count)
{
    return trimmed((struct span){span.at + count, span.size - count});
}

static bool ends_in(struct span span, const char *letters)
{
    return span.size && leading((struct span){span.at + span.size - 1, 1}, letters);
}

static struct span unquoted(struct span value)
{
    if (leading(value, "\"'`")) {
        const char *close = memchr(value.at + 1, *value.at, value.size - 1);
        while (close && close[-1] == '\\')
            close = memchr(close + 1, *value.at, (size_t)(value.at + value.size - close - 1));
        return span_between(value.at + 1, close ? close : value.at + value.size);
    }
    const char *comment =
        starts_with(value, "# ") ? value.at : memmem(value.at, value.size, " #", 2);
    return comment ? trimmed(span_between(value.at, comment)) : value;
}

static bool is_expression(struct span value)
{
    return contains(value, "()") || contains(value, "('") || contains(value, "(\"") ||
           contains(value, "){") || contains(value, " => ");
}

// Takes off `export`, and the dash and the quotes of an item in a list.
static struct span bare(struct span line)
{
    if (starts_with(line, "export "))
        return past(line, strlen("export "));
    if (!starts_with(line, "- "))
        return line;
    line = past(line, strlen("- "));
    return contains(unquoted(line), "=") && leading(line, "\"'") ? unquoted(line) : line;
}

// `name = value`, or `name: value`.
static bool parse_line(struct span line, struct entry *entry)
{
    const char *end = line.at + line.size, *name = line.at + leading(line, "\"'"), *at = name;
    while (at < end && *at &&
           (isalnum((uint8_t)*at) || strchr("_-./@", *at) ||
            (*at == ':' && at + 1 < end && !isblank((uint8_t)at[1]))))
        at++;
    struct setting setting = {span_between(name, at)};
    at += name > line.at && at < end && *at == *line.at;
    at += leading(span_between(at, end), " \t");
    if (!setting.name.size || setting.name.size > LONGEST_NAME || at == end ||
        (*at != '=' && *at != ':'))
        return false;
    struct span written = past(span_between(at, end), 1);
    setting.value = unquoted(written);
    setting.before = span_between(name, setting.value.at);
    bool quoted = setting.value.at != written.at;
    bool tight = *at == '=' && setting.before.size == setting.name.size + 1 + quoted;
    bool variable = tight && is_in_capitals(setting.name);
    bool computed = !quoted && !variable && is_expression(setting.value);
    if (!tight && ends_in(line, "{("))
        return false;
    // Only some readers take this for a part of the value.
    if (!quoted && setting.value.size > SHORTEST_SECRET && ends_in(setting.value, ";,"))
        setting.value.size--;
    bool doubtful = computed || (!variable && ends_in(line, ";,{("));
    *entry = (struct entry){setting, doubtful ? DOUBTFUL : SETTING, quoted, tight && !computed};
    return true;
}

static enum kind kind_of_other(struct span line)
{
    static const char *const openings[] = {"//",     "/*",   "'use ", "\"use ",    "import ",
                                           "const ", "let ", "var ",  "function ", "<"};
    if (*line.at == '[' && ends_in(line, "]"))
        return SECTION;
    if (*line.at == '-')
        return NEUTRAL;
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (starts_with(line, openings[i]))
            return CODE;
    for (size_t i = 0; i < line.size; i++)
        if ((uint8_t)line.at[i] < '\t')
            return CODE;
    if (ends_in(line, ";{(") || is_expression(line) || contains(line, "HTTP/1."))
        return CODE;
    return contains(line, " ") ? PROSE : NEUTRAL;
}

// In YAML a value may be on the lines below its name, which are indented further. They may also be
// a whole file, with settings of its own.
static void take_block(struct sheet *sheet, struct setting head, size_t indent)
{
    bool marked = head.value.size, armoured = false;
    const char *from = head.name.at;
    for (struct span rest = sheet->rest; rest.size; sheet->rest = rest) {
        struct span whole = take_line(&rest), line = trimmed(whole);
        if (!line.size)
            continue;
        struct entry entry;
        bool assigns = parse_line(bare(line), &entry);
        if (leading(whole, " ") <= indent ||
            (!marked && (contains(line, ": ") || ends_in(line, ":") || leading(line, "-#[{"))))
            return;
        if (assigns && entry.kind == SETTING)
            ARRAY_PUSH(&sheet->entries, entry);
        armoured |= starts_with(line, "-----"); // a key is found by its shape
        struct span value = marked ? line : unquoted(line);
        if (!armoured)
            ARRAY_PUSH(&sheet->entries,
                       (struct entry){{head.name, span_between(from, value.at), value}, SETTING});
        from = line.at + line.size;
    }
}

static bool opens_block(const struct entry *entry)
{
    struct span value = entry->setting.value;
    return !entry->quoted && ends_in(trimmed(entry->setting.before), ":") &&
           (!value.size || (leading(value, "|>") && leading(value, "|>+-123456789") == value.size));
}

static enum kind read_line(struct sheet *sheet)
{
    struct span whole = take_line(&sheet->rest), line = trimmed(whole);
    struct entry entry;
    if (!line.size || leading(line, "#;"))
        return NEUTRAL;
    if (!parse_line(bare(line), &entry))
        return kind_of_other(line);
    size_t indent = (size_t)(bare(line).at - whole.at), count = sheet->entries.count;
    // Kubernetes gives a variable's name on one line, and its value on the next.
    if (equals(entry.setting.name, "value") && count &&
        equals(sheet->entries.items[count - 1].setting.name, "name")) {
        entry.setting.name = sheet->entries.items[count - 1].setting.value;
        entry.setting.before = span_between(entry.setting.name.at, entry.setting.value.at);
    }
    if (opens_block(&entry))
        take_block(sheet, entry.setting, indent);
    else
        ARRAY_PUSH(&sheet->entries, entry);
    return entry.kind;
}

// One that was posted, such as `user=me&token=1234`.
static bool is_form(struct span content)
{
    const char *second = memchr(content.at, '&', content.size);
    return second && !contains(content, "\n") && islower((uint8_t)*content.at) &&
           contains(span_between(second, content.at + content.size), "=");
}

static bool counts(const struct sheet *sheet, const struct entry *entry)
{
    const size_t *lines = sheet->lines;
    size_t sure = lines[SETTING] + lines[SECTION];
    if (lines[CODE])
        return entry->kind == SETTING && lines[CODE] + lines[PROSE] + lines[DOUBTFUL] <= sure;
    if (entry->tight && is_in_capitals(entry->setting.name))
        return true;
    return lines[PROSE] <= sure &&
           (entry->kind == SETTING || entry->tight || lines[DOUBTFUL] <= sure);
}

// Code nearly always shows itself before its first assignment, and is then read no further, unless
// a name was asked for. In code, only a quoted value can be a secret.
void find_in_lines(struct finder *finder, struct span content)
{
    struct sheet sheet = {content};
    bool foreign = is_form(content);
    while (sheet.rest.size && (!foreign || finder->wishes->also.count)) {
        sheet.lines[read_line(&sheet)]++;
        foreign |= sheet.lines[CODE] && !sheet.lines[SETTING] && !sheet.lines[SECTION];
    }
    ARRAY_EACH (entry, &sheet.entries) {
        struct setting setting = entry->setting;
        bool asked = is_asked_for(finder, setting.name) && (entry->quoted || !sheet.lines[CODE]);
        if ((asked || (!foreign && counts(&sheet, entry))) &&
            !memchr(setting.value.at, 0, setting.value.size))
            find_in_setting(finder, setting);
    }
    free(sheet.entries.items);
}
