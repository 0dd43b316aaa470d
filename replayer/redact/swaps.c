#include "replayer/redact/swaps.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

// A gram is a run of GRAM_SIZE bytes. A small swap is looked up by each of its grams, and a large
// one by every eighth.
enum { GRAM_SIZE = sizeof(uint64_t), LARGEST_DENSE = 64 << 10, LEAST_BUCKET_BITS = 16 };

// This many compressed bytes do not match by chance.
enum { SIGNIFICANT_RUN = 64 };

// Without this limit on the grams tried, bytes that repeat would take quadratic time.
enum { MOST_TRIED = 32 };

struct swap {
    struct buffer old, new;
    bool is_plain;
};

struct gram {
    uint32_t swap, offset;
    uint32_t next; // in its bucket, plus one
};

struct swaps {
    ARRAY(struct swap) list;
    ARRAY(struct gram) grams;
    uint32_t *buckets; // the first gram, plus one
    int bucket_bits;
};

struct swaps *swaps_create(void)
{
    return allocate(sizeof(struct swaps));
}

void swaps_free(struct swaps *swaps)
{
    if (!swaps)
        return;
    ARRAY_EACH (swap, &swaps->list) {
        free(swap->old.data);
        free(swap->new.data);
    }
    free(swaps->list.items);
    free(swaps->grams.items);
    free(swaps->buckets);
    free(swaps);
}

static uint32_t *bucket_of(const struct swaps *swaps, const uint8_t *bytes)
{
    uint64_t gram;
    memcpy(&gram, bytes, sizeof gram);
    return &swaps->buckets[gram * 0x9e3779b97f4a7c15 >> (64 - swaps->bucket_bits)];
}

static void index_grams(struct swaps *swaps, size_t first)
{
    if (!swaps->buckets || 2 * swaps->grams.count > (size_t)1 << swaps->bucket_bits) {
        swaps->bucket_bits = LEAST_BUCKET_BITS;
        while (4 * swaps->grams.count > (size_t)1 << swaps->bucket_bits)
            swaps->bucket_bits++;
        free(swaps->buckets);
        swaps->buckets = allocate(sizeof *swaps->buckets << swaps->bucket_bits);
        first = 0;
    }
    for (size_t i = first; i < swaps->grams.count; i++) {
        struct gram *gram = &swaps->grams.items[i];
        uint32_t *bucket = bucket_of(swaps, swaps->list.items[gram->swap].old.data + gram->offset);
        gram->next = *bucket;
        *bucket = (uint32_t)i + 1;
    }
}

void swaps_add(struct swaps *swaps, const uint8_t *old, const uint8_t *new, size_t size,
               bool is_plain)
{
    if (size < GRAM_SIZE)
        return;
    struct swap swap = {.is_plain = is_plain};
    buffer_append(&swap.old, old, size);
    buffer_append(&swap.new, new, size);
    size_t first = swaps->grams.count, step = size > LARGEST_DENSE ? GRAM_SIZE : 1;
    for (size_t end = size; end >= GRAM_SIZE; end -= step)
        ARRAY_PUSH(&swaps->grams, (struct gram){.swap = (uint32_t)swaps->list.count,
                                                .offset = (uint32_t)(end - GRAM_SIZE)});
    ARRAY_PUSH(&swaps->list, swap);
    index_grams(swaps, first);
}

// Bytes of the data that agree with a swap's old ones from `offset` on.
struct match {
    const struct swap *swap;
    size_t start, offset, size;
};

// The data before `done` has been replaced already.
struct scan {
    const uint8_t *data;
    size_t size, done;
};

static bool is_line_end(struct scan scan, size_t at)
{
    return at < scan.size && at + 2 <= scan.size && !memcmp(scan.data + at, "\r\n", 2);
}

// A short match counts only if each of its ends is explained: by the swap's end, a read's, or that
// of a chunk of HTTP.
static bool counts(struct match match, struct scan scan)
{
    size_t end = match.start + match.size;
    bool start_is_plain = !match.offset || !match.start || is_line_end(scan, match.start - 2);
    bool end_is_plain = match.offset + match.size == match.swap->old.size || end == scan.size ||
                        is_line_end(scan, end);
    return match.size >= GRAM_SIZE && ((start_is_plain && end_is_plain) ||
                                       (match.size >= SIGNIFICANT_RUN && !match.swap->is_plain));
}

static struct match extend(const struct swap *swap, size_t offset, struct scan scan, size_t at)
{
    const uint8_t *old = swap->old.data;
    size_t ahead = 0, back = 0, most = MIN(swap->old.size - offset, scan.size - at);
    while (ahead < most && scan.data[at + ahead] == old[offset + ahead])
        ahead++;
    if (ahead < GRAM_SIZE)
        return (struct match){.swap = swap};
    while (back < MIN(offset, at - scan.done) && scan.data[at - back - 1] == old[offset - back - 1])
        back++;
    return (struct match){
        .swap = swap, .start = at - back, .offset = offset - back, .size = back + ahead};
}

// Trims a byte of a chunk's framing that matches only because it equals the byte that was cut off
// there.
static struct match without_framing(struct match match, struct scan scan)
{
    size_t end = match.start + match.size;
    if (match.offset + match.size < match.swap->old.size && is_line_end(scan, end - 1))
        match.size--;
    if (match.offset && match.start && is_line_end(scan, match.start - 1))
        match = (struct match){.swap = match.swap,
                               .start = match.start + 1,
                               .offset = match.offset + 1,
                               .size = match.size - 1};
    return match;
}

void swaps_apply(const struct swaps *swaps, uint8_t *data, size_t size)
{
    struct scan scan = {.data = data, .size = size};
    for (size_t at = 0; swaps->grams.count && at + GRAM_SIZE <= size; at++) {
        struct match best = {0};
        uint32_t next = *bucket_of(swaps, data + at);
        for (int tried = 0; next && tried < MOST_TRIED; tried++) {
            const struct gram *gram = &swaps->grams.items[next - 1];
            struct match match = extend(&swaps->list.items[gram->swap], gram->offset, scan, at);
            match = match.size ? without_framing(match, scan) : match;
            if (match.size > best.size && counts(match, scan))
                best = match;
            next = gram->next;
        }
        if (!best.size)
            continue;
        memcpy(data + best.start, best.swap->new.data + best.offset, best.size);
        scan.done = best.start + best.size;
        at = scan.done - 1;
    }
}
