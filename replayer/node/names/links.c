#include "replayer/node/names/links.h"

#include <stdlib.h>

// How far to look along a line for a declaration, and into a value for the module that it loads.
enum { MOST_TOKENS_IN_LINE = 200, MOST_TOKENS_BEFORE_SPECIFIER = 12 };

enum { LINKS_PER_NEW_NAME = 4 }; // or fewer, in minified code

enum { MOST_MODULES = 10000 }; // that one original loads

// Two tokens that the map pairs, with what each means.
struct pair {
    int written, compiled;
    int declaration, variable;
};

const struct link *links_of_variable(const struct links *links, int variable)
{
    const size_t *index = hash_map_find(&links->by_variable, &variable, sizeof variable);
    return index ? links->all.items[*index] : NULL;
}

bool link_holds(const struct links *links, const struct link *link)
{
    return link->evidence == links->by_declaration[link->declaration]->evidence;
}

bool links_claim(const struct links *links, int variable)
{
    const struct link *link = variable ? links_of_variable(links, variable) : NULL;
    return link && !link->member.size && link_holds(links, link);
}

static const struct segment *segment_of(const struct links *links, int variable)
{
    int token = outline_declaration(links->compiled, variable)->token;
    return mappings_find(links->segments, token_at(&links->compiled->tokens, token)->spot);
}

bool links_is_foreign(const struct links *links, int variable)
{
    const struct segment *segment = variable ? segment_of(links, variable) : NULL;
    return segment && segment->source != links->source;
}

static const struct link *keep_link(struct links *links, struct link wanted)
{
    wanted.next_of_variable = links_of_variable(links, wanted.variable);
    struct link *link = allocate(sizeof *link);
    *link = wanted;
    hash_map_set(&links->by_variable, &link->variable, sizeof link->variable, links->all.count);
    ARRAY_PUSH(&links->all, link);
    return link;
}

static void add_link(struct links *links, struct link wanted)
{
    const struct link *best = links->by_declaration[wanted.declaration];
    if (best && best->evidence > wanted.evidence) {
        if (wanted.evidence == BY_MEMBER_USE && !links->is_captured[best->variable] &&
            outline_declaration(&links->original, wanted.declaration)->is_exported &&
            !links->stand_ins[wanted.declaration])
            links->stand_ins[wanted.declaration] = keep_link(links, wanted);
        return;
    }
    wanted.next_of_declaration = best && best->evidence == wanted.evidence ? best : NULL;
    for (const struct link *known = wanted.next_of_declaration; known;
         known = known->next_of_declaration)
        if (known->variable == wanted.variable)
            return;
    links->by_declaration[wanted.declaration] = keep_link(links, wanted);
}

// Given `const Base = module.Base`, which is only a copy of the import, this gives `module`.
static int origin_of_copy(const struct links *links, struct pair pair)
{
    const struct outline *compiled = links->compiled;
    struct word imported = outline_declaration(&links->original, pair.declaration)->imported;
    int value = outline_declaration(compiled, pair.variable)->token + 2, end = value;
    bool is_copy = imported.size && token_is(&compiled->tokens, value - 1, "=") &&
                   outline_resolve(compiled, value) &&
                   word_equals(token_next_member(&compiled->tokens, &end), imported) &&
                   token_is(&compiled->tokens, end + 1, ";");
    return is_copy ? value : 0;
}

static void link_pair(struct links *links, struct pair pair, struct word member,
                      enum evidence evidence)
{
    int origin = member.size ? 0 : origin_of_copy(links, pair);
    if (origin) {
        pair.compiled = origin;
        pair.variable = outline_resolve(links->compiled, origin);
        member = outline_declaration(&links->original, pair.declaration)->imported;
    }
    add_link(links, (struct link){.declaration = pair.declaration,
                                  .variable = pair.variable,
                                  .root = token_word(&links->compiled->tokens, pair.compiled),
                                  .member = member,
                                  .evidence = evidence});
}

