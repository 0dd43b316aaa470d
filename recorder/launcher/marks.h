// Decodes the marks of tests (syscalls/marks.h) that an agent sends, while recording or in a
// replay. The bytes are untrusted.
#pragma once

#include "recorder/sources/locator.h"

// Gives false if the bytes are not a valid mark. Otherwise the caller frees `*mark`.
bool mark_decode(const void *data, size_t size, int process, struct locator *locator,
                 struct mark *mark);
