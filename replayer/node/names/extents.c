#include "replayer/node/names/extents.h"

enum { MOST_NESTED_STATEMENTS = 200 };

// Nothing goes on past the end of the text, or of the brackets that it is in.
static bool can_go_on(struct skimmer *skimmer, int at)
{
    const struct token *token = token_at(skimmer->tokens, at);
    bool closes = token->partner && token->partner < at;
    return skimmer->steps_left-- > 0 && token->kind != TOKEN_NONE && !closes;
}

bool token_begins_choice(const struct tokens *tokens, int index)
{
    return token_is(tokens, index, "?") && !token_is_among(tokens, index + 1, ": , ) = ;");
}

bool token_follows_statement(const struct tokens *tokens, int index)
{
    const struct token *token = token_at(tokens, index);
    if (!token->starts_line || !token_ends_value(tokens, index - 1))
        return false;
    return token->kind == TOKEN_SIGN
               ? token_is_among(tokens, index, "++ -- @")
               : !token_is_among(tokens, index, "in instanceof as satisfies extends");
}

// `refused` are the signs which show that the first one means "less than".
static int skip_angles(struct skimmer *skimmer, int first, const char *refused)
{
    const struct tokens *tokens = skimmer->tokens;
    if (!token_is(tokens, first, "<"))
        return first;
    int depth = 0;
    for (int at = first; can_go_on(skimmer, at) && !token_is_among(tokens, at, refused);
         at = token_skip(tokens, at)) {
        depth += token_is(tokens, at, "<") - token_is(tokens, at, ">");
        if (!depth)
            return at + 1;
    }
    return first;
}

int extent_of_type_parameters(struct skimmer *skimmer, int first)
{
    return skip_angles(skimmer, first, ";");
}

int extent_of_expression(struct skimmer *skimmer, int first, bool is_before_colon)
{
    const struct tokens *tokens = skimmer->tokens;
    int at = first, choices = 0;
    while (can_go_on(skimmer, at) && !token_is_among(tokens, at, ", ;") &&
           (at == first || !token_follows_statement(tokens, at))) {
        choices += token_begins_choice(tokens, at) - token_is(tokens, at, ":");
        if (choices < 0 && is_before_colon)
            break;
        // The commas in `new Map<string, number>()` end nothing.
        int call = skip_angles(skimmer, at, "; = ? : + * /");
        at = call > at && token_is(tokens, call, "(") ? call : token_skip(tokens, at);
    }
    return at;
}

static int skip_simple_statement(struct skimmer *skimmer, int at)
{
    at = extent_of_expression(skimmer, at, false);
    while (token_is(skimmer->tokens, at, ","))
        at = extent_of_expression(skimmer, at + 1, false);
    return at + token_is(skimmer->tokens, at, ";");
}

static int skip_try(const struct tokens *tokens, int at)
{
    at = token_skip(tokens, at + 1);
    if (token_is(tokens, at, "catch"))
        at =
            token_skip(tokens, token_is(tokens, at + 1, "(") ? token_skip(tokens, at + 1) : at + 1);
    return token_is(tokens, at, "finally") ? token_skip(tokens, at + 1) : at;
}

// NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it.
static int skip_statement(struct skimmer *skimmer, int at, int depth)
{
    const struct tokens *tokens = skimmer->tokens;
    while (depth < MOST_NESTED_STATEMENTS && can_go_on(skimmer, at)) {
        if (token_is(tokens, at, "{"))
            return token_skip(tokens, at);
        if (token_is(tokens, at, "try"))
            return skip_try(tokens, at);
        if (token_is(tokens, at, "if")) {
            at = skip_statement(skimmer, token_skip(tokens, at + 1), depth + 1);
            if (!token_is(tokens, at, "else"))
                return at;
            at++;
        } else if (token_is(tokens, at, "do")) {
            at = token_skip(tokens, skip_statement(skimmer, at + 1, depth + 1) + 1);
            return at + token_is(tokens, at, ";");
        } else if (token_is_among(tokens, at, "for while with switch")) {
            at = token_skip(tokens, at + 1 + token_is(tokens, at + 1, "await"));
        } else if (token_is(tokens, at + 1, ":")) { // a label
            at += 2;
        } else {
            return skip_simple_statement(skimmer, at);
        }
    }
    return at;
}

int extent_of_statement(struct skimmer *skimmer, int first)
{
    return skip_statement(skimmer, first, 0);
}

// Skips what may follow a type's name: `.Name`, `<T>`, `[]`, and the arguments of `import()`.
static int skip_type_suffixes(struct skimmer *skimmer, int at)
{
    const struct tokens *tokens = skimmer->tokens;
    while (can_go_on(skimmer, at)) {
        int next = extent_of_type_parameters(skimmer, at);
        if (token_is(tokens, at, "."))
            next = at + 2;
        else if (token_is(tokens, at, "${"))
            next = token_skip(tokens, at) + 1;
        else if (token_is(tokens, at, "[") ? !token_at(tokens, at)->starts_line
                                           : token_is(tokens, at - 1, "import"))
            next = token_skip(tokens, at);
        if (next == at)
            break;
        at = next;
    }
    return at;
}

int extent_of_type(struct skimmer *skimmer, int first)
{
    const struct tokens *tokens = skimmer->tokens;
    bool is_conditional = false;
    int at = first;
    while (can_go_on(skimmer, at)) {
        if (token_is_among(tokens, at, "| & - typeof keyof readonly new asserts unique infer")) {
            at++;
            continue;
        }
        at = extent_of_type_parameters(skimmer, at);
        bool may_be_function = token_is(tokens, at, "(");
        at = skip_type_suffixes(skimmer, token_skip(tokens, at));
        is_conditional |= token_is(tokens, at, "extends");
        if (!token_is_among(tokens, at, is_conditional ? "| & extends ? :" : "| & is") &&
            !(may_be_function && token_is(tokens, at, "=>")))
            break;
        at++;
    }
    return at;
}
