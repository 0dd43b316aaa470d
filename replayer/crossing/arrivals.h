// Finds the reads that have brought sought data to a process. It needs no replay.
#pragma once

#include "replayer/crossing/spellings.h"
#include "store/reader.h"

struct arrival {
    uint64_t read; // the event
    int descriptor;
    bool is_file;
    int rank;         // NOT_SOUGHT if its bytes are encrypted or compressed, and may hide the data
    size_t end, size; // of the match in the bytes that were read, and of those
};

typedef ARRAY(struct arrival) arrival_list;

// Lists those up to an event, in order. The program's own code is no data, although it may have the
// same text. `arrivals` starts zeroed, and is to be freed even after a failure.
bool arrivals_list(struct reader *reader, int process, uint64_t until,
                   const struct spellings *spellings, arrival_list *arrivals, struct error *error);

// Gives a text to be freed, such as "a socket to 127.0.0.1:8080" or "the file rates.json"; or NULL.
char *arrival_describe_channel(struct reader *reader, const struct process *process,
                               const struct arrival *arrival, struct error *error);
