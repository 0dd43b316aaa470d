#include "replayer/redact/parcels.h"

#include <endian.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>
#include <zlib.h>

static const size_t most_packed_bytes = (size_t)2 << 30;

// No block of deflate or brotli can begin with this byte.
enum { FILLER = 0xff };

static size_t add_at_depth(struct parcels *parcels, int process, struct packed packed, int depth)
{
    uint64_t hash = XXH3_64bits_withSeed(packed.bytes.data, packed.bytes.size, packed.codec);
    const size_t *known = hash_map_find(&parcels->indexes, &hash, sizeof hash);
    if (known) {
        // Keep the copy that has stops, since one that was found in a file has none.
        struct packed *old = &parcels->list.items[*known].packed;
        struct packed spare = old->stops.count ? packed : *old;
        *old = old->stops.count ? *old : packed;
        packed_free(&spare);
        return *known;
    }
    hash_map_set(&parcels->indexes, &hash, sizeof hash, parcels->list.count);
    parcels->size += packed.bytes.size;
    ARRAY_PUSH(&parcels->list,
               (struct parcel){.packed = packed, .hash = hash, .process = process, .depth = depth});
    return parcels->list.count - 1;
}

size_t parcels_add(struct parcels *parcels, int process, struct packed packed)
{
    return add_at_depth(parcels, process, packed, 1);
}

static size_t number_at(const uint8_t *bytes)
{
    return bytes[0] | (size_t)bytes[1] << 8;
}

// Returns where the deflated data after a zip entry's local header starts, or NULL.
static const uint8_t *zip_entry_data(const uint8_t *header, const uint8_t *end)
{
    enum { HEADER_SIZE = 30, METHOD = 8, NAME_SIZE = 26, EXTRA_SIZE = 28 };
    if (end - header < HEADER_SIZE || number_at(header + METHOD) != Z_DEFLATED)
        return NULL;
    size_t size = HEADER_SIZE + number_at(header + NAME_SIZE) + number_at(header + EXTRA_SIZE);
    return size < (size_t)(end - header) ? header + size : NULL;
}

struct parcel_origin {
    struct parcels *parcels;
    int process, depth;
};

// Adds the parcel that starts there, and returns its size, or 0 if there is none. A stream that
// breaks off is a parcel only if the data ends there too.
static size_t try_parcel(struct parcel_origin origin, const uint8_t *start, const uint8_t *end)
{
    size_t room = (size_t)(end - start);
    struct packed view = {.codec = CODEC_DEFLATE,
                          .bytes = {.data = (uint8_t *)start, .size = room}};
    struct unpacked unpacked = packed_open(&view);
    size_t size = unpacked.is_too_large ? room : unpacked.used;
    size = unpacked.text.size && (unpacked.has_ended || size == room) ? size : 0;
    unpacked_free(&unpacked);
    if (!size)
        return 0;
    struct packed packed = {.codec = CODEC_DEFLATE};
    buffer_append(&packed.bytes, start, size);
    add_at_depth(origin.parcels, origin.process, packed, origin.depth);
    return size;
}

static const uint8_t *find_magic(const uint8_t *at, const uint8_t *end, const char *magic)
{
    return memmem(at, (size_t)(end - at), magic, strlen(magic));
}

static void find_parcels(struct parcel_origin origin, const uint8_t *data, size_t size)
{
    static const char gzip[] = "\x1f\x8b\x08", zip[] = "PK\3\4";
    const uint8_t *end = data + size;
    for (const uint8_t *at = find_magic(data, end, gzip); at; at = find_magic(at, end, gzip))
        at += try_parcel(origin, at, end) ?: 1;
    for (const uint8_t *at = find_magic(data, end, zip); at; at = find_magic(at, end, zip)) {
        const uint8_t *start = zip_entry_data(at, end);
        size_t used = start ? try_parcel(origin, start, end) : 0;
        at = used ? start + used : at + 1;
    }
}

void parcels_find(struct parcels *parcels, int process, const uint8_t *data, size_t size)
{
    find_parcels((struct parcel_origin){.parcels = parcels, .process = process, .depth = 1}, data,
                 size);
}

bool parcels_open(struct parcels *parcels, size_t first, parcel_visitor *visit, void *context,
                  struct error *error)
{
    for (size_t i = first; i < parcels->list.count; i++) {
        const struct parcel *parcel = &parcels->list.items[i];
        if (parcels->size > most_packed_bytes)
            return fail(error, "the run has more than %zu GiB of compressed data to look into",
                        most_packed_bytes >> 30);
        if (parcel->depth > DEEPEST_PARCEL)
            continue;
        struct unpacked unpacked = packed_open(&parcel->packed);
        struct parcel_origin inside = {
            .parcels = parcels, .process = parcel->process, .depth = parcel->depth + 1};
        if (unpacked.text.size) {
            visit(context, unpacked.text.data, unpacked.text.size);
            find_parcels(inside, unpacked.text.data, unpacked.text.size);
        }
        unpacked_free(&unpacked);
    }
    return true;
}

