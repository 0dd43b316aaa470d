// Rewrites what a user has typed, so that it means the same in the compiled code.
#include "replayer/node/names/viewpoint.h"

#include "replayer/node/names/extents.h"
#include "replayer/target/values.h"

#include <stdlib.h>

struct rewriting {
    struct outline typed;
    struct meaning *meanings; // for each token
    struct hash_map roots;    // the names of the compiled variables that are needed
    bool is_path, is_mapped;
    struct buffer out;
};

// Takes `text`.
static void append(struct rewriting *rewriting, char *text)
{
    buffer_append(&rewriting->out, text, strlen(text));
    free(text);
}

static char *explain(struct word name, const char *why)
{
    return format_text("%.*s is not available here: %s", (int)name.size, name.start, why);
}

static char *throwing(struct word name, const char *why)
{
    char *message = explain(name, why);
    char *code = format_text("(() => { throw new ReferenceError(\"%s\") })()", message);
    free(message);
    return code;
}

static char *code_of_member(const struct rewriting *rewriting, int at, const struct link *link)
{
    const struct tokens *tokens = &rewriting->typed.tokens;
    char *root = word_copy(link->root), *member = word_copy(link->member);
    char *path =
        format_text(value_name_is_identifier(member) ? "%s.%s" : "%s[\"%s\"]", root, member);
    char *missing = throwing(token_word(tokens, at), "the compiler has left it out of its import");
    // An imported function is called without its module as `this`.
    char *code = rewriting->is_path ? copy_text(path)
                 : link->evidence == BY_IMPORT_STATEMENT
                     ? format_text("(\"%s\" in Object(%s) ? %s : %s)", member, root, path, missing)
                     : format_text(token_is(tokens, at + 1, "(") ? "(0, %s)" : "%s", path);
    free(missing);
    free(path);
    free(member);
    free(root);
    return code;
}

static char *code_of_link(const struct rewriting *rewriting, int at, struct meaning meaning)
{
    struct word root = meaning.link->root;
    char *code =
        meaning.link->member.size ? code_of_member(rewriting, at, meaning.link) : word_copy(root);
    if (!meaning.why_missing || rewriting->is_path)
        return code;
    char *missing = throwing(token_word(&rewriting->typed.tokens, at), meaning.why_missing);
    char *checked = format_text("((() => { try { %.*s } catch { %s } })(), %s)", (int)root.size,
                                root.start, missing, code);
    free(missing);
    free(code);
    return checked;
}

// Whether the token is a variable that the typed text does not declare itself.
static bool is_free(const struct outline *typed, int at)
{
    const struct declaration *declaration = outline_declaration(typed, outline_resolve(typed, at));
    return outline_role(typed, at).kind == ROLE_USES &&
           (!declaration->token ||
            (declaration->kind == DECLARED_IMPLICITLY && declaration->scope == TOP_SCOPE));
}

// Gives NULL if the token stays as it is.
static char *replacement(const struct rewriting *rewriting, int at)
{
    struct meaning meaning = rewriting->meanings[at];
    struct word name = token_word(&rewriting->typed.tokens, at);
    if (meaning.link)
        return code_of_link(rewriting, at, meaning);
    if (meaning.why_missing)
        return throwing(name, meaning.why_missing);

    // In `items.map(t => t * rate)`, the parameter must not hide the `t` that `rate` has become.
    bool would_hide = outline_resolve(&rewriting->typed, at) &&
                      hash_map_find(&rewriting->roots, name.start, name.size);
    return would_hide ? format_text("%.*s$typed", (int)name.size, name.start) : NULL;
}

static bool find_meanings(struct rewriting *rewriting, struct viewpoint viewpoint,
                          struct error *error)
{
    const struct outline *typed = &rewriting->typed;
    for (int at = 1; (size_t)at < typed->tokens.list.count; at++) {
        struct word name = token_word(&typed->tokens, at);
        if (!is_free(typed, at) || (rewriting->is_mapped && viewpoint_is_renamed(viewpoint, name)))
            continue;
        struct meaning meaning = viewpoint_look_up(viewpoint, name);
        rewriting->meanings[at] = meaning;
        if (meaning.link)
            hash_map_set(&rewriting->roots, meaning.link->root.start, meaning.link->root.size, 0);
        if (meaning.why_missing && !meaning.link && rewriting->is_path) {
            char *message = explain(name, meaning.why_missing);
            fail_as(error, ERROR_INVALID, "%s", message);
            free(message);
            return false;
        }
    }
    return true;
}

static void write_out(struct rewriting *rewriting)
{
    const struct tokens *tokens = &rewriting->typed.tokens;
    const char *copied = tokens->text;
    for (int at = 1; (size_t)at < tokens->list.count; at++) {
        char *code = replacement(rewriting, at);
        if (!code)
            continue;
        struct word name = token_word(tokens, at);
        buffer_append(&rewriting->out, copied, (size_t)(name.start - copied));
        if (outline_role(&rewriting->typed, at).is_shorthand)
            append(rewriting, format_text("%.*s: ", (int)name.size, name.start));
        else if (*code == '(' && token_follows_statement(tokens, at))
            append(rewriting, copy_text(";")); // or it would call the line before
        append(rewriting, code);
        copied = name.start + name.size;
    }
    append(rewriting, copy_text(copied));
}

// `error` is NULL unless a path is wanted.
static char *rewrite(struct viewpoint viewpoint, const char *written, bool is_mapped,
                     struct error *error)
{
    if (!viewpoint.links || !*written || strlen(written) > LARGEST_NAMED_TEXT)
        return copy_text(written);
    struct rewriting rewriting = {.typed = outline_read(written, strlen(written), (struct spot){0}),
                                  .is_path = error,
                                  .is_mapped = is_mapped};
    rewriting.meanings = allocate(rewriting.typed.tokens.list.count * sizeof(struct meaning));
    if (find_meanings(&rewriting, viewpoint, error))
        write_out(&rewriting);
    hash_map_free(&rewriting.roots);
    free(rewriting.meanings);
    outline_free(&rewriting.typed);
    return (char *)rewriting.out.data;
}

char *names_compile(struct names *names, struct spot spot, const char *written, bool is_mapped)
{
    return rewrite(viewpoint_at(names, spot), written, is_mapped, NULL);
}

char *names_compile_path(struct names *names, struct spot spot, const char *written,
                         struct error *error)
{
    return rewrite(viewpoint_at(names, spot), written, false, error);
}
