// Keeps the list of what has been found, with each secret in every form in which it must be sought.
#include "replayer/redact/encodings.h"
#include "replayer/redact/finding/finder.h"
#include "replayer/redact/stand_ins.h"

#include <stdlib.h>
#include <xxhash.h>

enum { LONGEST_NAME = 80, LONGEST_CONTEXT = 120, SHORTEST_LINE = 16 };

// A file with more random values than this is data, and they are its ids or hashes.
enum { MOST_GUESSES = 24 };

static const struct span nothing = {.at = ""};

static bool has_seen(const struct finder *finder, uint64_t key)
{
    return hash_map_find(&finder->seen, &key, sizeof key);
}

static void note_seen(struct finder *finder, uint64_t key)
{
    hash_map_set(&finder->seen, &key, sizeof key, true);
}

static uint64_t key_of(struct setting setting, enum certainty certainty)
{
    const struct span parts[] = {setting.name, setting.before, setting.value, setting.after};
    uint64_t hash = certainty;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hash = XXH3_64bits_withSeed(parts[i].at, parts[i].size, hash);
    return hash;
}

static uint64_t nameless_key_of(struct setting setting)
{
    setting.name = nothing;
    return key_of(setting, SURE);
}

// Only a value that could turn up by chance is tied to what stands around it.
static struct setting with_needed_context(struct setting setting, enum certainty certainty)
{
    if (!could_be_everyday(setting.value) && !(certainty == SUSPECT && is_wordy(setting.value)))
        setting.before = setting.after = nothing;
    if (setting.before.size > LONGEST_CONTEXT)
        setting.before = skipping(setting.before, setting.before.size - LONGEST_CONTEXT);
    setting.before = after_last(setting.before, '\0');
    return setting;
}

bool finder_knows(const struct finder *finder, struct setting setting)
{
    return has_seen(finder, nameless_key_of(with_needed_context(setting, SURE)));
}

// Names are shown to people, but a map's key may be a token, and a registry's may have a login.
static bool may_be_shown(struct setting setting)
{
    struct span name = setting.name, value = setting.value;
    if (!name.size || name.size > LONGEST_NAME || (contains(name, "@") && contains(name, "//")) ||
        (!is_stock_password(value) && value.size >= SHORTEST_SECRET &&
         memmem(name.at, name.size, value.at, value.size)))
        return false;
    for (struct span rest = name; rest.size;)
        if (looks_random(take_piece(&rest, " /:.=")))
            return false;
    return true;
}

// A path may have a token in it too.
static char *shown_place(const char *place)
{
    char *shown = copy_text(place);
    for (struct span rest = span_of(place); rest.size;) {
        struct span part = take_piece(&rest, "/");
        if (looks_random(part))
            memset(shown + (part.at - place), '*', part.size);
    }
    return shown;
}

static struct secret secret_of(const struct finder *finder, struct setting setting,
                               enum certainty certainty)
{
    return (struct secret){
        .name = may_be_shown(setting) ? text_of(setting.name) : copy_text("a value"),
        .value = text_of(setting.value),
        .before = text_of(setting.before),
        .after = text_of(setting.after),
        .is_property = starts_with(setting.before, "-D") && !is_stock_password(setting.value),
        .is_suspect = certainty == SUSPECT,
        .place = finder->place ? shown_place(finder->place) : NULL};
}

// Returns the new entry, or NULL if none was added.
static struct secret *add_once(struct finder *finder, struct setting setting,
                               enum certainty certainty)
{
    if (!setting.value.size || memchr(setting.value.at, 0, setting.value.size) ||
        is_stand_in(setting.value.at, setting.value.size))
        return NULL;
    finder->sure_count += certainty == SURE;
    uint64_t key = key_of(setting, certainty);
    if (has_seen(finder, key) || (certainty == SUSPECT && finder_knows(finder, setting)))
        return NULL;
    finder->bytes += setting.name.size + setting.before.size + setting.value.size;
    finder->overflowed |= finder->bytes > MOST_SECRET_BYTES;
    if (finder->overflowed)
        return NULL;
    note_seen(finder, key);
    if (certainty == SURE)
        note_seen(finder, nameless_key_of(setting));
    ARRAY_PUSH(&finder->found, secret_of(finder, setting, certainty));
    return &finder->found.items[finder->found.count - 1];
}

static void add_as(struct finder *finder, struct setting setting, struct span value,
                   enum certainty certainty)
{
    setting.value = value;
    add_once(finder, with_needed_context(setting, certainty), certainty);
}

