// Follows the changes to a file that is mapped read-only, which no write call of this process
// explains: those of another process, of another mapping, or of a call such as sendfile.
//
// A recording keeps a hash of each page. After a call or a wait it compares them, and puts the
// pages that differ on the tape. That may take only a small share of the run, so with large files
// it is done less often, and a change that may have been found late gives a warning.
#pragma once

#include "recorder/syscalls/shared_files.h"

// A runtime sets this to turn it on.
extern bool mapped_changes_are_wanted;

// Call this just after an event that other threads or processes may have run before.
void mapped_changes_catch_up(void);

// Only a recording acts on the rest. The first takes these bytes of a view as a replay has them.
void mapped_changes_accept(struct view *view, size_t start, size_t size);

// These warn of a change that has not been found, as a view goes or as the process ends.
void mapped_changes_forget(struct view *view);
void mapped_changes_finish(void);
