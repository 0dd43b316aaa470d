#include "recorder/sources/packages.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>

static const char *after(const char *text, const char *end)
{
    const char *found = strstr(text, end);
    return found ? found + strlen(end) : strchr(text, 0);
}

// Passes over spaces, comments and semicolons.
static const char *skip_blanks(const char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n\f;");
        if (starts_with(at, "//") || starts_with(at, "#!"))
            at = after(at, "\n");
        else if (starts_with(at, "/*"))
            at = after(at + strlen("/*"), "*/");
        else
            return at;
    }
}

static bool is_letter(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '$' ||
           (unsigned char)character > 0x7f;
}

static const char *skip_string(const char *at)
{
    for (at++; *at && *at != '"'; at++)
        at += *at == '\\' && at[1];
    return at + (*at != 0);
}

static const char *skip_brackets(const char *at)
{
    int depth = 0;
    do {
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        at = skip_blanks(*at == '"' ? skip_string(at) : at + 1);
    } while (depth && *at);
    return at;
}

// An annotation may come before the package, as in Kotlin's @file:JvmName("Till").
static const char *skip_annotation(const char *at)
{
    do
        at++;
    while (is_letter(*at) || *at == '.' || *at == ':');
    at = skip_blanks(at);
    return *at == '(' || *at == '[' ? skip_brackets(at) : at;
}

static bool take_word(const char **at, const char *word)
{
    if (!starts_with(*at, word) || is_letter((*at)[strlen(word)]))
        return false;
    *at = skip_blanks(*at + strlen(word));
    return true;
}

// Kotlin and Scala put a part of a name in backquotes if it is a keyword.
static const char *append_name(struct buffer *package, const char *at)
{
    if (package->size)
        buffer_append(package, "/", 1);
    for (; is_letter(*at) || *at == '.' || *at == '`'; at++)
        if (*at != '`')
            buffer_append(package, *at == '.' ? "/" : at, 1);
    return skip_blanks(at);
}

char *package_of_source(const char *text)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const char *at =
        skip_blanks(text + (starts_with(text, byte_order_mark) ? strlen(byte_order_mark) : 0));
    while (*at == '@')
        at = skip_annotation(at);

    // Scala's clauses add up, and may open a block or a package object.
    struct buffer package = {0};
    while (take_word(&at, "package")) {
        take_word(&at, "object");
        at = append_name(&package, at);
        if (*at == '{' || *at == ':')
            at = skip_blanks(at + 1);
    }
    return package.data ? (char *)package.data : copy_text("");
}
