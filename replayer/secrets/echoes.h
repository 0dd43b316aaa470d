// An *echo* is something that a process read after the run itself had written it: a request to a
// test's own server, a worker's message, a file that a test made. A replay writes it again, so it
// is no source of secrets, and in a copy it must become whatever its writer now writes.
#pragma once

#include "replayer/secrets/inputs.h"

struct echo {
    uint64_t read, write; // the events
    int reader, writer;   // their processes
    size_t offset, size;  // in the first bytes of the read
};

typedef ARRAY(struct echo) echo_list; // in the order of their reads

bool echoes_find(struct reader *reader, echo_list *echoes, struct error *error);

// Those of one read, which follow each other from its start. Gives how many there are.
size_t echoes_of_read(const echo_list *echoes, uint64_t read, const struct echo **first);
