#include "replayer/node/names/tokens.h"

#include "base/text.h"

#include <ctype.h>

// A closing bracket may pass over this many that were never closed, as in the text of JSX.
enum { MOST_STRAY_BRACKETS = 2 };

struct lexer {
    struct tokens tokens;
    const char *at, *end;
    struct spot spot;
    bool is_on_new_line;
    int open[MOST_OPEN_BRACKETS], depth;

    // A quote or a slash had no partner before this end of a line, so no later one is looked for.
    const char *no_string_before, *no_pattern_before;
};

bool token_is_among(const struct tokens *tokens, int index, const char *list)
{
    struct word word = token_word(tokens, index);
    while (word.size && *list) {
        const char *end = strchrnul(list, ' ');
        if (word_equals(word, (struct word){.start = list, .size = (size_t)(end - list)}))
            return true;
        list = *end ? end + 1 : end;
    }
    return false;
}

bool token_ends_value(const struct tokens *tokens, int index)
{
    switch (token_at(tokens, index)->kind) {
    case TOKEN_NONE:
        return false;
    case TOKEN_SIGN:
        return token_is_among(tokens, index, ") ] } ++ --");
    case TOKEN_WORD:
        return token_is_member(tokens, index) ||
               !token_is_among(tokens, index,
                               "return typeof case in of void delete throw yield await instanceof "
                               "new else do const let var extends default");
    default:
        return true;
    }
}

struct word token_next_member(const struct tokens *tokens, int *at)
{
    *at += token_is(tokens, *at + 1, "!");
    if (token_is_member(tokens, *at + 2)) {
        *at += 2;
        return token_word(tokens, *at);
    }
    if (token_is(tokens, *at + 1, "[") && token_at(tokens, *at + 2)->kind == TOKEN_STRING &&
        token_is(tokens, *at + 3, "]")) {
        *at += 3;
        return token_unquoted(tokens, *at - 1);
    }
    return (struct word){0};
}

char *word_copy(struct word word)
{
    return format_text("%.*s", (int)word.size, word.start);
}

static bool is_unicode_line_end(const char *at)
{
    return *at == *"\u2028" && (starts_with(at, "\u2028") || starts_with(at, "\u2029"));
}

// The size of the white space that is there, or 0.
static size_t space_size(const char *at)
{
    if (isascii(*at))
        return isspace((unsigned char)*at) ? 1 : 0;
    return starts_with(at, "\u00a0")                              ? strlen("\u00a0")
           : starts_with(at, "\ufeff") || is_unicode_line_end(at) ? strlen("\ufeff")
                                                                  : 0;
}

static bool is_in_word(const char *at)
{
    return isascii(*at) ? isalnum((unsigned char)*at) || *at == '_' || *at == '$' || *at == '\\'
                        : !space_size(at);
}

static void advance(struct lexer *lexer, const char *until)
{
    for (const char *at = lexer->at; at < until; at++) {
        if (*at == '\n' || (*at == '\r' && at[1] != '\n') || is_unicode_line_end(at)) {
            lexer->spot = (struct spot){.line = lexer->spot.line + 1};
            lexer->is_on_new_line = true;
        } else {
            lexer->spot.column += utf16_units(*at);
        }
    }
    lexer->at = until;
}

static int last_token(const struct lexer *lexer)
{
    return (int)lexer->tokens.list.count - 1;
}

static void add_token(struct lexer *lexer, enum token_kind kind, const char *until)
{
    ARRAY_PUSH(&lexer->tokens.list,
               (struct token){.offset = (uint32_t)(lexer->at - lexer->tokens.text),
                              .size = (uint32_t)(until - lexer->at),
                              .spot = lexer->spot,
                              .kind = (uint8_t)kind,
                              .starts_line = lexer->is_on_new_line});
    advance(lexer, until);
    lexer->is_on_new_line = false;
}

static void add_opening(struct lexer *lexer, size_t size)
{
    add_token(lexer, TOKEN_SIGN, lexer->at + size);
    if (lexer->depth < MOST_OPEN_BRACKETS)
        lexer->open[lexer->depth++] = last_token(lexer);
}

// Reads up to a template's end or its next expression.
static void add_template_piece(struct lexer *lexer, const char *at)
{
    while (at < lexer->end && *at != '`' && !(*at == '$' && at[1] == '{'))
        at += *at == '\\' && at + 1 < lexer->end ? 2 : 1;
    add_token(lexer, TOKEN_LITERAL, at + (*at == '`'));
    if (*at == '$')
        add_opening(lexer, strlen("${"));
}

