// The grammar is that of section 4.7.9.1 of the JVM's specification. The JVM does not check a
// generic signature, so no function here reads past the end of one that is malformed.
#include "replayer/jvm/agent/evaluator/signatures.h"

#include "recorder/jvm/agent/objects.h"

#include <search.h>
#include <stdarg.h>
#include <stdio.h>

static const char *const boxes[] = {
    "ZLjava/lang/Boolean;", "BLjava/lang/Byte;", "CLjava/lang/Character;", "SLjava/lang/Short;",
    "ILjava/lang/Integer;", "JLjava/lang/Long;", "FLjava/lang/Float;",     "DLjava/lang/Double;",
};

static int compare_texts(const void *left, const void *right)
{
    return strcmp(left, right);
}

// Frees the text, unless it keeps it.
static const char *intern(char *text)
{
    static void *known;
    char **found = text ? tsearch(text, &known, compare_texts) : NULL;
    if (!found)
        abort();
    if (*found != text)
        free(text);
    return *found;
}

const char *signature_intern(const char *text, size_t size)
{
    return intern(strndup(text, size));
}

const char *signature_format(const char *pattern, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, pattern);
    if (vasprintf(&text, pattern, arguments) < 0)
        abort();
    va_end(arguments);
    return intern(text);
}

const char *signature_end(const char *text)
{
    text += strspn(text, "+-[");
    if (*text == UNION_MARK)
        return signature_end(signature_end(text + 1));
    if (*text != 'L' && *text != 'T')
        return text + (*text != 0);
    for (int depth = 0; *text && (*text != ';' || depth); text++)
        depth += (*text == '<') - (*text == '>');
    return text + (*text != 0);
}

const char *signature_first(const char *text)
{
    return signature_intern(text, (size_t)(signature_end(text) - text));
}

// After type arguments, a dot leads to an inner class.
const char *signature_erase(const char *type)
{
    char *text = strdup(type), *out = text;
    int depth = 0;
    for (const char *at = type; text && *at; at++) {
        depth += *at == '<';
        if (!depth)
            *out++ = (char)(*at == '.' && strchr(type, '<') ? '$' : *at);
        depth -= *at == '>';
    }
    if (text)
        *out = 0;
    return intern(text);
}

const char *signature_name(const char *type)
{
    size_t dimensions = strspn(type, "[");
    if (type[dimensions] == UNION_MARK)
        type = signature_format("%.*s" OBJECT_TYPE, (int)dimensions, type);
    return intern(name_of_type(signature_erase(type)));
}

const char *signature_union(const char *first, const char *second)
{
    if (!strcmp(first, second) || !strcmp(second, NULL_TYPE))
        return first;
    return strcmp(first, NULL_TYPE) ? signature_format("%c%s%s", UNION_MARK, first, second)
                                    : second;
}

// Those of an outer class are passed over.
const char *signature_arguments(const char *type)
{
    const char *found = NULL;
    int depth = 0;
    for (const char *at = type; *type == 'L' && *at && (depth || *at != ';'); at++) {
        if (!depth)
            found = *at == '<' ? at + 1 : NULL;
        depth += (*at == '<') - (*at == '>');
    }
    return found;
}

const char *signature_of_box(char primitive)
{
    for (size_t i = 0; i < COUNT_OF(boxes); i++)
        if (*boxes[i] == primitive)
            return boxes[i] + 1;
    return NULL_TYPE;
}

char signature_unboxed(const char *type)
{
    for (size_t i = 0; i < COUNT_OF(boxes); i++)
        if (!strcmp(boxes[i] + 1, type))
            return *boxes[i];
    return 0;
}

// Takes the bounds of a type parameter, and gives a wildcard for the first.
static const char *take_bounds(const char **at)
{
    const char *wildcard = "*";
    for (bool is_first = true; **at == ':';) {
        if (*++*at == ':') // it has no class for a bound
            continue;
        if (is_first && **at == 'L')
            wildcard = signature_format("+%s", signature_erase(signature_first(*at)));
        is_first = false;
        *at = signature_end(*at);
    }
    return wildcard;
}

const char *signature_bind(const char *declaration, const char *arguments,
                           struct type_variables *variables)
{
    if (*declaration != '<')
        return declaration;
    const char *at = declaration + 1;
    while (*at && *at != '>') {
        size_t size = strcspn(at, ":");
        struct type_variable variable = {.name = signature_intern(at, size)};
        at += size;
        variable.type = take_bounds(&at);
        variable.is_open = !arguments || !*arguments || *arguments == '>';
        if (!variable.is_open && *arguments != '*')
            variable.type = signature_first(arguments);
        if (!variable.is_open)
            arguments = signature_end(arguments);
        if (variables->count < MOST_TYPE_VARIABLES)
            variables->items[variables->count++] = variable;
    }
    return at + (*at != 0);
}

struct type_variable *signature_variable(struct type_variables *variables, const char *use)
{
    const char *name = signature_intern(use + 1, strcspn(use + 1, ";"));
    for (int i = variables->count - 1; i >= 0; i--)
        if (variables->items[i].name == name)
            return &variables->items[i];
    return NULL;
}

static const char *substitute_argument(const char *argument, struct type_variables *variables)
{
    if (*argument == 'T') {
        const struct type_variable *variable = signature_variable(variables, argument);
        return variable ? variable->type : "*";
    }
    if (*argument != '+' && *argument != '-')
        return signature_substitute(argument, variables) ?: "*";
    const char *bound = substitute_argument(argument + 1, variables);
    if (*bound == *argument)
        return bound;
    return strchr("+-*", *bound) ? "*" : signature_format("%c%s", *argument, bound);
}

const char *signature_substitute(const char *type, struct type_variables *variables)
{
    if (*type == '[') {
        const char *element = signature_substitute(type + 1, variables);
        return element ? signature_format("[%s", element) : NULL;
    }
    if (*type == 'T') {
        const char *found = substitute_argument(type, variables);
        return *found == '*' || *found == '-' ? NULL : found + (*found == '+');
    }
    const char *argument = signature_arguments(type), *all = "";
    if (!argument)
        return *type == '*' || !*type ? NULL : signature_erase(signature_first(type));
    for (; *argument && *argument != '>'; argument = signature_end(argument))
        all = signature_format("%s%s", all, substitute_argument(argument, variables));
    const char *erased = signature_erase(signature_first(type));
    return signature_format("%.*s<%s>;", (int)strlen(erased) - 1, erased, all);
}
