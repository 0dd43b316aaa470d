// Pairs the lines that were printed for one sender with the lines that it has logged. What one
// sender logs keeps its order, so the nth copy of a text belongs to the nth call with that text.
#pragma once

#include "replayer/output/log_calls.h"

struct sender;

// A line that a process has printed, or has passed on to another.
struct printed_line {
    size_t index; // among the lines of its output, or else of its listing
    uint64_t event;
    enum sink sink;
    char *text; // as output_plain_text() gives it

    bool is_sorted;              // a dyed replay has come as far as this line
    const struct sender *sender; // whose dye it had there, or NULL
};

typedef ARRAY(const struct printed_line *) printed_line_list;
typedef ARRAY(const struct logged_line *) logged_line_list;

struct matching {
    printed_line_list printed; // in order
    logged_line_list logged;   // likewise
    bool allows_prefix;        // a printed line may have words before the logged text
    bool keeps_relays;         // a write that only passes a text on counts like any other call
};

struct match {
    const struct logged_line *line; // or NULL
    bool is_guess;                  // as when copies have been added or lost on the way
};

// Whether the text is `end`, or has it after a space.
bool text_ends_with_words(const char *text, const char *end);

// `wanted` is one of the printed lines.
struct match matching_find(const struct matching *matching, const struct printed_line *wanted);

// Gives the part of a matching that is about one logged text. `*is_sure` says whether the two lists
// pair off, in order.
struct matching matching_of_text(const struct matching *matching, const char *text, bool *is_sure);
void matching_free(struct matching *matching);

// A line of the output, and the logged line that it is a copy of.
struct line_pair {
    const struct output *output;
    const struct output_line *printed;
    const struct logged_line *logged;
};

// Moves both on by a `step` of 1 or -1, if the call has a line there and that was printed there.
bool line_pair_step(struct line_pair *pair, int step);
