// Judges named values, wherever they were found, and looks inside them.
#include "replayer/redact/encodings.h"
#include "replayer/redact/finding/finder.h"

#include <stdlib.h>

enum { DEEPEST = 4, SHORTEST_KEY = 8, SHORTEST_HOLDER = 8, LARGEST_VALUE = 128 << 10 };

bool is_asked_for(const struct finder *finder, struct span name)
{
    ARRAY_EACH (asked, &finder->options->also)
        if (equals(name, *asked))
            return true;
    return false;
}

// These are the examples in the openssl.cnf that every Node reads, in pieces that may cut them
// short, and lines of nsswitch.conf.
static bool is_stock(struct setting setting)
{
    static const char *const stock[] = {"A challenge password", "pass:insta"};
    if (equals(setting.name, "passwd") &&
        (starts_with(setting.value, "files") || starts_with(setting.value, "compat")))
        return true;
    for (size_t i = 0; i < COUNT_OF(stock); i++)
        if (setting.value.size > SHORTEST_SECRET && setting.value.size <= strlen(stock[i]) &&
            memcmp(stock[i], setting.value.at, setting.value.size) == 0)
            return true;
    return false;
}

static bool is_url(struct span value)
{
    return starts_with(skipping(value, leading(value, SMALLS DIGITS "+:")), "//") &&
           contains(value, "://");
}

static bool is_login(struct span value)
{
    char *text = text_in_base64(value.at, value.size);
    bool is = text && login_user_size(text);
    free(text);
    return is;
}

static enum certainty certainty_of_key(enum origin origin, struct setting setting)
{
    struct span value = setting.value;
    // Maps and caches call anything a key, but a variable such as STRIPE_KEY is mostly a secret.
    bool is_vague = is_listed(setting.name, " key keys sig signature ");
    if (!is_vague && is_in_capitals(setting.name) && equals(after_last(setting.name, '_'), "KEY"))
        return could_be_everyday(value) ? SUSPECT : SURE;
    if (value.size < SHORTEST_KEY || is_url(value))
        return NO_SECRET;
    if (is_login(value))
        return SURE;
    if (looks_random(value) && !is_vague)
        return origin == FROM_DATA ? SUSPECT : SURE;
    if (origin == FROM_DATA)
        return NO_SECRET;
    return looks_random(value) || (!is_vague && !is_wordy(value)) ? SUSPECT : NO_SECRET;
}

// Words under a secret's name may be a weak password, or the label of a field for one.
static enum certainty certainty_of_words(enum origin origin, struct setting setting,
                                         enum naming naming)
{
    bool is_sentence = is_prose(setting.value) || contains(setting.value, " ");
    if (is_in_capitals(setting.name) && (origin == FROM_SETTINGS || !is_sentence))
        return SURE;
    if (origin == FROM_SETTINGS)
        return naming == NAMES_PASSWORD && !is_sentence && !is_stock_password(setting.value)
                   ? SURE
                   : SUSPECT;
    return naming == NAMES_PASSWORD && !is_sentence ? SUSPECT : NO_SECRET;
}

// The members of `secrets` or `credentials` are secrets, whatever they are called.
static enum certainty certainty_in_group(enum origin origin, struct setting setting)
{
    if (origin > FROM_DATA || naming_of(setting.group) < NAMES_TOKEN || is_url(setting.value))
        return NO_SECRET;
    if (looks_random(setting.value))
        return SURE;
    bool describes = is_listed(setting.name, " type kind user username login email host port ");
    return origin == FROM_DATA || describes || !ends_in(setting.group, "sS") ? NO_SECRET : SUSPECT;
}

static enum certainty certainty_by_name(enum origin origin, struct setting setting,
                                        enum naming naming)
{
    struct span value = setting.value;
    if (naming == NAMES_NO_SECRET || (naming == NAMES_ANYTHING && !setting.group.size) ||
        is_harmless(value) || is_stock(setting))
        return NO_SECRET;
    if (naming == NAMES_ANYTHING)
        return certainty_in_group(origin, setting);
    if (origin > FROM_DATA)
        return naming >= NAMES_TOKEN && looks_random(value) ? SUSPECT : NO_SECRET;
    if (naming == NAMES_KEY)
        return certainty_of_key(origin, setting);
    if (naming == NAMES_TOKEN && value.size < SHORTEST_KEY &&
        (origin == FROM_DATA || consists_of(value, DIGITS ".")))
        return NO_SECRET;
    if (origin == FROM_JOB)
        return SURE;
    if (is_wordy(value))
        return certainty_of_words(origin, setting, naming);
    return origin == FROM_DATA && naming == NAMES_TOKEN && !looks_random(value) ? SUSPECT : SURE;
}

enum certainty certainty_of(const struct finder *finder, struct setting setting)
{
    if (is_asked_for(finder, setting.name))
        return SURE;
    return certainty_by_name(finder->origin, setting, naming_of(setting.name));
}

// The scheme of an authorisation stays, so that the program can still parse it.
static struct setting without_scheme(struct setting setting)
{
    struct span rest = setting.value, scheme = take_piece(&rest, " ");
    if (!rest.size || !is_listed(scheme, " bearer basic token bot apikey negotiate ntlm ") ||
        contains(rest, " "))
        return setting;
    if (end_of(setting.before) == scheme.at)
        setting.before = span_between(setting.before.at, rest.at);
    else
        setting.before = span_between(scheme.at, rest.at);
    setting.value = rest;
    return setting;
}

