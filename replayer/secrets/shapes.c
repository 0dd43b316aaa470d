// Finds the secrets that say what they are.
#include "replayer/secrets/finder.h"

#include <ctype.h>
#include <string.h>

enum { SHORTEST_TOKEN = 20, LONGEST_TOKEN = 512, SHORTEST_KEY_LINE = 16 };

static const struct shape {
    const char *prefix;
    size_t shortest;
    const char *name;
} shapes[] = {
    {"ghp_", 40, "a GitHub token"},    {"gho_", 40, "a GitHub token"},
    {"ghu_", 40, "a GitHub token"},    {"ghs_", 40, "a GitHub token"},
    {"ghr_", 40, "a GitHub token"},    {"github_pat_", 60, "a GitHub token"},
    {"glpat-", 26, "a GitLab token"},  {"glcbt-", 26, "a GitLab token"},
    {"npm_", 40, "an npm token"},      {"xoxb-", 40, "a Slack token"},
    {"xoxp-", 40, "a Slack token"},    {"sk_live_", 32, "a Stripe key"},
    {"rk_live_", 32, "a Stripe key"},  {"sk-ant-", 60, "an Anthropic key"},
    {"sk-proj-", 60, "an OpenAI key"}, {"AIza", 39, "a Google API key"},
    {"pypi-AgE", 60, "a PyPI token"},
};

static bool is_token_letter(char letter)
{
    return isalnum((uint8_t)letter) || letter == '_' || letter == '-';
}

// Names such as npm_config_fetch_retry_maxtimeout_override are not random enough.
static bool looks_random(struct span word)
{
    int capitals = 0, smalls = 0;
    for (size_t i = 0; i < word.size; i++) {
        capitals += isupper((uint8_t)word.at[i]) != 0;
        smalls += islower((uint8_t)word.at[i]) != 0;
    }
    return capitals >= 3 && smalls >= 3;
}

static const struct shape *shape_of(struct span word)
{
    for (const struct shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
        size_t prefix = strlen(shape->prefix);
        if (word.size < shape->shortest || word.size > LONGEST_TOKEN ||
            memcmp(word.at, shape->prefix, prefix) != 0)
            continue;
        struct span body = {word.at + prefix, word.size - prefix};
        bool is_npm_name = *shape->prefix == 'n' && memchr(body.at, '_', body.size);
        return looks_random(body) && !is_npm_name ? shape : NULL;
    }
    return NULL;
}

bool is_token(struct span value)
{
    return shape_of(value);
}

// It looks at the far end of a possible token first, and so passes over most bytes.
static void find_tokens(struct finder *finder, struct span content)
{
    const char *end = content.at + content.size;
    for (const char *start = content.at; end - start >= SHORTEST_TOKEN;) {
        const char *at = start + SHORTEST_TOKEN;
        while (at > start && is_token_letter(at[-1]))
            at--;
        if (at > start) {
            start = at;
            continue;
        }
        for (at += SHORTEST_TOKEN; at < end && is_token_letter(*at);)
            at++;
        const struct shape *shape = shape_of(span_between(start, at));
        if (shape && !finder_knows(finder, span_between(start, at)))
            finder_add(finder, span_of(shape->name), span_of(""), span_between(start, at),
                       span_of(""));
        start = at;
    }
}

// A traditional key with a passphrase has these before its lines.
static const char *past_header(const char *at, const char *end)
{
    static const char *const headers[] = {"Proc-Type: ", "DEK-Info: "};
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        if (!starts_with(span_between(at, end), headers[i]))
            continue;
        for (at += strlen(headers[i]); at < end && isgraph((uint8_t)*at) && *at != '\\';)
            at++;
    }
    return at;
}

// Each line counts alone, since line ends may be written in many ways. Gives where the key ends.
static const char *take_key_lines(struct finder *finder, const char *at, const char *end)
{
    while (at < end) {
        const char *line = at = past_header(at, end);
        while (at < end && (isalnum((uint8_t)*at) || *at == '+' || *at == '/' || *at == '='))
            at++;
        if (at - line >= SHORTEST_KEY_LINE)
            finder_add(finder, span_of("a private key"), span_of(""), span_between(line, at),
                       span_of(""));
        if (end - at > 1 && *at == '\\')
            at += 2;
        else if (at < end && isspace((uint8_t)*at))
            at++;
        else
            break;
    }
    return at;
}

static void find_private_keys(struct finder *finder, struct span content)
{
    static const char mark[] = " PRIVATE KEY-----";
    const char *end = content.at + content.size;
    for (const char *at = content.at; (at = memmem(at, (size_t)(end - at), mark, strlen(mark)));) {
        const char *dash = memrchr(content.at, '-', (size_t)(at - content.at));
        at += strlen(mark);
        if (dash && strncmp(dash, "-BEGIN", strlen("-BEGIN")) == 0)
            at = take_key_lines(finder, at, end);
    }
}

void find_by_shape(struct finder *finder, struct span content)
{
    if (content.size < SHORTEST_TOKEN)
        return;
    find_tokens(finder, content);
    find_private_keys(finder, content);
}
