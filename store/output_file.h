// The file that a new recording is written to. It has mode 0600, and no name until
// destination_install(), so that a kill never leaves half a file.
#pragma once

#include "base/error.h"

struct destination {
    char *path;      // as it was given, for messages
    char *target;    // the name that it is to have
    char *temporary; // its name meanwhile, on a file system that needs one; or NULL
    bool overwrite, installed;
    bool is_nameless;
    int descriptor;
};

// On failure there is nothing to close.
bool destination_open(struct destination *destination, const char *path, bool overwrite,
                      struct error *error);

// Opens a file that never gets a name, not even a temporary one. That is for a copy which is to be
// encrypted or sent. `path` is only for messages.
bool destination_open_nameless(struct destination *destination, const char *path,
                               struct error *error);

// Does nothing if the file is in place.
bool destination_install(struct destination *destination, struct error *error);

// A file that was never installed is removed, whatever `keep` says.
void destination_close(struct destination *destination, bool keep);

// Gives the name behind any symbolic links, to be freed. A link stays, and it is the file behind it
// that is made, replaced or removed.
char *destination_target(const char *path);

void destination_remove(const char *path);

// Fails unless a recording may be put at `path`.
bool destination_check(const char *path, bool overwrite, struct error *error);
