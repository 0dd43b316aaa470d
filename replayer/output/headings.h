// Reads the lines that a test runner prints about a test, or round a logged line. That can only
// give a guess.
#pragma once

#include "replayer/output/lines.h"
#include "replayer/run/tests.h"

// If the line is a heading such as "console.log", or a stack frame under one, this gives the first
// line of the logged text. Otherwise it gives NULL.
const struct output_line *headings_find_logged(const struct output *output,
                                               const struct output_line *line);

// Gives the latest attempt at the test that the line names, or that a line names under which it is
// indented, or whose failure it is part of; or NULL.
const struct test_attempt *headings_find_test(const struct output *output,
                                              const struct output_line *line,
                                              const struct test_log *tests);
