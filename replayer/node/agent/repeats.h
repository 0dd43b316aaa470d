// A runner may hold the calls of its console back, and print them later in the same thread, each
// under a heading such as "console.log". The debugger's console has had those calls already.
#pragma once

#include <stddef.h>

// Takes each such heading out of the text, with what is indented under it. It gives the new size.
size_t repeats_remove(char *text, size_t size);
