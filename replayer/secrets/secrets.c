#include "recorder/boundary/kinds.h"
#include "replayer/secrets/contents.h"
#include "replayer/secrets/finder.h"
#include "replayer/secrets/scrubber.h"

#include <ctype.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <xxhash.h>

enum { MOST_SECRET_BYTES = 1 << 20 };

enum { CONTENTS_REMEMBERED = 1 << 15 }; // one that is forgotten is only searched again

// Below the first length any value is found all over the place, below the second one without both
// digits and symbols is, and below the third it may be a word.
enum { SHORTEST_UNIQUE = 6, SHORTEST_PLAIN = 8, LONGEST_WORD = 16 };

struct secret_search {
    struct finder finder;
    void **contents_seen; // hashes of large fields that are not yet blobs, each in one fixed place
    secret_list found;
};

static int compare_hashes(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

static void leave_be(void *hash)
{
    (void)hash;
}

static char *text_of(struct span span)
{
    return format_text("%.*s", (int)span.size, span.size ? span.at : "");
}

// Such as "postgres", "changeme", "test-secret" or "12345678".
static bool could_be_everyday(struct span value)
{
    bool letters = false, digits = false, symbols = false;
    for (size_t i = 0; i < value.size; i++) {
        letters |= isalpha((uint8_t)value.at[i]) != 0;
        digits |= isdigit((uint8_t)value.at[i]) != 0;
        symbols |= !isalnum((uint8_t)value.at[i]) && !strchr("-_. ", value.at[i]);
    }
    if (value.size < SHORTEST_PLAIN)
        return value.size < SHORTEST_UNIQUE || !(letters && digits && symbols);
    return value.size < LONGEST_WORD && !(letters && (digits || symbols));
}

static void *key_of(struct span value)
{
    return (void *)(uintptr_t)XXH3_64bits(value.at, value.size);
}

bool finder_knows(const struct finder *finder, struct span value)
{
    return tfind(key_of(value), &finder->seen, compare_hashes);
}

static void add_once(struct finder *finder, struct span name, struct span before, struct span value,
                     struct span after)
{
    const struct span parts[] = {name, before, value, after};
    uint64_t hash = 0;
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        hash = XXH3_64bits_withSeed(parts[i].at, parts[i].size, hash);
        size += parts[i].size;
    }
    void *key = (void *)(uintptr_t)hash;
    if (tfind(key, &finder->seen, compare_hashes) ||
        (finder->overflowed |= (finder->bytes += size) > MOST_SECRET_BYTES))
        return;
    tsearch(key, &finder->seen, compare_hashes);
    tsearch(key_of(value), &finder->seen, compare_hashes);
    ARRAY_PUSH(finder->found,
               (struct secret){text_of(name), text_of(value), text_of(before), text_of(after)});
}

// The lines of a long value are secrets too, since they get separated.
void finder_add(struct finder *finder, struct span name, struct span before, struct span value,
                struct span after)
{
    static const struct span none = {""};
    if (!value.size || is_stand_in(value.at, value.size))
        return;
    bool everyday = could_be_everyday(value);
    add_once(finder, name, everyday ? before : none, value, everyday ? after : none);
    const char *end = value.at + value.size;
    for (const char *line = value.at, *stop; line < end; line = stop + 1) {
        stop = memchr(line, '\n', (size_t)(end - line)) ?: end;
        struct span part = span_between(line, stop);
        if (part.size >= LONGEST_WORD && !memchr(line, ' ', part.size))
            add_once(finder, name, none, part, none);
    }
}

// A program's arguments are stored one by one, and passed on with these between them.
void finder_add_argument(struct finder *finder, struct span option, struct span value)
{
    static const char *const separators[] = {" ", "\",\""};
    size_t first = finder->found->count;
    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        char *before = format_text("%.*s%s", (int)option.size, option.at, separators[i]);
        finder_add(finder, option, span_of(before), value, span_of(""));
        free(before);
    }
    if (first < finder->found->count && could_be_everyday(value))
        finder->found->items[first].is_argument = true;
}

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

