#include "replayer/node/agent/repeats.h"

#include "replayer/node/agent/consoles.h"

#include <ctype.h>
#include <string.h>

struct line {
    size_t size; // with its line break
    size_t indent;
    char start[24]; // of its text, without the indent and colours
};

static struct line read_line(const char *text, const char *end)
{
    const char *line_end = memchr(text, '\n', (size_t)(end - text)) ?: end;
    struct line line = {.size = (size_t)(line_end - text) + (line_end < end)};
    size_t length = 0;
    bool is_in_escape = false;
    for (const char *at = text; at < line_end && length + 1 < sizeof line.start; at++) {
        if (*at == '\033' || is_in_escape)
            is_in_escape = !isalpha((unsigned char)*at);
        else if (*at == ' ' && !length)
            line.indent++;
        else if (*at != '\r')
            line.start[length++] = *at;
    }
    return line;
}

static bool is_heading(const struct line *line)
{
    static const char prefix[] = "console.";
    return strncmp(line->start, prefix, strlen(prefix)) == 0 &&
           console_method_prints(line->start + strlen(prefix));
}

// An excerpt of the source has its arrow in the margin.
static bool is_under(const struct line *line, size_t indent)
{
    return !*line->start || line->indent > indent ||
           (line->indent == indent && *line->start == '>');
}

size_t repeats_remove(char *text, size_t size)
{
    char *out = text;
    bool is_in_repeat = false;
    size_t indent = 0;
    for (const char *at = text, *end = text + size; at < end;) {
        struct line line = read_line(at, end);
        is_in_repeat = is_in_repeat && is_under(&line, indent);
        if (!is_in_repeat && is_heading(&line)) {
            is_in_repeat = true;
            indent = line.indent;
        }
        if (!is_in_repeat)
            out = (char *)memmove(out, at, line.size) + line.size;
        at += line.size;
    }
    return (size_t)(out - text);
}
