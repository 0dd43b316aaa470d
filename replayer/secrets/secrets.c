#include "recorder/boundary/kinds.h"
#include "replayer/secrets/finder.h"
#include "replayer/secrets/scrubber.h"
#include "store/clock.h"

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
    struct reader *reader;
    ARRAY(bool) blobs_seen;
    void **contents_seen; // hashes of large fields that are not yet blobs, each in one fixed place
    struct buffer content;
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

static void search_bytes(struct finder *finder, const uint8_t *data, size_t size)
{
    struct span content = {(const char *)data, size};
    find_in_settings(finder, content);
    find_by_shape(finder, content);
}

static bool has_time(const struct secret_search *search, struct error *error)
{
    int64_t deadline_ms = search->finder.wishes->deadline_ms;
    return !deadline_ms || steady_ms() < deadline_ms ||
           fail(error, "that would keep the job waiting, so it is left to `info` and `redact`");
}

static bool search_blob(struct secret_search *search, int64_t id, struct error *error)
{
    if (id < 1 || (uint64_t)id > reader_file_size(search->reader))
        return fail_damaged(error, reader_path(search->reader), "blobs");
    while (search->blobs_seen.count <= (size_t)id)
        ARRAY_PUSH(&search->blobs_seen, false);
    if (search->blobs_seen.items[id])
        return true;
    search->blobs_seen.items[id] = true;
    if (!has_time(search, error))
        return false;
    if (!reader_load_blob(search->reader, id, &search->content, error))
        return false;
    search_bytes(&search->finder, search->content.data, search->content.size);
    return true;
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

static bool is_new_content(struct secret_search *search, struct field field)
{
    if (field.size < BLOB_THRESHOLD)
        return true;
    void *key = key_of((struct span){(const char *)field.data, field.size});
    void **place = &search->contents_seen[(uintptr_t)key % CONTENTS_REMEMBERED];
    bool is_new = *place != key;
    *place = key;
    return is_new;
}

static bool search_event(struct secret_search *search, const struct event *event,
                         struct error *error)
{
    struct decoder fields = event_fields(event);
    for (struct field field;
         may_bring_secrets(event->kind) && (field = decode_field(&fields)).type != FIELD_END;) {
        if (field.type == FIELD_BYTES && is_new_content(search, field))
            search_bytes(&search->finder, field.data, field.size);
        if (field.type == FIELD_BLOB && search->reader &&
            !search_blob(search, field.integer, error))
            return false;
    }
    return true;
}

void secret_search_event(void *search, const struct event *event)
{
    search_event(search, event, NULL);
}

static bool search_events(void *search, const uint8_t *data, size_t size, struct error *error)
{
    struct decoder decoder = {data, data + size};
    for (struct event event = {0}; decoder.at < decoder.end && decode_event(&decoder, &event);)
        if (!search_event(search, &event, error))
            return false;
    return has_time(search, error);
}

static bool search_file(void *search, enum table_id table, const void *row, struct error *error)
{
    (void)table;
    return search_blob(search, ((const struct file_row *)row)->blob, error);
}

static bool search_reads(struct secret_search *search, struct error *error)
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

void secret_search_file(void *context, const uint8_t *data, size_t size)
{
    struct secret_search *search = context;
    if (is_new_content(search, (struct field){.data = data, .size = size}))
        search_bytes(&search->finder, data, size);
}

bool secret_search_end(struct secret_search *search, const char *path, secret_list *secrets,
                       struct error *error)
{
    bool overflowed = search->finder.overflowed;
    *secrets = search->found;
    drop_exceptions(secrets, &search->finder.wishes->except);
    tdestroy(search->finder.seen, leave_be);
    free(search->contents_seen);
    free(search->blobs_seen.items);
    free(search->content.data);
    free(search);
    return !overflowed ||
           fail(error, "%s holds more than %dMB of secrets", path, MOST_SECRET_BYTES >> 20);
}

bool secrets_find(struct reader *reader, const struct secret_wishes *wishes, secret_list *secrets,
                  struct error *error)
{
    struct secret_search *search = secret_search_begin(wishes, &reader_run(reader)->command);
    search->reader = reader;
    ARRAY_EACH (process, &reader_run(reader)->processes)
        secret_search_process(search, process);
    bool searched = wishes->skips_reads || search_reads(search, error);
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
