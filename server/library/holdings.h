// Stores the library's recordings in a directory, beside their index, and counts their bytes.
//
// The index decides what the library holds. A file enters and leaves by way of pending/, and is
// there while its row is added or removed. So after a crash only pending/ needs a look: a file that
// has a row moves to recordings/, and any other is deleted.
#pragma once

#include "server/library/index.h"

enum { ID_LENGTH = 16 }; // hexadecimal digits

struct holdings {
    char *directory;
    struct index *index;
    uint64_t bytes; // taken by recordings, or reserved for uploads
};

// Makes the directory if need be, and locks it until the process ends.
bool holdings_open(struct holdings *holdings, const char *directory, struct error *error);

// These return a recording's path in recordings/ and in pending/. The caller frees it.
char *kept_path(const struct holdings *holdings, const char *id);
char *pending_path(const struct holdings *holdings, const char *id);

// Flushes a file and its folder to the disk. `name` stands for the file in an error.
bool sync_file(const char *path, const char *name, struct error *error);

// Returns a recording's row, or JSON's null if there is none.
json_t *holdings_find(const struct holdings *holdings, const char *id, struct error *error);

// The file must already be in pending/, and synced.
bool holdings_add(struct holdings *holdings, json_t *recording, struct error *error);
bool holdings_remove(struct holdings *holdings, const json_t *recording, struct error *error);
