#include "replayer/output/headings.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>

enum { MOST_LINES_UNDER_HEADING = 200 };

// A blank line is under whatever comes before it.
static size_t indent_of(const struct output *output, const struct output_line *line)
{
    const uint8_t *bytes = output_bytes_of(&output->streams, line);
    size_t indent = 0;
    for (size_t at = 0; at < line->size;) {
        size_t escape = output_escape_size(bytes + at, line->size - at);
        if (!escape && bytes[at] != ' ')
            return indent;
        indent += !escape;
        at += escape ?: 1;
    }
    return SIZE_MAX;
}

static const struct output_line *heading_of(const struct output *output,
                                            const struct output_line *line)
{
    size_t indent = indent_of(output, line), index = (size_t)(line - output->lines.items);
    for (size_t up = 1; indent && up <= index && up <= MOST_LINES_UNDER_HEADING; up++)
        if ((line - up)->sink == line->sink && indent_of(output, line - up) < indent)
            return line - up;
    return NULL;
}

static bool is_console_heading(const struct output *output, const struct output_line *line)
{
    char *text = output_text_of(output, line);
    bool is_heading = starts_with(text, "console.") && !strpbrk(text, " (");
    free(text);
    return is_heading;
}

const struct output_line *headings_find_logged(const struct output *output,
                                               const struct output_line *line)
{
    for (; line; line = heading_of(output, line))
        if (is_console_heading(output, line))
            return output_line_beside(output, line, 1);
    return NULL;
}

// Only a duration, a count of retries or a directive may follow a test's name.
static bool ends_with_name(const char *text, const char *name)
{
    for (const char *at = text; *name && (at = strstr(at, name)); at++) {
        const char *after = at + strlen(name);
        bool is_last = !*after || text_is(after, ":") ||
                       (*after == ' ' && (strchr("(#", after[1]) || isdigit((uint8_t)after[1])));
        if (is_last && (at == text || at[-1] == ' '))
            return true;
    }
    return false;
}

// A longer name is the better match, and so is one whose suites and file are on the line too.
static size_t likeness(const char *text, const struct test *test)
{
    static const char separator[] = " > ";
    size_t score = 0;
    const char *name = test->name;
    for (const char *end; (end = strstr(name, separator)); name = end + strlen(separator))
        score += memmem(text, strlen(text), name, (size_t)(end - name)) ? (size_t)(end - name) : 0;
    if (!ends_with_name(text, name))
        return 0;
    return score + strlen(name) + (strstr(text, basename(test->file)) ? strlen(text) : 0);
}

static const struct test_attempt *find_named(const char *text, uint64_t event,
                                             const struct test_log *tests)
{
    const struct test_attempt *best = NULL;
    size_t best_score = 1;
    ARRAY_EACH (attempt, &tests->attempts) {
        size_t score =
            attempt->start->event < event ? likeness(text, &tests->tests.items[attempt->test]) : 0;
        if (score >= best_score) {
            best = attempt;
            best_score = score;
        }
    }
    return best;
}

// vitest does not indent the report of a failure. That runs from a line "FAIL …" to a rule.
static const struct output_line *find_report(const struct output *output,
                                             const struct output_line *line)
{
    for (int up = 0; line && up <= MOST_LINES_UNDER_HEADING; up++) {
        char *text = output_text_of(output, line);
        bool is_heading = starts_with(text, "FAIL "), is_rule = starts_with(text, "⎯⎯");
        free(text);
        if (is_heading || is_rule)
            return is_heading ? line : NULL;
        line = output_line_beside(output, line, -1);
    }
    return NULL;
}

static const struct test_attempt *find_named_by(const struct output *output,
                                                const struct output_line *line,
                                                const struct test_log *tests)
{
    char *text = output_text_of(output, line);
    const struct test_attempt *attempt = find_named(text, line->event, tests);
    free(text);
    return attempt;
}

const struct test_attempt *headings_find_test(const struct output *output,
                                              const struct output_line *line,
                                              const struct test_log *tests)
{
    const struct output_line *report = find_report(output, line);
    const struct test_attempt *attempt = NULL;
    for (; line && !attempt; line = heading_of(output, line))
        attempt = find_named_by(output, line, tests);
    if (!attempt && report)
        attempt = find_named_by(output, report, tests);
    return attempt;
}
