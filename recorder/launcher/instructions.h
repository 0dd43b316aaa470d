// Finds the instructions in a library that read the time or random numbers straight from the
// processor. An unprivileged process cannot trap those safely, so reprise can only warn of them.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Gives the name of the first such instruction in the ELF file, or NULL. If `is_mapped` is set, the
// file is a read-only mapping, and its pages are released during the search.
const char *instructions_find_unrecordable(const uint8_t *file, size_t size, bool is_mapped);
