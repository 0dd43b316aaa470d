// Finds the secrets on a command line: `--name value`, `--name=value` and `NAME=value`.
#include "replayer/secrets/finder.h"

#include <stdlib.h>

static bool is_one_of(struct span word, const char *const *list)
{
    for (; *list; list++)
        if (equals(word, *list))
            return true;
    return false;
}

static bool is_name(struct span name)
{
    for (size_t i = 0; i < name.size; i++)
        if (!isalnum((uint8_t)name.at[i]) && !strchr("_-./:@", name.at[i]))
            return false;
    return name.size;
}

// A switch such as --with-token takes no value, and may well be followed by the script to run.
static bool is_value_of(struct span option, struct span word)
{
    static const char *const scripts[] = {".js",  ".cjs", ".mjs", ".jsx", ".ts",
                                          ".cts", ".mts", ".tsx", NULL};
    const char *dot = memrchr(word.at, '.', word.size);
    return starts_with(option, "-") && is_name(option) && !starts_with(option, "--no-") &&
           !starts_with(word, "-") &&
           !(dot && is_one_of(span_between(dot, word.at + word.size), scripts));
}

static struct span unquoted(struct span word)
{
    bool quoted = word.size > 1 && leading(word, "\"'") && word.at[word.size - 1] == *word.at;
    return quoted ? (struct span){word.at + 1, word.size - 2} : word;
}

// An option's value may be an assignment itself, as in --env=TOKEN=value.
static void search_assignment(struct finder *finder, struct span word, bool may_be_code)
{
    const char *sign = memchr(word.at, '=', word.size);
    if (!sign)
        return;
    struct span name = span_between(word.at, sign);
    struct span value = unquoted(span_between(sign + 1, word.at + word.size));
    if (may_be_code ? !is_in_capitals(name) : !is_name(name))
        return;
    find_in_setting(finder, (struct setting){name, span_between(word.at, value.at), value});
    if (*name.at == '-' && !starts_with(value, "-"))
        search_assignment(finder, value, true);
}

static void search_word(struct finder *finder, struct span previous, struct span word)
{
    static const char *const before_code[] = {"-e", "-p", "-pe", "--eval", "--print", NULL};
    if (is_value_of(previous, word) && is_secret(finder, (struct setting){previous, .value = word}))
        finder_add_argument(finder, previous, word);
    search_assignment(finder, word, is_one_of(previous, before_code));
}

// As `npm run` gives it to a shell.
static void search_script(struct finder *finder, const char *script)
{
    static const char gaps[] = " \t\n;&|";
    struct span previous = span_of("");
    for (const char *at = script; *(at += strspn(at, gaps));) {
        const char *start = at;
        for (; *at && !strchr(gaps, *at); at++)
            if (*at == '"' || *at == '\'')
                at = strchr(at + 1, *at) ?: at;
        struct span word = span_between(start, at), bare = unquoted(word);
        if (bare.at != word.at && is_value_of(previous, bare))
            find_in_setting(finder,
                            (struct setting){previous, span_between(previous.at, bare.at), bare});
        search_word(finder, previous, bare);
        previous = word;
    }
}

void find_in_arguments(struct finder *finder, const text_list *words)
{
    static const char *const before_script[] = {"-c", "-ec", "-lc", NULL};
    struct span previous = span_of("");
    ARRAY_EACH (text, words) {
        struct span word = span_of(*text);
        if (is_one_of(previous, before_script))
            search_script(finder, *text);
        else
            search_word(finder, previous, word);
        find_in_urls(finder, span_of("a password in a URL"), word);
        find_by_shape(finder, word);
        previous = word;
    }
}