static void add_closing(struct lexer *lexer)
{
    const char *openings = *lexer->at == ')' ? "(" : *lexer->at == ']' ? "[" : "{ ${";
    add_token(lexer, TOKEN_SIGN, lexer->at + 1);
    for (int strays = 0; strays <= MOST_STRAY_BRACKETS && strays < lexer->depth; strays++) {
        int opening = lexer->open[lexer->depth - 1 - strays];
        if (!token_is_among(&lexer->tokens, opening, openings))
            continue;
        lexer->depth -= strays + 1;
        lexer->tokens.list.items[opening].partner = last_token(lexer);
        lexer->tokens.list.items[last_token(lexer)].partner = opening;
        if (token_is(&lexer->tokens, opening, "${"))
            add_template_piece(lexer, lexer->at);
        return;
    }
}

// Reads a string or a regular expression, unless it would not end on its line.
static bool add_quoted(struct lexer *lexer, enum token_kind kind, const char **none_before)
{
    if (lexer->at < *none_before)
        return false;
    bool is_in_class = false;
    const char *at = lexer->at + 1;
    for (; at < lexer->end && *at != '\n' && (*at != *lexer->at || is_in_class); at++) {
        if (*at == '\\' && at + 1 < lexer->end)
            at += starts_with(at + 1, "\r\n") ? 2 : 1;
        else if (kind == TOKEN_LITERAL && (*at == '[' || *at == ']'))
            is_in_class = *at == '[';
    }
    if (*at != *lexer->at) {
        *none_before = at;
        return false;
    }
    for (at++; kind == TOKEN_LITERAL && isalpha((unsigned char)*at);)
        at++;
    add_token(lexer, kind, at);
    return true;
}

// A slash may also divide, or end a tag of JSX.
static bool may_begin_pattern(const struct lexer *lexer)
{
    const struct tokens *tokens = &lexer->tokens;
    int last = last_token(lexer);
    if (token_is(tokens, last, ")"))
        return token_is_among(tokens, token_at(tokens, last)->partner - 1, "if while for");
    if (token_is(tokens, last, "}"))
        return lexer->at[1] != '>';
    return !token_is(tokens, last, "<") && !token_ends_value(tokens, last);
}

// Longer operators make no difference to scopes, and are left in pieces.
static size_t sign_size(const char *at)
{
    static const char *const signs[] = {"=>", "...", "??", "++", "--"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (*at == *signs[i] && starts_with(at, signs[i]))
            return strlen(signs[i]);
    return *at == '?' && at[1] == '.' && !isdigit((unsigned char)at[2]) ? 2 : 1;
}

static void add_word(struct lexer *lexer)
{
    bool is_number = isdigit((unsigned char)*lexer->at);
    const char *at = lexer->at + 1;
    while (is_in_word(at) || (is_number && *at == '.'))
        at++;
    add_token(lexer, is_number || *lexer->at == '#' ? TOKEN_LITERAL : TOKEN_WORD, at);
}

static bool skip_comment(struct lexer *lexer)
{
    const char *at = lexer->at;
    if (*at == '/' && at[1] == '*') {
        const char *end = memmem(at + 2, (size_t)(lexer->end - at - 2), "*/", 2);
        advance(lexer, end ? end + 2 : lexer->end);
    } else if ((*at == '/' && at[1] == '/') || (*at == '#' && at[1] == '!')) {
        advance(lexer, at + strcspn(at, "\r\n"));
    }
    return lexer->at > at;
}

static bool add_literal(struct lexer *lexer)
{
    if (*lexer->at == '"' || *lexer->at == '\'')
        return add_quoted(lexer, TOKEN_STRING, &lexer->no_string_before);
    return *lexer->at == '/' && may_begin_pattern(lexer) &&
           add_quoted(lexer, TOKEN_LITERAL, &lexer->no_pattern_before);
}

static void read_next(struct lexer *lexer)
{
    const char *at = lexer->at;
    if (skip_comment(lexer) || add_literal(lexer))
        return;
    if (space_size(at))
        advance(lexer, at + space_size(at));
    else if (is_in_word(at) || *at == '#')
        add_word(lexer);
    else if (*at == '`')
        add_template_piece(lexer, at + 1);
    else if (*at == '(' || *at == '[' || *at == '{')
        add_opening(lexer, 1);
    else if (*at == ')' || *at == ']' || *at == '}')
        add_closing(lexer);
    else
        add_token(lexer, TOKEN_SIGN, at + sign_size(at));
}

struct tokens tokens_read(const char *text, size_t size, struct spot start)
{
    struct lexer lexer = {.tokens.text = text,
                          .at = text,
                          .end = text + size,
                          .spot = start,
                          .no_string_before = text,
                          .no_pattern_before = text};
    ARRAY_PUSH(&lexer.tokens.list, (struct token){.kind = TOKEN_NONE});
    while (lexer.at < lexer.end)
        read_next(&lexer);
    return lexer.tokens;
}

int tokens_find(const struct tokens *tokens, struct spot spot)
{
    size_t low = 1;
    for (size_t high = tokens->list.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (spot_compare(tokens->list.items[middle].spot, spot) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return (int)low - 1;
}
