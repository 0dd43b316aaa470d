// The timeline page: its files and the DevTools frontend, which are built in, and two documents
// about the recording, which a thread makes when they are first asked for.
#pragma once

#include "server/http/listener.h"
#include "store/reader.h"

struct pages;

struct pages *pages_open(const struct reader *reader);
void pages_close(struct pages *pages);

// One of the files, which the library's pages are among. It needs no recording.
bool pages_find_built_in(const char *path, struct page *page);

// For one thread.
enum page_state pages_find(void *pages, const char *path, struct page *page);
