// A private folder in which a recording is written while its command runs. The folder's name says
// which file it is for, so the recording can be found again even if every process of reprise was
// killed.
#pragma once

#include <stdbool.h>

struct staging {
    char *folder; // or NULL
    int lock;     // on the folder, for as long as a recording may still be written there
};

// Says whether a job in the working directory may come across that file. The path must be absolute,
// without links.
bool staging_is_needed(const char *target);

// Gives false if no writable folder is both on a disk and out of the job's way.
bool staging_create(struct staging *staging, const char *target);

// Finds the latest folder that was left for that file, unless it is still in use.
bool staging_find(struct staging *staging, const char *target);

// Gives the path at which the recording is written, to be freed.
char *staging_path(const struct staging *staging);

// Gives that path if the file exists, or else that of one of several runs that were made at once;
// or NULL.
char *staging_recording(const struct staging *staging);

// Removes the folder and all that it holds, unless `keep` is set.
void staging_close(struct staging *staging, bool keep);
