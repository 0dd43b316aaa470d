// The code that a recorded process ran: its libraries from the recording, and its executable from
// there or from this machine.
#pragma once

#include "replayer/protocol.h"
#include "store/reader.h"

typedef ARRAY(int) descriptor_list;

// Appends a descriptor for each module, in the stub's order, and describes them in the header.
bool runtime_gather(struct reader *reader, const struct process *process,
                    struct image_header *header, descriptor_list *files, struct error *error);
