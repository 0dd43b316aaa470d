// Finds the secrets in the environment, and on a command line: `--name value`, `--name=value`
// and `NAME=value`.
#include "replayer/redact/finding/finder.h"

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
    return starts_with(option, "-") && is_name(option) && !starts_with(option, "--no-") &&
           !starts_with(word, "-") &&
           !(contains(word, ".") &&
             is_listed(after_last(word, '.'), " js cjs mjs jsx ts cts mts tsx "));
}

static struct span unquoted(struct span word)
{
    bool quoted = word.size > 1 && leading(word, "\"'") && word.at[word.size - 1] == *word.at;
    return quoted ? (struct span){word.at + 1, word.size - 2} : word;
}

// Returns false unless the word is `name=value`.
static bool search_assignment(struct finder *finder, struct span word)
{
    struct span value = word, name = take_piece(&value, "=");
    if (name.size == word.size || !is_name(name))
        return false;
    value = unquoted(value);
    find_in_setting(
        finder,
        (struct setting){.name = name, .value = value, .before = span_between(word.at, value.at)});
    return true;
}

// This is how curl takes a login.
static void search_login(struct finder *finder, struct span option, struct span word)
{
    struct span password = word, user = take_piece(&password, ":");
    if (!is_harmless(password) && !consists_of(password, DIGITS) && !starts_with(password, "//"))
        finder_add(finder,
                   (struct setting){.name = option,
                                    .value = password,
                                    .before = span_between(user.at, password.at)},
                   SURE);
}

// Tells whether the word is a script for Node. Other programs have -e before a variable, and -p
// before a password.
static bool is_code(struct span option, struct span word)
{
    return is_listed(option, " -e -p -pe --eval --print ") && !is_in_capitals(up_to(word, "=")) &&
           (contains(word, "(") || !looks_random(word));
}

static void search_word(struct finder *finder, struct span previous, struct span word)
{
    if (is_code(previous, word))
        return;
    bool is_value = is_value_of(previous, word);
    struct setting setting = {.name = is_value ? previous : span_of(""), .value = word};
    enum certainty certainty = is_value ? certainty_of(finder, setting) : NO_SECRET;
    if (certainty != NO_SECRET)
        finder_add_argument(finder, setting, certainty);
    else if (is_listed(previous, " -u --user --proxy-user "))
        search_login(finder, previous, word);
    else if (!search_assignment(finder, word))
        find_in_setting(finder, setting);
}

// Searches a command line that is given to a shell, as by `npm run`.
static void search_script(struct finder *finder, const char *script)
{
    static const char gaps[] = " \t\n;&|";
    struct span previous = span_of("");
    for (const char *at = script + strspn(script, gaps); *at; at += strspn(at, gaps)) {
        const char *start = at;
        for (; *at && !strchr(gaps, *at); at++)
            if (*at == '"' || *at == '\'')
                at = strchr(at + 1, *at) ?: at;
        struct span word = span_between(start, at), bare = unquoted(word);
        if (bare.at != word.at && is_value_of(previous, bare) && !is_code(previous, bare))
            find_in_setting(finder, (struct setting){.name = previous,
                                                     .value = bare,
                                                     .before = span_between(previous.at, bare.at)});
        search_word(finder, previous, bare);
        previous = word;
    }
}

void find_in_arguments(struct finder *finder, const text_list *words)
{
    finder->origin = FROM_JOB;
    finder->place = "the arguments";
    struct span previous = span_of("");
    ARRAY_EACH (text, words) {
        struct span word = span_of(*text);
        if (is_listed(previous, " -c -ec -lc "))
            search_script(finder, *text);
        else
            search_word(finder, previous, word);
        find_by_shape(finder, word);
        previous = word;
    }
}

void find_in_variable(struct finder *finder, struct span assignment)
{
    finder->origin = FROM_JOB;
    finder->place = "the environment";
    struct span value = assignment, name = take_piece(&value, "=");
    find_in_setting(
        finder,
        (struct setting){.name = name, .value = value, .before = span_between(name.at, value.at)});
    find_by_shape(finder, value);
}
