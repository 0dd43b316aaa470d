// A private folder, in which a recording is written while its command runs. Its name tells which
// file it is for, so that the recording can be found again if all that knew of it was killed.
#pragma once

#include <stdbool.h>

struct staging {
    char *folder; // or NULL
    int lock;     // on the folder, for as long as a recording may still be written there
};

// Whether a job in this directory may come across that file. The path is absolute, without links.
bool staging_is_needed(const char *target);

// False if there is no folder on a disk, out of the job's sight, that can be written.
bool staging_create(struct staging *staging, const char *target);

// The latest that was left for that file, and that no one uses.
bool staging_find(struct staging *staging, const char *target);

// Where the recording is written, to be freed.
char *staging_path(const struct staging *staging);

// The same if it exists, or else one of several runs that were made at once; or NULL.
char *staging_recording(const struct staging *staging);

// Removes it with all that it holds, unless it is to be kept.
void staging_close(struct staging *staging, bool keep);
