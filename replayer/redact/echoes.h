// An *echo* is something that a process read after the run itself had written it: a request to a
// test's own server, a worker's message, a file that a test made. A replay writes it again, so it
// is no source of secrets, and in a copy it must become whatever its writer now writes.
#pragma once

#include "replayer/redact/inputs.h"

struct echo {
    uint64_t read, write; // the events of the read and of the write
    int reader, writer;   // their processes
    size_t offset, size;  // where it lies in the first buffer of the read

    // The rest is used only if the writer is another process.
    uint8_t *relayed;      // what the writer now writes, or NULL
    uint64_t drafted_hash; // of its bytes in the last draft
    // No replay writes it again, so it is searched like any other input.
    bool is_distrusted;
};

typedef ARRAY(struct echo) echo_list; // in the order of their reads

bool echoes_find(struct reader *reader, echo_list *echoes, struct error *error);

// Also finds those that one thread read while another's write had not yet returned. A copy cannot
// make those again.
bool echoes_find_all(struct reader *reader, echo_list *echoes, struct error *error);

// Finds the echoes in one read, which follow each other from `*first`. Returns how many there are.
size_t echoes_of_read(const echo_list *echoes, uint64_t read, struct echo **first);

void echoes_free(echo_list *echoes);
