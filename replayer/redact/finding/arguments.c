// Finds the secrets in the environment, and on a command line: `--name value`, `--name=value`
// and `NAME=value`. A command line may also be in a file, or in what HotSpot tells other JVMs.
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

// Takes the next word off `rest`, with its quotes.
static struct span take_word(struct span *rest, const char *gaps)
{
    *rest = skipping(*rest, leading(*rest, gaps));
    const char *start = rest->at, *at = start, *end = end_of(*rest);
    for (; at < end && !is_among(*at, gaps); at++)
        if (*at == '"' || *at == '\'')
            at = memchr(at + 1, *at, (size_t)(end - at - 1)) ?: at;
    *rest = span_between(at, end);
    return span_between(start, at);
}

// `previous` is the word before the line. Gives the last word.
static struct span search_line(struct finder *finder, struct span previous, struct span line,
                               const char *gaps)
{
    for (struct span word; (word = take_word(&line, gaps)).size; previous = word) {
        struct span bare = unquoted(word);
        // Quotes or a line's end may stand between an option and its value.
        if (is_value_of(previous, bare) && !is_code(previous, bare) &&
            !equals(span_between(end_of(previous), bare.at), " "))
            find_in_setting(finder, (struct setting){.name = previous,
                                                     .value = bare,
                                                     .before = span_between(previous.at, bare.at)});
        search_word(finder, previous, bare);
    }
    return previous;
}

// Neither the dash of an item in a list nor those that begin a document are options.
static bool is_option(struct span word)
{
    word = skipping(word, begins_in(word, "\"'"));
    return starts_with(word, "-D") || starts_with(word, "-X") ||
           (begins_in(word, "-") && begins_in(skipping(word, 1 + starts_with(word, "--")), SMALLS));
}

bool find_in_option_file(struct finder *finder, struct span text)
{
    struct span first = span_of("");
    for (struct span rest = text; rest.size && (!first.size || starts_with(first, "#"));)
        first = trimmed(take_line(&rest));
    if (!is_option(first))
        return false;
    // A password that is commented out is still a secret.
    for (struct span previous = span_of(""); text.size;) {
        struct span line = trimmed(take_line(&text));
        struct span words = trimmed(skipping(line, leading(line, "#")));
        if (words.at == line.at || is_option(words))
            previous = search_line(finder, previous, words, " \t");
    }
    return true;
}

// HotSpot's counters begin with this number. A tool's request begins with its version.
bool find_in_hotspot_data(struct finder *finder, struct span content)
{
    bool is_counters = starts_with(content, "\xca\xfe\xc0\xc0");
    bool is_request =
        content.size > 2 && begins_in(content, "12") && !content.at[1] && !end_of(content)[-1];
    if (!is_counters && !is_request)
        return false;
    finder->origin = FROM_JOB;
    finder->place = is_counters ? "the arguments of a JVM" : "a command to a JVM";
    while (content.size) {
        struct span text = {content.at, strnlen(content.at, content.size)};
        if (contains(text, "=") || contains(text, " -"))
            search_line(finder, span_of(""), text, " ");
        content = skipping(content, text.size + 1);
    }
    return true;
}

void find_in_arguments(struct finder *finder, const text_list *words)
{
    finder->origin = FROM_JOB;
    finder->place = "the arguments";
    struct span previous = span_of("");
    ARRAY_EACH (text, words) {
        struct span word = span_of(*text);
        if (is_listed(previous, " -c -ec -lc "))
            search_line(finder, span_of(""), word, " \t\n;&|"); // a script, as from `npm run`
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
