#include "replayer/node/names/viewpoint.h"

#include "base/text.h"

#include <stdlib.h>

#define NOT_KEPT "no inner function uses it, so V8 has not kept it"

struct names {
    struct code *code;
    json_t *text;
    struct outline compiled;
    struct links **by_source; // each is made when it is first needed
    size_t source_count;
};

struct names *names_open(struct code *code, json_t *text, struct spot start)
{
    size_t size = json_string_length(text);
    if (size > LARGEST_NAMED_TEXT)
        return NULL;
    struct names *names = allocate(sizeof *names);
    *names = (struct names){
        .code = code,
        .text = json_incref(text),
        .compiled = outline_read(json_string_value(text), size, start),
        .by_source = allocate((code->originals.count + 1) * sizeof(struct links *)),
        .source_count = code->originals.count,
    };
    return names;
}

void names_close(struct names *names)
{
    if (!names)
        return;
    for (size_t i = 0; i < names->source_count; i++) {
        if (names->by_source[i])
            links_free(names->by_source[i]);
        free(names->by_source[i]);
    }
    free(names->by_source);
    outline_free(&names->compiled);
    json_decref(names->text);
    free(names);
}

static const struct links *links_of(struct names *names, int source)
{
    const json_t *text = names->code->originals.items[source].content;
    if (names->by_source[source] || !text || json_string_length(text) > LARGEST_NAMED_TEXT)
        return names->by_source[source];
    struct links *links = allocate(sizeof *links);
    *links = (struct links){
        .compiled = &names->compiled,
        .segments = code_segments(names->code),
        .source = source,
        .original =
            outline_read(json_string_value(text), json_string_length(text), (struct spot){0}),
    };
    links_find(links);
    names->by_source[source] = links;
    return links;
}

// Viewpoints

// A spot that the map leaves out, such as a function's end, goes by the nearest in its function.
static const struct segment *segment_near(const struct names *names, struct spot spot)
{
    const struct outline *compiled = &names->compiled;
    const segment_list *segments = code_segments(names->code);
    const struct segment *segment = mappings_find(segments, spot);
    int token = tokens_find(&compiled->tokens, spot);
    const struct outline_scope *function =
        &compiled->scopes
             .items[outline_enclosing(compiled, outline_scope_at(compiled, spot), OF_ARROW)];
    for (int at = token; !segment && at >= function->first; at--)
        segment = mappings_find(segments, token_at(&compiled->tokens, at)->spot);
    for (int at = token; !segment && at <= function->last; at++)
        segment = mappings_find(segments, token_at(&compiled->tokens, at)->spot);
    return segment;
}

// A map may put a spot just outside its function, where the parameters would be unknown.
static int keep_inside_function(struct viewpoint viewpoint)
{
    const struct links *links = viewpoint.links;
    for (int scope = viewpoint.compiled_scope; scope > TOP_SCOPE;
         scope = links->compiled->scopes.items[scope].parent) {
        const size_t *function = hash_map_find(&links->functions, &scope, sizeof scope);
        if (!function)
            continue;
        if (outline_encloses(&links->original, viewpoint.original_scope, (int)*function))
            return (int)*function;
        break;
    }
    return viewpoint.original_scope;
}

struct viewpoint viewpoint_at(struct names *names, struct spot spot)
{
    const struct segment *segment = names ? segment_near(names, spot) : NULL;
    const struct links *links = segment ? links_of(names, segment->source) : NULL;
    if (!links)
        return (struct viewpoint){0};
    struct viewpoint viewpoint = {
        .links = links,
        .compiled_scope = outline_scope_at(links->compiled, spot),
        .original_scope = outline_scope_at(&links->original, segment->original),
    };
    viewpoint.original_scope = keep_inside_function(viewpoint);
    return viewpoint;
}

// From written names to variables

static int function_of(const struct outline *outline, int variable, unsigned kind)
{
    return outline_enclosing(outline, outline_declaration(outline, variable)->scope, kind);
}

