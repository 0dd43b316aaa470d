// The query `source`: the user's code, with how often each line ran.
#include "base/regex.h"
#include "server/queries/listings.h"

#include <stdlib.h>

enum {
    LINES_AROUND = 10,
    MOST_SOURCES = 5000,
    MOST_LINES = 20000,
    MOST_MATCHES = 1000,
    LONGEST_TEXT = 2000, // of a line, in bytes
};

struct showing {
    const struct query_request *request;
    char *script;          // or NULL
    int line;              // or 0
    struct regex *pattern; // or NULL
    size_t found, most;
};

static bool parse_script(const char *text, struct showing *showing, struct error *error)
{
    showing->script = text ? copy_text(text) : NULL;
    if (text && !*text)
        return fail_as(error, ERROR_INVALID, "the script's name is empty");
    return !text || selection_cut_number(showing->script, &showing->line, error);
}

static bool check_script(const char *option, const char *text, struct error *error)
{
    (void)option;
    struct showing showing = {0};
    bool is_valid = parse_script(text, &showing, error);
    free(showing.script);
    return is_valid;
}

static bool parse_pattern(const char *text, struct showing *showing, struct error *error)
{
    showing->pattern = text ? regex_compile(text, error) : NULL;
    return !text || showing->pattern;
}

static bool check_pattern(const char *option, const char *text, struct error *error)
{
    (void)option;
    struct showing showing = {0};
    bool is_valid = parse_pattern(text, &showing, error);
    regex_free(showing.pattern);
    return is_valid;
}

static void emit_summary(struct showing *showing, const struct listing *listing)
{
    int with_code = 0, ran = 0;
    for (size_t i = 0; i < listing->lines.count; i++) {
        with_code += listing->hits[i].has_code;
        ran += listing->hits[i].hits > 0;
    }
    if (++showing->found <= showing->most)
        query_emit(showing->request, json_pack("{so si si}", "url", json_text(listing->url),
                                               "lines", with_code, "ran", ran));
}

// A cut must not fall inside a character.
static size_t start_of_character(struct text_line line, size_t at)
{
    if (at >= line.size)
        return line.size;
    while (at && !utf16_units(line.start[at]))
        at--;
    return at;
}

// Of a long line, it gives the part around the offset `focus`.
static void emit_line(struct showing *showing, const struct listing *listing, size_t index,
                      size_t focus)
{
    if (++showing->found > showing->most)
        return;
    struct text_line line = listing->lines.items[index];
    bool is_cut = line.size > LONGEST_TEXT;
    size_t from = is_cut && focus > LONGEST_TEXT / 2 ? focus - LONGEST_TEXT / 2 : 0;
    from = start_of_character(line, from);
    size_t until = start_of_character(line, from + LONGEST_TEXT);
    struct line_hits hits = listing->hits[index];
    json_t *item =
        json_pack("{so si so so}", "url", json_text(listing->url), "line", (int)index + 1, "text",
                  json_take_text(text_without_nuls(line.start + from, until - from)), "hits",
                  hits.has_code ? json_integer((json_int_t)hits.hits) : json_null());
    if (is_cut)
        json_object_set_new(item, "cut", json_true());
    query_emit(showing->request, item);
}

static bool emit_lines(struct showing *showing, const struct listing *listing, struct error *error)
{
    size_t line = (size_t)showing->line, from = 0, until = listing->lines.count;
    if (line > until)
        return fail_as(error, ERROR_INVALID, "%s has no line %zu; its last is %zu", showing->script,
                       line, until);
    if (line > LINES_AROUND)
        from = line - 1 - LINES_AROUND;
    if (line && line + LINES_AROUND < until)
        until = line + LINES_AROUND;
    for (size_t i = from; i < until; i++) {
        struct text_line text = listing->lines.items[i];
        size_t match = 0;
        if (showing->pattern &&
            !regex_search(showing->pattern, text.start, text.size, &match, error))
            return false;
        if (match != SIZE_MAX)
            emit_line(showing, listing, i, match);
    }
    return true;
}

