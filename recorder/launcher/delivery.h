// Gets a recording to the name that the user asked for. If the job could come across the file, it
// is written in a private folder (staging.h), and moved in afterwards. Otherwise it is written in
// place, where it survives even the end of the job's container.
#pragma once

#include "base/error.h"
#include "recorder/launcher/staging.h"

#include <sys/stat.h>

struct delivery {
    const char *wanted; // as it was given
    bool overwrite;
    char *target;    // the same as an absolute path
    char *path;      // where the recording is to be written
    char *directory; // the working directory, or NULL
    // The file that had the name at the start, if any.
    struct stat older;
    struct staging staging;
    int mover; // a socket to the process that moves the file if we are killed; or -1
    int claim; // a socket that keeps other recorders from choosing the same name; or -1
};

// Call this before the process has threads or becomes a subreaper. If no recording can have that
// name, `path` is NULL and the error says why.
void delivery_open(struct delivery *delivery, const char *wanted, bool overwrite,
                   struct error *error);

// Gives the recording's name, to be freed. Unless `overwrite` is set, that is the first free name
// of NAME.EXT, NAME-2.EXT and so on. If the file cannot be moved, it stays at `path` and this gives
// NULL.
char *delivery_finish(struct delivery *delivery, struct error *error);

// If `overwrite` is set, removes the file that had the name at the start, so that nobody takes it
// for this run's. A file that another recorder has put there since is left alone.
void delivery_remove_older(const struct delivery *delivery);

void delivery_close(struct delivery *delivery);

// Moves in the staged recording of an earlier run whose mover was killed too. Gives the name that
// the file has now, to be freed; or NULL.
char *delivery_recover(const char *wanted);
