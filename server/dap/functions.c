// A function breakpoint has only a name, and its function need not exist at the present. So the
// function is looked for in the text, in the usual forms of a declaration.
#include "server/dap/adapter.h"

#include "base/regex.h"

#include <ctype.h>
#include <stdlib.h>

enum { LONGEST_HEAD = 2048 };

#define PARAMETERS "\\s*(<[^(]*>)?\\s*\\(([^()]|\\([^()]*\\))*\\)\\s*"
#define RESULT "((:|throws)[^{};=]*)?"

// This matches what follows the name, up to the body.
static const char declaration[] = "^(" PARAMETERS RESULT "\\{"
                                  "|\\s*(:[^=;(){}]*=|[:=])\\s*(async\\s*)?"
                                  "(function[\\s\\w$*]*" PARAMETERS RESULT "\\{"
                                  "|(" PARAMETERS RESULT "|[\\w$]+\\s*)=>))";

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '$';
}

static void advance(struct spot *spot, const char *from, const char *to)
{
    for (; from < to; from++) {
        spot->line += *from == '\n';
        spot->column = *from == '\n' ? 0 : spot->column + utf16_units(*from);
    }
}

// The length of the head of a declaration that `text` starts with, or 0.
static size_t head_length(const struct regex *pattern, const char *text)
{
    char *head = format_text("%.*s", LONGEST_HEAD, text);
    struct regex_group match;
    size_t length = regex_find(pattern, head, &match, 1) ? match.size : 0;
    free(head);
    return length;
}

// Of a name such as "Cart.add", only the last part counts.
spot_list dap_find_functions(const char *text, const char *name)
{
    spot_list spots = {0};
    name = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
    if (!*name || !strstr(text, name))
        return spots;
    struct regex *pattern = regex_of_constant(declaration);
    struct spot spot = {0};
    const char *passed = text;
    for (const char *at = strstr(text, name); at; at = strstr(at, name)) {
        bool begins_word = at == text || !is_name_character(at[-1]);
        at += strlen(name);
        size_t length = begins_word ? head_length(pattern, at) : 0;
        if (!length)
            continue;
        at += length;
        advance(&spot, passed, at);
        passed = at;
        ARRAY_PUSH(&spots, spot);
    }
    regex_free(pattern);
    return spots;
}
