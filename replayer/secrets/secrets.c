#include "replayer/secrets/finder.h"
#include "replayer/secrets/scrubber.h"

#include <ctype.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { MOST_SECRET_BYTES = 1 << 20 };

// Below the first length any value is found all over the place, below the second one without both
// digits and symbols is, and below the third it may be a word.
enum { SHORTEST_UNIQUE = 6, SHORTEST_PLAIN = 8, LONGEST_WORD = 16 };

struct search {
    struct finder finder;
    struct reader *reader;
    ARRAY(bool) blobs_seen;
    struct buffer content;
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

static void search_bytes(struct finder *finder, const uint8_t *data, size_t size)
{
    struct span content = {(const char *)data, size};
    find_in_settings(finder, content);
    find_by_shape(finder, content);
}

static bool search_blob(struct search *search, int64_t id, struct error *error)
{
    if (id < 1 || (uint64_t)id > reader_file_size(search->reader))
        return fail_damaged(error, reader_path(search->reader), "blobs");
    while (search->blobs_seen.count <= (size_t)id)
        ARRAY_PUSH(&search->blobs_seen, false);
    if (search->blobs_seen.items[id])
        return true;
    search->blobs_seen.items[id] = true;
    if (!reader_load_blob(search->reader, id, &search->content, error))
        return false;
    search_bytes(&search->finder, search->content.data, search->content.size);
    return true;
}

static bool search_events(void *context, const uint8_t *data, size_t size, struct error *error)
{
    struct search *search = context;
    struct decoder decoder = {data, data + size};
    while (decoder.at < decoder.end && !decoder.failed) {
        decode_varint(&decoder); // its sequence
        decode_varint(&decoder); // its kind
        for (struct field field; (field = decode_field(&decoder)).type != FIELD_END;) {
            if (field.type == FIELD_BYTES)
                search_bytes(&search->finder, field.data, field.size);
            if (field.type == FIELD_BLOB && !search_blob(search, field.integer, error))
                return false;
        }
    }
    return true;
}

static bool search_file(void *search, enum table_id table, const void *row, struct error *error)
{
    (void)table;
    return search_blob(search, ((const struct file_row *)row)->blob, error);
}

static bool search_reads(struct search *search, struct error *error)
{
    ARRAY_EACH (process, &reader_run(search->reader)->processes)
        for (int thread = 0; thread < process->threads; thread++)
            if (!reader_read_stream(search->reader, process->id, thread, search_events, search,
                                    error))
                return false;
    return reader_read_files(search->reader, search_file, search, error);
}

static void secret_free(struct secret *secret)
{
    free(secret->name);
    free(secret->value);
    free(secret->before);
    free(secret->after);
}

// A value may have been found under several names.
static void drop_exceptions(secret_list *secrets, const text_list *names)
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

bool secrets_find(struct reader *reader, const struct secret_wishes *wishes, secret_list *secrets,
                  struct error *error)
{
    *secrets = (secret_list){0};
    struct search search = {{wishes, secrets}, reader};
    const struct run *run = reader_run(reader);
    find_in_arguments(&search.finder, &run->command);
    ARRAY_EACH (process, &run->processes) {
        find_in_arguments(&search.finder, &process->argv);
        ARRAY_EACH (variable, &process->environment)
            find_in_assignment(&search.finder, *variable);
    }
    bool searched = wishes->skips_reads || search_reads(&search, error);
    drop_exceptions(secrets, &wishes->except);
    tdestroy(search.finder.seen, leave_be);
    free(search.blobs_seen.items);
    free(search.content.data);
    return searched &&
           (!search.finder.overflowed || fail(error, "%s holds more than %dMB of secrets",
                                              reader_path(reader), MOST_SECRET_BYTES >> 20));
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
