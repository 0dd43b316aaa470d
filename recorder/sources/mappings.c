#include "recorder/sources/mappings.h"

#include "recorder/sources/source_maps.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_SEGMENTS = 16 << 20 };
enum { DIGIT_BITS = 5, MORE_DIGITS = 1 << DIGIT_BITS, VALUE_BITS = 32 };
enum { COLUMN, SOURCE, ORIGINAL_LINE, ORIGINAL_COLUMN, NAME, FIELDS };

struct parser {
    const char *at;
    int64_t line, fields[FIELDS]; // each is given as the difference from the last
    int64_t first_line, first_column, first_source, sources;
};

// A value has at most 32 bits, but any number of zero digits may follow those.
static bool read_difference(struct parser *parser, int64_t *field)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    int64_t value = 0;
    for (int shift = 0; value <= UINT32_MAX; shift = MIN(shift + DIGIT_BITS, VALUE_BITS)) {
        const char *digit = memchr(digits, *parser->at, sizeof digits - 1);
        if (!digit)
            return false;
        parser->at++;
        value |= ((digit - digits) % MORE_DIGITS) << shift;
        if (digit - digits < MORE_DIGITS) {
            *field += value % 2 ? -(value / 2) : value / 2;
            return value <= UINT32_MAX;
        }
    }
    return false;
}

static bool is_in_range(int64_t number)
{
    return number >= 0 && number <= INT_MAX;
}

// A segment whose numbers are out of range spoils only itself, since those after it can be decoded.
static void add_segment(const struct parser *parser, bool has_original, segment_list *segments)
{
    const int64_t *fields = parser->fields;
    int64_t line = parser->first_line + parser->line;
    int64_t column = fields[COLUMN] + (parser->line ? 0 : parser->first_column);
    if (fields[COLUMN] < 0 || line >= INT_MAX || column > INT_MAX)
        return;
    struct segment segment = {.generated = {(int)line, (int)column}, .source = NO_SOURCE};
    if (has_original && fields[SOURCE] >= 0 && fields[SOURCE] < parser->sources &&
        is_in_range(fields[ORIGINAL_LINE]) && is_in_range(fields[ORIGINAL_COLUMN])) {
        segment.source = (int)(parser->first_source + fields[SOURCE]);
        segment.original = (struct spot){.line = (int)fields[ORIGINAL_LINE],
                                         .column = (int)fields[ORIGINAL_COLUMN]};
    }
    ARRAY_PUSH(segments, segment);
}

static bool read_segment(struct parser *parser, segment_list *segments)
{
    int count = 0;
    for (; *parser->at && *parser->at != ',' && *parser->at != ';'; count++)
        if (count == FIELDS || !read_difference(parser, &parser->fields[count]))
            return false;
    bool has_original = count > ORIGINAL_COLUMN;
    if ((!has_original && count != 1) || segments->count == MOST_SEGMENTS)
        return false;
    add_segment(parser, has_original, segments);
    return true;
}

static bool read_part(struct parser parser, segment_list *segments)
{
    if (parser.first_line < 0 || parser.first_line >= INT_MAX || parser.first_column < 0 ||
        parser.first_column >= INT_MAX)
        return false;
    while (*parser.at) {
        if (*parser.at == ';') {
            parser.line++;
            parser.fields[COLUMN] = 0;
        }
        if (*parser.at == ';' || *parser.at == ',')
            parser.at++;
        else if (!read_segment(&parser, segments))
            return false;
    }
    return true;
}

static int compare_generated(const void *a, const void *b)
{
    return spot_compare(((const struct segment *)a)->generated,
                        ((const struct segment *)b)->generated);
}

segment_list mappings_parse(json_t *map)
{
    segment_list segments = {0};
    int64_t first_source = 0;
    for (size_t i = 0; i < source_map_part_count(map); i++) {
        const json_t *part = source_map_part(map, i);
        const json_t *offset =
            json_object_get(json_array_get(json_object_get(map, "sections"), i), "offset");
        struct parser parser = {
            .at = json_string_value(json_object_get(part, "mappings")),
            .first_line = json_integer_value(json_object_get(offset, "line")),
            .first_column = json_integer_value(json_object_get(offset, "column")),
            .first_source = first_source,
            .sources = (int64_t)json_array_size(json_object_get(part, "sources")),
        };
        size_t before = segments.count;
        if (!read_part(parser, &segments))
            segments.count = before;
        first_source += parser.sources;
    }
    if (segments.count)
        qsort(segments.items, segments.count, sizeof *segments.items, compare_generated);
    return segments;
}

const struct segment *mappings_find(const segment_list *segments, struct spot generated)
{
    size_t low = 0;
    for (size_t high = segments->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (spot_compare(segments->items[middle].generated, generated) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    const struct segment *found = low ? &segments->items[low - 1] : NULL;
    return found && found->generated.line == generated.line && found->source != NO_SOURCE ? found
                                                                                          : NULL;
}