static void find_in_cookies(struct finder *finder, struct setting header)
{
    for (struct span rest = header.value; rest.size;) {
        struct span value = trimmed(take_piece(&rest, ";")), name = take_piece(&value, "=");
        if (is_listed(name, " path domain expires max-age samesite priority "))
            continue;
        struct setting cookie = {
            .name = header.name, .value = value, .before = span_between(name.at, value.at)};
        if (value.size >= SHORTEST_KEY && !is_harmless(value))
            finder_add(finder, cookie,
                       !is_wordy(value)               ? SURE
                       : naming_of(name) >= NAMES_KEY ? SUSPECT
                                                      : NO_SECRET);
    }
}

// A webhook's address is its own password.
static void find_in_url_path(struct finder *finder, struct setting setting)
{
    struct span rest = up_to(setting.value, "?#");
    for (int slashes = 0; slashes < 3; slashes++)
        take_piece(&rest, "/");
    bool is_hook = false;
    for (size_t i = 0; i < setting.name.size; i++)
        is_hook |= starts_in_any_case(skipping(setting.name, i), "hook");
    while (rest.size) {
        struct setting part = {.name = setting.name, .value = take_piece(&rest, "/")};
        if (!looks_random(part.value))
            continue;
        if (is_hook)
            finder_add(finder, part, SURE);
        else if (!is_commit_id(part.value) && !contains(part.value, "."))
            finder_guess(finder, part);
    }
}

void find_in_base64(struct finder *finder, struct span digits)
{
    char *text = finder->depth < DEEPEST ? text_in_base64(digits.at, digits.size) : NULL;
    if (!text)
        return;
    finder->depth++;
    find_in_text(finder, span_of(text));
    finder->depth--;
    free(text);
}

static bool is_json(struct span value)
{
    return begins_in(value, "{[") && ends_in(trimmed(value), "}]") && contains(value, "\"");
}

// Searches inside a value. What is found there is named after that value.
static void find_inside(struct finder *finder, struct setting setting, struct span value)
{
    struct span outer = finder->holder;
    finder->holder = outer.size ? outer : setting.name;
    finder->depth++;
    if (is_json(value))
        find_in_json(finder, value, setting.name);
    else if (contains(value, "\n"))
        find_in_lines(finder, value, false);
    else if (contains(value, "=") || contains(value, " -") || contains(value, ": ") ||
             starts_with(value, "-"))
        find_in_pairs(finder, value);
    find_by_shape(finder, value);
    find_in_base64(finder, value);
    if (is_url(value))
        find_in_url_path(finder, (struct setting){.name = finder->holder, .value = value});
    finder->depth--;
    finder->holder = outer;
}

static void find_inside_forms(struct finder *finder, struct setting setting)
{
    struct span value = setting.value;
    if (value.size < SHORTEST_HOLDER || value.size > LARGEST_VALUE || finder->depth >= DEEPEST ||
        finder->origin > FROM_DATA)
        return;
    // A URL or a document is split up first, since its escapes belong to its parts.
    bool is_split = is_url(value) || (is_json(value) && !contains(first_bytes(value, 8), "\\"));
    char *text = !is_split && has_escapes(value.at, value.size) ? text_of(value) : NULL;
    char *plain = text ? without_escapes(text) : NULL;
    if (!plain || !is_json(span_of(plain)))
        find_inside(finder, setting, value);
    if (plain)
        find_inside(finder, setting, span_of(plain));
    free(plain);
    free(text);
}

static bool is_worth_a_guess(struct setting setting)
{
    struct span value = setting.value, extension = after_last(value, '.');
    bool is_file = extension.size < value.size && extension.size <= 4;
    bool is_digest = starts_with(value, "sha") && begins_in(skipping(value, 3), "1235");
    return looks_random(value) && !is_harmless(value) && !is_url(value) && !is_file && !is_digest &&
           !contains(value, "@sha256:") && !is_json(value) &&
           (setting.name.size || !is_commit_id(value));
}

void find_in_setting(struct finder *finder, struct setting setting)
{
    if (is_asked_for(finder, setting.name)) {
        finder_add(finder, setting, SURE);
        return;
    }
    if (setting.value.size < SHORTEST_SECRET ||
        (finder->origin > FROM_DATA && !looks_random(setting.value)))
        return;
    enum naming naming = naming_of(setting.name);
    if (naming >= NAMES_KEY)
        setting = without_scheme(setting);
    enum certainty certainty = certainty_by_name(finder->origin, setting, naming);
    if (finder->holder.size && !is_in_capitals(setting.name))
        setting.name = finder->holder;
    if (is_listed(setting.name, " cookie set-cookie ") && contains(setting.value, "=")) {
        find_in_cookies(finder, setting);
        return;
    }
    // Where a secret is found inside a document, a key or a URL, only that part is replaced.
    bool has_frame =
        is_json(setting.value) || starts_with(setting.value, "-----BEGIN") || is_url(setting.value);
    size_t sure_before = finder->sure_count;
    if (certainty != SURE || has_frame)
        find_inside_forms(finder, setting);
    bool has_secret_inside = finder->sure_count > sure_before;
    if (certainty != NO_SECRET && !(has_secret_inside && (has_frame || certainty == SUSPECT)))
        finder_add(finder, setting, certainty);
    else if (naming != NAMES_NO_SECRET && finder->origin <= FROM_SETTINGS && !has_frame &&
             !(has_secret_inside && contains(setting.value, ":")) && is_worth_a_guess(setting))
        finder_guess(finder, setting);
}

void find_in_member(struct finder *finder, struct setting setting, struct span *last_name)
{
    struct span given = *last_name;
    bool names = is_listed(setting.name, " name key parameterkey ");
    *last_name = names ? setting.value : span_of("");
    if (given.size && is_listed(setting.name, " value string parametervalue ")) {
        // The name and the value are in one text, so what lies between them is the context.
        setting.name = given;
        setting.before = span_between(given.at, setting.value.at);
    }
    find_in_setting(finder, setting);
}