// To keep names apart, compilers put underscores before one, or a number after it.
static struct word stem_of(struct word name)
{
    for (; name.size && *name.start == '_'; name.size--)
        name.start++;
    while (name.size && strchr("0123456789_$", name.start[name.size - 1]))
        name.size--;
    return name;
}

// `lesser` is for names that have nothing in common.
static enum evidence compare_names(const struct links *links, struct pair pair,
                                   enum evidence similar, enum evidence lesser)
{
    struct word written = token_word(&links->original.tokens, pair.written),
                compiled = token_word(&links->compiled->tokens, pair.compiled);
    return word_equals(written, compiled)                     ? BY_SAME_NAME
           : word_equals(stem_of(written), stem_of(compiled)) ? similar
                                                              : lesser;
}

// Pairs

static int token_exactly_at(const struct tokens *tokens, struct spot spot)
{
    int index = tokens_find(tokens, spot);
    return spot_compare(token_at(tokens, index)->spot, spot) ? 0 : index;
}

// A segment may begin with a line's indentation.
static int first_token_of(const struct links *links, const struct segment *segment)
{
    const struct tokens *tokens = &links->compiled->tokens;
    int next = tokens_find(tokens, segment->generated) + 1;
    const struct token *token = token_at(tokens, next);
    bool is_indented = token->starts_line && mappings_find(links->segments, token->spot) == segment;
    return token_exactly_at(tokens, segment->generated) ?: is_indented ? next : 0;
}

// A segment may begin at the bracket of `(0, cart.add)`, or at the `add` in it.
static int variable_token(const struct tokens *tokens, int at)
{
    if (token_is(tokens, at, "(") && token_is(tokens, at + 1, "0") && token_is(tokens, at + 2, ","))
        return at + 3;
    return token_is_member(tokens, at) ? at - 2 : at;
}

// Visits each segment that leads from a variable to one that the original declares.
static void each_pair(struct links *links, void (*visit)(struct links *, struct pair))
{
    const struct tokens *compiled = &links->compiled->tokens;
    ARRAY_EACH (segment, links->segments) {
        if (segment->source != links->source)
            continue;
        struct pair pair = {.written =
                                token_exactly_at(&links->original.tokens, segment->original)};
        pair.declaration = outline_resolve(&links->original, pair.written);
        if (!pair.declaration)
            continue;
        pair.compiled = variable_token(compiled, first_token_of(links, segment));
        pair.variable = outline_resolve(links->compiled, pair.compiled);
        if (outline_role(links->compiled, pair.compiled).kind != ROLE_NONE &&
            outline_declaration(links->compiled, pair.variable)->kind != DECLARED_IMPLICITLY)
            visit(links, pair);
    }
}

// Declarations

static void note_function(struct links *links, struct pair pair)
{
    int compiled = outline_declaration(links->compiled, pair.variable)->scope;
    size_t written = (size_t)outline_declaration(&links->original, pair.declaration)->scope;
    if (links->compiled->scopes.items[compiled].kind == OF_BLOCK ||
        links->original.scopes.items[written].kind == OF_BLOCK)
        return;
    const size_t *known = hash_map_find(&links->functions, &compiled, sizeof compiled);
    if (!known || written < *known)
        hash_map_set(&links->functions, &compiled, sizeof compiled, written);
}

static bool is_import(const struct outline *outline, int declaration)
{
    return outline_declaration(outline, declaration)->kind == DECLARED_BY_IMPORT;
}

static void link_declarations(struct links *links, struct pair pair)
{
    if (outline_role(&links->original, pair.written).kind != ROLE_DECLARES ||
        outline_role(links->compiled, pair.compiled).kind != ROLE_DECLARES)
        return;
    enum evidence evidence = compare_names(links, pair, BY_SIMILAR_DECLARATION, BY_DECLARATION);

    // The variable that holds a whole module may be mapped to any name in its import.
    if (evidence != BY_SAME_NAME && is_import(&links->original, pair.declaration) &&
        !is_import(links->compiled, pair.variable))
        return;
    link_pair(links, pair, (struct word){0}, evidence);
    note_function(links, pair);
}

