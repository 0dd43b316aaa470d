// What one process read from the pipes to its children, and from its standard input. It comes from
// the tape, with no replay.
#pragma once

#include "store/reader.h"

struct pipe_read {
    uint64_t event;
    size_t start; // in the pipe's bytes
};

struct pipe {
    int child; // the process that was started with it, or 0 if that one is not recorded
    struct buffer bytes;
    ARRAY(struct pipe_read) reads;
};

typedef ARRAY(struct pipe) pipe_list;

// `pipes` starts zeroed, and is to be freed even after a failure.
bool pipes_read(struct reader *reader, const struct process *process, pipe_list *pipes,
                struct error *error);
void pipes_free(pipe_list *pipes);

// Gives the read that brought that byte.
const struct pipe_read *pipe_read_at(const struct pipe *pipe, size_t offset);
