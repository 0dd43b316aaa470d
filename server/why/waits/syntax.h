// Finds the functions, calls and statements of a source that lie around an offset.
#pragma once

#include "server/why/waits/text.h"

struct text_function {
    size_t start;
    struct text_range name;       // that it is declared with or assigned to, if any
    struct text_range parameters; // a group, or a lone word
    struct text_range body;       // which is empty if there is no such function
};

// Gives the innermost.
struct text_function syntax_function_around(const struct source_text *text, size_t offset);

// Gives the first function whose body starts in the range.
struct text_function syntax_function_in(const struct source_text *text, struct text_range within);

struct text_range syntax_parameter(const struct source_text *text, struct text_function function,
                                   size_t number);

struct text_call {
    struct text_range name;      // which is empty if there is no such call
    struct text_range receiver;  // the word before its dot, if any
    struct text_range arguments; // a group
};

// The first gives the call of that word, and the second the one that has the offset among its
// arguments. Neither takes the head of a function for a call.
struct text_call syntax_call_of(const struct source_text *text, struct text_range word);
struct text_call syntax_call_around(const struct source_text *text, size_t offset);

// Gives the word that the expression at that offset is assigned to, as in `a = …` or `a: …`.
struct text_range syntax_assignee(const struct source_text *text, size_t offset);

// Such as an `if` or a loop.
struct text_statement {
    struct text_range keyword; // which is empty if there is no such statement
    struct text_range condition, body;
};

// Gives the innermost one that has one of those keywords, and the offset in its head or its body.
// It stays inside the function.
struct text_statement syntax_statement_around(const struct source_text *text, size_t offset,
                                              const char *keywords);
