// Finds out what the index needs to know about a recording. The file is untrusted, so the examine_
// functions run in a child, and print a report as JSON. They do not change the file.
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <stdint.h>

// Reads all of an upload, syncs it, and describes it.
void examine_upload(const char *path);

// Replays a recording, and describes its failures.
void examine_failures(const char *path, uint64_t memory);

// Parses the report in a child's output. It fails if there is none, or if the report is an error.
json_t *examine_parse_report(const char *output, int signal, struct error *error);