// V8 is sure to keep an outer variable only if some inner function uses it.
static bool is_kept(struct viewpoint viewpoint, int variable)
{
    const struct outline *compiled = viewpoint.links->compiled;
    int function = function_of(compiled, variable, OF_ARROW);
    if (!variable || function == outline_enclosing(compiled, viewpoint.compiled_scope, OF_ARROW))
        return true;
    struct word name = outline_name(compiled, variable);
    for (int at = 1; (size_t)at < compiled->tokens.list.count; at++) {
        struct token_role role = outline_role(compiled, at);
        if (role.kind == ROLE_USES &&
            (token_is(&compiled->tokens, at, "eval") ||
             (word_equals(token_word(&compiled->tokens, at), name) &&
              outline_enclosing(compiled, role.scope, OF_ARROW) != function)))
            return true;
    }
    return false;
}

static const struct link *visible_link(struct viewpoint viewpoint, int declaration)
{
    const struct link *link = viewpoint.links->by_declaration[declaration];
    while (link && link->variable != outline_look_up(viewpoint.links->compiled,
                                                     viewpoint.compiled_scope, link->root))
        link = link->next_of_declaration;
    return link;
}

// Gives the link that takes the place of an export's own variable here, or NULL.
static const struct link *stand_in_of(struct viewpoint viewpoint, int declaration)
{
    const struct links *links = viewpoint.links;
    const struct link *link = links->stand_ins[declaration];
    if (!link ||
        link->variable != outline_look_up(links->compiled, viewpoint.compiled_scope, link->root))
        return NULL;
    int owner =
        function_of(links->compiled, links->by_declaration[declaration]->variable, OF_ARROW);
    return owner == outline_enclosing(links->compiled, viewpoint.compiled_scope, OF_ARROW) ? NULL
                                                                                           : link;
}

// A compiler may turn the variables of several blocks into `var`s of one function. Those of a block
// that is not running are left out, and so is one that another of them shadows.
static bool is_in_view(struct viewpoint viewpoint, const struct link *link)
{
    const struct links *links = viewpoint.links;
    const struct declaration *written = outline_declaration(&links->original, link->declaration),
                             *compiled = outline_declaration(links->compiled, link->variable);
    int meant = outline_look_up(&links->original, viewpoint.original_scope,
                                outline_name(&links->original, link->declaration));
    if (meant == link->declaration)
        return true;
    if (written->kind == DECLARED_IMPLICITLY)
        return false;
    const struct link *rival = meant ? visible_link(viewpoint, meant) : NULL;
    if (rival && outline_declaration(links->compiled, rival->variable)->scope == compiled->scope)
        return false;
    bool has_moved =
        compiled->kind == DECLARED_BY_VAR ? written->kind != DECLARED_BY_VAR : links->is_minified;
    return !has_moved ||
           outline_encloses(&links->original, written->scope, viewpoint.original_scope);
}

// Whether the compiler has made this function of a part of the original's, such as an arrow, a
// loop's body or an async function's. Some variable of the original is then outside it.
static bool is_in_made_up_function(struct viewpoint viewpoint)
{
    const struct links *links = viewpoint.links;
    int compiled = outline_enclosing(links->compiled, viewpoint.compiled_scope, OF_FUNCTION),
        written = outline_enclosing(&links->original, viewpoint.original_scope, OF_FUNCTION);
    ARRAY_EACH (each, &links->all) {
        const struct link *link = *each;
        int owner = function_of(links->compiled, link->variable, OF_FUNCTION);
        if (link->variable && owner != compiled && link_holds(links, link) &&
            function_of(&links->original, link->declaration, OF_FUNCTION) == written &&
            outline_encloses(links->compiled, owner, compiled))
            return true;
    }
    return false;
}

// A copy such as `_this` is needed only in the functions that the compiler has made up. Without
// one, such a function is known to have the right value only if it uses it.
static struct meaning look_up_implicit(struct viewpoint viewpoint, int declaration,
                                       struct word name)
{
    const struct outline *compiled = viewpoint.links->compiled;
    const struct link *link = visible_link(viewpoint, declaration);
    bool has_own = link && function_of(compiled, link->variable, OF_FUNCTION) ==
                               outline_enclosing(compiled, viewpoint.compiled_scope, OF_FUNCTION);
    if (link)
        return (struct meaning){.link = has_own ? NULL : link};
    bool is_lost = !outline_look_up(compiled, viewpoint.compiled_scope, name) &&
                   is_in_made_up_function(viewpoint);
    return (struct meaning){
        .why_missing = is_lost ? "the compiler has moved this code into another function" : NULL};
}

