// Makes an outline in one walk over the tokens. Whatever opens a scope or declares names looks
// ahead for its own parts, and leaves marks on them for the walk.
#include "replayer/node/names/extents.h"
#include "replayer/node/names/outline.h"

#include <stdlib.h>

enum { STEPS_PER_TOKEN = 64, MOST_NESTED_SCOPES = 500 };

enum mark {
    UNMARKED,
    MARK_IGNORED,    // a type, or a word that is no variable
    MARK_PARAMETERS, // a `(` whose names are declared already
    MARK_BODY,       // a `{` whose scope is open already
    MARK_CLASS,      // the same, of a class
};

// What a pair of brackets holds.
struct level {
    enum { HOLDS_STATEMENTS, HOLDS_PROPERTIES, HOLDS_MEMBERS, HOLDS_VALUES } kind;
    int last;
    int choices;    // how many `?` wait for their colons
    int choice_end; // the last such colon
};

struct walk {
    struct outline *outline;
    const struct tokens *tokens;
    struct skimmer skimmer;
    uint8_t *marks;
    int scope, scope_depth;
    struct level levels[1 + MOST_OPEN_BRACKETS], *level;
};

static bool is(const struct walk *walk, int at, const char *text)
{
    return token_is(walk->tokens, at, text);
}

static bool is_among(const struct walk *walk, int at, const char *list)
{
    return token_is_among(walk->tokens, at, list);
}

static bool is_name(const struct walk *walk, int at)
{
    return token_at(walk->tokens, at)->kind == TOKEN_WORD &&
           !is_among(walk, at,
                     "const return function if this var else new true false null typeof for in "
                     "case break throw void class instanceof try catch while switch default "
                     "continue delete do export extends finally import super with debugger enum");
}

static void mark(struct walk *walk, int first, int end, enum mark mark)
{
    for (int at = first; at < end && (size_t)at < walk->tokens->list.count; at++)
        walk->marks[at] = (uint8_t)mark;
}

static void open_scope(struct walk *walk, struct outline_scope scope)
{
    if (walk->scope_depth == MOST_NESTED_SCOPES)
        return;
    scope.parent = walk->scope;
    walk->scope = (int)walk->outline->scopes.count;
    walk->scope_depth++;
    ARRAY_PUSH(&walk->outline->scopes, scope);
}

static void declare(struct walk *walk, int at, struct declaration declaration)
{
    if (!is_name(walk, at))
        return;
    declaration.token = at;
    declaration.scope = declaration.kind == DECLARED_BY_VAR
                            ? outline_enclosing(walk->outline, walk->scope, OF_ARROW)
                            : walk->scope;
    walk->outline->roles[at].kind = ROLE_DECLARES;
    walk->outline->roles[at].declaration = outline_declare(walk->outline, declaration);
}

// Gives the token after a colon and a type, if those are there.
static int skip_annotation(struct walk *walk, int at)
{
    int colon = at + is_among(walk, at, "? !");
    if (!is(walk, colon, ":"))
        return at;
    int end = extent_of_type(&walk->skimmer, colon + 1);
    mark(walk, at, end, MARK_IGNORED);
    return end;
}

// Patterns

static void declare_list(struct walk *walk, int opening, struct declaration declaration);

// Declares a name or a pattern, and gives the token after its type and its value.
// NOLINTNEXTLINE(misc-no-recursion): only so many brackets can be open.
static int declare_pattern(struct walk *walk, int at, struct declaration declaration)
{
    if (is_among(walk, at, "{ ["))
        declare_list(walk, at, declaration);
    else
        declare(walk, at, declaration);
    at = skip_annotation(walk, token_skip(walk->tokens, at));
    return is(walk, at, "=") ? extent_of_expression(&walk->skimmer, at + 1, false) : at;
}

// Skips a parameter's decorators and TypeScript's modifiers.
static int skip_modifiers(const struct walk *walk, int at)
{
    while (is(walk, at, "@")) {
        for (at += 2; is_among(walk, at, ". (");)
            at = is(walk, at, ".") ? at + 2 : token_skip(walk->tokens, at);
    }
    while (is_among(walk, at, "public private protected readonly override") &&
           is_name(walk, at + 1))
        at++;
    return at + is(walk, at, "...");
}

// NOLINTNEXTLINE(misc-no-recursion): only so many brackets can be open.
static void declare_list(struct walk *walk, int opening, struct declaration declaration)
{
    int closing = token_at(walk->tokens, opening)->partner;
    for (int at = opening + 1; at < closing; at++) {
        if (is(walk, at, ","))
            continue;
        at = skip_modifiers(walk, at);
        if (is(walk, opening, "{") && is(walk, token_skip(walk->tokens, at), ":"))
            at = token_skip(walk->tokens, at) + 1;
        at = declare_pattern(walk, at, declaration);
        while (at < closing && !is(walk, at, ","))
            at = token_skip(walk->tokens, at);
    }
}

