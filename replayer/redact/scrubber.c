#include "replayer/redact/scrubber.h"

#include "replayer/redact/encodings.h"
#include "replayer/redact/finding/values.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A gram is a run of this many bytes. Patterns are looked up by each of their grams.
enum { GRAM_SIZE = sizeof(uint64_t) };

// A part of a secret that is at least this long is no coincidence.
enum { SIGNIFICANT_PART = 12 };

struct pattern {
    struct buffer sought;
    struct encoded replacement; // of the same size
    enum { ANYWHERE, AS_WORD, AS_ARGUMENT } where;
    size_t secret; // the secret's index in the list
};

struct gram {
    uint32_t pattern, offset;
    uint32_t next; // in its bucket, plus one
};

struct scrubber {
    enum replacement replacement;
    // The short patterns are sought one by one, and not by their grams.
    ARRAY(struct pattern) patterns, short_patterns;
    ARRAY(struct gram) grams;
    uint32_t *buckets; // the first gram, plus one
    int bucket_bits;
};

static struct encoded in_context(const struct secret *secret, const char *value, encoding *encode)
{
    struct encoded out = {0};
    char *text = format_text("%s%s%s", secret->before, value, secret->after);
    encode(text, &out);
    free(text);
    return out;
}

static bool are_equal(const struct buffer *a, const struct buffer *b)
{
    return a->size == b->size && (!a->size || memcmp(a->data, b->data, a->size) == 0);
}

// Adds a pattern for each encoding. If an encoded stand-in comes out at another size, plain filling
// takes its place.
static void add_patterns(struct scrubber *scrubber, const struct secret *secret,
                         const char *stand_in)
{
    struct buffer plain = in_context(secret, secret->value, encodings[0]).bytes;
    bool stars = scrubber->replacement == WITH_STARS;
    for (size_t i = 0; i < encoding_count; i++) {
        struct pattern pattern = {.sought = in_context(secret, secret->value, encodings[i]).bytes,
                                  .replacement = in_context(secret, stand_in, encodings[i])};
        size_t size = pattern.sought.size;
        if (i && (size < GRAM_SIZE || are_equal(&pattern.sought, &plain))) {
            free(pattern.sought.data);
            free(pattern.replacement.bytes.data);
            continue;
        }
        if (pattern.replacement.bytes.size != size || (i && stars)) {
            pattern.replacement.bytes.size = 0;
            memset(buffer_extend(&pattern.replacement.bytes, size), stars ? '*' : 'd', size);
        }
        ARRAY_PUSH(size < GRAM_SIZE ? &scrubber->short_patterns : &scrubber->patterns, pattern);
    }
    free(plain.data);
}

// For people, an everyday value is also hidden where it stands alone, without its name. That would
// hide too much for a value such as "test" or "postgres", which everyone knows anyway.
static void add_bare_stars(struct scrubber *scrubber, const char *value)
{
    if (is_stock_password(span_of(value)) || strlen(value) < SHORTEST_SECRET)
        return;
    for (size_t i = 0; i < encoding_count; i++) {
        struct encoded encoded = {0};
        encodings[i](value, &encoded);
        struct pattern pattern = {.sought = encoded.bytes, .where = i ? ANYWHERE : AS_WORD};
        size_t size = pattern.sought.size;
        if (i && size < GRAM_SIZE) {
            free(pattern.sought.data);
            continue;
        }
        memset(buffer_extend(&pattern.replacement.bytes, size), '*', size);
        ARRAY_PUSH(&scrubber->short_patterns, pattern);
    }
}

// Matches the value as a whole argument, and after its option as in /proc/self/cmdline.
static void add_argument(struct scrubber *scrubber, const struct secret *secret,
                         const char *stand_in)
{
    struct pattern alone = {.where = AS_ARGUMENT}, listed = {0};
    buffer_append(&listed.sought, secret->name, strlen(secret->name) + 1);
    buffer_append(&listed.replacement.bytes, secret->name, strlen(secret->name) + 1);
    struct pattern *const patterns[] = {&alone, &listed};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        buffer_append(&patterns[i]->sought, secret->value, strlen(secret->value));
        buffer_append(&patterns[i]->replacement.bytes, stand_in, strlen(stand_in));
        ARRAY_PUSH(&scrubber->short_patterns, *patterns[i]);
    }
}

// A JVM's tape has each property's value apart from its name, with a NUL at its end.
static void add_property(struct scrubber *scrubber, const struct secret *secret,
                         const char *stand_in)
{
    struct pattern alone = {.where = AS_ARGUMENT};
    buffer_append(&alone.sought, secret->value, strlen(secret->value) + 1);
    buffer_append(&alone.replacement.bytes, stand_in, strlen(stand_in) + 1);
    ARRAY_PUSH(&scrubber->short_patterns, alone);
}

static size_t bucket_of(const struct scrubber *scrubber, const uint8_t *bytes)
{
    uint64_t gram;
    memcpy(&gram, bytes, sizeof gram);
    return gram * 0x9e3779b97f4a7c15 >> (64 - scrubber->bucket_bits);
}