// Fills in a parcel that cannot be compressed again. The bytes that give the text before the first
// change stay, so that the program gets that far.
static void overwrite(const struct parcel *parcel, const struct unpacked *unpacked,
                      const uint8_t *text, uint8_t *out)
{
    size_t same = 0, start = unpacked->body_start;
    while (parcel->depth <= DEEPEST_PARCEL && same < unpacked->text.size &&
           text[same] == unpacked->text.data[same])
        same++;
    for (size_t i = 0; i < unpacked->stops.count && unpacked->stops.items[i] <= same; i++)
        start = MAX(start, parcel->packed.stops.items[i]);
    memcpy(out, parcel->packed.bytes.data, start);
    memset(out + start, FILLER, parcel->packed.bytes.size - start);
}

// A bare deflate stream has its checksum beside it: with both sizes in a zip, and with one in a
// gzip that Java reads. The old checksum would be wrong, and would let anyone test guesses at the
// secret.
static void swap_checksums(const struct unpacked *unpacked, const uint8_t *text,
                           struct swaps *swaps)
{
    uint32_t size = htole32((uint32_t)unpacked->text.size),
             used = htole32((uint32_t)unpacked->used);
    uint32_t old = htole32((uint32_t)crc32_z(0, unpacked->text.data, unpacked->text.size));
    uint32_t new = htole32((uint32_t)crc32_z(0, text, unpacked->text.size));
    const uint32_t zip[][3] = {{old, used, size}, {new, used, size}};
    const uint32_t gzip[][2] = {{old, size}, {new, size}};
    swaps_add(swaps, (const uint8_t *)zip[0], (const uint8_t *)zip[1], sizeof *zip, true);
    swaps_add(swaps, (const uint8_t *)gzip[0], (const uint8_t *)gzip[1], sizeof *gzip, true);
}

// Compressed bytes in a variable or in JSON are usually in base64.
static void swap_in_base64(const uint8_t *old, const uint8_t *new, size_t size, struct swaps *swaps)
{
    enum { LARGEST = 1 << 20 };
    if (size > LARGEST)
        return;
    size_t digits = (size + 2) / 3 * 4;
    uint8_t *texts = allocate(2 * (digits + 1));
    EVP_EncodeBlock(texts, old, (int)size);
    EVP_EncodeBlock(texts + digits + 1, new, (int)size);
    swaps_add(swaps, texts, texts + digits + 1, digits, false);
    free(texts);
}

static void replace_parcel(struct parcel *parcel, const struct unpacked *unpacked,
                           const uint8_t *text, struct swaps *swaps)
{
    const struct buffer *old = &parcel->packed.bytes;
    uint8_t *new = memcpy(allocate(old->size), old->data, old->size);
    parcel->is_overwritten =
        parcel->depth > DEEPEST_PARCEL || !packed_refill(&parcel->packed, unpacked, text, new);
    if (parcel->is_overwritten)
        overwrite(parcel, unpacked, text, new);
    swaps_add(swaps, old->data, new, old->size, old->size > unpacked->text.size);
    swap_in_base64(old->data, new, old->size, swaps);
    if (parcel->packed.codec == CODEC_DEFLATE && unpacked->wrapper == WRAPPER_NONE &&
        unpacked->has_ended)
        swap_checksums(unpacked, text, swaps);
    free(new);
}

void parcels_add_swaps(struct parcels *parcels, const struct scrubber *scrubber, bool is_survey,
                       struct swaps *swaps)
{
    for (size_t i = parcels->list.count; i--;) {
        struct parcel *parcel = &parcels->list.items[i];
        parcel->is_replaced = parcel->is_overwritten = false;
        if (!is_survey && !parcel->may_hold_secrets)
            continue;
        struct unpacked unpacked = packed_open(&parcel->packed);
        size_t size = unpacked.text.size;
        uint8_t *text = allocate(size);
        if (size) {
            swaps_apply(swaps, memcpy(text, unpacked.text.data, size), size);
            scrub(scrubber, text, size);
            parcel->is_replaced = unpacked.is_too_large || parcel->depth > DEEPEST_PARCEL ||
                                  memcmp(text, unpacked.text.data, size) != 0;
        }
        if (parcel->is_replaced)
            replace_parcel(parcel, &unpacked, text, swaps);
        parcel->may_hold_secrets |= parcel->is_replaced;
        free(text);
        unpacked_free(&unpacked);
    }
}

void parcels_free(struct parcels *parcels)
{
    ARRAY_EACH (parcel, &parcels->list)
        packed_free(&parcel->packed);
    free(parcels->list.items);
    hash_map_free(&parcels->indexes);
}
