// Splits JavaScript into tokens, and pairs its brackets. It also takes TypeScript and JSX, and
// never refuses a text, since an original may be in any language.
#pragma once

#include "recorder/sources/mappings.h"

#include <string.h>

enum token_kind {
    TOKEN_NONE, // before the first and after the last
    TOKEN_WORD, // a name or a keyword
    TOKEN_STRING,
    TOKEN_LITERAL, // a number, a regular expression, a private name or a piece of a template
    TOKEN_SIGN,
};

struct token {
    uint32_t offset, size;
    struct spot spot;
    int partner; // the other bracket of its pair, or 0
    uint8_t kind;
    bool starts_line;
};

// Tokens are known by their indexes, which start at 1.
struct tokens {
    const char *text;
    ARRAY(struct token) list;
};

// A part of a text.
struct word {
    const char *start;
    size_t size;
};

enum { MOST_OPEN_BRACKETS = 1000 };

// The text ends with a NUL, is shorter than 2 GB, and must outlive the tokens. Its first character
// is at `start`. The caller frees `list.items`.
struct tokens tokens_read(const char *text, size_t size, struct spot start);

// The last token that starts at or before a spot, or 0.
int tokens_find(const struct tokens *tokens, struct spot spot);

// Whether the token is one of these, which have spaces between them.
bool token_is_among(const struct tokens *tokens, int index, const char *list);

// Whether an expression can end with the token.
bool token_ends_value(const struct tokens *tokens, int index);

// The property that is read right after `*at`, or an empty word. It moves `*at` to its end.
struct word token_next_member(const struct tokens *tokens, int *at);

char *word_copy(struct word word);

// Any index will do for the rest.
static inline const struct token *token_at(const struct tokens *tokens, int index)
{
    return &tokens->list.items[(size_t)index < tokens->list.count ? index : 0];
}

static inline struct word token_word(const struct tokens *tokens, int index)
{
    const struct token *token = token_at(tokens, index);
    return (struct word){.start = tokens->text + token->offset, .size = token->size};
}

// A string's content, or any other token's text.
static inline struct word token_unquoted(const struct tokens *tokens, int index)
{
    struct word word = token_word(tokens, index);
    return token_at(tokens, index)->kind == TOKEN_STRING
               ? (struct word){.start = word.start + 1, .size = word.size - 2}
               : word;
}

static inline struct word word_of(const char *text)
{
    return (struct word){.start = text, .size = strlen(text)};
}

static inline bool word_equals(struct word a, struct word b)
{
    return a.size == b.size && (!a.size || !memcmp(a.start, b.start, a.size));
}

// Every function has these two without declaring them.
static inline bool word_is_implicit(struct word word)
{
    return word_equals(word, word_of("this")) || word_equals(word, word_of("arguments"));
}

static inline bool token_is(const struct tokens *tokens, int index, const char *text)
{
    return word_equals(token_word(tokens, index), word_of(text));
}

// The token after this one, or after all that it encloses.
static inline int token_skip(const struct tokens *tokens, int index)
{
    int partner = token_at(tokens, index)->partner;
    return (partner > index ? partner : index) + 1;
}

// Whether it is a word that follows a dot.
static inline bool token_is_member(const struct tokens *tokens, int index)
{
    return token_at(tokens, index)->kind == TOKEN_WORD &&
           (token_is(tokens, index - 1, ".") || token_is(tokens, index - 1, "?."));
}
