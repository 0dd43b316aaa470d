// Reads the tokens of an expression, and the types that it names.
#include "replayer/jvm/agent/evaluator/evaluator.h"

#include <stdarg.h>
#include <stdio.h>

enum { DEEPEST = 64, MOST_DIMENSIONS = 255, LONGEST_NAME = 1000 };

static const char *const primitives[] = {"Zboolean", "Bbyte",  "Cchar",   "Sshort", "Iint",
                                         "Jlong",    "Ffloat", "Ddouble", "Vvoid"};

struct typed evaluation_fail(struct evaluation *evaluation, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    if (!*evaluation->error)
        vsnprintf(evaluation->error, sizeof evaluation->error, pattern, arguments);
    va_end(arguments);
    return (struct typed){0};
}

bool evaluation_may_call(struct evaluation *evaluation, const char *verb, const char *name)
{
    if (*evaluation->error)
        return false;
    evaluation->needs_call = !evaluation->may_call;
    if (evaluation->needs_call)
        evaluation_fail(evaluation, "that would %s %s", verb, name);
    return evaluation->may_call;
}

// After an error the text seems to have ended, so that every loop of the parser ends.
char syntax_peek(struct evaluation *evaluation)
{
    const char *at = evaluation->at + (*evaluation->error ? strlen(evaluation->at) : 0);
    for (;;) {
        at += strspn(at, " \t\f\r\n");
        const char *comment_end = strncmp(at, "/*", 2) ? NULL : strstr(at + 2, "*/");
        if (comment_end)
            at = comment_end + 2;
        else if (!strncmp(at, "//", 2))
            at += strcspn(at, "\r\n");
        else
            break;
    }
    evaluation->at = at;
    return *at;
}

bool syntax_accept(struct evaluation *evaluation, char wanted)
{
    bool found = syntax_peek(evaluation) == wanted;
    evaluation->at += found;
    return found;
}

static bool starts_word(struct evaluation *evaluation, const char *word)
{
    return syntax_peek(evaluation) && !strncmp(evaluation->at, word, strlen(word)) &&
           !is_name_character(evaluation->at[strlen(word)]);
}

bool syntax_accept_word(struct evaluation *evaluation, const char *word)
{
    bool found = starts_word(evaluation, word);
    evaluation->at += found ? strlen(word) : 0;
    return found;
}

// Names the part of Java that starts here, if it is one that is left out.
static const char *unsupported_at(const char *at)
{
    if (!strncmp(at, "->", 2))
        return "lambdas";
    if (!strncmp(at, "::", 2))
        return "method references";
    bool steps = !strncmp(at, "++", 2) || !strncmp(at, "--", 2);
    at += strspn(at, "+-*/%&|^<>");
    return steps || (*at == '=' && at[1] != '=') ? "assignments" : NULL;
}

struct typed syntax_unexpected(struct evaluation *evaluation)
{
    if (!syntax_peek(evaluation))
        return evaluation_fail(evaluation, "the expression ends too early");
    const char *unsupported = unsupported_at(evaluation->at);
    return unsupported
               ? evaluation_fail(evaluation, "%s are not supported", unsupported)
               : evaluation_fail(evaluation, "cannot make sense of \"%.40s\"", evaluation->at);
}

void syntax_expect(struct evaluation *evaluation, char wanted)
{
    if (!syntax_accept(evaluation, wanted))
        syntax_unexpected(evaluation);
}

bool syntax_starts_name(struct evaluation *evaluation)
{
    char next = syntax_peek(evaluation);
    return is_name_character(next) && !isdigit((unsigned char)next) &&
           !starts_word(evaluation, "instanceof");
}

bool syntax_starts_number(struct evaluation *evaluation)
{
    bool has_point = syntax_peek(evaluation) == '.';
    return isdigit((unsigned char)evaluation->at[has_point]);
}

bool syntax_starts_primitive(struct evaluation *evaluation)
{
    for (size_t i = 0; i < COUNT_OF(primitives); i++)
        if (starts_word(evaluation, primitives[i] + 1))
            return true;
    return false;
}

const char *syntax_name(struct evaluation *evaluation)
{
    if (!syntax_starts_name(evaluation)) {
        syntax_unexpected(evaluation);
        return "";
    }
    const char *start = evaluation->at;
    while (is_name_character(*evaluation->at))
        evaluation->at++;
    return signature_intern(start, (size_t)(evaluation->at - start));
}

bool syntax_descend(struct evaluation *evaluation)
{
    if (evaluation->nesting == DEEPEST) {
        evaluation_fail(evaluation, "the expression is nested more than %d deep", DEEPEST);
        return false;
    }
    evaluation->nesting++;
    return true;
}

static const char *type_argument(struct evaluation *evaluation)
{
    if (!syntax_accept(evaluation, '?'))
        return syntax_type(evaluation);
    if (syntax_accept_word(evaluation, "extends"))
        return signature_format("+%s", syntax_type(evaluation));
    if (syntax_accept_word(evaluation, "super"))
        return signature_format("-%s", syntax_type(evaluation));
    return "*";
}

const char *syntax_type_arguments(struct evaluation *evaluation)
{
    const char *all = "";
    syntax_expect(evaluation, '<');
    if (syntax_accept(evaluation, '>') || !syntax_descend(evaluation))
        return all;
    int count = 0;
    do
        all = signature_format("%s%s", all, type_argument(evaluation));
    while (++count < MOST_TYPE_VARIABLES && syntax_accept(evaluation, ','));
    evaluation->nesting--;
    syntax_expect(evaluation, '>');
    return all;
}

static const char *class_type(struct evaluation *evaluation)
{
    const char *name = syntax_name(evaluation);
    while (strlen(name) < LONGEST_NAME && syntax_accept(evaluation, '.'))
        name = signature_format("%s.%s", name, syntax_name(evaluation));
    if (evaluation_is_idle(evaluation))
        return OBJECT_TYPE;
    const char *found = class_names_find(evaluation, name);
    if (!found)
        evaluation_fail(evaluation, "there is no class %s here", name);
    return found ?: OBJECT_TYPE;
}

const char *syntax_simple_type(struct evaluation *evaluation)
{
    for (size_t i = 0; i < COUNT_OF(primitives); i++)
        if (syntax_accept_word(evaluation, primitives[i] + 1))
            return signature_intern(primitives[i], 1);
    const char *class = class_type(evaluation);
    if (syntax_peek(evaluation) != '<')
        return class;
    const char *arguments = syntax_type_arguments(evaluation);
    return signature_format("%.*s<%s>;", (int)strlen(class) - 1, class, arguments);
}

const char *syntax_dimensions(struct evaluation *evaluation, const char *element)
{
    while (strspn(element, "[") < MOST_DIMENSIONS && syntax_accept(evaluation, '[')) {
        syntax_expect(evaluation, ']');
        element = signature_format("[%s", element);
    }
    return element;
}

const char *syntax_type(struct evaluation *evaluation)
{
    return syntax_dimensions(evaluation, syntax_simple_type(evaluation));
}
