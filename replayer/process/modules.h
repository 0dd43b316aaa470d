// The code that a recorded process ran: its libraries from the recording, and its executable from
// there or from this machine.
#pragma once

#include "replayer/process/protocol.h"
#include "store/reader.h"

typedef ARRAY(int) descriptor_list;

// Adds `size` to what has been unpacked for one process, and fails if that is now too much.
bool runtime_count_unpacked(uint64_t *unpacked, uint64_t size, struct error *error);

// Appends a descriptor for each module, in the stub's order, and describes them in the header.
bool runtime_gather(struct reader *reader, const struct process *process,
                    struct image_header *header, descriptor_list *files, uint64_t *unpacked,
                    struct error *error);
