#include "server/library/access.h"

#include "base/memory.h"
#include "server/library/quotas.h"

#include <inttypes.h>
#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

static bool is_fit_for_header(const char *text)
{
    while (*text > ' ' && *text <= '~')
        text++;
    return !*text;
}

char *token_take(struct error *error)
{
    static const char advice[] = "`openssl rand -hex 20` makes a good one";
    char *value = getenv("REPRISE_TOKEN");
    if (!value || !*value) {
        fail(error, "set REPRISE_TOKEN to the library's token; for a new library, %s", advice);
        return NULL;
    }
    if (strlen(value) > LONGEST_TOKEN || !is_fit_for_header(value)) {
        fail(error,
             "REPRISE_TOKEN must be at most %d ASCII characters, with no space or newline; %s",
             LONGEST_TOKEN, advice);
        return NULL;
    }
    char *token = copy_text(value);
    explicit_bzero(value, strlen(value)); // /proc/PID/environ would still show it
    unsetenv("REPRISE_TOKEN");
    return token;
}

// Compares hashes, so that the time taken reveals neither the secret's content nor its length.
static bool are_equal(const char *secret, const char *shown)
{
    uint8_t first[SHA256_DIGEST_LENGTH], second[SHA256_DIGEST_LENGTH];
    return SHA256((const uint8_t *)secret, strlen(secret), first) &&
           SHA256((const uint8_t *)shown, strlen(shown), second) &&
           CRYPTO_memcmp(first, second, sizeof first) == 0;
}

bool token_matches(const char *token, const char *shown)
{
    return are_equal(token, shown);
}

char *pass_make(const char *token, int64_t expiry)
{
    uint8_t seal[SHA256_DIGEST_LENGTH];
    char digits[2 * sizeof seal + 1];
    if (!HMAC(EVP_sha256(), token, (int)strlen(token), (const uint8_t *)&expiry, sizeof expiry,
              seal, NULL))
        abort(); // Only a lack of memory makes HMAC() fail.
    write_hex(digits, seal, sizeof seal);
    return format_text("%" PRId64 ".%s", expiry, digits);
}

bool pass_is_valid(const char *token, const char *pass, int64_t now)
{
    int64_t expiry = strtoll(pass, NULL, 10);
    char *genuine = pass_make(token, expiry);
    bool valid = are_equal(genuine, pass) && expiry > now;
    free(genuine);
    return valid;
}

void write_hex(char *digits, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        sprintf(digits + 2 * i, "%02x", bytes[i]);
}

bool write_random_hex(char *digits, size_t size, struct error *error)
{
    uint8_t bytes[size];
    if (getentropy(bytes, size) != 0)
        return fail_errno(error, "cannot get random bytes");
    write_hex(digits, bytes, size);
    return true;
}
