// The client's side of an upload.
#pragma once

#include "base/error.h"

struct push {
    int descriptor;   // the open recording
    const char *path; // only for messages
    const char *url, *token;
    const char *project, *commit;
    const char *authorities; // a PEM file to trust instead of the system's; or NULL
};

// Checks all that can be checked without the library. It also locks the file against commands that
// would add to it, for as long as the descriptor is open.
bool push_check(const struct push *push, struct error *error);

// Gives the recording's link, to be freed. It tries again while the library is busy, or if the
// connection breaks, which is safe: the library keeps one copy.
char *push_recording(const struct push *push, struct error *error);
