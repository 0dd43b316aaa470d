#include "recorder/syscalls/kinds.h"
#include "replayer/redact/finding/finder.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <xxhash.h>

enum { CONTENTS_REMEMBERED = 1 << 15 }; // Content that has been forgotten is merely searched again.

struct secret_search {
    struct finder finder;
    uint64_t *contents_seen; // a cache of the hashes of large contents
};

// These are frequent, and bring in nothing but the kernel's own structs.
static bool may_bring_secrets(uint64_t kind)
{
    switch (kind - EVENT_SYSTEM_CALL) {
    case SYS_statx:
    case SYS_newfstatat:
    case SYS_fstat:
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
        return false;
    default:
        return true;
    }
}

// The path is a part of the hash, since the same bytes count for more in some files than in others.
static bool is_new_content(struct secret_search *search, const char *path, struct span content)
{
    if (content.size < BLOB_THRESHOLD)
        return true;
    uint64_t hash =
        XXH3_64bits(content.at, content.size) ^ (path ? XXH3_64bits(path, strlen(path)) : 0);
    uint64_t *place = &search->contents_seen[hash % CONTENTS_REMEMBERED];
    bool is_new = *place != hash;
    *place = hash;
    return is_new;
}

void secret_search_content(struct secret_search *search, const char *path, const uint8_t *data,
                           size_t size)
{
    struct span content = {(const char *)data, size};
    if (size > SHORTEST_SECRET && is_new_content(search, path, content))
        find_in_content(&search->finder, path, content);
}

void secret_search_event(void *search, const struct event *event)
{
    if (!may_bring_secrets(event->kind))
        return;
    struct decoder fields = event_fields(event);
    for (struct field field = decode_field(&fields); field.type != FIELD_END;
         field = decode_field(&fields))
        if (field.type == FIELD_BYTES)
            secret_search_content(search, NULL, field.data, field.size);
}

const secret_list *secret_search_found(const struct secret_search *search)
{
    return &search->finder.found;
}

struct secret secret_copy(const struct secret *secret)
{
    struct secret copy = *secret;
    copy.name = copy_text(secret->name);
    copy.value = copy_text(secret->value);
    copy.before = copy_text(secret->before);
    copy.after = copy_text(secret->after);
    copy.place = secret->place ? copy_text(secret->place) : NULL;
    copy.form = secret->form ? copy_text(secret->form) : NULL;
    return copy;
}

static void secret_free(struct secret *secret)
{
    free(secret->name);
    free(secret->value);
    free(secret->before);
    free(secret->after);
    free(secret->place);
    free(secret->form);
}

// A value may have been found under several names.
void secrets_drop_named(secret_list *secrets, const text_list *names)
{
    text_list values = {0};
    ARRAY_EACH (name, names)
        ARRAY_EACH (secret, secrets)
            if (strcmp(secret->name, *name) == 0)
                ARRAY_PUSH(&values, copy_text(secret->value));
    size_t kept = 0;
    ARRAY_EACH (secret, secrets) {
        bool excepted = false;
        ARRAY_EACH (value, &values)
            excepted |= strcmp(secret->value, *value) == 0;
        if (excepted)
            secret_free(secret);
        else
            secrets->items[kept++] = *secret;
    }
    secrets->count = kept;
    text_list_free(&values);
}

struct secret_search *secret_search_begin(const struct secret_options *options,
                                          const text_list *command)
{
    struct secret_search *search = allocate(sizeof *search);
    search->finder = (struct finder){.options = options};
    search->contents_seen = allocate(CONTENTS_REMEMBERED * sizeof *search->contents_seen);
    find_in_arguments(&search->finder, command);
    return search;
}

void secret_search_process(void *context, const struct process *process)
{
    struct secret_search *search = context;
    find_in_arguments(&search->finder, &process->argv);
    ARRAY_EACH (variable, &process->environment)
        find_in_variable(&search->finder, span_of(*variable));
}

void secret_search_file(void *search, const uint8_t *data, size_t size)
{
    secret_search_content(search, NULL, data, size);
}

bool secret_search_is_whole(const struct secret_search *search, const char *path,
                            struct error *error)
{
    return !search->finder.overflowed ||
           fail(error, "%s holds more than %dMB of secrets", path, MOST_SECRET_BYTES >> 20);
}

void secret_search_free(struct secret_search *search)
{
    finder_free(&search->finder);
    free(search->contents_seen);
    free(search);
}

bool secret_search_end(struct secret_search *search, const char *path, secret_list *secrets,
                       struct error *error)
{
    bool is_whole = secret_search_is_whole(search, path, error);
    *secrets = search->finder.found;
    search->finder.found = (secret_list){0};
    secrets_drop_named(secrets, &search->finder.options->except);
    secret_search_free(search);
    return is_whole;
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

// Sorts the texts and removes duplicates. It takes over `all`.
static text_list sorted_once(text_list all)
{
    text_list once = {0};
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, compare_texts);
    ARRAY_EACH (text, &all)
        if (text == all.items || strcmp(*text, text[-1]) != 0)
            ARRAY_PUSH(&once, copy_text(*text));
    text_list_free(&all);
    return once;
}

text_list secret_names(const secret_list *secrets)
{
    text_list all = {0};
    ARRAY_EACH (secret, secrets)
        ARRAY_PUSH(&all, copy_text(secret->name));
    return sorted_once(all);
}

static int compare_places(const void *left, const void *right)
{
    const struct secret_place *a = left, *b = right;
    return strcmp(a->place, b->place) ?: strcmp(a->name, b->name);
}

secret_place_list secret_places(const secret_list *secrets)
{
    secret_place_list all = {0}, once = {0};
    ARRAY_EACH (secret, secrets)
        ARRAY_PUSH(&all, (struct secret_place){.name = secret->name, .place = secret->place ?: ""});
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, compare_places);
    ARRAY_EACH (each, &all)
        if (each == all.items || compare_places(each, each - 1))
            ARRAY_PUSH(&once, *each);
    free(all.items);
    return once;
}

text_list secret_descriptions(const secret_list *secrets)
{
    secret_place_list places = secret_places(secrets);
    text_list lines = {0};
    struct buffer names = {0};
    ARRAY_EACH (each, &places) {
        buffer_append(&names, ", ", names.size ? 2 : 0);
        buffer_append(&names, each->name, strlen(each->name));
        if (each + 1 < places.items + places.count && !strcmp(each->place, each[1].place))
            continue;
        ARRAY_PUSH(&lines, format_text("%s in %s", names.data,
                                       *each->place ? each->place : "data that was read"));
        names.size = 0;
    }
    free(names.data);
    free(places.items);
    return lines;
}

static int compare_values(const void *left, const void *right)
{
    const struct secret *a = left, *b = right;
    return strcmp(a->value, b->value) ?: a->is_suspect - b->is_suspect;
}

secret_list secrets_of_class(const secret_list *secrets, bool are_suspects)
{
    secret_list all = {0}, chosen = {0};
    ARRAY_EACH (secret, secrets)
        ARRAY_PUSH(&all, *secret);
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, compare_values);
    const char *last_sure = "";
    ARRAY_EACH (secret, &all) {
        last_sure = secret->is_suspect ? last_sure : secret->value;
        if (are_suspects ? strcmp(secret->value, last_sure) != 0 : !secret->is_suspect)
            ARRAY_PUSH(&chosen, *secret);
    }
    free(all.items);
    return chosen;
}

void secret_list_free(secret_list *secrets)
{
    ARRAY_EACH (secret, secrets)
        secret_free(secret);
    free(secrets->items);
    *secrets = (secret_list){0};
}
