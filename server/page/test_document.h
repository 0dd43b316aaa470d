// Lists a run's tests for the timeline page, as JSON. Rows are arrays, which a browser reads
// several times faster than objects:
//
//     {"files": [PATH], "tests": [[NAME, FILE_INDEX, LINE, STATUS, [ATTEMPT]]], "trouble": TEXT?}
//     ATTEMPT = [STATUS, MS?, PROCESS, THREAD, FIRST_EVENT, LAST_EVENT?, START, END, MESSAGE]
//
// A `?` may be null. START and END are points, and the thread is that of a lane.
#pragma once

#include "store/reader.h"

// It reads through a reader of its own, so it can run on any thread. The caller frees the text.
char *test_document_make(const struct reader *reader);
