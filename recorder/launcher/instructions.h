// Finds the instructions in a library that ask the processor itself for the time or for chance. No
// unprivileged process can trap those safely, so they can only be named. This runs in reprise.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The name of the first that the ELF file has, or NULL. If it is a read-only mapping, its pages are
// let go of on the way.
const char *instructions_find_unrecordable(const uint8_t *file, size_t size, bool is_mapped);
