#include "server/why/previews.h"

#include "base/json_text.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_STRING = 60, LONGEST_LABEL = 120 };

// Gives the fewest digits that read back as the same number.
static char *format_real(double real, bool is_single)
{
    if (isnan(real))
        return copy_text("NaN");
    if (isinf(real))
        return copy_text(real < 0 ? "-Infinity" : "Infinity");
    for (int digits = is_single ? FLT_DIG : DBL_DIG;; digits++) {
        char *text = format_text("%.*g", digits, real);
        double read = is_single ? strtof(text, NULL) : strtod(text, NULL);
        if (read == real || digits == DBL_DECIMAL_DIG)
            return text;
        free(text);
    }
}

char *preview_plain(const struct graph *graph, uint32_t at)
{
    const struct flow_operation *operation = &graph->operations[at];
    switch (operation->type) {
    case FLOW_UNDEFINED:
        return copy_text("undefined");
    case FLOW_NULL:
        return copy_text("null");
    case FLOW_BOOLEAN:
        return copy_text(operation->value.integer ? "true" : "false");
    case FLOW_INTEGER:
        return format_text("%" PRId64, operation->value.integer);
    case FLOW_FLOAT:
    case FLOW_SINGLE:
        return format_real(operation->value.real, operation->type == FLOW_SINGLE);
    case FLOW_STRING:
        return operation->value.text ? copy_text(graph->flow->texts + operation->value.text) : NULL;
    default:
        return NULL;
    }
}

// Gives the size of the text's first whole characters, up to `most` bytes.
static int size_within(const char *text, size_t most)
{
    size_t size = strnlen(text, most);
    while (size && (text[size] & 0xc0) == 0x80)
        size--;
    return (int)size;
}

static char *preview_string(const struct flow *flow, union flow_bits value)
{
    if (!value.text && value.length)
        return format_text("a string of %u characters", value.length);
    const char *text = flow->texts + value.text;
    int size = size_within(text, LONGEST_STRING);
    json_t *string = json_take_text(format_text("%.*s", size, text));
    char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    char *preview = format_text("%s%s", quoted, text[size] ? "…" : "");
    json_decref(string);
    free(quoted);
    return preview;
}

static char *preview_object(const struct flow *flow, const struct flow_object *object)
{
    const char *class = flow->texts + object->class, *label = flow->texts + object->label;
    if (object->kind == OBJECT_FUNCTION)
        return *class ? format_text("the function %s", class) : copy_text("a function");
    if (*label) {
        size_t first_line = strcspn(label, "\n");
        int size = size_within(label, first_line < LONGEST_LABEL ? first_line : LONGEST_LABEL);
        return format_text("%s: %.*s%s", class, size, label, label[size] ? "…" : "");
    }
    if (!*class)
        return copy_text("an object");
    return format_text("%s %s", strchr("AEIOaeio", *class) ? "an" : "a", class);
}

char *preview_value(const struct graph *graph, uint32_t at)
{
    const struct flow_operation *operation = &graph->operations[at];
    if (operation->type == FLOW_STRING)
        return preview_string(graph->flow, operation->value);
    if (operation->type == FLOW_OBJECT)
        return preview_object(graph->flow, &graph->flow->objects[operation->value.object]);
    return preview_plain(graph, at);
}
