// The library's directory: the files, their index, and the bytes that they take.
//
// The index decides what the library holds. A file comes in and goes out by way of pending/, and is
// there while its row is added or removed. So after a crash each file in pending/ is either moved
// to recordings/ or deleted, by whether it has a row, and no other file needs a look.
#pragma once

#include "server/library/index.h"

enum { ID_LENGTH = 16 }; // hexadecimal digits

struct holdings {
    char *directory;
    struct index *index;
    uint64_t bytes; // of the recordings, and promised to uploads
};

// Makes the directory if need be, and locks it until the process ends.
bool holdings_open(struct holdings *holdings, const char *directory, struct error *error);

// Free the result.
char *kept_path(const struct holdings *holdings, const char *id);
char *pending_path(const struct holdings *holdings, const char *id);

// Puts a file, and its name, on the disk.
bool sync_file(const char *path, const char *name, struct error *error);

// Gives its row, or JSON's null if there is none.
json_t *holdings_find(const struct holdings *holdings, const char *id, struct error *error);

// The file is in pending/, and synced.
bool holdings_add(struct holdings *holdings, json_t *recording, struct error *error);
bool holdings_remove(struct holdings *holdings, const json_t *recording, struct error *error);
