// Finds the lines of a private key. Each counts alone, since line ends are written in many ways.
// Where the key is plain DER, only its secret numbers are replaced, so that the program can still
// load the stand-in and sign with it.
#include "replayer/redact/encodings.h"
#include "replayer/redact/finding/finder.h"

#include <stdlib.h>

enum { SHORTEST_LINE = 16, SHORTEST_LAST_LINE = 8, SHORTEST_NUMBER = 16, DEEPEST = 8 };
enum { DER_INTEGER = 2, DER_BITS = 3, DER_OCTETS = 4, DER_SEQUENCE = 0x30, DER_CONSTRUCTED = 0x20 };

struct key {
    struct buffer der;
    char *form; // the form of all its digits, as in `struct secret`
    bool has_modulus, has_secret;
};

// Moves `*at` to the contents of a DER element. Returns false unless the whole element is there.
static bool read_header(const struct key *key, size_t *at, size_t end, size_t *size)
{
    if (end - *at < 2)
        return false;
    uint8_t first = key->der.data[*at + 1];
    size_t count = first & 0x80 ? first & 0x7f : 0;
    *at += 2;
    if (count > 2 || count > end - *at)
        return false;
    for (*size = count ? 0 : first; count; count--)
        *size = *size << 8 | key->der.data[(*at)++];
    return *size <= end - *at;
}

// Marks the digits of a secret number for replacement. A digit that also has bits of the DER around
// it stays. So does the last bit of an integer, since a prime must be odd.
static void mark_secret(struct key *key, size_t at, size_t size, bool is_integer)
{
    size_t first_bit = 8 * (at + (is_integer && !key->der.data[at])) + is_integer;
    size_t end_bit = 8 * (at + size) - is_integer;
    if (at + size == key->der.size && !is_integer)
        end_bit += 5;
    for (size_t digit = (first_bit + 5) / 6; digit < end_bit / 6; digit++)
        key->form[digit] = FORM_REPLACED;
    key->has_secret = true;
}

static bool wraps_element(const struct key *key, size_t at, size_t end)
{
    size_t size;
    uint8_t tag = key->der.data[at];
    return (tag == DER_SEQUENCE || tag == DER_OCTETS || tag == DER_INTEGER) &&
           read_header(key, &at, end, &size) && at + size == end;
}

// The first large integer of a bare RSA or DSA key is public.
static bool mark_elements(struct key *key, size_t at, size_t end, int depth)
{
    for (size_t size; at < end; at += size) {
        uint8_t tag = key->der.data[at];
        if (depth > DEEPEST || !read_header(key, &at, end, &size))
            return false;
        if (tag & DER_CONSTRUCTED ||
            (tag == DER_OCTETS && size && depth == 1 && wraps_element(key, at, at + size))) {
            if (!mark_elements(key, at, at + size, depth + 1))
                return false;
        } else if (tag == DER_INTEGER && size >= 4 * SHORTEST_NUMBER && !key->has_modulus) {
            key->has_modulus = true;
        } else if (tag != DER_BITS && size >= SHORTEST_NUMBER) {
            mark_secret(key, at, size, tag == DER_INTEGER);
        }
    }
    return true;
}

// Returns the form for all the digits, or NULL if they are not a key in plain DER.
static char *form_of(struct buffer digits)
{
    struct key key = {.form = text_of(span_of_buffer(digits))};
    bool is_known = from_base64((char *)digits.data, digits.size, &key.der) && key.der.size &&
                    *key.der.data == DER_SEQUENCE && mark_elements(&key, 0, key.der.size, 0) &&
                    key.has_secret;
    free(key.der.data);
    if (is_known)
        return key.form;
    free(key.form);
    return NULL;
}

// Skips what lies between a key's lines: line ends and their escapes, the quotes and signs between
// a program's strings, and the headers of PGP and of a key with a passphrase.
static struct span past_gap(struct span rest)
{
    for (;;) {
        struct span word = up_to(first_bytes(rest, SHORTEST_LINE), ":");
        if (is_listed(word, " proc-type dek-info version comment "))
            rest = skipping(rest, up_to(rest, "\r\n\\").size);
        else if (starts_with(rest, "\\") && !starts_with(rest, "\\/"))
            rest = skipping(rest, 1 + begins_in(skipping(rest, 1), "nr"));
        else if (starts_with(rest, "+ ") || starts_with(rest, "+\n") ||
                 begins_in(rest, " \t\r\n\"',"))
            rest = skipping(rest, 1);
        else
            return rest;
    }
}

static struct span line_at(struct span rest)
{
    size_t size = 0;
    for (size_t more = 1; more; size += more) {
        struct span next = skipping(rest, size);
        more = starts_with(next, "\\/") ? 2 : leading(next, SMALLS CAPITALS DIGITS "+/=");
    }
    return first_bytes(rest, size);
}

const char *find_key_lines(struct finder *finder, struct span name, struct span text,
                           enum certainty certainty)
{
    ARRAY(struct span) lines = {0};
    struct buffer digits = {0};
    struct span rest = past_gap(text);
    for (struct span line = line_at(rest); line.size; line = line_at(rest)) {
        bool is_last = line.size < SHORTEST_LINE;
        rest = past_gap(skipping(rest, line.size));
        if (is_last ? !lines.count || !begins_in(rest, "-=") : is_wordy(line) && !lines.count)
            break;
        ARRAY_PUSH(&lines, line);
        buffer_append(&digits, line.at, line.size);
    }
    char *form = digits.size ? form_of(digits) : NULL;
    size_t offset = 0;
    ARRAY_EACH (line, &lines) {
        struct span part = form ? (struct span){form + offset, line->size} : span_of("");
        offset += line->size;
        if (line->size >= SHORTEST_LAST_LINE &&
            (!form || memchr(part.at, FORM_REPLACED, part.size)))
            finder_add_formed(finder, (struct setting){.name = name, .value = *line}, certainty,
                              part);
    }
    const char *end = lines.count ? end_of(lines.items[lines.count - 1]) : rest.at;
    free(form);
    free(digits.data);
    free(lines.items);
    return end;
}

// A store's password is often well known, so its key is replaced. But the store has a checksum, so
// a program that opens it needs the key back, and it is only a suspect. A secret cannot hold a NUL,
// so the key is split at each.
const char *find_stored_key(struct finder *finder, struct span name, struct span bytes)
{
    enum { MOST_ELEMENTS = 2 };
    struct key key = {.der = {.data = (uint8_t *)bytes.at, .size = bytes.size}};
    size_t at = 0, size = 0;
    bool is_found = false;
    for (int count = 0; count < MOST_ELEMENTS && !is_found; count++) {
        at += size;
        size_t start = at;
        if (!read_header(&key, &at, bytes.size, &size))
            return bytes.at;
        is_found = bytes.at[start] == DER_OCTETS;
    }
    for (struct span rest = {bytes.at + at, size}; is_found && rest.size;) {
        struct span part = {rest.at, strnlen(rest.at, rest.size)};
        char *form = memset(allocate(part.size + 1), FORM_REPLACED, part.size);
        if (part.size >= SHORTEST_LAST_LINE)
            finder_add_formed(finder, (struct setting){.name = name, .value = part}, SUSPECT,
                              span_of(form));
        free(form);
        rest = skipping(rest, part.size + 1);
    }
    return bytes.at + at + size;
}
