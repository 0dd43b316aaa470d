// Finds the shapes of shape_table.c. One pass looks up every three bytes among the prefixes, and
// PCRE2 sees only what follows one. A pattern is compiled when its prefix first turns up, so that a
// search is ready at once.
#include "base/log.h"
#include "replayer/redact/encodings.h"
#include "replayer/redact/finding/finder.h"
#include "replayer/redact/finding/shape_table.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

enum { BUCKET_BITS = 14, SHORTEST_MATCH = 8 };

struct prefix {
    struct span text;
    size_t shape;
    uint16_t next; // in its bucket, plus one
};

struct shape_matcher {
    uint16_t buckets[1 << BUCKET_BITS]; // the first prefix, plus one
    ARRAY(struct prefix) prefixes;
    pcre2_match_data *match;
    pcre2_code *codes[]; // by shape, or NULL
};

// Four bytes must be readable.
static size_t bucket_of(const char *at)
{
    uint32_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    return (bytes << 8) * 0x9e3779b1U >> (32 - BUCKET_BITS);
}

static struct shape_matcher *matcher_create(void)
{
    struct shape_matcher *matcher = allocate(sizeof *matcher + shape_count * sizeof(pcre2_code *));
    matcher->match = pcre2_match_data_create(2, NULL);
    ASSERT(matcher->match);
    for (size_t shape = shape_count; shape--;) {
        for (struct span rest = span_of(shapes[shape].prefixes); rest.size;) {
            struct span text = take_piece(&rest, "|");
            uint16_t *first = &matcher->buckets[bucket_of(text.at)];
            ARRAY_PUSH(&matcher->prefixes,
                       (struct prefix){.text = text, .shape = shape, .next = *first});
            *first = (uint16_t)matcher->prefixes.count;
        }
    }
    return matcher;
}

void shape_matcher_free(struct shape_matcher *matcher)
{
    if (!matcher)
        return;
    for (size_t shape = 0; shape < shape_count; shape++)
        pcre2_code_free(matcher->codes[shape]);
    pcre2_match_data_free(matcher->match);
    free(matcher->prefixes.items);
    free(matcher);
}

// Where the system allows no JIT, PCRE2 interprets the pattern.
static pcre2_code *code_of(struct shape_matcher *matcher, size_t shape)
{
    if (!matcher->codes[shape]) {
        int error;
        size_t offset;
        matcher->codes[shape] = pcre2_compile(
            (PCRE2_SPTR)shapes[shape].rest, PCRE2_ZERO_TERMINATED,
            PCRE2_ANCHORED | PCRE2_DOTALL | PCRE2_NO_START_OPTIMIZE, &error, &offset, NULL);
        ASSERT(matcher->codes[shape]);
        pcre2_jit_compile(matcher->codes[shape], PCRE2_JIT_COMPLETE);
    }
    return matcher->codes[shape];
}

// A prefix may follow a letter if that ends an escape, or is the length of a text in a class file.
static bool starts_word(struct span content, const char *at)
{
    size_t offset = (size_t)(at - content.at);
    return !offset || !isalnum((uint8_t)*at) || !isalpha((uint8_t)at[-1]) ||
           (offset >= 2 && (at[-2] == '\\' || (uint8_t)at[-2] < '\t')) ||
           (offset >= 3 && at[-3] == '%');
}

// A short prefix turns up by chance in the base64 of an image or a source map.
static bool is_inside_base64(struct span content, const char *at)
{
    enum { SIGNIFICANT_RUN = 40 };
    if (at - content.at < SIGNIFICANT_RUN || !isalnum((uint8_t)*at))
        return false;
    return consists_of(span_between(at - SIGNIFICANT_RUN, at), SMALLS CAPITALS DIGITS "+/") &&
           looks_random(span_between(at - SIGNIFICANT_RUN, at));
}

static bool is_plausible(enum shape_kind kind, struct span value)
{
    if (kind == SHAPE_RANDOM)
        return looks_random(value);
    if (kind == SHAPE_BEARER)
        return !is_wordy(value) && !is_harmless(value);
    if (kind == SHAPE_PASSWORD)
        return value.size < SHORTEST_SECRET ? !begins_in(value, "$%{*.") : !is_harmless(value);
    if (kind != SHAPE_LOGIN)
        return true;
    char *text = text_in_base64(value.at, value.size);
    bool is_login = text && strchr(text, ':');
    free(text);
    return is_login;
}