// Some maps have only a segment for each statement or line. Such code keeps its names.
static void link_along_line(struct links *links, int variable)
{
    const struct tokens *tokens = &links->original.tokens;
    const struct segment *segment = segment_of(links, variable);
    if (!segment || segment->source != links->source || links_claim(links, variable))
        return;
    struct pair pair = {.compiled = outline_declaration(links->compiled, variable)->token,
                        .variable = variable};
    int first = tokens_find(tokens, segment->original);
    for (int at = first; at < first + MOST_TOKENS_IN_LINE; at++) {
        if (token_at(tokens, at)->spot.line > segment->original.line)
            return;
        pair.written = at;
        pair.declaration = outline_role(&links->original, at).declaration;
        if (pair.declaration && !links->by_declaration[pair.declaration] &&
            word_equals(token_word(tokens, at), outline_name(links->compiled, variable))) {
            link_declarations(links, pair);
            return;
        }
    }
}

// Uses

// The string in `const variable = require('…')`, whatever is wrapped around that; or 0.
static int specifier_of(const struct outline *compiled, int variable)
{
    const struct tokens *tokens = &compiled->tokens;
    int name = outline_declaration(compiled, variable)->token;
    if (!token_is(tokens, name + 1, "="))
        return 0;
    for (int at = name + 2; at < name + MOST_TOKENS_BEFORE_SPECIFIER; at++) {
        if (token_at(tokens, at)->kind == TOKEN_STRING) {
            struct word callee = token_word(tokens, at - 2);
            bool loads = memmem(callee.start, callee.size, "require", strlen("require")) ||
                         memmem(callee.start, callee.size, "import", strlen("import"));
            return loads && token_is(tokens, at - 1, "(") ? at : 0;
        }
        if (token_at(tokens, at)->kind != TOKEN_WORD && !token_is_among(tokens, at, "( ."))
            return 0;
    }
    return 0;
}

// A bundler binds an import to the variable that another original declares. And the default import
// of a CommonJS module is the module itself.
static bool may_be_import(const struct links *links, struct word imported, int variable)
{
    return !imported.size || links_is_foreign(links, variable) ||
           (word_equals(imported, word_of("default")) && specifier_of(links->compiled, variable));
}

static void link_use(struct links *links, struct pair pair)
{
    const struct tokens *compiled = &links->compiled->tokens;
    const struct declaration *declared = outline_declaration(&links->original, pair.declaration);
    int written_end = pair.written, compiled_end = pair.compiled;
    struct word written = token_next_member(&links->original.tokens, &written_end),
                first = token_next_member(compiled, &compiled_end),
                second = token_next_member(compiled, &compiled_end);
    struct word member = declared->kind == DECLARED_BY_IMPORT ? declared->imported
                         : declared->is_exported ? outline_name(&links->original, pair.declaration)
                                                 : (struct word){0};
    if (member.size && word_equals(first, member) &&
        (!word_equals(written, member) || word_equals(second, member))) {
        link_pair(links, pair, member, BY_MEMBER_USE);
        return;
    }
    if (!word_equals(written, first) || links_claim(links, pair.variable))
        return;

    // Another name may be that of a temporary, or of whatever a minifier has put in its place.
    bool is_read = outline_role(links->compiled, pair.compiled).kind == ROLE_USES &&
                   !token_is(compiled, pair.compiled + 1, "=");
    bool is_renamed =
        declared->kind == DECLARED_BY_IMPORT
            ? outline_role(&links->original, pair.written).kind == ROLE_USES &&
                  may_be_import(links, member, pair.variable)
            : declared->kind == DECLARED_IMPLICITLY ||
                  compare_names(links, pair, BY_SIMILAR_USE, BY_DECLARATION) == BY_SIMILAR_USE;
    enum evidence evidence = compare_names(links, pair, BY_SIMILAR_USE, BY_SIMILAR_USE);
    if (evidence == BY_SAME_NAME || (is_read && is_renamed && pair.variable))
        link_pair(links, pair, (struct word){0}, evidence);
}

// Imports that the code never uses