static void add_gram(struct scrubber *scrubber, uint32_t pattern, uint32_t offset)
{
    const uint8_t *bytes = scrubber->patterns.items[pattern].sought.data + offset;
    uint32_t *first = &scrubber->buckets[bucket_of(scrubber, bytes)];
    ARRAY_PUSH(&scrubber->grams,
               (struct gram){.pattern = pattern, .offset = offset, .next = *first});
    *first = (uint32_t)scrubber->grams.count;
}

static void index_patterns(struct scrubber *scrubber)
{
    size_t total = 0;
    ARRAY_EACH (pattern, &scrubber->patterns)
        total += pattern->sought.size;
    for (scrubber->bucket_bits = 14; (size_t)1 << scrubber->bucket_bits < 2 * total;)
        scrubber->bucket_bits++;
    scrubber->buckets = allocate(sizeof *scrubber->buckets << scrubber->bucket_bits);
    for (uint32_t i = 0; i < scrubber->patterns.count; i++)
        for (size_t offset = scrubber->patterns.items[i].sought.size - GRAM_SIZE; offset; offset--)
            add_gram(scrubber, i, (uint32_t)offset);
    // The starts of patterns come first in each bucket, since mostly only they are looked at.
    for (uint32_t i = 0; i < scrubber->patterns.count; i++)
        add_gram(scrubber, i, 0);
}

struct ranked {
    const struct secret *secret;
    char *core;
};

// A value that is encoded comes after its decoded form, so that its own pattern wins.
static int compare_ranked(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return strcmp(a->core, b->core)
               ?: (int)strlen(a->secret->value) - (int)strlen(b->secret->value);
}

// Equal values get equal stand-ins, and others different ones, so that the program's comparisons
// come out the same. Stars do not hide a suspect that is most likely a commit's id.
struct scrubber *scrubber_create(const secret_list *secrets, enum replacement replacement)
{
    struct scrubber *scrubber = allocate(sizeof *scrubber);
    scrubber->replacement = replacement;
    ARRAY(struct ranked) sorted = {0};
    ARRAY_EACH (secret, secrets)
        if (replacement != WITH_STARS || !secret->is_suspect ||
            !is_commit_id(span_of(secret->value)))
            ARRAY_PUSH(&sorted,
                       (struct ranked){.secret = secret, .core = secret_core(secret->value)});
    if (sorted.count)
        qsort(sorted.items, sorted.count, sizeof *sorted.items, compare_ranked);
    size_t number = 0;
    ARRAY_EACH (each, &sorted) {
        size_t first = scrubber->patterns.count, first_short = scrubber->short_patterns.count;
        const struct secret *secret = each->secret;
        number += each == sorted.items || strcmp(each->core, each[-1].core) != 0;
        char *stand_in = stand_in_for(secret, number);
        if (replacement == WITH_STARS)
            memset(stand_in, '*', strlen(stand_in));
        add_patterns(scrubber, secret, stand_in);
        if (replacement == WITH_STARS && *secret->before && !secret->is_suspect)
            add_bare_stars(scrubber, secret->value);
        if (secret->is_argument)
            add_argument(scrubber, secret, stand_in);
        if (secret->is_property)
            add_property(scrubber, secret, stand_in);
        while (first < scrubber->patterns.count)
            scrubber->patterns.items[first++].secret = (size_t)(secret - secrets->items);
        while (first_short < scrubber->short_patterns.count)
            scrubber->short_patterns.items[first_short++].secret =
                (size_t)(secret - secrets->items);
        free(stand_in);
    }
    ARRAY_EACH (each, &sorted)
        free(each->core);
    free(sorted.items);
    index_patterns(scrubber);
    return scrubber;
}

// Bytes of the data that agree with a pattern.
struct match {
    size_t start, size;
    const struct gram *gram; // where it starts in the pattern
};

// A part that is only words is not hidden, since they may also name the project or one of its
// folders.
static bool is_significant(const uint8_t *data, size_t size)
{
    struct span part = {(const char *)data, size};
    return size >= SIGNIFICANT_PART && !consists_of(part, SMALLS "-_./: ");
}

static struct match match_at(const struct scrubber *scrubber, const struct gram *gram,
                             const uint8_t *data, size_t size, size_t at)
{
    const struct pattern *pattern = &scrubber->patterns.items[gram->pattern];
    const uint8_t *sought = pattern->sought.data + gram->offset;
    size_t length = 0, rest = pattern->sought.size - gram->offset;
    if (at && gram->offset && data[at - 1] == sought[-1])
        return (struct match){0};
    while (length < rest && at + length < size && data[at + length] == sought[length])
        length++;
    bool lacks_start = gram->offset, lacks_end = length < rest, at_end = at + length == size;
    bool counts = scrubber->replacement == WITH_STARS
                      ? (!lacks_start && !lacks_end) || is_significant(data + at, length)
                      : (!lacks_end || at_end) &&
                            length >= (lacks_start && lacks_end ? 2 * GRAM_SIZE : GRAM_SIZE);
    return (struct match){.start = at, .size = counts ? length : 0, .gram = gram};
}

