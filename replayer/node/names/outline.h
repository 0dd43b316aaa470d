// The *outline* of a text of JavaScript or TypeScript: its scopes, what each declares, and which
// words are variables. It is made from the tokens and their brackets, in time that grows with the
// text's length. A text that is in no such language gets an outline with little in it.
#pragma once

#include "base/hash_map.h"
#include "replayer/node/names/tokens.h"

// Scopes and declarations are known by their indexes, and 0 is none.
enum { TOP_SCOPE = 1 };

struct outline_scope {
    enum { OF_BLOCK, OF_ARROW, OF_FUNCTION } kind; // the last has its own `this`
    int parent;
    int first, last; // tokens
};

enum declaration_kind {
    DECLARED_IN_BLOCK, // parameters too
    DECLARED_BY_VAR,
    DECLARED_BY_IMPORT,
    DECLARED_IMPLICITLY, // `this` or `arguments`, where it is used
};

struct declaration {
    enum declaration_kind kind;
    int token, scope;
    bool is_exported;

    // Of an import: what the module calls it, which is empty for the whole module, and the first
    // and last tokens of the statement.
    struct word imported;
    int statement, specifier;
};

// What the outline knows of one token.
struct token_role {
    enum { ROLE_NONE, ROLE_USES, ROLE_DECLARES } kind : 8;
    bool is_shorthand; // it is a property's name as well, as in `{ total }`
    int scope;
    int declaration; // that it makes
};

struct outline {
    struct tokens tokens;
    struct token_role *roles; // for each token
    ARRAY(struct outline_scope) scopes;
    ARRAY(struct declaration) declarations;
    struct hash_map by_name;
};

// The arguments are those of tokens_read().
struct outline outline_read(const char *text, size_t size, struct spot start);
void outline_free(struct outline *outline);

// The declaration that a name means in a scope, or 0 if it is global.
int outline_look_up(const struct outline *outline, int scope, struct word name);

// The same for a token. It gives 0 too if that is no variable.
int outline_resolve(const struct outline *outline, int token);

// The innermost scope at a spot.
int outline_scope_at(const struct outline *outline, struct spot spot);

// The innermost scope around this one, or itself, whose kind is at least `kind`.
int outline_enclosing(const struct outline *outline, int scope, unsigned kind);

// A scope also encloses itself.
bool outline_encloses(const struct outline *outline, int outer, int inner);

// Declares a name, unless the scope has it already, and gives its declaration.
int outline_declare(struct outline *outline, struct declaration declaration);

static inline const struct declaration *outline_declaration(const struct outline *outline,
                                                            int index)
{
    return &outline->declarations.items[index];
}

static inline struct word outline_name(const struct outline *outline, int declaration)
{
    return token_word(&outline->tokens, outline_declaration(outline, declaration)->token);
}

// Any index will do.
static inline struct token_role outline_role(const struct outline *outline, int token)
{
    return outline->roles[(size_t)token < outline->tokens.list.count ? token : 0];
}
