// Where a new recording goes. It is created atomically with mode 0600. When it is to replace a
// file, it grows under another name in the same directory until destination_install().
#pragma once

#include "store/error.h"

struct destination {
    char *path;    // as it was given, for messages
    char *current; // the name that the new file has now
    char *target;  // the file that it is yet to replace, or NULL
    int descriptor;
};

// On failure there is nothing to close.
bool destination_open(struct destination *destination, const char *path, bool overwrite,
                      struct error *error);

// Does nothing if the file is in place.
bool destination_install(struct destination *destination, struct error *error);

// A file that was never installed is removed, whatever `keep` says.
void destination_close(struct destination *destination, bool keep);
