// The file that a new recording is written to. It has mode 0600, and no name until
// output_file_install(), so that a kill never leaves half a file.
#pragma once

#include "base/error.h"

struct output_file {
    char *path;      // as it was given, for messages
    char *target;    // the name that it is to have
    char *temporary; // its name meanwhile, on a file system that needs one; or NULL
    bool overwrite, installed;
    bool is_nameless;
    int descriptor;
};

// On failure there is nothing to close.
bool output_file_open(struct output_file *output, const char *path, bool overwrite,
                      struct error *error);

// Opens a file that never gets a name, not even a temporary one. That is for a copy which is to be
// encrypted or sent. `path` is only for messages.
bool output_file_open_nameless(struct output_file *output, const char *path, struct error *error);

// Does nothing if the file is in place.
bool output_file_install(struct output_file *output, struct error *error);

// A file that was never installed is removed, whatever `keep` says.
void output_file_close(struct output_file *output, bool keep);

// Gives the name behind any symbolic links, to be freed. A link stays, and it is the file behind it
// that is made, replaced or removed.
char *output_file_target(const char *path);

void output_file_remove(const char *path);

// Fails unless a recording may be put at `path`.
bool output_file_check(const char *path, bool overwrite, struct error *error);
