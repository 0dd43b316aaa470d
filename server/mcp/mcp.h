// Serves the queries to a coding agent, as tools of the Model Context Protocol. It speaks revision
// 2026-07-28, in which each request names its version, and the revisions that begin with
// `initialize`.
//
// The caller's thread reads the messages, and answers all but the calls of tools. Those run one at
// a time on a second thread, so a cancellation or a ping is heard while a query runs.
#pragma once

#include "store/reader.h"

struct mcp_options {
    int input, output; // descriptors, which carry one message a line
    uint64_t memory;   // for all open recordings, in bytes
    struct reader *(*open_recording)(const char *path, struct error *error);
};

// Returns when the input ends, having ended all replay processes.
bool mcp_serve(const struct mcp_options *options, struct error *error);