static void read_variables(struct walk *walk, int keyword)
{
    struct declaration declaration = {.kind = is(walk, keyword, "var") ? DECLARED_BY_VAR
                                                                       : DECLARED_IN_BLOCK,
                                      .is_exported = is(walk, keyword - 1, "export")};
    int at = keyword;
    while ((at == keyword || is(walk, at, ",")) &&
           (is_name(walk, at + 1) || is_among(walk, at + 1, "{ [")))
        at = declare_pattern(walk, at + 1, declaration);
}

// Functions and classes

static bool begins_statement(const struct walk *walk, int at)
{
    while (is_among(walk, at - 1, "async abstract const"))
        at--;
    return walk->level->kind == HOLDS_STATEMENTS &&
           (at == 1 || is_among(walk, at - 1, "; { } ) else export default") ||
            (is(walk, at - 1, ":") && walk->level->choice_end != at - 1) ||
            token_follows_statement(walk->tokens, at));
}

// The token after the parameters and the type of the result.
static int after_signature(struct walk *walk, int opening)
{
    int at = token_skip(walk->tokens, opening);
    return is(walk, at, ":") ? extent_of_type(&walk->skimmer, at + 1) : at;
}

// `scope` has its kind and its first token. `body` is the token after the signature and any arrow.
static void open_function(struct walk *walk, struct outline_scope scope, int parameters, int body)
{
    if (is(walk, body, "{")) {
        scope.last = token_skip(walk->tokens, body) - 1;
        mark(walk, body, body + 1, MARK_BODY);
    } else {
        scope.last = extent_of_expression(&walk->skimmer, body, walk->level->choices > 0) - 1;
    }
    open_scope(walk, scope);
    mark(walk, token_skip(walk->tokens, parameters), body, MARK_IGNORED);
    if (is(walk, parameters, "(")) {
        mark(walk, parameters, parameters + 1, MARK_PARAMETERS);
        declare_list(walk, parameters, (struct declaration){0});
    } else {
        declare(walk, parameters, (struct declaration){0});
    }
}

// The name of an expression is known only inside it.
static void read_function(struct walk *walk, int keyword)
{
    int name = keyword + 1 + is(walk, keyword + 1, "*");
    int parameters = extent_of_type_parameters(&walk->skimmer, name + is_name(walk, name));
    int body = after_signature(walk, parameters);
    if (!is(walk, parameters, "(") || !is(walk, body, "{"))
        return;
    bool is_statement = begins_statement(walk, keyword);
    mark(walk, name + 1, parameters, MARK_IGNORED);
    if (is_statement)
        declare(walk, name, (struct declaration){0});
    open_function(walk, (struct outline_scope){.kind = OF_FUNCTION, .first = keyword}, parameters,
                  body);
    if (!is_statement)
        declare(walk, name, (struct declaration){0});
}

// A `(` may begin the parameters of an arrow function or of a method.
static void read_parenthesis(struct walk *walk, int at)
{
    int after = token_skip(walk->tokens, at);
    if (!walk->level->choices)
        after = after_signature(walk, at);
    bool may_be_method =
        walk->level->kind == HOLDS_PROPERTIES || walk->level->kind == HOLDS_MEMBERS;
    if (is(walk, after, "=>")) {
        open_function(walk, (struct outline_scope){.kind = OF_ARROW, .first = at}, at, after + 1);
    } else if (may_be_method && is(walk, after, "{") && walk->marks[after] != MARK_CLASS) {
        walk->outline->roles[at - 1].kind = ROLE_NONE;
        open_function(walk, (struct outline_scope){.kind = OF_FUNCTION, .first = at}, at, after);
    }
}

static void read_class(struct walk *walk, int keyword)
{
    int body = keyword + 1;
    while (!is_among(walk, body, "{ ; = : ) }") && token_at(walk->tokens, body)->kind &&
           walk->skimmer.steps_left-- > 0) {
        int after = extent_of_type_parameters(&walk->skimmer, body);
        body = after > body ? after : token_skip(walk->tokens, body);
    }
    if (!is(walk, body, "{"))
        return;
    bool is_statement = begins_statement(walk, keyword);
    if (is_statement)
        declare(walk, keyword + 1, (struct declaration){0});
    mark(walk, body, body + 1, MARK_CLASS);
    open_scope(walk, (struct outline_scope){.kind = OF_FUNCTION,
                                            .first = keyword,
                                            .last = token_skip(walk->tokens, body) - 1});
    if (!is_statement)
        declare(walk, keyword + 1, (struct declaration){0});
}

