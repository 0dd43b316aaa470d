// A function breakpoint has only a name, and its function need not exist at the present. So it is
// looked for in the text, in the usual forms of a declaration.
#include "server/dap/adapter.h"

#include <ctype.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_HEAD = 2048 };

#define SPACE "[[:space:]]*"
#define PARAMETERS SPACE "(<[^(]*>)?" SPACE "\\(([^()]|\\([^()]*\\))*\\)" SPACE
#define RESULT "((:|throws)[^{};=]*)?"

// What follows the name, up to the body.
static const char declaration[] = "^(" PARAMETERS RESULT "\\{"
                                  "|" SPACE "(:[^=;(){}]*=|[:=])" SPACE "(async" SPACE ")?"
                                  "(function[[:space:][:alnum:]_$*]*" PARAMETERS RESULT "\\{"
                                  "|(" PARAMETERS RESULT "|[[:alnum:]_$]+" SPACE ")=>))";

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '$';
}

static struct spot advance(struct spot spot, const char *from, const char *to)
{
    for (; from < to; from++)
        spot = *from == '\n' ? (struct spot){spot.line + 1, 0}
                             : (struct spot){spot.line, spot.column + utf16_units(*from)};
    return spot;
}

// Of "Cart.add", only the last part counts.
spot_list find_functions(const char *text, const char *name)
{
    spot_list spots = {0};
    regex_t pattern;
    name = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
    if (!*name || !strstr(text, name) || regcomp(&pattern, declaration, REG_EXTENDED) != 0)
        return spots;
    struct spot spot = {0};
    const char *passed = text;
    for (const char *at = text; (at = strstr(at, name));) {
        bool begins_word = at == text || !is_name_character(at[-1]);
        char *head = format_text("%.*s", LONGEST_HEAD, at += strlen(name));
        regmatch_t match;
        if (begins_word && regexec(&pattern, head, 1, &match, 0) == 0) {
            ARRAY_PUSH(&spots, spot = advance(spot, passed, at += match.rm_eo));
            passed = at;
        }
        free(head);
    }
    regfree(&pattern);
    return spots;
}