// Whether the variable holds the module of that import. Its map says so, or else its specifier.
static bool holds_module(const struct links *links, int variable, const struct declaration *import)
{
    const struct tokens *tokens = &links->original.tokens;
    const struct segment *segment = segment_of(links, variable);
    if (segment) {
        int token = tokens_find(tokens, segment->original);
        return token >= import->statement && token <= import->specifier;
    }
    return word_equals(
        token_unquoted(&links->compiled->tokens, specifier_of(links->compiled, variable)),
        token_unquoted(tokens, import->specifier));
}

typedef ARRAY(int) index_list;

// The names of one statement are declared one after another, from `first` up to `end`.
static struct link find_module(const struct links *links, int first, int end,
                               const index_list *modules)
{
    for (int each = first; each < end; each++) {
        const struct link *link = links->by_declaration[each];
        if (link && link->member.size)
            return *link;
    }
    ARRAY_EACH (variable, modules)
        if (holds_module(links, *variable, outline_declaration(&links->original, first)))
            return (struct link){.variable = *variable,
                                 .root = outline_name(links->compiled, *variable)};
    return (struct link){0};
}

static void link_statement(struct links *links, int first, int end, const index_list *modules)
{
    struct link link = {0};
    for (int each = first; each < end; each++) {
        if (links->by_declaration[each])
            continue;
        link = link.variable ? link : find_module(links, first, end, modules);
        link.declaration = each;
        link.member = outline_declaration(&links->original, each)->imported;
        link.evidence = BY_IMPORT_STATEMENT;
        if (link.variable)
            add_link(links, link);
    }
}

static void link_unused_imports(struct links *links)
{
    index_list modules = {0};
    for (int variable = 1; (size_t)variable < links->compiled->declarations.count; variable++)
        if (specifier_of(links->compiled, variable) && !links_is_foreign(links, variable) &&
            modules.count < MOST_MODULES)
            ARRAY_PUSH(&modules, variable);
    const struct declaration *all = links->original.declarations.items;
    for (int first = 1, end, count = (int)links->original.declarations.count; first < count;
         first = end) {
        for (end = first + 1; end < count && all[end].statement == all[first].statement;)
            end++;
        if (all[first].kind == DECLARED_BY_IMPORT)
            link_statement(links, first, end, &modules);
    }
    free(modules.items);
}

static bool *find_captured(const struct outline *compiled)
{
    bool *is_captured = allocate(compiled->declarations.count * sizeof *is_captured);
    for (int at = 1; (size_t)at < compiled->tokens.list.count; at++) {
        struct token_role role = outline_role(compiled, at);
        int variable = role.kind == ROLE_USES ? outline_resolve(compiled, at) : 0;
        if (variable)
            is_captured[variable] |=
                outline_enclosing(compiled, role.scope, OF_ARROW) !=
                outline_enclosing(compiled, outline_declaration(compiled, variable)->scope,
                                  OF_ARROW);
    }
    return is_captured;
}

void links_find(struct links *links)
{
    size_t count = links->original.declarations.count, declared = 0, linked = 0, renamed = 0;
    links->by_declaration = allocate(count * sizeof(struct link *));
    links->stand_ins = allocate(count * sizeof(struct link *));
    links->is_captured = find_captured(links->compiled);
    each_pair(links, link_declarations);
    for (int variable = 1; (size_t)variable < links->compiled->declarations.count; variable++)
        link_along_line(links, variable);
    each_pair(links, link_use);
    link_unused_imports(links);
    for (size_t i = 1; i < count; i++) {
        declared += links->original.declarations.items[i].kind != DECLARED_IMPLICITLY;
        const struct link *link = links->by_declaration[i];
        linked += link != NULL;
        renamed += link && link->evidence == BY_DECLARATION;
    }
    links->is_precise = linked && 2 * linked >= declared;
    links->is_minified = LINKS_PER_NEW_NAME * renamed > linked;
}

void links_free(struct links *links)
{
    ARRAY_EACH (link, &links->all)
        free(*link);
    free(links->all.items);
    free(links->by_declaration);
    free(links->stand_ins);
    free(links->is_captured);
    hash_map_free(&links->by_variable);
    hash_map_free(&links->functions);
    outline_free(&links->original);
}