static bool is_taken(const struct links *links, int variable)
{
    return links_claim(links, variable) || links_is_foreign(links, variable) ||
           (variable && links->is_minified);
}

static bool is_declared_anywhere(const struct outline *outline, struct word name)
{
    for (int each = 1; (size_t)each < outline->declarations.count; each++)
        if (word_equals(outline_name(outline, each), name))
            return true;
    return false;
}

// A name that the original never declares may be a compiled one. Any other is out of its scope, and
// must not find a namesake.
static struct meaning look_up_undeclared(struct viewpoint viewpoint, struct word name)
{
    const struct links *links = viewpoint.links;
    int namesake = outline_look_up(links->compiled, viewpoint.compiled_scope, name);
    if (!is_taken(links, namesake) || !is_declared_anywhere(&links->original, name))
        return (struct meaning){0};
    for (const struct link *link = links_of_variable(links, namesake); link;
         link = link->next_of_variable)
        if (link->evidence == BY_SAME_NAME && is_in_view(viewpoint, link))
            return (struct meaning){0};
    return (struct meaning){.why_missing = "it is declared in another scope"};
}

// The name has no link that is of use here. A variable of that name may still be the right one.
static struct meaning look_up_unlinked(struct viewpoint viewpoint, int declaration,
                                       struct word name)
{
    const struct links *links = viewpoint.links;
    const struct link *hidden = links->by_declaration[declaration];
    int namesake = outline_look_up(links->compiled, viewpoint.compiled_scope, name);
    if (hidden && (is_taken(links, namesake) || !word_equals(hidden->root, name)))
        return (struct meaning){.why_missing = "the compiled code cannot see its variable"};
    if (is_taken(links, namesake) || (!namesake && !hidden && links->is_precise))
        return (struct meaning){.why_missing = "the compiler has left no variable for it"};
    return (struct meaning){0};
}

struct meaning viewpoint_look_up(struct viewpoint viewpoint, struct word name)
{
    const struct links *links = viewpoint.links;
    int declaration = outline_look_up(&links->original, viewpoint.original_scope, name);
    if (word_is_implicit(name))
        return look_up_implicit(viewpoint, declaration, name);
    if (!declaration)
        return look_up_undeclared(viewpoint, name);
    const struct link *link = stand_in_of(viewpoint, declaration);
    if (link)
        return (struct meaning){.link = link, .why_missing = NOT_KEPT};
    link = visible_link(viewpoint, declaration);
    if (!link)
        return look_up_unlinked(viewpoint, declaration, name);
    if (!link->member.size && word_equals(link->root, name))
        return (struct meaning){0};
    if (is_kept(viewpoint, link->variable))
        return (struct meaning){.link = link};
    return (struct meaning){
        .link = link,
        .why_missing =
            link->member.size ? "no function uses its module, so V8 has not kept it" : NOT_KEPT};
}

// From variables to written names

bool viewpoint_is_renamed(struct viewpoint viewpoint, struct word variable)
{
    const struct links *links = viewpoint.links;
    int found = outline_look_up(links->compiled, viewpoint.compiled_scope, variable);
    return links_claim(links, found) && links_of_variable(links, found)->evidence != BY_SAME_NAME;
}

bool names_is_renamed(struct names *names, struct spot spot, const char *variable)
{
    struct viewpoint viewpoint = viewpoint_at(names, spot);
    return viewpoint.links && viewpoint_is_renamed(viewpoint, word_of(variable));
}

static void add_name(written_name_list *list, struct word name, struct word variable,
                     struct word member)
{
    ARRAY_PUSH(list, (struct written_name){.name = word_copy(name),
                                           .variable = word_copy(variable),
                                           .member = member.size ? word_copy(member) : NULL});
}

// Passes over variables of that name in the scopes that end before `scope_end`.
static int find_variable(struct viewpoint viewpoint, struct spot scope_end, struct word name)
{
    const struct outline *compiled = viewpoint.links->compiled;
    scope_end.column--;
    int last = tokens_find(&compiled->tokens, scope_end);
    int variable = outline_look_up(compiled, viewpoint.compiled_scope, name);
    while (variable) {
        const struct outline_scope *scope =
            &compiled->scopes.items[outline_declaration(compiled, variable)->scope];
        int outer = scope->last < last ? outline_look_up(compiled, scope->parent, name) : 0;
        if (!outer)
            break;
        variable = outer;
    }
    return variable;
}

