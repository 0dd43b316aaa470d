// The spellings of some data whose sender is sought. reprise looks for them in what a process has
// read, and an agent in what the program sends.
#pragma once

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { MOST_SPELLINGS = 12, LONGEST_SPELLING = 4096, NOT_SOUGHT = MOST_SPELLINGS };

// A spelling's *rank* is its index. The lower that is, the surer is a match.
struct sought {
    uint32_t count;
    struct spelling {
        uint32_t size;
        uint32_t is_word; // it does not count as a part of a longer word or number
        uint8_t bytes[LONGEST_SPELLING];
    } spellings[MOST_SPELLINGS];
};

// How a call has passed the data on.
enum send_medium {
    SEND_TO_STREAM,  // or to a file
    SEND_TO_CONSOLE, // a standard stream
    SEND_TO_THREAD,
};

static inline bool spelling_stands_alone(const struct spelling *spelling, const uint8_t *data,
                                         size_t size, size_t start)
{
    size_t end = start + spelling->size;
    bool has_fraction = end + 1 < size && data[end] == '.' && isdigit(data[end + 1]);
    bool joins_left = start && (isalnum(data[start - 1]) || data[start - 1] == '.');
    bool joins_right = end < size && (isalnum(data[end]) || has_fraction);
    return !(joins_left && isalnum(data[start])) && !(joins_right && isalnum(data[end - 1]));
}

// Gives the best rank that the data has from `least_end` on, or NOT_SOUGHT. `*end` gets where its
// last match ends.
static inline int sought_find(const struct sought *sought, const uint8_t *data, size_t size,
                              size_t least_end, size_t *end)
{
    for (uint32_t rank = 0; size && rank < sought->count; rank++) {
        const struct spelling *spelling = &sought->spellings[rank];
        *end = 0;
        for (const uint8_t *at = data;
             (at = memmem(at, size - (size_t)(at - data), spelling->bytes, spelling->size)); at++)
            if (!spelling->is_word ||
                spelling_stands_alone(spelling, data, size, (size_t)(at - data)))
                *end = (size_t)(at - data) + spelling->size;
        if (*end > least_end)
            return (int)rank;
    }
    return NOT_SOUGHT;
}

// Says whether bytes may be encrypted or compressed, so that no spelling would show in them.
static inline bool sought_may_hide_in(const uint8_t *data, size_t size)
{
    enum { SHORTEST = 16 };
    for (size_t i = 0; size >= SHORTEST && i < size; i++)
        if (data[i] < '\t')
            return true;
    return false;
}
