#include "base/regex.h"

#include "base/log.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

// With these, PCRE2 reads \u escapes, [^] and $ as JavaScript does.
#define LIKE_JAVASCRIPT                                                                            \
    (PCRE2_ALT_BSUX | PCRE2_ALLOW_EMPTY_CLASS | PCRE2_DOLLAR_ENDONLY | PCRE2_MATCH_INVALID_UTF)

struct regex *regex_compile(const char *pattern, struct error *error)
{
    int code;
    PCRE2_SIZE offset;
    pcre2_code *compiled = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                                         LIKE_JAVASCRIPT, &code, &offset, NULL);
    if (!compiled) {
        PCRE2_UCHAR cause[256];
        pcre2_get_error_message(code, cause, sizeof cause);
        fail_as(error, ERROR_INVALID, "/%.200s/ is not a regular expression: %s", pattern, cause);
    }
    return (struct regex *)compiled;
}

struct regex *regex_of_constant(const char *pattern)
{
    struct error error;
    struct regex *regex = regex_compile(pattern, &error);
    ASSERT(regex);
    return regex;
}

void regex_free(struct regex *regex)
{
    pcre2_code_free((pcre2_code *)regex);
}

bool regex_find(const struct regex *regex, const char *text, struct regex_group *groups,
                size_t count)
{
    const pcre2_code *compiled = (const pcre2_code *)regex;
    pcre2_match_data *match = pcre2_match_data_create_from_pattern(compiled, NULL);
    ASSERT(match);
    int matched = pcre2_match(compiled, (PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, 0, 0, match, NULL);
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(match);
    for (size_t i = 0; matched > 0 && i < count; i++) {
        groups[i] = (struct regex_group){0};
        if (i < (size_t)matched && bounds[2 * i] != PCRE2_UNSET)
            groups[i] = (struct regex_group){.start = text + bounds[2 * i],
                                             .size = bounds[2 * i + 1] - bounds[2 * i]};
    }
    pcre2_match_data_free(match);
    return matched > 0;
}

bool regex_search(const struct regex *regex, const char *text, size_t size, size_t *offset,
                  struct error *error)
{
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    ASSERT(match);
    int result = pcre2_match((const pcre2_code *)regex, (PCRE2_SPTR)text, size, 0, 0, match, NULL);
    *offset = result >= 0 ? *pcre2_get_ovector_pointer(match) : SIZE_MAX;
    pcre2_match_data_free(match);
    if (result >= 0 || result == PCRE2_ERROR_NOMATCH)
        return true;
    PCRE2_UCHAR cause[256];
    pcre2_get_error_message(result, cause, sizeof cause);
    return fail_as(error, ERROR_INVALID, "the regular expression takes too much work: %s", cause);
}
