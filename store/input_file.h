// Opens a file that claims to be a recording, and judges it by its header before SQLite sees it,
// so that each way of being the wrong file has its own message.
#pragma once

#include "base/error.h"

#include <stdint.h>

// Returns a read-only descriptor of a whole file in a format that this release reads, or -1.
// `name` is what messages call it.
int input_file_open(const char *path, const char *name, uint64_t *size, struct error *error);

// Says whether the file is in the format of age, which has to be decrypted first.
bool input_file_is_encrypted(const char *path);