static void explain(const struct showing *showing)
{
    const struct query_scope *scope = &showing->request->scope;
    if (showing->found > showing->most)
        query_scope_note(scope, "these are the first %zu of %zu; %s", showing->most, showing->found,
                         showing->pattern  ? "name a script, or narrow the pattern"
                         : showing->script ? "SCRIPT:LINE shows a later part"
                                           : "--process narrows the list");
    else if (!showing->found && showing->pattern)
        query_scope_note(scope, "no line matches");
    else if (!showing->found && !showing->script)
        query_scope_note(scope, "the run loaded none of your own sources");
}

static bool emit_all(struct showing *showing, const listing_list *listings, struct error *error)
{
    bool shows_lines = showing->script || showing->pattern;
    showing->most = showing->pattern ? MOST_MATCHES : shows_lines ? MOST_LINES : MOST_SOURCES;
    ARRAY_EACH (listing, listings) {
        if (listing->has_other_text)
            query_scope_note(&showing->request->scope,
                             "%s changed during the run, and only its first text is counted",
                             listing->url);
        if (!shows_lines)
            emit_summary(showing, listing);
        else if (!emit_lines(showing, listing, error))
            return false;
    }
    explain(showing);
    return true;
}

static json_t *answer_source(struct query_request *request, struct error *error)
{
    struct showing showing = {.request = request};
    listing_list listings = {0};
    bool done = parse_script(string_member(request->arguments, "script"), &showing, error) &&
                parse_pattern(string_member(request->arguments, "grep"), &showing, error) &&
                query_select_test_threads(request, error) &&
                listings_read(request, showing.script, &listings, error) &&
                emit_all(&showing, &listings, error);
    listings_free(&listings);
    regex_free(showing.pattern);
    free(showing.script);
    return done ? json_null() : NULL;
}

static void print_text(FILE *file, const char *text)
{
    for (; strchr(text, '\t'); text = strchr(text, '\t') + 1) {
        char *part = format_text("%.*s", (int)strcspn(text, "\t"), text);
        print_untrusted(file, part, false);
        fputs("    ", file);
        free(part);
    }
    print_untrusted(file, text, false);
}

static void print_item(const struct query_request *request, const json_t *item, FILE *file)
{
    const char *script = string_member(request->arguments, "script");
    const json_t *hits = json_object_get(item, "hits");
    if (!hits) {
        fprintf(file, "%5d of %-5d lines ran  ", int_member(item, "ran"),
                int_member(item, "lines"));
        print_location(file, &request->scope, item);
        fputc('\n', file);
        return;
    }
    if (json_is_integer(hits))
        fprintf(file, "%9" JSON_INTEGER_FORMAT "x  ", json_integer_value(hits));
    else
        fprintf(file, "%10s  ", "");
    if (script && !strchr(script, '*'))
        fprintf(file, "%4d", int_member(item, "line"));
    else
        print_location(file, &request->scope, item);
    fputs(*string_member(item, "text") ? "  " : "", file);
    print_text(file, string_member(item, "text"));
    fputs(flag_member(item, "cut") ? "  [a part of the line]\n" : "\n", file);
}

static const struct query_parameter parameters[] = {
    {.name = "script",
     .help = "the end of a source's path, and perhaps a line to look around: lib/cart.js:12",
     .is_positional = true,
     .check = check_script},
    {.name = "grep",
     .value_name = "REGEX",
     .help = "only the lines that match, in all your sources unless one is named",
     .check = check_pattern},
    TEST_PARAMETER("count only what ran in this test"),
    JSON_PARAMETER("print a line of JSON for each line or source"),
    ALL_THREADS_PARAMETERS,
    {0},
};

const struct query source_query = {
    .name = "source",
    .summary = "show or search the code, with how often each line ran",
    .usage = "FILE [SCRIPT[:LINE]] [--grep REGEX] [OPTIONS]",
    .description =
        "Prints a source as the run had it, and before each line how often its first statement\n"
        "ran. Without a script or a pattern, it lists your sources and how much of each ran.",
    .example = "flaky.reprise cart.js:12",
    .parameters = parameters,
    .takes = "a recording, and perhaps one script",
    .replays = QUERY_REPLAYS_BRIEFLY,
    .is_streamed = true,
    .answer = answer_source,
    .print = print_item,
};