// A library's files are usually public. In case it is a private one, a provider's token in it is a
// suspect.
static enum certainty certainty_of_shape(enum origin origin, enum shape_kind kind,
                                         struct span value)
{
    if (kind == SHAPE_TOKEN || kind == SHAPE_RANDOM) {
        if (origin >= FROM_SOME_CODE && (!looks_random(value) || contains(value, "EXAMPLE")))
            return NO_SECRET;
        return origin == FROM_LIBRARY ? SUSPECT : SURE;
    }
    if (origin == FROM_LIBRARY ||
        (origin == FROM_SOME_CODE && kind != SHAPE_KEY && could_be_everyday(value)))
        return NO_SECRET;
    if (origin == FROM_SOME_CODE)
        return SUSPECT;
    bool is_weak = origin == FROM_CODE ? !looks_random(value) : is_stock_password(value);
    return kind != SHAPE_KEY && origin != FROM_JOB && is_weak ? SUSPECT : SURE;
}

// Returns where the match ends, or NULL if there is none.
static const char *try_shape(struct finder *finder, const struct prefix *prefix,
                             struct span content, const char *at)
{
    const struct shape *shape = &shapes[prefix->shape];
    pcre2_match_data *match = finder->shapes->match;
    int groups =
        pcre2_match(code_of(finder->shapes, prefix->shape), (PCRE2_SPTR)content.at, content.size,
                    (size_t)(at - content.at) + prefix->text.size, 0, match, NULL);
    if (groups < 1)
        return NULL;
    const size_t *offsets = pcre2_get_ovector_pointer(match);
    const char *end = content.at + offsets[1];
    struct span value = groups > 1 ? span_between(content.at + offsets[2], content.at + offsets[3])
                                   : span_between(at, end);
    if (!is_plausible(shape->kind, value))
        return NULL;
    struct setting setting = {.name = finder->holder.size ? finder->holder : span_of(shape->name),
                              .value = value,
                              .before = span_between(at, value.at),
                              .after = span_between(end_of(value), end)};
    enum certainty certainty = certainty_of_shape(finder->origin, shape->kind, value);
    if (certainty == NO_SECRET)
        return end;
    if (shape->kind == SHAPE_KEY)
        return find_key_lines(finder, span_of(shape->name), span_between(end, end_of(content)),
                              certainty);
    if (shape->kind == SHAPE_STORED_KEY)
        return find_stored_key(finder, span_of(shape->name), span_between(end, end_of(content)));
    if (shape->kind == SHAPE_ENCODED)
        find_in_base64(finder, value);
    else if (finder->holder.size || finder->breaks.count || !finder_knows(finder, setting))
        finder_add(finder, setting, certainty);
    return end;
}

static const char *end_of_word(const char *at, const char *end)
{
    while (at < end && (isalnum((uint8_t)*at) || *at == '_' || *at == '-'))
        at++;
    return at;
}

void find_by_shape(struct finder *finder, struct span content)
{
    // A pattern that fails may have read to the end of the word, so a word has only a few tries.
    enum { MOST_FAILURES_IN_WORD = 8 };
    if (content.size < SHORTEST_MATCH)
        return;
    finder->shapes = finder->shapes ?: matcher_create();
    const struct shape_matcher *matcher = finder->shapes;
    const char *end = end_of(content), *word_end = content.at, *covered = content.at;
    int failures = 0;
    for (const char *at = content.at; at <= end - SHORTEST_MATCH; at++) {
        for (uint16_t next = matcher->buckets[bucket_of(at)]; next && at >= covered;) {
            const struct prefix *prefix = &matcher->prefixes.items[next - 1];
            next = prefix->next;
            if ((size_t)(end - at) < prefix->text.size ||
                memcmp(at, prefix->text.at, prefix->text.size) != 0 || !starts_word(content, at))
                continue;
            if (at >= word_end) {
                word_end = end_of_word(at, end);
                failures = 0;
            }
            if (failures >= MOST_FAILURES_IN_WORD || is_inside_base64(content, at))
                continue;
            const char *stop = try_shape(finder, prefix, content, at);
            failures += !stop;
            // A URL may have a token for its user and a password too.
            if (stop && *at != ':')
                covered = stop;
        }
    }
}
