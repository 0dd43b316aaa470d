// Rows in and out of SQLite. A row is checked against its bounds on the way in, and against its
// types, bounds and checksum on the way out. Every error starts with the file's path.
#pragma once

#include "base/error.h"
#include "store/schema.h"

struct database;

// All three borrow `path` and the descriptor until database_close().
struct database *database_create(const char *path, int descriptor, struct error *error);
struct database *database_open(const char *path, int descriptor, struct error *error);
struct database *database_amend(const char *path, int descriptor, struct error *error);

// Drops what was not committed.
void database_close(struct database *database);

bool database_has_table(const struct database *database, enum table_id table);

// Replaces a row that has the same key.
bool database_put(struct database *database, enum table_id table, const void *row,
                  struct error *error);

// Makes the file hold all that was put.
bool database_commit(struct database *database, struct error *error);

// Gives the size that a new file will have once all that was put is committed.
uint64_t database_size(struct database *database);

// Gives 0 if no blob has that hash.
bool database_find_blob(struct database *database, struct bytes hash, int64_t *id,
                        struct error *error);

// Fills in the row whose key columns are set; a missing row is damage. Its bytes last until the
// next call for that table.
bool database_get(struct database *database, enum table_id table, void *row, struct error *error);

// Fills in `row` with each row in order of key, and calls `visit`.
typedef bool row_visitor(void *context, enum table_id table, const void *row, struct error *error);
bool database_scan(struct database *database, enum table_id table, void *row, row_visitor *visit,
                   void *context, struct error *error);

// Fails with the message for a file whose `part` cannot be trusted.
bool fail_damaged(struct error *error, const char *path, const char *part);
