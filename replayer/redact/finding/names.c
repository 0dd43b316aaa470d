// Tells what a name such as NPM_TOKEN, _authToken or --db-password says of its value.
#include "replayer/redact/finding/finder.h"

#include <xxhash.h>

enum { LONGEST_NAME = 200 };

// These count wherever they stand, and at the end of a longer word, as in PGPASSWORD.
static const struct {
    const char *ending;
    enum naming naming;
} endings[] = {
    {"password", NAMES_PASSWORD},   {"passwd", NAMES_PASSWORD},    {"passphrase", NAMES_PASSWORD},
    {"secret", NAMES_PASSWORD},     {"apikey", NAMES_PASSWORD},    {"secretkey", NAMES_PASSWORD},
    {"privatekey", NAMES_PASSWORD}, {"accesskey", NAMES_PASSWORD}, {"storepass", NAMES_PASSWORD},
    {"keypass", NAMES_PASSWORD},    {"token", NAMES_TOKEN},        {"credential", NAMES_TOKEN},
};

static const char password_words[] = " pass pwd pw passcode requirepass masterauth sshpass dbpass "
                                     "bindpw psk mnemonic ",
                  token_words[] = " authorization jwt bearer pat creds ",
                  key_words[] = " key keys auth salt pepper cookie cookies session sid signature "
                                "sig hmac dsn webhook otp totp license sessionid jsessionid ";

// One of these makes the "key" after it a password.
static const char key_kinds[] = " access account admin api app application auth client consumer "
                                "crypto decryption deploy encryption gpg hmac jwt licence license "
                                "master private secret service shared sign signing ssh "
                                "subscription ";

// As the last word, these say that the value is only about a secret.
static const char about_words[] =
    " file files path dir directory url uri endpoint name names type types kind length size ttl "
    "expiry expires expiration timeout enabled required helper field label prompt message text "
    "title hint placeholder description error policy pattern regex format prefix class provider "
    "encoder algorithm method mode count limit location store source env var variable ref param "
    "parameter attribute property user username host port sock socket command strategy scope "
    "address manager  ";

// If one of these is the last word, only the value can tell whether it is a secret.
static const char doubtful_words[] = " id header headers hash ";

static const char plain_words[] =
    " id ids uuid guid sha hash hashes digest checksum integrity shasum md commit rev revision ref "
    "head version etag fingerprint thumbprint nonce branch tag path dir home pwd oldpwd hostname "
    "host name image build run job trace traceparent boundary slug arn cert certificate ";

// A key or a token of one of these kinds gives no access.
static const char open_kinds[] = " public publishable pub cache idempotency partition sort foreign "
                                 "page next continuation cursor commit sha hash checksum ";

// A word is letters, up to a capital that follows a small one or starts a new word after capitals.
static struct span take_word(struct span *rest)
{
    const char *at = rest->at, *end = end_of(*rest);
    while (at < end && !isalpha((uint8_t)*at))
        at++;
    const char *start = at;
    for (; at < end && isalpha((uint8_t)*at); at++)
        if (at > start && isupper((uint8_t)*at) &&
            (islower((uint8_t)at[-1]) || (at + 1 < end && islower((uint8_t)at[1]))))
            break;
    *rest = span_between(at, end);
    return span_between(start, at);
}

static enum naming naming_of_word(struct span previous, struct span word)
{
    struct span singular = {word.at, word.size - ends_in(word, "sS")};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t size = strlen(endings[i].ending);
        if (singular.size >= size &&
            starts_in_any_case(skipping(singular, singular.size - size), endings[i].ending))
            return endings[i].naming;
    }
    if (is_listed(word, password_words) ||
        (is_listed(singular, " key ") && is_listed(previous, key_kinds)))
        return NAMES_PASSWORD;
    if (is_listed(word, token_words))
        return NAMES_TOKEN;
    return is_listed(word, key_words) ? NAMES_KEY : NAMES_ANYTHING;
}

static enum naming classify_name(struct span name)
{
    if (equals(name, "PWD"))
        return NAMES_NO_SECRET;
    if (name.size > LONGEST_NAME)
        name = skipping(name, name.size - LONGEST_NAME);
    enum naming naming = NAMES_ANYTHING;
    bool is_open = false;
    struct span last = {.at = ""};
    struct span rest = name;
    for (struct span word = take_word(&rest); word.size; word = take_word(&rest)) {
        enum naming said = naming_of_word(last, word);
        naming = said > naming ? said : naming;
        is_open |= is_listed(word, open_kinds) &&
                   (!is_listed(word, " next page ") || !is_in_capitals(name));
        last = word;
    }
    if (naming == NAMES_ANYTHING)
        return is_open || is_listed(last, plain_words) ? NAMES_NO_SECRET : NAMES_ANYTHING;
    if (is_open && naming != NAMES_PASSWORD)
        return naming == NAMES_TOKEN && is_in_capitals(name) ? NAMES_KEY : NAMES_NO_SECRET;
    if (is_listed(last, about_words))
        return NAMES_ANYTHING;
    // A terminal's session has an id in the environment, and a web site's has one in a message.
    if (is_listed(last, doubtful_words))
        return naming == NAMES_KEY && is_in_capitals(name) ? NAMES_ANYTHING : NAMES_KEY;
    // The _auth of npm and the REDIS_AUTH of a job are logins, whatever they look like.
    bool is_login = is_listed(last, " auth ") && (begins_in(name, "_") || is_in_capitals(name)) &&
                    last.size < name.size;
    return naming == NAMES_KEY && is_login ? NAMES_TOKEN : naming;
}

// The result is cached, since a document of data has the same few names over and over.
enum naming naming_of(struct span name)
{
    enum { REMEMBERED = 256 };
    static _Thread_local struct {
        uint64_t hash;
        enum naming naming;
    } known[REMEMBERED];
    uint64_t hash = XXH3_64bits(name.at, name.size);
    __auto_type entry = &known[hash % REMEMBERED];
    if (entry->hash != hash) {
        entry->hash = hash;
        entry->naming = classify_name(name);
    }
    return entry->naming;
}
