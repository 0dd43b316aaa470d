// Finds out which processes and Workers may have sent a text to the process that printed it, and
// which of them each printed copy is from. Call senders_find(), add the copies, and then sort them.
#pragma once

#include "replayer/output/matching.h"
#include "replayer/output/tracker.h"

enum { EVERY_THREAD = -1 };

// A *sender* is another process, or a Worker of the process that prints.
struct sender {
    int process, thread;    // the thread is EVERY_THREAD for another process
    needle_find_list finds; // where its pipes have the needle
};

struct senders {
    int printer;          // the process
    struct needle needle; // empty if the text has none
    ARRAY(struct sender) list;

    ARRAY(struct printed_line) copies; // the printer's lines that have the needle, in order
    const struct output *output;       // that they are from, or NULL if they are from a listing
    uint64_t until;                    // the event of the last

    const struct log_listing *dyed; // of the printer; or NULL
};

// Fills in the needle and the list. The needle is the first of the line's that a pipe has brought
// before `event`, or else the first of all. `senders` is to be freed even after a failure.
bool senders_find(struct tracker *tracker, struct senders *senders, const uint8_t *line,
                  size_t size, uint64_t event, struct error *error);
void senders_free(struct senders *senders);

// The copies are among what the printer wrote to the command's output, or among all that it logged.
void senders_add_output(struct senders *senders, const struct output *output);
void senders_add_logged(struct senders *senders, const struct log_listing *listing);

// Replays the printer with a dye for each sender, and marks the copies that this has come to.
bool senders_sort(struct tracker *tracker, struct senders *senders, struct error *error);

// Gives the event of the last read before `event` that brought the needle from the sender, or 0.
uint64_t sender_last_arrival(const struct sender *sender, uint64_t event);