static bool is_new_content(struct secret_search *search, struct span content)
{
    if (content.size < BLOB_THRESHOLD)
        return true;
    void *key = key_of(content);
    void **place = &search->contents_seen[(uintptr_t)key % CONTENTS_REMEMBERED];
    bool is_new = *place != key;
    *place = key;
    return is_new;
}

void secret_search_content(struct secret_search *search, const char *path, const uint8_t *data,
                           size_t size)
{
    (void)path;
    struct span content = {(const char *)data, size};
    if (!is_new_content(search, content))
        return;
    find_in_settings(&search->finder, content);
    find_by_shape(&search->finder, content);
}

void secret_search_event(void *search, const struct event *event)
{
    struct decoder fields = event_fields(event);
    for (struct field field;
         may_bring_secrets(event->kind) && (field = decode_field(&fields)).type != FIELD_END;)
        if (field.type == FIELD_BYTES)
            secret_search_content(search, NULL, field.data, field.size);
}

static void search_content(void *search, struct content content)
{
    secret_search_content(search, content.path, content.data, content.size);
}

const secret_list *secret_search_found(const struct secret_search *search)
{
    return &search->found;
}

struct secret secret_copy(const struct secret *secret)
{
    struct secret copy = *secret;
    copy.name = copy_text(secret->name);
    copy.value = copy_text(secret->value);
    copy.before = copy_text(secret->before);
    copy.after = copy_text(secret->after);
    copy.place = secret->place ? copy_text(secret->place) : NULL;
    return copy;
}

static void secret_free(struct secret *secret)
{
    free(secret->name);
    free(secret->value);
    free(secret->before);
    free(secret->after);
    free(secret->place);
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

struct secret_search *secret_search_begin(const struct secret_wishes *wishes,
                                          const text_list *command)
{
    struct secret_search *search = allocate(sizeof *search);
    search->finder = (struct finder){wishes, &search->found};
    search->contents_seen = allocate(CONTENTS_REMEMBERED * sizeof *search->contents_seen);
    find_in_arguments(&search->finder, command);
    return search;
}

void secret_search_process(void *context, const struct process *process)
{
    struct secret_search *search = context;
    find_in_arguments(&search->finder, &process->argv);
    ARRAY_EACH (variable, &process->environment)
        find_in_assignment(&search->finder, *variable);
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
    secret_list_free(&search->found);
    tdestroy(search->finder.seen, leave_be);
    free(search);
}

bool secret_search_end(struct secret_search *search, const char *path, secret_list *secrets,
                       struct error *error)
{
    bool is_whole = secret_search_is_whole(search, path, error);
    *secrets = search->found;
    search->found = (secret_list){0};
    secrets_drop_named(secrets, &search->finder.wishes->except);
    secret_search_free(search);
    return is_whole;
}

bool secrets_find(struct reader *reader, const struct secret_wishes *wishes, secret_list *secrets,
                  struct error *error)
{
    struct secret_search *search = secret_search_begin(wishes, &reader_run(reader)->command);
    ARRAY_EACH (process, &reader_run(reader)->processes)
        secret_search_process(search, process);
    bool searched =
        wishes->skips_reads ||
        contents_read(reader, (struct content_taker){.take = search_content, .context = search},
                      wishes->deadline_ms, error);
    return secret_search_end(search, reader_path(reader), secrets, error) && searched;
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

text_list secret_names(const secret_list *secrets)
{
    text_list all = {0}, names = {0};
    ARRAY_EACH (secret, secrets)
        ARRAY_PUSH(&all, secret->name);
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, compare_texts);
    ARRAY_EACH (name, &all)
        if (name == all.items || strcmp(*name, name[-1]) != 0)
            ARRAY_PUSH(&names, copy_text(*name));
    free(all.items);
    return names;
}

void secret_list_free(secret_list *secrets)
{
    ARRAY_EACH (secret, secrets)
        secret_free(secret);
    free(secrets->items);
    *secrets = (secret_list){0};
}