// Other statements

static void read_named_imports(struct walk *walk, int opening, struct declaration import)
{
    int closing = token_at(walk->tokens, opening)->partner;
    for (int first = opening + 1, end; first < closing; first = end + 1) {
        for (end = first; end < closing && !is(walk, end, ",");)
            end++;
        bool is_type = (end - first) % 2 == 0; // `type A`, or `type A as B`
        import.imported = token_unquoted(walk->tokens, first);
        if (!is_type)
            declare(walk, end - 1, import);
    }
}

static void read_import(struct walk *walk, int keyword)
{
    if (is(walk, keyword + 2, "=")) { // TypeScript's `import name = require()`
        declare(walk, keyword + 1, (struct declaration){0});
        return;
    }
    int end = keyword + 1;
    while (is_name(walk, end) || is_among(walk, end, "{ * ,"))
        end = token_skip(walk->tokens, end);
    if (token_at(walk->tokens, end)->kind != TOKEN_STRING)
        return;
    mark(walk, keyword + 1, end, MARK_IGNORED);
    if (is(walk, keyword + 1, "type") && !is_among(walk, keyword + 2, "from ,"))
        return;
    struct declaration import = {
        .kind = DECLARED_BY_IMPORT, .statement = keyword, .specifier = end};
    for (int at = keyword + 1; at < end - 1; at = token_skip(walk->tokens, at)) {
        import.imported = word_of(is(walk, at - 1, "as") ? "" : "default");
        if (is(walk, at, "{"))
            read_named_imports(walk, at, import);
        else if (!is(walk, at - 1, "*"))
            declare(walk, at, import);
    }
}

static void read_loop(struct walk *walk, int keyword)
{
    int end = extent_of_statement(&walk->skimmer, keyword);
    open_scope(walk, (struct outline_scope){.kind = OF_BLOCK, .first = keyword, .last = end - 1});
}

static void read_catch(struct walk *walk, int keyword)
{
    int body = token_skip(walk->tokens, keyword + 1);
    if (is(walk, keyword + 1, "(") && is(walk, body, "{"))
        open_function(walk, (struct outline_scope){.kind = OF_BLOCK, .first = keyword}, keyword + 1,
                      body);
}

// These words of TypeScript's may also be variables. What only describes types is passed over.
static bool read_typescript(struct walk *walk, int at)
{
    if (!is_among(walk, at, "enum namespace declare interface type") ||
        token_at(walk->tokens, at + 1)->kind != TOKEN_WORD ||
        token_at(walk->tokens, at + 1)->starts_line || is_among(walk, at + 1, "in instanceof as") ||
        !begins_statement(walk, at))
        return false;
    if (is_among(walk, at, "enum namespace"))
        declare(walk, at + 1, (struct declaration){.is_exported = is(walk, at - 1, "export")});
    else
        mark(walk, at, extent_of_expression(&walk->skimmer, at, false), MARK_IGNORED);
    return true;
}

// Says whether the word was a keyword that declares something, or opens a scope.
static bool read_keyword(struct walk *walk, int at)
{
    bool is_statement = walk->level->kind == HOLDS_STATEMENTS;
    if (is_among(walk, at, "const let var") ||
        (is(walk, at, "using") && is_name(walk, at + 1) && is(walk, at + 2, "=")))
        read_variables(walk, at);
    else if (is(walk, at, "function"))
        read_function(walk, at);
    else if (is(walk, at, "class"))
        read_class(walk, at);
    else if (is_statement && is(walk, at, "for"))
        read_loop(walk, at);
    else if (is_statement && is(walk, at, "catch"))
        read_catch(walk, at);
    else if (is_statement && is(walk, at, "import"))
        read_import(walk, at);
    else
        return is_statement && read_typescript(walk, at);
    return true;
}

// The walk

// Whether the word names a property, a class's member or a label, or is the `of` of a loop.
static bool is_key(const struct walk *walk, int at)
{
    switch (walk->level->kind) {
    case HOLDS_PROPERTIES:
        return is_among(walk, at - 1, "{ ,") && !is_among(walk, at + 1, ", } =");
    case HOLDS_MEMBERS:
        return is_among(walk, at - 1, "{ } ; static") || token_follows_statement(walk->tokens, at);
    case HOLDS_STATEMENTS:
        return (is(walk, at + 1, ":") && begins_statement(walk, at)) ||
               (is_among(walk, at - 1, "break continue") &&
                !token_at(walk->tokens, at)->starts_line);
    default:
        return is(walk, at, "of") && token_ends_value(walk->tokens, at - 1);
    }
}

