// Reads the marks that an agent sends, while recording or in a replay. They are untrusted.
#pragma once

#include "recorder/sources/locator.h"

// False if the bytes are no mark. Otherwise `*mark` is the caller's to free.
bool mark_decode(const void *data, size_t size, int process, struct locator *locator,
                 struct mark *mark);