// On the tape, a chunk's size may stand in the middle of a value, or between it and its name.
static void add_broken(struct finder *finder, struct setting setting, enum certainty certainty)
{
    const char *end = end_of(setting.value), *at = setting.value.at;
    const char *start = end_of(setting.before) == at ? setting.before.at : at;
    size_t next = 0;
    for (size_t past = finder->breaks.count; next < past;) {
        size_t middle = (next + past) / 2;
        if ((uintptr_t)finder->breaks.items[middle] <= (uintptr_t)start)
            next = middle + 1;
        else
            past = middle;
    }
    if (next == finder->breaks.count || (uintptr_t)finder->breaks.items[next] >= (uintptr_t)end)
        return;
    for (bool is_first = true; at < end; is_first = false, next++) {
        bool is_last = next == finder->breaks.count || finder->breaks.items[next] >= end;
        const char *stop = is_last ? end : finder->breaks.items[next];
        if (stop > at) {
            char *before = format_text("%s%.*s", is_first ? "" : "\r\n", (int)(at - start), start);
            struct setting piece = {.name = setting.name,
                                    .before = span_of(before),
                                    .after = is_last ? setting.after : span_of("\r\n")};
            add_as(finder, piece, span_between(at, stop), certainty);
            free(before);
            at = stop;
        }
        start = stop;
    }
}

// The lines of a long value are secrets too, since they get separated.
static void add_lines(struct finder *finder, struct setting setting, struct span text,
                      enum certainty certainty)
{
    for (struct span rest = contains(text, "\n") ? text : nothing; rest.size;) {
        struct span line = trimmed(take_line(&rest));
        if (line.size >= SHORTEST_LINE && !contains(line, " "))
            add_as(finder, setting, line, certainty);
    }
}

// The program is likely to decode the value, and may then pass that on.
static void add_decoded(struct finder *finder, struct setting setting, enum certainty certainty)
{
    char *text = text_of(setting.value), *plain = without_escapes(text);
    if (strcmp(plain, text) != 0)
        add_as(finder, setting, span_of(plain), certainty);
    add_lines(finder, setting, span_of(plain), certainty);
    char *decoded = text_in_base64(plain, strlen(plain));
    if (decoded) {
        size_t user = login_user_size(decoded);
        struct span password = trimmed(span_of(decoded + user));
        setting.before = (struct span){decoded, user};
        setting.after = nothing;
        if (user || !could_be_everyday(password))
            add_as(finder, setting, password, certainty);
    }
    free(decoded);
    free(plain);
    free(text);
}

void finder_add(struct finder *finder, struct setting setting, enum certainty certainty)
{
    if (certainty == NO_SECRET)
        return;
    if (add_once(finder, with_needed_context(setting, certainty), certainty))
        add_decoded(finder, setting, certainty);
    add_broken(finder, setting, certainty);
}

void finder_add_formed(struct finder *finder, struct setting setting, enum certainty certainty,
                       struct span form)
{
    struct secret *added = add_once(finder, setting, certainty);
    if (added && form.size)
        added->form = text_of(form);
    add_broken(finder, setting, certainty);
}

// A program's arguments are stored one by one, but passed on with a space or JSON's comma between
// them.
void finder_add_argument(struct finder *finder, struct setting setting, enum certainty certainty)
{
    static const char *const separators[] = {" ", "\",\""};
    size_t first = finder->found.count;
    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        char *before =
            format_text("%.*s%s", (int)setting.name.size, setting.name.at, separators[i]);
        setting.before = span_of(before);
        finder_add(finder, setting, certainty);
        free(before);
    }
    if (first < finder->found.count && *finder->found.items[first].before)
        finder->found.items[first].is_argument = true;
}

void finder_guess(struct finder *finder, struct setting setting)
{
    if (finder->origin == FROM_JOB)
        finder_add(finder, setting, SUSPECT);
    else if (finder->origin == FROM_SETTINGS && finder->guesses.count <= MOST_GUESSES)
        ARRAY_PUSH(&finder->guesses, secret_of(finder, setting, SUSPECT));
}

void finder_settle_guesses(struct finder *finder)
{
    ARRAY_EACH (guess, &finder->guesses)
        if (finder->guesses.count <= MOST_GUESSES)
            finder_add(finder,
                       (struct setting){.name = span_of(guess->name),
                                        .value = span_of(guess->value),
                                        .before = span_of(guess->before)},
                       SUSPECT);
    secret_list_free(&finder->guesses);
}

void finder_free(struct finder *finder)
{
    secret_list_free(&finder->found);
    hash_map_free(&finder->seen);
    shape_matcher_free(finder->shapes);
    free(finder->breaks.items);
}
