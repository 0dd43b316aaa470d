#include "replayer/redact/stand_ins.h"

#include "replayer/redact/encodings.h"
#include "replayer/redact/finding/span.h"

#include <stdio.h>
#include <stdlib.h>

// With this many letters and digits, the punctuation gives nothing away, and keeping it lets the
// program parse and escape the stand-in as it did the secret.
enum { ENOUGH_LETTERS = 20 };

enum { SHORTEST_SIGNATURE = 10 };

// This word is valid both as hex and as base64.
static const char stand_in_word[] = "defaced";

// A filler gives the letters of a text such as "defaced1defaced1", one by one.
struct filler {
    char word[sizeof stand_in_word + 20];
    size_t size, used;
};

static struct filler filler_for(size_t number)
{
    struct filler filler = {0};
    filler.size = (size_t)snprintf(filler.word, sizeof filler.word, "%s%zu", stand_in_word, number);
    return filler;
}

static char next_letter(struct filler *filler)
{
    return filler->word[filler->used++ % filler->size];
}

char *secret_core(const char *value)
{
    char *plain = without_escapes(value), *decoded = text_in_base64(plain, strlen(plain));
    if (!decoded)
        return plain;
    char *core = text_of(trimmed(span_of(decoded + login_user_size(decoded))));
    free(decoded);
    free(plain);
    return core;
}

bool is_stand_in(const char *value, size_t size)
{
    char *text = text_of((struct span){value, size}), *core = secret_core(text);
    size_t matched = 0;
    const char *at = core;
    for (; *at && stand_in_word[matched]; at++)
        if (isalnum((uint8_t)*at) && *at != stand_in_word[matched++])
            break;
    bool is_whole_word = !stand_in_word[matched] && at[-1] == stand_in_word[matched - 1];
    bool is = is_whole_word || (matched && !*at && matched == strlen(core));
    // The stand-in of a key or a JWT starts as the real one did.
    const char *first = strstr(core, stand_in_word);
    is |= first && isdigit((uint8_t)first[strlen(stand_in_word)]);
    free(core);
    free(text);
    return is;
}

// Characters that JSON must escape always stay, so that the stand-in has the same length there too.
static void fill_plain(char *text, size_t size, size_t number)
{
    struct filler filler = filler_for(number);
    size_t letters = 0;
    for (size_t i = 0; i < size; i++)
        letters += isalnum((uint8_t)text[i]) != 0;
    for (char *at = text; at < text + size; at++)
        if (isalnum((uint8_t)*at) || !isascii(*at) ||
            (letters < ENOUGH_LETTERS && !is_among(*at, "\"\\\n\r\t")))
            *at = next_letter(&filler);
}

// The names and numbers of the claims stay, so that the program still sees when the token expires.
static void fill_claims(char *json, size_t number)
{
    struct filler filler = filler_for(number);
    for (char *at = strchr(json, '"'); at; at = strchr(at, '"')) {
        char *start = ++at;
        while (*at && *at != '"')
            at += *at == '\\' && at[1] ? 2 : 1;
        char *end = at;
        at += *at != 0;
        for (char *letter = start; at[strspn(at, " ")] != ':' && letter < end; letter++)
            *letter = next_letter(&filler);
    }
}

// Returns false unless the text ends in a signed JWT.
static bool fill_jwt(char *text, size_t number)
{
    char *header = strstr(text, "eyJ"), *claims = header ? strchr(header, '.') : NULL;
    char *signature = claims ? strchr(++claims, '.') : NULL;
    char *json = signature ? text_in_base64(claims, (size_t)(signature - claims)) : NULL;
    bool is_jwt = json && *json == '{' && strlen(signature) > SHORTEST_SIGNATURE;
    if (is_jwt) {
        fill_plain(text, (size_t)(header - text), number);
        fill_claims(json, number);
        overwrite_base64(claims, json, true);
        fill_plain(signature + 1, strlen(signature + 1), number);
    }
    free(json);
    return is_jwt;
}

static void fill(char *text, size_t number)
{
    char *decoded = text_in_base64(text, strlen(text));
    if (decoded) {
        struct span core = trimmed(span_of(decoded + login_user_size(decoded)));
        fill_plain(decoded + (core.at - decoded), core.size, number);
        overwrite_base64(text, decoded, strpbrk(text, "-_"));
    } else if (!fill_jwt(text, number)) {
        fill_plain(text, strlen(text), number);
    }
    free(decoded);
}

// The stand-in has escapes where the value has them, so that it decodes to the stand-in of the
// decoded value.
char *stand_in_for(const struct secret *secret, size_t number)
{
    char *stand_in = copy_text(secret->form ?: secret->value);
    if (secret->form) {
        struct filler filler = filler_for(number);
        for (char *at = strchr(stand_in, FORM_REPLACED); at; at = strchr(at, FORM_REPLACED))
            *at = next_letter(&filler);
        return stand_in;
    }
    char *letters = without_escapes(secret->value);
    fill(letters, number);
    const char *letter = letters;
    for (char *at = stand_in; *at;) {
        struct escape escape = escape_at(at, strnlen(at, LONGEST_ESCAPE));
        if (!escape.size)
            *at = *letter;
        else if (*letter != *escape.text)
            overwrite_escape(at, *letter);
        at += escape.size ?: 1;
        letter += escape.size ? strlen(escape.text) : 1;
    }
    free(letters);
    return stand_in;
}
