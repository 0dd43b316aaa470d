// Decides by their path and their first bytes what some bytes are, and so how they are searched.
#include "replayer/redact/encodings.h"
#include "replayer/redact/finding/finder.h"

#include <stdlib.h>

enum { SAMPLE_SIZE = 2048, LARGEST_SETTINGS = 1 << 20, LONGEST_LONE_TOKEN = 4096 };

static const char code_extensions[] =
    " js cjs mjs jsx ts cts mts tsx vue svelte astro coffee map css scss less java class kt scala "
    "c h cc cpp rs go wasm node so jar diff patch snap svg tsbuildinfo ";

// Node and the JVM only read these, or take their settings from them.
static const char script_extensions[] = " py php rb gradle kts groovy tf pl ps1 lua ";

static const char line_extensions[] = " env ini cfg conf cnf properties yml yaml toml tfvars npmrc "
                                      "yarnrc netrc pgpass pypirc gitconfig s3cfg ";

static const char manifests[] =
    " package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pnpm-workspace.yaml "
    "pom.xml "
    "deno.json jsr.json verification-metadata.xml go.sum packed-refs head fetch_head orig_head "
    "machine-id ";

static bool has_folder(struct span path, const char *folders)
{
    for (struct span rest = path; rest.size;) {
        struct span part = take_piece(&rest, "/");
        if (rest.size && is_listed(part, folders))
            return true;
    }
    return false;
}

