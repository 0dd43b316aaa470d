// Answers questions about an outline, which outline_reader.c makes.
#include "replayer/node/names/outline.h"

#include <stdlib.h>
#include <xxhash.h>

static uint64_t key_of(int scope, struct word name)
{
    return XXH3_64bits_withSeed(name.start, name.size, (uint64_t)scope);
}

static int find_in_scope(const struct outline *outline, int scope, struct word name)
{
    uint64_t key = key_of(scope, name);
    const size_t *found = hash_map_find(&outline->by_name, &key, sizeof key);
    return found ? (int)*found : 0;
}

int outline_declare(struct outline *outline, struct declaration declaration)
{
    struct word name = token_word(&outline->tokens, declaration.token);
    int known = find_in_scope(outline, declaration.scope, name);
    if (known)
        return known;
    uint64_t key = key_of(declaration.scope, name);
    hash_map_set(&outline->by_name, &key, sizeof key, outline->declarations.count);
    ARRAY_PUSH(&outline->declarations, declaration);
    return (int)outline->declarations.count - 1;
}

int outline_look_up(const struct outline *outline, int scope, struct word name)
{
    if (word_is_implicit(name))
        return find_in_scope(outline, outline_enclosing(outline, scope, OF_FUNCTION), name);
    for (; scope; scope = outline->scopes.items[scope].parent) {
        int found = find_in_scope(outline, scope, name);
        if (found)
            return found;
    }
    return 0;
}

int outline_resolve(const struct outline *outline, int token)
{
    struct token_role role = outline_role(outline, token);
    return role.kind == ROLE_USES
               ? outline_look_up(outline, role.scope, token_word(&outline->tokens, token))
               : role.declaration;
}

int outline_scope_at(const struct outline *outline, struct spot spot)
{
    return outline_role(outline, tokens_find(&outline->tokens, spot)).scope ?: TOP_SCOPE;
}

int outline_enclosing(const struct outline *outline, int scope, unsigned kind)
{
    while (scope > TOP_SCOPE && outline->scopes.items[scope].kind < kind)
        scope = outline->scopes.items[scope].parent;
    return scope;
}

// A scope comes after its parent in the list.
bool outline_encloses(const struct outline *outline, int outer, int inner)
{
    while (inner > outer)
        inner = outline->scopes.items[inner].parent;
    return inner == outer;
}

void outline_free(struct outline *outline)
{
    free(outline->tokens.list.items);
    free(outline->roles);
    free(outline->scopes.items);
    free(outline->declarations.items);
    hash_map_free(&outline->by_name);
    *outline = (struct outline){0};
}
