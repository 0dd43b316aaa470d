// Stores the library's recordings in a directory, beside their index, and counts their bytes.
//
// The index decides what the library holds. A file enters and leaves by way of pending/, and is
// there while its row is added or removed. So after a crash only pending/ needs a look: a file that
// has a row moves to recordings/, and any other is deleted.
#pragma once

#include "server/library/index.h"

enum { ID_LENGTH = 16 }; // hexadecimal digits

struct storage {
    char *directory;
    struct index *index;
    uint64_t bytes; // taken by recordings, or reserved for uploads
};

// Makes the directory if need be, and locks it until the process ends.
bool storage_open(struct storage *storage, const char *directory, struct error *error);

// These return a recording's path in recordings/ and in pending/. The caller frees it.
char *storage_path(const struct storage *storage, const char *id);
char *storage_pending_path(const struct storage *storage, const char *id);

// Flushes a file and its folder to the disk. `name` stands for the file in an error.
bool storage_sync_file(const char *path, const char *name, struct error *error);

// Returns a recording's row, or JSON's null if there is none.
json_t *storage_find(const struct storage *storage, const char *id, struct error *error);

// The file must already be in pending/, and synced.
bool storage_add(struct storage *storage, json_t *recording, struct error *error);
bool storage_remove(struct storage *storage, const json_t *recording, struct error *error);
