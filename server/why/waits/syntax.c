#include "server/why/waits/syntax.h"

#include <string.h>

#define CONTROL_WORDS " if while for switch catch synchronized try with await return "

// The head of a function has no more than this after its parameters, for types and `throws`.
enum { LONGEST_SIGNATURE_TAIL = 200 };

static bool holds(struct text_range range, size_t offset)
{
    return range.start <= offset && offset < range.end;
}

struct text_range syntax_assignee(const struct source_text *text, size_t offset)
{
    size_t sign = text_skip_back(text, offset);
    if (!sign || !strchr("=:", text->code[sign - 1]))
        return (struct text_range){0};
    return text_word_before(text, sign - 1);
}

// Gives the parameters that end before that offset, with only a type or `throws` in between.
static struct text_range parameters_before(const struct source_text *text, size_t offset)
{
    size_t at = text_skip_back(text, offset);
    while (at && offset - at < LONGEST_SIGNATURE_TAIL && !strchr("(){};=", text->code[at - 1]))
        at--;
    if (!at || text->code[at - 1] != ')')
        return (struct text_range){0};
    bool is_near = text_skip(text, at) == offset || text_char_after(text, at) == ':' ||
                   text_is_among(text, text_word_after(text, at), " throws ");
    return is_near ? text_group_around(text, at - 1) : (struct text_range){0};
}

// Takes in `async` and `function`, and finds the name of a function that has none of its own.
static struct text_function finish(const struct source_text *text, struct text_function function)
{
    while (text_is_among(text, text_word_before(text, function.start), " async function "))
        function.start = text_word_before(text, function.start).start;
    if (!function.name.end)
        function.name = syntax_assignee(text, function.start);
    return function;
}

static struct text_function arrow_at(const struct source_text *text, size_t at)
{
    struct text_range parameters = parameters_before(text, at);
    if (!parameters.end)
        parameters = text_word_before(text, at);
    struct text_range body = {.start = at + 2, .end = text_end_of(text, at + 2)};
    return finish(text, (struct text_function){.start = parameters.end ? parameters.start : at,
                                               .parameters = parameters,
                                               .body = body});
}

// Gives the function whose arrow or opening brace is at that offset, if there is one.
static struct text_function function_at(const struct source_text *text, size_t at)
{
    if (!strncmp(text->code + at, "=>", 2) || !strncmp(text->code + at, "->", 2))
        return arrow_at(text, at);
    struct text_range parameters =
        text->code[at] == '{' ? parameters_before(text, at) : (struct text_range){0};
    struct text_range name = text_word_before(text, parameters.start);
    if (!name.end || text_is_among(text, name, CONTROL_WORDS))
        return (struct text_function){0};
    struct text_function function = {
        .start = name.start, .parameters = parameters, .body = text_group_at(text, at)};
    if (!text_is_among(text, name, " function "))
        function.name = name;
    return finish(text, function);
}

struct text_function syntax_function_around(const struct source_text *text, size_t offset)
{
    size_t depth = 0;
    for (size_t at = offset; at--;) {
        char character = text->code[at];
        struct text_function function = depth ? (struct text_function){0} : function_at(text, at);
        if (holds(function.body, offset))
            return function;
        if (strchr(")]}", character))
            depth++;
        else if (depth && strchr("([{", character))
            depth--;
    }
    return (struct text_function){0};
}

struct text_function syntax_function_in(const struct source_text *text, struct text_range within)
{
    for (size_t at = within.start; at < within.end; at++) {
        struct text_function function = function_at(text, at);
        if (function.body.end)
            return function;
    }
    return (struct text_function){0};
}

struct text_range syntax_parameter(const struct source_text *text, struct text_function function,
                                   size_t number)
{
    if (!function.parameters.end || text->code[function.parameters.start] != '(')
        return number ? (struct text_range){0} : function.parameters;
    struct text_range item = text_item(text, function.parameters, number);
    return item.end ? text_word_after(text, item.start) : item;
}

// Passes over arguments of types, as in `Promise<string>(`.
static size_t skip_types(const struct source_text *text, size_t offset)
{
    size_t depth = 0;
    for (size_t at = offset;
         text->code[offset] == '<' && at < text->size && at - offset < LONGEST_SIGNATURE_TAIL;
         at++) {
        depth += text->code[at] == '<';
        if (text->code[at] == '>' && text->code[at - 1] != '=' && !--depth)
            return at + 1;
    }
    return offset;
}

struct text_call syntax_call_of(const struct source_text *text, struct text_range word)
{
    size_t opening = text_skip(text, skip_types(text, word.end));
    if (!strncmp(text->code + opening, "?.", 2))
        opening += 2;
    else if (text->code[opening] == '!')
        opening++;
    struct text_range arguments = text_group_at(text, opening);
    if (!word.end || !arguments.end || text->code[arguments.start] != '(' ||
        text_is_among(text, word, CONTROL_WORDS " function async "))
        return (struct text_call){0};
    struct text_call call = {.name = word, .arguments = arguments};
    if (text_char_before(text, word.start) == '.') {
        size_t dot = text_skip_back(text, word.start) - 1;
        call.receiver = text_word_before(text, dot - (dot && strchr("?!", text->code[dot - 1])));
        return call;
    }
    struct text_range tail = {.start = arguments.end, .end = arguments.end};
    tail.end += strnlen(text->code + tail.start, LONGEST_SIGNATURE_TAIL);
    struct text_function function = syntax_function_in(text, tail);
    return function.parameters.start == arguments.start ? (struct text_call){0} : call;
}

struct text_call syntax_call_around(const struct source_text *text, size_t offset)
{
    struct text_range group = text_group_around(text, offset);
    if (!group.end)
        return (struct text_call){0};
    return syntax_call_of(text, text_word_before(text, group.start));
}

// Of the three parts of a `for`, the second is its condition.
static struct text_range condition_in(const struct source_text *text, struct text_range head)
{
    struct text_range inside = {.start = head.start + 1, .end = head.end - 1};
    const char *first = memchr(text->code + inside.start, ';', inside.end - inside.start);
    const char *last = memrchr(text->code + inside.start, ';', inside.end - inside.start);
    if (first == last)
        return inside;
    return (struct text_range){.start = (size_t)(first + 1 - text->code),
                               .end = (size_t)(last - text->code)};
}

static struct text_statement statement_of(const struct source_text *text, struct text_range keyword)
{
    struct text_range head = text_group_at(text, keyword.end), body = head;
    if (text_is_among(text, keyword, " do ") && body.end)
        head = text_group_at(text, text_word_after(text, body.end).end);
    else if (head.end)
        body = (struct text_range){.start = head.end, .end = text_end_of(text, head.end)};
    if (!head.end || text_char_before(text, keyword.start) == '.')
        return (struct text_statement){0};
    return (struct text_statement){
        .keyword = keyword, .condition = condition_in(text, head), .body = body};
}

struct text_statement syntax_statement_around(const struct source_text *text, size_t offset,
                                              const char *keywords)
{
    struct text_range before = {.start = syntax_function_around(text, offset).body.start,
                                .end = offset + (offset < text->size)};
    struct text_statement found = {0};
    TEXT_EACH (keyword, text, before, keywords) {
        struct text_statement each = statement_of(text, keyword);
        if (offset < each.body.end || offset <= each.condition.end)
            found = each.keyword.end ? each : found;
    }
    return found;
}
