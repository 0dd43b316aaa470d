// Finds a piece of a line in the bytes that came into a process, and dyes it there.
//
// When several processes or threads have sent the same text, only the program that prints it knows
// which copy is which: one runner prints in the order of arrival, and another file by file. So each
// sender's copy gets other characters in a replay, and the line that comes out names its sender.
// The size stays the same in every encoding, so the replay keeps to its tape.
#pragma once

#include "replayer/output/pipes.h"
#include "replayer/process/protocol.h"

enum { NEEDLE_LENGTH = 24 };

// A *needle* is a piece of a line that nothing on its way would escape or colour.
struct needle {
    uint32_t characters[NEEDLE_LENGTH];
    size_t length;
    bool must_end_text; // it is too short to count inside a longer text
};

typedef ARRAY(struct needle) needle_list;

// The best comes first. The later ones do without a prefix that may have been added on the way.
needle_list needles_of(const uint8_t *line, size_t size);

bool line_has_needle(const uint8_t *line, size_t size);
bool needle_is_in(const struct needle *needle, const uint8_t *line, size_t size);

// Gives the needle of sender number `sender`, of `senders`. It returns false if it is too short.
bool needle_dye(const struct needle *needle, size_t sender, size_t senders, struct needle *dyed);

// Where a needle is in a pipe, and how it is encoded there.
struct needle_find {
    const struct pipe *pipe;
    size_t offset;
    int encoding;
};

typedef ARRAY(struct needle_find) needle_find_list;

void needle_search(const struct needle *needle, const struct pipe *pipe, needle_find_list *finds);

// What a replay needs to dye text.
struct dyes {
    ARRAY(struct dyed_byte) bytes;
    ARRAY(struct dyed_text) texts;
};

void dyes_add_find(struct dyes *dyes, struct needle_find find, const struct needle *dyed);
void dyes_add_thread(struct dyes *dyes, int thread, const struct needle *needle,
                     const struct needle *dyed);
void dyes_sort(struct dyes *dyes); // once all have been added
void dyes_free(struct dyes *dyes);