static bool is_of_library(struct span path)
{
    static const char *const parts[] = {"/.m2/repository/",
                                        "/.m2/wrapper/",
                                        "/.gradle/caches/",
                                        "/.gradle/wrapper/",
                                        "/.yarn/",
                                        "/pnpm/store/",
                                        "/conf/security/java.security"};
    static const char *const roots[] = {
        "/usr/lib/",       "/usr/share/",         "/sys/", "/proc/", "/etc/java-",
        "/etc/ssl/certs/", "/etc/ssl/openssl.cnf"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (contains(path, parts[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (starts_with(path, roots[i]))
            return true;
    return has_folder(path, " node_modules _cacache corepack ");
}

static enum origin origin_of_file(struct span path, size_t size)
{
    struct span name = after_last(path, '/'), extension = after_last(name, '.');
    if (starts_with(name, ".env") || equals(name, ".npmrc"))
        return FROM_SETTINGS;
    if (is_of_library(path))
        return FROM_LIBRARY;
    if (extension.size < name.size && is_listed(extension, code_extensions))
        return FROM_CODE;
    if (is_listed(name, manifests) || is_listed(extension, " lock lockfile pom sha1 sha256 md5 ") ||
        (starts_with(name, "messages") && equals(extension, "properties")) ||
        has_folder(path, " locale locales i18n translations ") || contains(path, ".git/refs/"))
        return FROM_MANIFEST;
    if (size > LARGEST_SETTINGS || is_listed(extension, " md html log csv ") ||
        has_folder(path, " fixtures __fixtures__ testdata __snapshots__ __mocks__ .cache coverage "
                         "surefire surefire-reports maven-status "))
        return FROM_DATA;
    return FROM_SETTINGS;
}

static bool is_binary(struct span text)
{
    struct span sample = first_bytes(text, SAMPLE_SIZE);
    return memchr(sample.at, 0, sample.size);
}

static bool starts_as_json(struct span text)
{
    struct span inside = skipping(text, 1);
    inside = skipping(inside, leading(inside, " \t\r\n"));
    return starts_with(text, "{") || (starts_with(text, "[") && begins_in(inside, "{[/")) ||
           (starts_with(text, "[") && starts_with(inside, "\""));
}

static bool looks_like_code(struct span text)
{
    static const char *const openings[] = {
        "/*",        "'use ",    "\"use ",   "import ",        "const ", "let ",   "var ",
        "function ", "package ", "exports.", "module.exports", "<?php",  "class ", "diff --git "};
    struct span sample = first_bytes(text, SAMPLE_SIZE);
    if (starts_with(sample, "\xca\xfe\xba\xbe") || starts_with(sample, "\177ELF") ||
        (starts_with(sample, "{") && contains(first_bytes(sample, 20), "\"version\":3,")))
        return true;
    for (struct span rest = sample; rest.size;) {
        struct span line = trimmed(take_line(&rest));
        if (!line.size || starts_with(line, "// "))
            continue;
        if (starts_as_json(span_between(line.at, end_of(sample))))
            return false;
        for (size_t i = 0; i < COUNT_OF(openings); i++)
            if (starts_with(line, openings[i]))
                return true;
        if (contains(line, "function(") || contains(line, "require(") || contains(line, ") {"))
            return true;
    }
    return false;
}

static bool is_form(struct span text)
{
    struct span name = up_to(first_bytes(text, SAMPLE_SIZE), "=");
    return consists_of(name, SMALLS CAPITALS DIGITS "_-.%[]") && !is_in_capitals(name) &&
           up_to(text, " \r\n").size == text.size && contains(text, "&");
}

static void find_in_format(struct finder *finder, struct span text, bool has_lines)
{
    text = trimmed(text);
    if (has_lines && !starts_with(text, "{")) {
        find_in_lines(finder, text, true);
    } else if (starts_with(text, "<") && !is_binary(text)) {
        find_in_xml(finder, text);
    } else if (starts_as_json(text) || is_binary(text)) {
        find_in_json(finder, text, finder->holder);
    } else if (is_form(text)) {
        find_in_pairs(finder, text);
    } else {
        if (text.size <= LARGEST_SETTINGS && !find_in_option_file(finder, text))
            find_in_lines(finder, text, false);
        find_in_json(finder, text, finder->holder);
    }
}

void find_in_text(struct finder *finder, struct span text)
{
    if (text.size <= SHORTEST_SECRET)
        return;
    enum origin origin = finder->origin;
    if (origin == FROM_DATA && contains(first_bytes(text, SAMPLE_SIZE), "maven.apache.org/POM/"))
        finder->origin = FROM_MANIFEST;
    if (origin == FROM_DATA && looks_like_code(text))
        finder->origin = FROM_SOME_CODE;
    else
        find_in_format(finder, text, false);
    if (finder->options->also.count)
        find_in_literals(finder, text);
    find_by_shape(finder, text);
    finder->origin = origin;
}

// Docker and Kubernetes mount each secret as a file of its own.
static void find_lone_token(struct finder *finder, struct span path, struct span text)
{
    struct setting setting = {.name = after_last(path, '/'), .value = trimmed(text)};
    struct span value = setting.value;
    if (value.size > LONGEST_LONE_TOKEN || up_to(value, " \r\n\"<").size < value.size ||
        contains(value, "://") || is_binary(value) || is_harmless(value) ||
        finder_knows(finder, setting) || (contains(value, "=") && !ends_in(value, "=")))
        return;
    enum naming naming = naming_of(setting.name);
    bool is_named = naming >= NAMES_TOKEN || has_folder(path, " secrets ");
    if (is_named ? !could_be_everyday(value)
                 : naming != NAMES_NO_SECRET && looks_random(value) &&
                       (naming == NAMES_KEY || !is_commit_id(value)))
        finder_add(finder, setting, SUSPECT);
}

// A module such as config.js is where some projects keep their settings.
static bool is_settings_module(struct span path)
{
    struct span name = after_last(path, '/');
    if (!is_listed(after_last(name, '.'), " js cjs mjs ts cts mts ") || contains(name, ".test.") ||
        contains(name, ".spec."))
        return false;
    for (struct span rest = name; rest.size;)
        if (is_listed(take_piece(&rest, ".-_"), " config conf settings secrets credentials env "))
            return true;
    return has_folder(path, " config ");
}

static void find_in_file(struct finder *finder, struct span path, struct span text)
{
    enum origin origin = origin_of_file(path, text.size);
    finder->origin = origin;
    size_t sure_before = finder->sure_count;
    struct span name = after_last(path, '/'), extension = after_last(name, '.');
    bool has_lines = starts_with(name, ".env") || is_listed(extension, line_extensions);
    bool is_code = extension.size < name.size && is_listed(extension, code_extensions);
    bool is_script = !is_code && !has_lines && !is_listed(extension, " json jsonc json5 ") &&
                     (is_listed(extension, script_extensions) || looks_like_code(text));
    if (!is_code && !is_listed(extension, script_extensions))
        find_in_format(finder, text, has_lines);
    if (origin == FROM_CODE && is_settings_module(path))
        finder->origin = FROM_DATA;
    if ((finder->origin <= FROM_DATA && (is_script || is_code)) || finder->options->also.count)
        find_in_literals(finder, text);
    finder->origin = is_script && origin <= FROM_DATA ? FROM_CODE : origin;
    find_by_shape(finder, text);
    if (origin == FROM_SETTINGS && finder->sure_count == sure_before)
        find_lone_token(finder, path, text);
    finder_settle_guesses(finder);
}

static void find_in_environment(struct finder *finder, struct span variables)
{
    while (variables.size) {
        struct span variable = {variables.at, strnlen(variables.at, variables.size)};
        find_in_variable(finder, variable);
        variables = skipping(variables, variable.size + 1);
    }
}

void find_in_content(struct finder *finder, const char *path, struct span content)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char *narrow =
        content.size <= LARGEST_SETTINGS ? text_in_utf16(content.at, content.size) : NULL;
    struct span text = narrow ? span_of(narrow) : content;
    text = skipping(text, starts_with(text, byte_order_mark) ? strlen(byte_order_mark) : 0);
    finder->place = path;
    finder->origin = FROM_DATA;
    if (path && starts_with(span_of(path), "/proc/") &&
        equals(after_last(span_of(path), '/'), "environ"))
        find_in_environment(finder, content);
    else if (find_in_hotspot_data(finder, content))
        find_by_shape(finder, content);
    else if (path)
        find_in_file(finder, span_of(path), text);
    else if (!find_in_http(finder, text))
        find_in_text(finder, text);
    if (narrow && 2 * strlen(narrow) + 2 < content.size)
        find_by_shape(finder, content);
    free(narrow);
}
