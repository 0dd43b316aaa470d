#include "replayer/output/matching.h"

#include <stdlib.h>
#include <string.h>

bool text_ends_with_words(const char *text, const char *end)
{
    size_t length = strlen(text), end_length = strlen(end);
    if (end_length >= length || !end_length)
        return strcmp(text, end) == 0;
    return text[length - end_length - 1] == ' ' && strcmp(text + length - end_length, end) == 0;
}

static bool may_be_copy(const struct matching *matching, const char *printed, const char *logged)
{
    return matching->allows_prefix ? text_ends_with_words(printed, logged)
                                   : strcmp(printed, logged) == 0;
}

// Gives the longest of the logged texts that the printed one may be a copy of, or NULL.
static const char *logged_text_of(const struct matching *matching, const char *printed)
{
    const char *best = NULL;
    ARRAY_EACH (line, &matching->logged)
        if (may_be_copy(matching, printed, (*line)->text) &&
            (!best || strlen((*line)->text) > strlen(best)))
            best = (*line)->text;
    return best;
}

// Takes out of a list of pointers each `item` for which the condition is false.
#define KEEP_IF(list, item, condition)                                                             \
    do {                                                                                           \
        size_t kept_ = 0;                                                                          \
        for (size_t at_ = 0; at_ < (list)->count; at_++) {                                         \
            __auto_type(item) = (list)->items[at_];                                                \
            if (condition)                                                                         \
                (list)->items[kept_++] = (item);                                                   \
        }                                                                                          \
        (list)->count = kept_;                                                                     \
    } while (0)

// A set of texts also knows their lengths, so that a long line is not hashed from each of its
// words.
struct endings {
    struct hash_map texts, lengths;
};

static void add_ending(struct endings *endings, const char *text)
{
    size_t length = strlen(text);
    hash_map_set(&endings->texts, text, length, 0);
    hash_map_set(&endings->lengths, &length, sizeof length, 0);
}

static bool ends_with_any(const char *text, const struct endings *endings)
{
    size_t length = strlen(text);
    for (const char *at = text; length; at++, length--)
        if ((at == text || at[-1] == ' ') &&
            hash_map_find(&endings->lengths, &length, sizeof length) &&
            hash_map_find(&endings->texts, at, length))
            return true;
    return false;
}

// If there are too many copies, the runner has lines of its own that end so, as with a test's name.
static void keep_shortest_copies(struct matching *same)
{
    size_t shortest = SIZE_MAX;
    ARRAY_EACH (line, &same->printed)
        shortest = strlen((*line)->text) < shortest ? strlen((*line)->text) : shortest;
    KEEP_IF(&same->printed, line, strlen(line->text) == shortest);
}

static struct matching narrow_to(const struct matching *matching, const char *text)
{
    struct matching same = {0};
    struct endings longer = {0};
    bool has_original = false;
    ARRAY_EACH (line, &matching->logged) {
        if (strcmp((*line)->text, text) == 0) {
            ARRAY_PUSH(&same.logged, *line);
            has_original |= log_call_is_original((*line)->call);
        } else if (may_be_copy(matching, (*line)->text, text)) {
            add_ending(&longer, (*line)->text);
        }
    }
    KEEP_IF(&same.logged, line,
            !has_original || matching->keeps_relays || log_call_is_original(line->call));
    ARRAY_EACH (line, &matching->printed)
        if (may_be_copy(matching, (*line)->text, text) && !ends_with_any((*line)->text, &longer))
            ARRAY_PUSH(&same.printed, *line);
    hash_map_free(&longer.texts);
    hash_map_free(&longer.lengths);
    if (same.printed.count > same.logged.count)
        keep_shortest_copies(&same);
    return same;
}

// The two streams may overtake each other. This returns false if the calls are for both streams,
// and the output does not keep those apart.
static bool keep_to_stream(struct matching *same, enum sink sink)
{
    size_t printed = 0, logged = 0;
    ARRAY_EACH (line, &same->printed)
        printed += (*line)->sink == sink;
    ARRAY_EACH (line, &same->logged)
        logged += (*line)->call->stream == sink;
    if (printed != logged || printed == same->printed.count)
        return !logged || logged == same->logged.count;
    KEEP_IF(&same->printed, line, line->sink == sink);
    KEEP_IF(&same->logged, line, line->call->stream == sink);
    return true;
}

static bool has_one_thread(const logged_line_list *logged)
{
    ARRAY_EACH (line, logged)
        if ((*line)->call->point.process != (*logged->items)->call->point.process ||
            (*line)->call->point.thread != (*logged->items)->call->point.thread)
            return false;
    return true;
}

static struct match match_by_rank(const struct matching *same, const struct printed_line *wanted)
{
    size_t rank = 0, earlier_calls = 0, later_in_write = 0;
    while (rank < same->printed.count && same->printed.items[rank] != wanted)
        rank++;
    if (rank == same->printed.count)
        return (struct match){0};
    ARRAY_EACH (line, &same->logged)
        earlier_calls += (*line)->call->point.event < wanted->event;
    if (rank >= earlier_calls)
        return (struct match){.is_guess = earlier_calls > 0};
    if (same->printed.count >= same->logged.count)
        return (struct match){.line = same->logged.items[rank],
                              .is_guess = same->printed.count > same->logged.count};

    // Some calls were never printed. The latest are the likeliest to have been.
    for (size_t i = rank + 1; i < same->printed.count; i++)
        later_in_write += same->printed.items[i]->event == wanted->event;
    size_t latest =
        earlier_calls > rank + later_in_write ? earlier_calls - later_in_write - 1 : rank;
    return (struct match){.line = same->logged.items[latest], .is_guess = latest != rank};
}

struct match matching_find(const struct matching *matching, const struct printed_line *wanted)
{
    const char *text = logged_text_of(matching, wanted->text);
    if (!text)
        return (struct match){0};
    struct matching same = narrow_to(matching, text);
    bool is_in_order = keep_to_stream(&same, wanted->sink);
    struct match match = match_by_rank(&same, wanted);
    match.is_guess |= match.line && (!is_in_order || !has_one_thread(&same.logged));
    matching_free(&same);
    return match;
}

struct matching matching_of_text(const struct matching *matching, const char *text, bool *is_sure)
{
    struct matching same = narrow_to(matching, text);
    *is_sure = same.printed.count == same.logged.count && has_one_thread(&same.logged);
    ARRAY_EACH (line, &same.logged)
        *is_sure &= (*line)->call->stream == (*same.logged.items)->call->stream;
    return same;
}

void matching_free(struct matching *matching)
{
    ARRAY_FREE(&matching->printed);
    ARRAY_FREE(&matching->logged);
}

bool line_pair_step(struct line_pair *pair, int step)
{
    const struct output_line *printed = output_line_beside(pair->output, pair->printed, step);
    const struct logged_line *logged = logged_line_beside(pair->logged, step);
    if (!printed || !logged)
        return false;
    char *text = output_text_of(pair->output, printed);
    bool is_copy = text_ends_with_words(text, logged->text);
    free(text);
    if (is_copy) {
        pair->printed = printed;
        pair->logged = logged;
    }
    return is_copy;
}