// Without a precise map, only a leading underscore gives a compiler's own variable away.
static bool is_compilers(struct viewpoint viewpoint, int variable, struct word name)
{
    const struct links *links = viewpoint.links;
    if (!variable)
        return false;
    if (links_is_foreign(links, variable) || links->is_minified)
        return true;
    if (outline_look_up(&links->original, viewpoint.original_scope, name))
        return false;
    return links->is_precise || *name.start == '_';
}

written_name_list names_of_variable(struct names *names, struct spot spot, struct spot scope_end,
                                    const char *variable)
{
    written_name_list list = {0};
    struct word name = word_of(variable);
    struct viewpoint viewpoint = viewpoint_at(names, spot);
    const struct links *links = viewpoint.links;
    if (!links || word_is_implicit(name)) {
        struct meaning meaning = links ? viewpoint_look_up(viewpoint, name) : (struct meaning){0};
        if (!meaning.link && !meaning.why_missing)
            add_name(&list, name, name, (struct word){0});
        return list;
    }
    int found = find_variable(viewpoint, scope_end, name);
    bool is_linked = false;
    for (const struct link *link = links_of_variable(links, found); link;
         link = link->next_of_variable) {
        bool applies = link_holds(links, link) || link == stand_in_of(viewpoint, link->declaration);
        if (!applies || !word_equals(link->root, name))
            continue;
        is_linked = true;
        if (is_in_view(viewpoint, link))
            add_name(&list, outline_name(&links->original, link->declaration), name, link->member);
    }
    if (!is_linked && !is_compilers(viewpoint, found, name))
        add_name(&list, name, name, (struct word){0});
    return list;
}

// What a function uses

struct survey {
    struct names *names;
    struct spot spot;
    int scope, function;
    struct hash_map seen; // of each variable, alone or with a property
    written_name_list used;
};

static bool is_first_sight(struct survey *survey, struct word variable, struct word member)
{
    char *key = format_text("%.*s.%.*s", (int)variable.size, variable.start, (int)member.size,
                            member.size ? member.start : "");
    bool is_first = !hash_map_find(&survey->seen, key, strlen(key));
    hash_map_set(&survey->seen, key, strlen(key), 0);
    free(key);
    return is_first;
}

static bool has_name(const written_name_list *list, const char *name)
{
    ARRAY_EACH (each, list)
        if (text_is(each->name, name))
            return true;
    return false;
}

static void survey_use(struct survey *survey, int at)
{
    const struct outline *compiled = &survey->names->compiled;
    struct word name = token_word(&compiled->tokens, at);
    int variable = outline_resolve(compiled, at);
    struct word member = token_next_member(&compiled->tokens, &at);
    if (variable != outline_look_up(compiled, survey->scope, name) ||
        !is_first_sight(survey, name, member))
        return;
    bool is_outer = variable && !outline_encloses(compiled, survey->function,
                                                  outline_declaration(compiled, variable)->scope);
    char *text = word_copy(name);
    written_name_list list = names_of_variable(survey->names, survey->spot, survey->spot, text);
    ARRAY_EACH (each, &list)
        if ((each->member ? word_equals(word_of(each->member), member) : is_outer) &&
            !has_name(&survey->used, each->name))
            add_name(&survey->used, word_of(each->name), name, word_of(each->member ?: ""));
    written_name_list_free(&list);
    free(text);
}

written_name_list names_used_at(struct names *names, struct spot spot)
{
    if (!names)
        return (written_name_list){0};
    const struct outline *compiled = &names->compiled;
    struct survey survey = {
        .names = names, .spot = spot, .scope = outline_scope_at(compiled, spot)};
    survey.function = outline_enclosing(compiled, survey.scope, OF_ARROW);
    const struct outline_scope *function = &compiled->scopes.items[survey.function];
    for (int at = function->first; at <= function->last && survey.used.count < MOST_USED_NAMES;
         at++)
        if (outline_role(compiled, at).kind == ROLE_USES)
            survey_use(&survey, at);
    hash_map_free(&survey.seen);
    return survey.used;
}

void written_name_list_free(written_name_list *list)
{
    ARRAY_EACH (each, list) {
        free(each->name);
        free(each->variable);
        free(each->member);
    }
    ARRAY_FREE(list);
}
