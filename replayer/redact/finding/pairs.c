// Finds the named values in a line that has no format of its own, and in code.
#include "replayer/redact/finding/finder.h"

enum { LONGEST_GAP = 24, LONGEST_LITERAL = 4096 };

static bool is_name_letter(char letter)
{
    return isalnum((uint8_t)letter) || letter == '_' || letter == '-' || letter == '.';
}

static struct span name_ending_at(const char *start, const char *end)
{
    const char *at = end;
    while (at > start && is_name_letter(at[-1]))
        at--;
    return span_between(at, end);
}

// What ends a value depends on what the pair is a part of.
static const char *value_endings(struct span text, struct span name, bool has_semicolons)
{
    const char *before = name.at > text.at ? name.at - 1 : " ";
    if (is_among(*before, "?&#"))
        return "&#\"' \t\r\n";
    if (starts_with(text, "{"))
        return ",}";
    if (*name.at == '-')
        return "\"' \t\r\n";
    return has_semicolons ? ";\"\r\n" : "&,\"' \t\r\n";
}

static struct span value_at(struct span rest, const char *endings)
{
    if (begins_in(rest, "\"'"))
        return up_to(skipping(rest, 1), *rest.at == '"' ? "\"" : "'");
    return starts_with(rest, "{") && *endings == ';' ? up_to(skipping(rest, 1), "};")
                                                     : trimmed(up_to(rest, endings));
}

void find_in_pairs(struct finder *finder, struct span text)
{
    bool has_semicolons = contains(text, ";");
    const char *end = end_of(text), *start = text.at;
    for (const char *at = start; at < end; at++) {
        if (*at != '=' && *at != ' ' && *at != ':')
            continue;
        struct span name = name_ending_at(start, at), rest = span_between(at + 1, end);
        bool is_option = *at == ' ' && starts_with(name, "--") && !starts_with(name, "--no-") &&
                         !starts_with(rest, "-");
        bool has_colon =
            *at == ':' && starts_with(rest, " ") && (contains(name, "-") || starts_with(text, "{"));
        bool assigns = *at == '=' && name.size && !begins_in(rest, "=>");
        // A word that follows a switch, or a colon in a sentence, is no value of it.
        if (!assigns && !((is_option || has_colon) && naming_of(name) >= NAMES_KEY))
            continue;
        struct span value =
            value_at(skipping(rest, has_colon), value_endings(text, name, has_semicolons));
        if (!value.size)
            continue;
        find_in_setting(finder, (struct setting){.name = name,
                                                 .value = value,
                                                 .before = span_between(name.at, value.at)});
        start = end_of(value);
        at = start - 1;
    }
}

// Finds the name in `name = `, `"name": `, `'name' => `, `('name', ` and Gradle's `name `.
static struct span name_before_literal(const char *start, const char *quote)
{
    const char *at = quote;
    while (at > start && quote - at < LONGEST_GAP && is_among(at[-1], " \t=:>,]"))
        at--;
    struct span gap = span_between(at, quote);
    bool is_quoted = at > start && is_among(at[-1], "\"'");
    struct span name = name_ending_at(start, at - is_quoted);
    bool is_call = is_quoted && name.at - start >= 2 && contains(span_between(start, name.at), "(");
    if (!gap.size || contains(gap, "==") || (contains(gap, ",") && !is_call))
        name.size = 0;
    return name;
}

void find_in_literals(struct finder *finder, struct span code)
{
    const char *end = end_of(code), *start = code.at, *last_start = code.at;
    for (const char *at = code.at; at < end; at++) {
        if (*at == '\n')
            start = last_start = at;
        if (*at != '"' && *at != '\'')
            continue;
        const char *close = at + 1;
        while (close < end && *close != *at && *close != '\n')
            close += *close == '\\' && close + 1 < end ? 2 : 1;
        if (close == end || *close != *at) {
            at = close - 1;
            continue;
        }
        struct span name = name_before_literal(last_start, at), value = span_between(at + 1, close);
        struct setting setting = {
            .name = name, .value = value, .before = span_between(name.at, value.at)};
        if (name.size && is_asked_for(finder, name))
            finder_add(finder, setting, SURE);
        else if (name.size && finder->origin <= FROM_DATA && value.size <= LONGEST_LITERAL &&
                 naming_of(name) >= NAMES_KEY && certainty_of(finder, setting) != NO_SECRET)
            finder_add(finder, setting, SUSPECT);
        last_start = start;
        start = at = close;
    }
}
