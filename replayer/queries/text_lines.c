#include "replayer/queries/text_lines.h"

#include "base/text.h"
#include "recorder/sources/source_maps.h"

#include <string.h>

// Gives the size of the line ending that starts there, or 0.
static size_t ending_at(const char *text)
{
    if (*text == '\r')
        return text[1] == '\n' ? 2 : 1;
    if (*text == *"\u2028" && (starts_with(text, "\u2028") || starts_with(text, "\u2029")))
        return strlen("\u2028");
    return *text == '\n';
}

text_line_list text_lines_split(const json_t *text)
{
    text_line_list lines = {0};
    const char *bytes = json_string_value(text);
    size_t size = json_string_length(text);
    for (size_t start = size ? byte_order_mark(bytes, size) : 0; start < size;) {
        size_t end = start;
        while (end < size && !ending_at(bytes + end))
            end++;
        ARRAY_PUSH(&lines, (struct text_line){.start = bytes + start, .size = end - start});
        start = end + ending_at(bytes + end);
    }
    return lines;
}