static void replace(const struct scrubber *scrubber, struct match match, uint8_t *data, size_t size)
{
    const struct encoded *with = &scrubber->patterns.items[match.gram->pattern].replacement;
    size_t offset = match.gram->offset, end = match.start + match.size;
    memcpy(data + match.start, with->bytes.data + offset, match.size);
    if (match.start && !offset)
        edge_apply(&data[match.start - 1], with->before);
    if (end < size && offset + match.size == with->bytes.size)
        edge_apply(&data[end], with->after);
}

// Returns whether a word, a path or a file name goes on past `edge`, in the direction of `step`.
static bool goes_on(const uint8_t *edge, ptrdiff_t step, size_t room)
{
    return room && (isalnum(edge[step]) || edge[step] == '/' ||
                    (room > 1 && is_among((char)edge[step], "-_.") && isalnum(edge[2 * step])));
}

static void replace_short(const struct pattern *pattern, uint8_t *data, size_t size, bool *hits)
{
    size_t length = pattern->sought.size;
    if (pattern->where == AS_ARGUMENT && size != length)
        return;
    for (uint8_t *at = data, *end = data + size;; at += length) {
        at = memmem(at, (size_t)(end - at), pattern->sought.data, length);
        if (!at)
            return;
        bool in_word = goes_on(at, -1, (size_t)(at - data)) ||
                       goes_on(at + length - 1, 1, (size_t)(end - at) - length);
        if (pattern->where == AS_WORD && in_word)
            continue;
        memcpy(at, pattern->replacement.bytes.data, length);
        if (hits)
            hits[pattern->secret] = true;
    }
}

// Matches may overlap, so all are found before any is replaced, and the earlier ones win.
void scrub_noting(const struct scrubber *scrubber, void *bytes, size_t size, bool *hits)
{
    uint8_t *data = bytes;
    ARRAY(struct match) matches = {0};
    for (size_t at = 0, covered = 0; scrubber->grams.count && at + GRAM_SIZE <= size; at++) {
        struct match longest = {0};
        for (uint32_t next = scrubber->buckets[bucket_of(scrubber, data + at)]; next;) {
            const struct gram *gram = &scrubber->grams.items[next - 1];
            if (at && gram->offset && scrubber->replacement == WITH_STAND_INS)
                break;
            struct match match = match_at(scrubber, gram, data, size, at);
            longest = match.size > longest.size ? match : longest;
            next = gram->next;
        }
        if (longest.size && at + longest.size > covered) {
            ARRAY_PUSH(&matches, longest);
            covered = at + longest.size;
        }
    }
    for (size_t i = 0; hits && i < matches.count; i++)
        hits[scrubber->patterns.items[matches.items[i].gram->pattern].secret] = true;
    while (matches.count)
        replace(scrubber, matches.items[--matches.count], data, size);
    free(matches.items);
    ARRAY_EACH (pattern, &scrubber->short_patterns)
        if (size)
            replace_short(pattern, data, size, hits);
}

void scrub(const struct scrubber *scrubber, void *data, size_t size)
{
    scrub_noting(scrubber, data, size, NULL);
}

static void scrub_text(const struct scrubber *scrubber, char *text)
{
    scrub(scrubber, text, strlen(text));
}

void scrub_run(const struct scrubber *scrubber, const struct run *run)
{
    ARRAY_EACH (word, &run->command)
        scrub_text(scrubber, *word);
    ARRAY_EACH (process, &run->processes) {
        scrub_text(scrubber, process->directory);
        ARRAY_EACH (word, &process->argv)
            scrub_text(scrubber, *word);
        ARRAY_EACH (worker, &process->workers)
            scrub_text(scrubber, worker->url);
    }
    ARRAY_EACH (warning, &run->warnings)
        scrub_text(scrubber, warning->text);
    ARRAY_EACH (failure, &run->failures) {
        scrub_text(scrubber, failure->test);
        scrub_text(scrubber, failure->message);
        scrub_text(scrubber, failure->file);
        scrub_text(scrubber, failure->test_file);
        ARRAY_EACH (related, &failure->related) {
            scrub_text(scrubber, related->message);
            scrub_text(scrubber, related->file);
        }
    }
}

static void pattern_free(struct pattern *pattern)
{
    free(pattern->sought.data);
    free(pattern->replacement.bytes.data);
}

void scrubber_free(struct scrubber *scrubber)
{
    ARRAY_EACH (pattern, &scrubber->patterns)
        pattern_free(pattern);
    ARRAY_EACH (pattern, &scrubber->short_patterns)
        pattern_free(pattern);
    free(scrubber->patterns.items);
    free(scrubber->short_patterns.items);
    free(scrubber->grams.items);
    free(scrubber->buckets);
    free(scrubber);
}
