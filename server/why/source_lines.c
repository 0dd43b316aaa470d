#include "server/why/source_lines.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_LINE = 200, NO_LINE = UINT32_MAX };

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void source_lines_free(struct source_lines *lines)
{
    ARRAY_EACH (read, &lines->texts)
        json_decref(read->text);
    ARRAY_FREE(&lines->texts);
    ARRAY_FREE(&lines->lines);
    hash_map_free(&lines->by_place);
    free(lines->by_site);
    lines->by_site = NULL;
}

// Its source has no code unless the user has written it.
static struct source_spot original_of(const struct source_lines *lines, uint32_t index)
{
    const struct flow_site *site = &lines->flow->sites[index];
    const struct flow_function *function = &lines->flow->functions[site->function];
    struct code *code = scripts_code(&debugger_target(lines->debugger)->scripts, function->script);
    struct spot generated = {.line = site->line, .column = site->column};
    if (!function->is_users || !code || site->line < 0 || code_is_made_up(code, generated))
        return (struct source_spot){0};
    return code_original(code, generated);
}

static uint32_t add_line(struct source_lines *lines, uint32_t site)
{
    struct source_spot original = original_of(lines, site);
    if (!original.source.code || source_is_library(original.source))
        return NO_LINE;
    struct source_line line = {.source = original.source,
                               .url = source_url(original.source),
                               .line = original.spot.line + 1};
    char *place = format_text("%d:%s", line.line, line.url);
    const size_t *known = hash_map_find(&lines->by_place, place, strlen(place));
    size_t number = known ? *known : lines->lines.count;
    if (!known) {
        hash_map_set(&lines->by_place, place, strlen(place), number);
        ARRAY_PUSH(&lines->lines, line);
    }
    free(place);
    return (uint32_t)number;
}

uint32_t source_lines_find(struct source_lines *lines, uint32_t site)
{
    if (!lines->by_site) {
        lines->by_site = allocate(lines->flow->site_count * sizeof *lines->by_site);
        ARRAY_PUSH(&lines->lines, (struct source_line){.url = ""});
    }
    if (!lines->by_site[site])
        lines->by_site[site] = add_line(lines, site);
    return lines->by_site[site] == NO_LINE ? 0 : lines->by_site[site];
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static const char *find_line(const json_t *text, int line)
{
    const char *start = json_string_value(text);
    for (int at = 1; start && at < line; at++) {
        start = strchr(start, '\n');
        start = start ? start + 1 : NULL;
    }
    return start;
}

static char *copy_line(const char *start)
{
    if (!start)
        return NULL;
    if (starts_with(start, BYTE_ORDER_MARK))
        start += strlen(BYTE_ORDER_MARK);
    start += strspn(start, " \t");
    size_t size = strcspn(start, "\n");
    while (size && isspace((unsigned char)start[size - 1]))
        size--;
    size_t kept = size < LONGEST_LINE ? size : LONGEST_LINE;
    while (kept && continues_character(start[kept]))
        kept--;
    return format_text("%.*s%s", (int)kept, start, kept < size ? "…" : "");
}

static json_t *read_text(struct debugger *debugger, struct source source)
{
    struct error error;
    return source.code ? debugger_source_text(debugger, source, &error) : NULL;
}

char *source_line_text(struct debugger *debugger, struct source source, int line)
{
    json_t *text = read_text(debugger, source);
    char *found = copy_line(find_line(text, line));
    json_decref(text);
    return found;
}

static const json_t *text_of(struct source_lines *lines, struct source source)
{
    ARRAY_EACH (read, &lines->texts)
        if (read->source.code == source.code && read->source.original == source.original)
            return read->text;
    json_t *text = read_text(lines->debugger, source);
    ARRAY_PUSH(&lines->texts, (struct read_source){.source = source, .text = text});
    return text;
}

char *source_lines_text(struct source_lines *lines, struct source_line line)
{
    return copy_line(find_line(text_of(lines, line.source), line.line));
}

const char *source_lines_rest(struct source_lines *lines, uint32_t site)
{
    if (!source_lines_find(lines, site))
        return NULL;
    struct source_spot original = original_of(lines, site);
    const char *rest = find_line(text_of(lines, original.source), original.spot.line + 1);
    for (int column = 0; rest && *rest && column < original.spot.column; column++) {
        // Columns count UTF-16 units, and a character of four bytes is two of those.
        column += (*rest & 0xf8) == 0xf0;
        do
            rest++;
        while (continues_character(*rest));
    }
    return rest;
}
