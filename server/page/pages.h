// Serves the timeline page. Its files and the DevTools frontend are built into reprise. Its
// documents about the recording are made on other threads.
#pragma once

#include "server/http/listener.h"
#include "store/reader.h"

struct pages;

struct pages *pages_open(const struct reader *reader);
void pages_close(struct pages *pages);

// Finds a built-in file, which needs no recording. The library's pages are among these.
bool pages_find_built_in(const char *path, struct page *page);

// Finds a built-in file or a document. Only one thread may call it.
enum page_state pages_find(void *pages, const char *path, struct page *page);
