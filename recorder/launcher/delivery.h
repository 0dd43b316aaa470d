// Brings a recording to the name that was asked for. A file that the job could come across is
// written in a private folder, and moved in afterwards. Any other is written in place, where it
// survives even the end of its container.
#pragma once

#include "base/error.h"
#include "recorder/launcher/staging.h"

#include <sys/stat.h>

struct delivery {
    const char *wanted; // as it was given
    bool overwrite;
    char *target;    // the same as an absolute path
    char *path;      // where the recording is to be written
    char *directory; // the working one, or NULL
    struct stat older;
    struct staging staging;
    int mover; // a socket to the process that moves the file if we are killed; or -1
    int claim; // a socket that keeps other recorders from choosing the same name; or -1
};

// Call it before this process has threads or becomes a subreaper. If no recording can have that
// name, `path` is NULL and the error says why.
void delivery_open(struct delivery *delivery, const char *wanted, bool overwrite,
                   struct error *error);

// Gives the recording's name, to be freed. Unless it may overwrite, that is the first of NAME.EXT,
// NAME-2.EXT and so on that was free. If the file cannot be moved, it stays at `path` and this
// gives NULL.
char *delivery_finish(struct delivery *delivery, struct error *error);

// If it may overwrite, removes the file that had the name at the start, so that this does not pass
// for a run that was not kept. One that another recorder has put there since stays.
void delivery_remove_older(const struct delivery *delivery);

void delivery_close(struct delivery *delivery);

// Moves in what a run left for that name, if its courier was killed too. Gives the name that it has
// now, to be freed; or NULL.
char *delivery_recover(const char *wanted);
