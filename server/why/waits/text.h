// Reads the shape of a source from its brackets and words, which JavaScript, TypeScript and Java
// have in common. A replay knows only the code that ran, and a wait is about code that did not.
#pragma once

#include "replayer/target/scripts.h"

// Bytes of a text. It is empty, with an `end` of 0, if nothing was found.
struct text_range {
    size_t start, end;
};

struct source_text {
    struct source source;
    char *text;
    char *code; // the same, with blanks for comments and for what strings hold
    size_t size;
    ARRAY(size_t) lines; // where each starts
};

void text_open(struct source_text *text, struct source source, const char *content);
void text_close(struct source_text *text);

size_t text_offset(const struct source_text *text, struct spot spot);
int text_line_of(const struct source_text *text, size_t offset); // from 0
struct text_range text_line(const struct source_text *text, int line);

// Gives it on one line and shortened, to be freed.
char *text_quote(const struct source_text *text, struct text_range range);

// `words` has spaces around each word.
bool text_is_among(const struct source_text *text, struct text_range range, const char *words);

// Gives the first of those words in the range.
struct text_range text_find(const struct source_text *text, struct text_range within,
                            const char *words);

#define TEXT_EACH(word, text, within, words)                                                       \
    for (struct text_range word = text_find(text, within, words); (word).end;                      \
         (word) = text_find(text, (struct text_range){(word).end, (within).end}, words))

// These pass over spaces. A character is 0 at either end of the text.
size_t text_skip(const struct source_text *text, size_t offset);
size_t text_skip_back(const struct source_text *text, size_t offset);
char text_char_after(const struct source_text *text, size_t offset);
char text_char_before(const struct source_text *text, size_t offset);
struct text_range text_word_after(const struct source_text *text, size_t offset);
struct text_range text_word_before(const struct source_text *text, size_t offset);

// A *group* is a pair of brackets with what they hold. The second gives the innermost.
struct text_range text_group_at(const struct source_text *text, size_t opening);
struct text_range text_group_around(const struct source_text *text, size_t offset);

// Gives one of the parts between a group's commas, and the number of the part that has an offset.
struct text_range text_item(const struct source_text *text, struct text_range group, size_t number);
size_t text_item_number(const struct source_text *text, struct text_range group, size_t offset);

// Gives the end of the expression or the statement that starts there.
size_t text_end_of(const struct source_text *text, size_t offset);
