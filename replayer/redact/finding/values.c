#include "replayer/redact/finding/values.h"

// A value shorter than SHORTEST_UNIQUE turns up everywhere by chance. So does one shorter than
// SHORTEST_PLAIN, unless it has both digits and symbols. One shorter than LONGEST_WORD may be a
// word.
enum { SHORTEST_UNIQUE = 6, SHORTEST_PLAIN = 8, LONGEST_WORD = 16 };

enum { SHORTEST_RANDOM_RUN = 7, FEWEST_RANDOM_LETTERS = 14, LONG_RUN = 20 };

// A run of letters and digits falls into pieces: numbers, words, and rows of capitals.
struct letter_run {
    size_t size, pieces, digits, capitals, smalls;
};

static struct letter_run run_at(struct span text)
{
    struct letter_run run = {0};
    for (int last = 0; run.size < text.size && isalnum((uint8_t)text.at[run.size]); run.size++) {
        int letter = (uint8_t)text.at[run.size];
        run.pieces +=
            !last || !isdigit(letter) != !isdigit(last) || (isupper(letter) && islower(last));
        run.digits += isdigit(letter) != 0;
        run.capitals += isupper(letter) != 0;
        run.smalls += islower(letter) != 0;
        last = letter;
    }
    return run;
}

// The pieces of random text have two or three letters on average, and those of a name have more.
static bool is_random_run(struct letter_run run)
{
    if (run.capitals && 10 * run.smalls > 7 * run.size)
        return false;
    bool is_mixed = 3 * run.capitals >= run.size && 6 * run.smalls >= run.size;
    if (run.size >= LONG_RUN && (run.digits || is_mixed) && run.pieces >= 5 &&
        run.size <= (is_mixed ? 8 : 6) * run.pieces)
        return true;
    return run.size >= SHORTEST_RANDOM_RUN && run.pieces >= 3 &&
           2 * run.size <= (run.digits ? 8 : 7) * run.pieces;
}

static bool is_uuid(struct span value)
{
    return value.size == 36 && consists_of(value, DIGITS "abcdefABCDEF-") && value.at[8] == '-' &&
           value.at[13] == '-' && value.at[18] == '-' && value.at[23] == '-';
}

bool looks_random(struct span value)
{
    if (value.size < FEWEST_RANDOM_LETTERS || memchr(value.at, ' ', value.size))
        return false;
    size_t letters = 0, random = 0;
    for (struct span rest = value; rest.size;) {
        struct letter_run run = run_at(rest);
        letters += run.size;
        random += is_random_run(run) ? run.size : 0;
        rest = skipping(rest, run.size + 1);
    }
    return (random >= FEWEST_RANDOM_LETTERS && 2 * random >= letters) || is_uuid(value);
}

// Some languages have no spaces, and their letters are not ASCII.
bool is_prose(struct span value)
{
    size_t spaces = 0, wide = 0, letters = 0;
    for (size_t i = 0; i < value.size; i++) {
        spaces += value.at[i] == ' ';
        wide += !isascii(value.at[i]);
        letters += islower((uint8_t)value.at[i]) != 0;
    }
    return 2 * wide > value.size || (spaces && 2 * (letters + wide + spaces) > value.size);
}

bool is_wordy(struct span value)
{
    if (is_prose(value))
        return true;
    for (size_t i = 0; i < value.size; i++) {
        uint8_t letter = (uint8_t)value.at[i];
        if (isascii(letter) && !isalpha(letter) && !is_among((char)letter, " -_.:|"))
            return false;
    }
    return !looks_random(value);
}

bool could_be_everyday(struct span value)
{
    bool letters = false, digits = false, symbols = false;
    for (size_t i = 0; i < value.size; i++) {
        letters |= isalpha((uint8_t)value.at[i]) != 0;
        digits |= isdigit((uint8_t)value.at[i]) != 0;
        symbols |= !isalnum((uint8_t)value.at[i]) && !is_among(value.at[i], "-_. ");
    }
    if (value.size < SHORTEST_PLAIN)
        return value.size < SHORTEST_UNIQUE || !(letters && digits && symbols);
    return value.size < LONGEST_WORD && !(letters && (digits || symbols));
}

bool is_stock_password(struct span value)
{
    return is_listed(value, " admin app bar baz changeit changeme ci database db default demo dev "
                            "development docker dummy elastic example fake foo foobar guest key "
                            "local localhost minio minioadmin mongo mongodb mysql node none oracle "
                            "pass passphrase passwd password placeholder postgres postgresql pw "
                            "pwd rabbitmq redis root runner sa sample secret string test testing "
                            "token user username value x-oauth-basic xxx xxxx ");
}

// A dependency with a name such as `jsonwebtoken` has ^9.0, 9.0.2 or workspace:*.
static bool is_version(struct span value)
{
    struct span protocol = up_to(value, ":");
    if (protocol.size < value.size &&
        is_listed(protocol, " npm workspace link file catalog classpath "))
        return true;
    size_t range = leading(value, "^~<>= v");
    struct span number = skipping(value, range);
    struct span rest = skipping(number, leading(number, DIGITS "."));
    size_t dots = 0;
    for (const char *at = number.at; at < rest.at; at++)
        dots += *at == '.';
    return dots >= (range ? 1U : 2U) && (!rest.size || begins_in(rest, "-+( x")) &&
           !looks_random(value);
}

// Returns whether it refers to another variable or a command, as in a shell or a template.
static bool is_reference(struct span value)
{
    static const char *const openings[] = {"${", "$(", "{{", "<%", "#{", "%(", "process.env"};
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (starts_with(value, openings[i]))
            return true;
    struct span rest = skipping(value, 1);
    struct span tail = skipping(rest, leading(rest, SMALLS CAPITALS "_"));
    if (*value.at == '$')
        return is_in_capitals(rest) ||
               (tail.size < rest.size && (starts_with(tail, "/") || starts_with(tail, "::")));
    return begins_in(value, "<%@{") && ends_in(value, ">%@}") &&
           is_wordy((struct span){rest.at, rest.size - 1});
}

// A key in base64 may start with a slash too, but its first part is no word.
bool is_path(struct span value)
{
    if (starts_with(value, "./") || starts_with(value, "../") || starts_with(value, "~/"))
        return true;
    struct span rest = skipping(value, 1), folder = take_piece(&rest, "/");
    return starts_with(value, "/") && rest.size && is_wordy(folder) &&
           ((folder.size > 2 && consists_of(folder, SMALLS "_-.")) || !looks_random(value));
}

bool is_commit_id(struct span value)
{
    return value.size == 40 && consists_of(value, DIGITS "abcdef");
}

bool is_harmless(struct span value)
{
    return value.size < SHORTEST_SECRET ||
           is_listed(value, " true false null none undefined enabled disabled required optional "
                            "always never auto include omit same-origin inherit read write ") ||
           consists_of(value, "*") || is_reference(value) || is_version(value) || is_path(value);
}
