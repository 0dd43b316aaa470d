// The SQLite VFS through which the store reaches its one file, by descriptor. SQLite never sees a
// path, so it reads no meaning into one and can open nothing else: no journal, WAL or temporary.
//
// It also stands in for the journal. New pages go straight to the end of the file, where readers
// ignore them, so a transaction of any size needs little memory. Changes to published pages are
// held back until page_file_publish(), which makes them under an undo log.
#pragma once

#include <stdbool.h>

struct page_file;

// The descriptor stays the caller's. Returns NULL if SQLite cannot start.
struct page_file *page_file_open(int descriptor);

// Call this first. If a commit was cut short, it undoes that: in the file only if `writing`.
bool page_file_recover(struct page_file *file, bool writing);

// Call this after closing the connection. Drops what was written and not published.
void page_file_close(struct page_file *file);

// The name to give to sqlite3_open_v2().
const char *page_file_vfs(const struct page_file *file);

// Call this after a commit. After a failure the file reads as it did before.
bool page_file_publish(struct page_file *file);

// The errno of the first read or write that failed, or 0.
int page_file_errno(const struct page_file *file);