static void read_word(struct walk *walk, int at)
{
    struct token_role *role = &walk->outline->roles[at];
    if (token_is_member(walk->tokens, at) || is_key(walk, at))
        return;
    role->is_shorthand = walk->level->kind == HOLDS_PROPERTIES && is_among(walk, at - 1, "{ ,");
    if (role->kind == ROLE_DECLARES || read_keyword(walk, at))
        return;
    if (is(walk, at + 1, "=>")) {
        open_function(walk, (struct outline_scope){.kind = OF_ARROW, .first = at}, at, at + 2);
    } else if (is_among(walk, at, "this arguments")) {
        role->kind = ROLE_USES;
        outline_declare(walk->outline,
                        (struct declaration){
                            .kind = DECLARED_IMPLICITLY,
                            .token = at,
                            .scope = outline_enclosing(walk->outline, walk->scope, OF_FUNCTION)});
    } else if (is_name(walk, at)) {
        role->kind = ROLE_USES;
    }
}

// What a user types may be an object from its first token on.
static bool begins_object(const struct walk *walk, int at)
{
    if (at == 1)
        return is(walk, 2, "...") || is_among(walk, 3, ", : }");
    if (is(walk, at - 1, ":"))
        return walk->level->kind != HOLDS_STATEMENTS || walk->level->choice_end == at - 1;
    return walk->level->kind != HOLDS_MEMBERS
               ? !token_ends_value(walk->tokens, at - 1) && !is_among(walk, at - 1, "; { else do")
               : !is(walk, at - 1, "static");
}

static void read_opening(struct walk *walk, int at)
{
    struct level level = {.kind = HOLDS_VALUES, .last = token_at(walk->tokens, at)->partner};
    if (is(walk, at, "(") && walk->marks[at] != MARK_PARAMETERS) {
        read_parenthesis(walk, at);
    } else if (walk->marks[at] == MARK_BODY || walk->marks[at] == MARK_CLASS) {
        level.kind = walk->marks[at] == MARK_BODY ? HOLDS_STATEMENTS : HOLDS_MEMBERS;
    } else if (is(walk, at, "{") && begins_object(walk, at)) {
        level.kind = HOLDS_PROPERTIES;
    } else if (is(walk, at, "{")) {
        level.kind = HOLDS_STATEMENTS;
        open_scope(walk, (struct outline_scope){.kind = OF_BLOCK, .first = at, .last = level.last});
    }
    if (walk->level + 1 < walk->levels + COUNT_OF(walk->levels))
        *++walk->level = level;
}

static void read_token(struct walk *walk, int at)
{
    const struct token *token = token_at(walk->tokens, at);
    if (token->kind == TOKEN_WORD) {
        read_word(walk, at);
    } else if (token->partner > at) {
        read_opening(walk, at);
    } else if (token_begins_choice(walk->tokens, at)) {
        walk->level->choices++;
    } else if (is(walk, at, ":") && walk->level->choices) {
        walk->level->choices--;
        walk->level->choice_end = at;
    } else if (is(walk, at, ";")) {
        walk->level->choices = 0;
    }
}

struct outline outline_read(const char *text, size_t size, struct spot start)
{
    struct outline outline = {.tokens = tokens_read(text, size, start)};
    int count = (int)outline.tokens.list.count;
    outline.roles = allocate((size_t)count * sizeof *outline.roles);
    ARRAY_PUSH(&outline.scopes, (struct outline_scope){0});
    ARRAY_PUSH(&outline.declarations, (struct declaration){0});
    struct walk walk = {
        .outline = &outline,
        .tokens = &outline.tokens,
        .skimmer = {.tokens = &outline.tokens, .steps_left = (int64_t)count * STEPS_PER_TOKEN},
        .marks = allocate((size_t)count),
        .levels = {{.kind = HOLDS_STATEMENTS, .last = count}},
    };
    walk.level = walk.levels;
    open_scope(&walk, (struct outline_scope){.kind = OF_FUNCTION, .last = count});
    for (int at = 1; at < count && walk.skimmer.steps_left > 0; at++) {
        for (; at > outline.scopes.items[walk.scope].last; walk.scope_depth--)
            walk.scope = outline.scopes.items[walk.scope].parent;
        while (at >= walk.level->last)
            walk.level--;
        if (walk.marks[at] != MARK_IGNORED)
            read_token(&walk, at);
        outline.roles[at].scope = walk.scope;
    }
    free(walk.marks);
    return outline;
}
