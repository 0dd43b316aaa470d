// Prints text that may come from a recording, which must not be able to control a terminal.
#pragma once

#include <stdbool.h>
#include <stdio.h>

// Each control character is written as an escape such as \x1b.
void print_untrusted(FILE *file, const char *text, bool keep_newlines);
