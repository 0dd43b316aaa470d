// Reads what a user types beside a breakpoint: a hit count and a log message.
#include "server/dap/adapter.h"

#include <stdlib.h>

bool dap_parse_hit_rule(const char *text, struct hit_rule *rule)
{
    static const struct {
        const char *sign;
        int test;
        int shift; // "<= 5" is "< 6"
    } signs[] = {
        {.sign = "===", .test = HIT_EQUAL}, {.sign = "==", .test = HIT_EQUAL},
        {.sign = "=", .test = HIT_EQUAL},   {.sign = "<=", .test = HIT_BELOW, .shift = 1},
        {.sign = "<", .test = HIT_BELOW},   {.sign = ">=", .test = HIT_ABOVE, .shift = -1},
        {.sign = ">", .test = HIT_ABOVE},   {.sign = "%", .test = HIT_MULTIPLE},
        {.sign = "", .test = HIT_EQUAL},
    };
    *rule = (struct hit_rule){.test = HIT_ALWAYS};
    text = text ? text + strspn(text, " ") : "";
    if (!*text)
        return true;
    size_t i = 0;
    while (!starts_with(text, signs[i].sign))
        i++;
    const char *digits = text + strlen(signs[i].sign);
    char *end;
    long number = strtol(digits, &end, 10);
    long least = text_is(signs[i].sign, ">") ? 0 : 1;
    if (end == digits || end[strspn(end, " ")] || number < least || number > INT32_MAX)
        return false;
    *rule = (struct hit_rule){.test = signs[i].test, .number = (size_t)(number + signs[i].shift)};
    return true;
}

// The length of the expression in braces that `text` starts with, or 0. It may hold more braces.
static size_t expression_length(const char *text)
{
    int depth = 0;
    for (const char *at = text; *text == '{' && *at; at++) {
        depth += (*at == '{') - (*at == '}');
        if (!depth)
            return (size_t)(at - text) - 1;
    }
    return 0;
}

char *dap_log_arguments(const json_t *options)
{
    const char *message = string_member(options, "logMessage");
    if (!message || !*message)
        return NULL;
    // A console takes a text for a format only if an argument follows, so there is always one.
    struct buffer format = {0}, arguments = {0};
    dap_append(&format, "%s");
    dap_append(&arguments, ", \"\"");
    for (const char *at = message; *at; at++) {
        size_t length = expression_length(at);
        if (length) {
            dap_append(&format, "%s");
            dap_append(&arguments, ", (");
            buffer_append(&arguments, at + 1, length);
            dap_append(&arguments, ")");
            at += length + 1;
        } else if (*at == '%') {
            dap_append(&format, "%%");
        } else {
            buffer_append(&format, at, 1);
        }
    }
    char *quoted = json_finish(json_take_text((char *)format.data));
    char *text = format_text("%s%s", quoted, (char *)arguments.data);
    free(arguments.data);
    free(quoted);
    return text;
}
