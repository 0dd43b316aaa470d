// What the program and the logpoints have said. A client's console holds the last of it up to the
// present.
#pragma once

#include "replayer/node/search/cursor.h"

enum { ENTRIES_SHOWN = 1000 };

struct entry {
    uint64_t key; // the program's have their number, and a logpoint's come far above
    struct saying saying;
    const char *condition, *text; // in `data`; only a logpoint's has the first
    size_t size;                  // of the text
    char data[];
};

typedef ARRAY(struct entry *) entry_list;

// A process in which an entry has just been said, so that its objects are as they were.
struct witness {
    uint64_t key, serial;
    struct replica *replica;
    text_list objects; // its ids for those in the entry
};

struct journal {
    entry_list said;
    size_t bytes;

    entry_list logged; // in the blocks, or a JVM's events, from `from` up to `until`
    uint64_t from, until;
    struct moment covered; // the present, when it was last looked at
    size_t logged_so_far;  // up to there
    unsigned logging_edition;
    uint64_t logged_ever;

    unsigned edition;                // changes when what was shown may no longer be right
    ARRAY(struct witness) witnesses; // the last used comes last
    uint64_t witnesses_ever;
};

// How far a client's console has come.
struct shown {
    size_t said, logged;
    unsigned edition;
};

struct entry *entry_of(struct message report, const void *data); // of a RESPONSE_SAID
void entries_free(entry_list *entries);
entry_list entries_joined(entry_list first, entry_list second); // takes both
