// Finds the settings in dotenv, INI, properties, YAML, TOML, .netrc and .pgpass. Often no file name
// says that a text is one of those, and source code is full of names such as `token`, where a
// stand-in would change the program. So each line is classed, and the text as a whole decides which
// of them count.
#include "replayer/redact/finding/finder.h"

#include <stdlib.h>

enum { LONGEST_NAME = 200, DEEPEST = 32 };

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
    bool tight;       // `name=value`, which is not how people write code
    bool is_declared; // the file says that it is a secret
};

// A name in YAML under which the further indented lines stand.
struct heading {
    struct span name;
    size_t indent;
};

struct line_reader {
    struct span rest;
    ARRAY(struct entry) entries;
    size_t lines[KINDS];
    struct span section;
    struct heading headings[DEEPEST];
    size_t depth;
    bool is_kubernetes_secret;
};

static struct span past(struct span span, size_t count)
{
    return trimmed((struct span){span.at + count, span.size - count});
}

static struct span unquoted(struct span value)
{
    if (begins_in(value, "\"'`")) {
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

// Takes off a word such as `export`, and the dash and the quotes of an item in a list.
static struct span bare(struct span line)
{
    struct span word = up_to(first_bytes(line, sizeof "export"), " ");
    if (is_listed(word, " export set env arg ") &&
        begins_in(past(line, word.size), CAPITALS SMALLS "_"))
        return past(line, word.size);
    if (!starts_with(line, "- "))
        return line;
    line = past(line, strlen("- "));
    return contains(unquoted(line), "=") && leading(line, "\"'") ? unquoted(line) : line;
}

// Parses `name = value` or `name: value`.
static bool parse_line(struct span line, struct entry *entry)
{
    const char *end = line.at + line.size, *name = line.at + begins_in(line, "\"'"), *at = name;
    // A colon is a part of the name in `//host/:_authToken=value`, and in HTTP/2's `:path: value`.
    struct span word = up_to(first_bytes(line, LONGEST_NAME), "= \t");
    bool has_sign = starts_with(past(line, word.size), "=") || ends_in(word, ":") || name > line.at;
    const char *last_colon = has_sign ? end_of(word) - 1 : name;
    while (at < end && *at &&
           (isalnum((uint8_t)*at) || strchr("_-./@[]", *at) || (*at == ':' && at < last_colon)))
        at++;
    struct setting setting = {.name = span_between(name, at)};
    at += name > line.at && at < end && *at == *line.at;
    at += leading(span_between(at, end), " \t");
    if (!setting.name.size || setting.name.size > LONGEST_NAME || at == end ||
        (*at != '=' && *at != ':') || starts_with(span_between(at, end), "://"))
        return false;
    struct span written = past(span_between(at, end), 1);
    setting.value = unquoted(written);
    setting.before = span_between(name, setting.value.at);
    bool quoted = setting.value.at != written.at;
    bool tight = *at == '=' && setting.before.size == setting.name.size + 1 + quoted;
    bool variable = tight && is_in_capitals(setting.name);
    bool computed = !quoted && !variable && is_expression(setting.value);
    if (!tight && !quoted && ends_in(line, "{("))
        return false;
    // A final semicolon or comma is left out, since only some parsers take it for a part of the
    // value.
    if (!quoted && setting.value.size > SHORTEST_SECRET && ends_in(setting.value, ";,"))
        setting.value.size--;
    bool doubtful = computed || (!variable && ends_in(line, ";,{("));
    *entry = (struct entry){.setting = setting,
                            .kind = doubtful ? DOUBTFUL : SETTING,
                            .quoted = quoted,
                            .tight = tight && !computed};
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
    if (ends_in(line, ";{(") || is_expression(line))
        return CODE;
    // Some formats have only a space between a name and its value.
    return contains(past(line, up_to(line, " ").size), " ") ? PROSE : NEUTRAL;
}

static void add_entry(struct line_reader *reader, struct span name, const char *from,
                      struct span value)
{
    struct setting setting = {.name = name, .value = value, .before = span_between(from, value.at)};
    ARRAY_PUSH(&reader->entries, (struct entry){.setting = setting, .kind = SETTING});
}

// In YAML a value may be on the lines below its name, which are indented further. They may also be
// a whole file, with settings of its own.
static void take_block(struct line_reader *reader, struct setting head, size_t indent)
{
    bool marked = head.value.size, armoured = false;
    const char *from = head.name.at;
    for (struct span rest = reader->rest; rest.size; reader->rest = rest) {
        struct span whole = take_line(&rest), line = trimmed(whole);
        if (!line.size)
            continue;
        if (leading(whole, " ") <= indent ||
            (!marked && (contains(line, ": ") || ends_in(line, ":") || begins_in(line, "-#[{"))))
            return;
        struct entry entry;
        if (parse_line(bare(line), &entry) && entry.kind == SETTING)
            ARRAY_PUSH(&reader->entries, entry);
        armoured |= starts_with(line, "-----"); // a key is found by its shape
        if (!armoured)
            add_entry(reader, head.name, from, marked ? line : unquoted(line));
        from = end_of(line);
    }
}

// A value goes on until its quote is closed, or in properties while its lines end in a backslash.
static void take_continuation(struct line_reader *reader, struct entry *entry, struct span line)
{
    struct span *value = &entry->setting.value;
    const char *end = end_of(reader->rest);
    if (entry->quoted) {
        struct span opening = span_between(value->at - 1, end);
        size_t size = starts_with(opening, "\"\"\"") || starts_with(opening, "'''") ? 3 : 1;
        if (size == 1 && end_of(*value) < end_of(line))
            return;
        const char *close = memmem(opening.at + size, opening.size - size, opening.at, size);
        struct span rest = span_between(close ? close + size : end, end);
        struct span tail = trimmed(take_line(&rest));
        if (!close || (tail.size && !starts_with(tail, "#")))
            return;
        *value = trimmed(span_between(opening.at + size, close));
        entry->setting.before = span_between(entry->setting.name.at, value->at);
        reader->rest = rest;
        return;
    }
    for (struct span part = *value; ends_in(part, "\\") && reader->rest.size;) {
        part = trimmed(take_line(&reader->rest));
        add_entry(reader, entry->setting.name, end_of(line),
                  (struct span){part.at, part.size - ends_in(part, "\\")});
    }
    value->size -= ends_in(*value, "\\");
}

// Reads a line of .pgpass, which is `host:port:database:user:password`.
static bool take_postgres_login(struct line_reader *reader, struct span line)
{
    struct span rest = line, host = take_piece(&rest, ": "), port = take_piece(&rest, ":");
    struct span database = take_piece(&rest, ": "), user = take_piece(&rest, ": ");
    if (!host.size || !rest.size || !consists_of(port, DIGITS "*") || port.size > 5 ||
        (port.size < 4 && *port.at != '*') || consists_of(database, DIGITS "abcdef") ||
        consists_of(user, DIGITS) || !database.size || !user.size || contains(line, " ") ||
        (contains(rest, ":") && !contains(rest, "\\:")))
        return false;
    add_entry(reader, span_of("password"), user.at, rest);
    return true;
}

// Reads `name value`, or several of those on a line of .netrc.
static bool take_spaced(struct line_reader *reader, struct span line)
{
    struct span rest = line, name = take_piece(&rest, " \t");
    bool is_netrc = is_listed(name, " machine default login ");
    while (is_netrc && rest.size && !equals(name, "password"))
        name = take_piece(&rest, " \t");
    rest = trimmed(rest);
    struct span value = begins_in(rest, "\"'") ? unquoted(rest) : up_to(rest, " \t");
    bool is_last = end_of(value) + 1 >= end_of(line) || starts_with(line, "machine ");
    if (!value.size || !is_last || ends_in(line, ";{(,") || naming_of(name) < NAMES_TOKEN)
        return is_netrc && starts_with(line, "machine ");
    add_entry(reader, unquoted(name), name.at, value);
    return true;
}

// A password that is commented out is still a secret. An example in such a comment is usually
// words.
static void take_comment(struct line_reader *reader, struct span line)
{
    struct entry entry;
    if (parse_line(bare(past(line, leading(line, "#;"))), &entry) && entry.kind == SETTING &&
        naming_of(entry.setting.name) >= NAMES_KEY &&
        (is_in_capitals(entry.setting.name) || !is_wordy(entry.setting.value)))
        ARRAY_PUSH(&reader->entries, entry);
}

static struct span group_at(struct line_reader *reader, size_t indent)
{
    while (reader->depth && reader->headings[reader->depth - 1].indent >= indent)
        reader->depth--;
    return reader->depth ? reader->headings[reader->depth - 1].name : reader->section;
}

static bool opens_block(const struct entry *entry)
{
    struct span value = entry->setting.value;
    return !entry->quoted && ends_in(trimmed(entry->setting.before), ":") &&
           (!value.size || (begins_in(value, "|>") && consists_of(value, "|>+-123456789")));
}

static enum kind read_other(struct line_reader *reader, struct span whole, struct span line)
{
    if (take_spaced(reader, line))
        return SETTING;
    if (starts_with(line, "- ")) {
        struct span item = bare(line);
        add_entry(reader, group_at(reader, (size_t)(item.at - whole.at)), whole.at, unquoted(item));
    }
    enum kind kind = kind_of_other(line);
    if (kind == SECTION)
        reader->section = (struct span){line.at + 1, line.size - 2};
    return kind;
}

static enum kind read_line(struct line_reader *reader)
{
    struct span whole = take_line(&reader->rest), line = trimmed(whole);
    if (begins_in(line, "#;"))
        take_comment(reader, line);
    if (!line.size || begins_in(line, "#;"))
        return NEUTRAL;
    if (take_postgres_login(reader, line))
        return SETTING;
    struct entry entry;
    if (!parse_line(bare(line), &entry))
        return read_other(reader, whole, line);
    struct setting *setting = &entry.setting;
    size_t indent = (size_t)(bare(line).at - whole.at);
    setting->group = group_at(reader, indent);
    if (equals(setting->name, "kind") && !reader->depth)
        reader->is_kubernetes_secret = equals(setting->value, "Secret");
    entry.is_declared =
        reader->is_kubernetes_secret && is_listed(setting->group, " data stringdata ");
    if (!opens_block(&entry)) {
        take_continuation(reader, &entry, line);
        ARRAY_PUSH(&reader->entries, entry);
        return entry.kind;
    }
    if (reader->depth < DEEPEST)
        reader->headings[reader->depth++] =
            (struct heading){.name = setting->name, .indent = indent};
    size_t first = reader->entries.count;
    take_block(reader, *setting, indent);
    while (first < reader->entries.count)
        reader->entries.items[first++].is_declared = entry.is_declared;
    return entry.kind;
}

static bool counts(const struct line_reader *reader, const struct entry *entry)
{
    const size_t *lines = reader->lines;
    size_t sure = lines[SETTING] + lines[SECTION];
    if (entry->tight && is_in_capitals(entry->setting.name))
        return true;
    if (lines[CODE])
        return entry->kind == SETTING && lines[CODE] + lines[PROSE] + lines[DOUBTFUL] <= sure;
    return looks_random(entry->setting.value) ||
           (lines[PROSE] <= sure &&
            (entry->kind == SETTING || entry->tight || lines[DOUBTFUL] <= sure));
}

// A value in braces may be a table of TOML.
static void find_in_entry(struct finder *finder, const struct entry *entry, struct span *last_name)
{
    struct setting setting = entry->setting;
    if (entry->is_declared && !is_harmless(setting.value))
        finder_add(finder, setting, SURE);
    else
        find_in_member(finder, setting, last_name);
    if (!entry->quoted && starts_with(setting.value, "{") && contains(setting.value, " = "))
        find_in_literals(finder, setting.value);
}

// Code nearly always shows itself before its first assignment, and is then read no further.
void find_in_lines(struct finder *finder, struct span content, bool is_certain)
{
    struct line_reader reader = {.rest = content};
    bool foreign = false;
    while (reader.rest.size && !foreign) {
        reader.lines[read_line(&reader)]++;
        foreign = !is_certain && reader.lines[CODE] && !reader.lines[SETTING] &&
                  !reader.lines[SECTION] && !starts_with(content, "#");
    }
    struct span last_name = {.at = ""};
    ARRAY_EACH (entry, &reader.entries)
        if (is_certain || (!foreign && counts(&reader, entry)))
            find_in_entry(finder, entry, &last_name);
    free(reader.entries.items);
}
