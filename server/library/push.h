// The client's side of an upload.
#pragma once

#include "store/error.h"

struct push {
    const char *path, *url, *token;
    const char *project, *commit;
    const char *authorities; // a PEM file to trust instead of the system's; or NULL
};

// Gives the recording's link, to be freed. It tries again while the library is busy, or if the
// connection breaks, which is safe: the library keeps one copy.
char *push_recording(const struct push *push, struct error *error);
