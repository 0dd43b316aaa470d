// Where a new recording goes. It has mode 0600, and no name until destination_install(), so that
// a kill never leaves half a file.
#pragma once

#include "base/error.h"

struct destination {
    char *path;      // as it was given, for messages
    char *target;    // the name that it is to have
    char *temporary; // its name meanwhile, on a file system that needs one; or NULL
    bool overwrite, installed;
    bool is_withheld; // it will never have a name
    int descriptor;
};

// On failure there is nothing to close.
bool destination_open(struct destination *destination, const char *path, bool overwrite,
                      struct error *error);

// Does nothing if the file is in place.
bool destination_install(struct destination *destination, struct error *error);

// A file that was never installed is removed, whatever `keep` says.
void destination_close(struct destination *destination, bool keep);

// The name behind any symbolic links, to be freed. A link stays, and it is the file behind it that
// is made, replaced or removed.
char *destination_target(const char *path);

void destination_remove(const char *path);

// Fails unless a recording may be put at `path`.
bool destination_check(const char *path, bool overwrite, struct error *error);

// Between these two calls, no recording that this process writes gets a name, not even a temporary
// one, and its path is only for messages. That is for a copy that is to be encrypted or sent, and
// for its drafts. The second returns the descriptor of the last that was installed, or -1.
void destination_withhold_names(void);
int destination_take_withheld(void);
