// Decodes the first instructions of a runtime's functions. This runs in reprise, not in the agent.
#pragma once

#include "recorder/syscalls/patches.h"

#include <stddef.h>

// These functions need at most this many of a function's first bytes.
enum { PROLOGUE_BYTES = 32 };

// Fills in the code of `site` from a function's first bytes. False if they cannot be moved.
bool prologue_move(const uint8_t *code, size_t size, struct patch_site *site);

// Finds the offset of the first field that a function loads from its first argument.
bool prologue_first_field_read(const uint8_t *code, size_t size, uint32_t *offset);

// Whether the site's code and its fixups lie within their bounds.
bool prologue_is_sound(const struct patch_site *site);
