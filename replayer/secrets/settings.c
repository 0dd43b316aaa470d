// Judges named values, wherever they were found.
#include "replayer/secrets/encodings.h"
#include "replayer/secrets/finder.h"

#include <ctype.h>
#include <stdlib.h>

enum { LARGEST_SETTINGS = 256 << 10 };

// As of a dependency with a name such as `jsonwebtoken`: ^9.0, 9.0.2 or workspace:*.
static bool is_version(struct span value)
{
    static const char *const protocols[] = {"npm:", "workspace:", "link:", "file:", "catalog:"};
    for (size_t i = 0; i < COUNT_OF(protocols); i++)
        if (starts_with(value, protocols[i]))
            return true;
    size_t at = leading(value, "^~<>= "), dots = 0;
    bool range = at;
    for (; at < value.size && (isdigit((uint8_t)value.at[at]) || value.at[at] == '.'); at++)
        dots += value.at[at] == '.';
    return dots >= (range ? 1U : 2U) && (at == value.size || strchr("-( x", value.at[at]));
}

// To another variable or a command, as in a shell or a template.
static bool is_reference(struct span value)
{
    struct span rest = {value.at + 1, value.size - 1};
    size_t word = leading(rest, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_");
    struct span tail = {rest.at + word, rest.size - word};
    bool leads_on = word && (starts_with(tail, "/") || starts_with(tail, "::")); // $dir/key.pem
    return starts_with(value, "${") || starts_with(value, "$(") || starts_with(value, "{{") ||
           (*value.at == '$' && (leads_on || is_in_capitals(rest)));
}

// The examples in the openssl.cnf that every Node reads, in pieces that may cut them short, and
// lines of nsswitch.conf and of a JDK's net.properties.
static bool is_stock(struct setting setting)
{
    static const char *const stock[][2] = {{"challengePassword", "A challenge password"},
                                           {"secret", "pass:insta"},
                                           {"jdk.http.ntlm.transparentAuth", "disabled"}};
    if (equals(setting.name, "passwd") &&
        (starts_with(setting.value, "files") || starts_with(setting.value, "compat")))
        return true;
    for (size_t i = 0; i < COUNT_OF(stock); i++)
        if (equals(setting.value, stock[i][1]) ||
            (equals(setting.name, stock[i][0]) && setting.value.size > SHORTEST_SECRET &&
             strncmp(stock[i][1], setting.value.at, setting.value.size) == 0))
            return true;
    return false;
}

// A switch, a path, or the like.
static bool is_harmless(struct span value)
{
    return value.size < SHORTEST_SECRET || equals(value, "true") || equals(value, "false") ||
           equals(value, "null") || is_reference(value) || is_version(value) ||
           starts_with(value, "./") || starts_with(value, "~/") ||
           (*value.at == '/' && memchr(value.at, '.', value.size));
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

bool is_asked_for(const struct finder *finder, struct span name)
{
    ARRAY_EACH (asked, &finder->wishes->also)
        if (equals(name, *asked))
            return true;
    return false;
}

// What is found by its shape in a value goes by that value's name.
bool is_secret(const struct finder *finder, struct setting setting)
{
    return is_asked_for(finder, setting.name) || is_token(setting.value) ||
           (names_a_secret(setting.name) && !is_harmless(setting.value) && !is_stock(setting));
}

void find_in_setting(struct finder *finder, struct setting setting)
{
    if (is_secret(finder, setting))
        finder_add(finder, setting.name, setting.before, setting.value, span_of(""));
    else
        find_in_urls(finder, setting.name, setting.value);
}

void find_in_assignment(struct finder *finder, const char *text)
{
    const char *sign = strchr(text, '=');
    if (!sign)
        return;
    find_in_setting(finder, (struct setting){span_between(text, sign), span_between(text, sign + 1),
                                             span_of(sign + 1)});
    find_by_shape(finder, span_of(sign + 1));
}

void find_in_settings(struct finder *finder, struct span content)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (starts_with(content, byte_order_mark))
        content = span_between(content.at + strlen(byte_order_mark), content.at + content.size);
    if (content.size > SHORTEST_SECRET && content.size <= LARGEST_SETTINGS &&
        !find_in_json(finder, content))
        find_in_lines(finder, content);
}
