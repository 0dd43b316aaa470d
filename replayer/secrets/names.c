// Tells a secret by its name, such as NPM_TOKEN, _authToken or --db-password.
#include "replayer/secrets/finder.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_WORD = 32 };

// These count wherever they stand, and at the end of a longer word, as in PGPASSWORD.
static const char *const telling[] = {"token",  "secret",     "password",    "passwd",
                                      "apikey", "passphrase", "credentials", "credential"};

// Each list has a space on both sides of each word.
static const char telling_last[] = " key pass pwd pat auth authorization dsn webhook cookie ",
                  harmless_last[] = " file path dir url uri endpoint id name type length size ttl "
                                    "expiry timeout enabled required header helper ",
                  harmless_anywhere[] = " public publishable cache primary ";

static bool is_in(const char *list, const char *word)
{
    size_t size = strlen(word);
    for (const char *at = list; size && (at = strstr(at + 1, word));)
        if (at[-1] == ' ' && at[size] == ' ')
            return true;
    return false;
}

static bool is_telling(const char *word)
{
    size_t size = strlen(word);
    for (size_t i = 0; i < COUNT_OF(telling); i++)
        if (size >= strlen(telling[i]) && strcmp(word + size - strlen(telling[i]), telling[i]) == 0)
            return true;
    return false;
}

// Words are letters, up to a capital that follows a small one. False if there are no more.
static bool next_word(struct span *rest, char word[static LONGEST_WORD + 1])
{
    const char *at = rest->at, *end = at + rest->size;
    while (at < end && !isalpha((uint8_t)*at))
        at++;
    if (at == end)
        return false;
    size_t size = 0;
    do
        word[size++] = (char)tolower((uint8_t)*at++);
    while (at < end && size < LONGEST_WORD && isalpha((uint8_t)*at) &&
           !(isupper((uint8_t)*at) && islower((uint8_t)at[-1])));
    word[size] = 0;
    *rest = span_between(at, end);
    return true;
}

bool names_a_secret(struct span name)
{
    char word[LONGEST_WORD + 1] = "";
    bool told = false, harmless = false;
    int words = 0;
    for (struct span rest = name; next_word(&rest, word); words++) {
        told |= is_telling(word);
        harmless |= is_in(harmless_anywhere, word);
    }
    if (told)
        return !is_in(harmless_last, word);
    bool qualified = words > 1 || (name.size && *name.at == '_'); // PWD is not, and _auth is
    return qualified && !harmless && is_in(telling_last, word);
}
