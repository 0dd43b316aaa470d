// What the index needs to know about a recording. The first two run in a child, since the file is
// untrusted, and print a report. Neither changes the file.
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <stdint.h>

// Reads all of an upload, syncs it, and describes it.
void report_on_upload(const char *path);

// Replays a recording, and gives its findings.
void report_on_failures(const char *path, uint64_t memory);

// The report in a child's output. If there is none, or it tells of a fault, so does `error`.
json_t *read_report(const char *output, int signal, struct error *error);
