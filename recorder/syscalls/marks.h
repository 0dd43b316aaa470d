// A *mark* says that a test started, ended or had an error. It is not an event. Making one changes
// nothing that the program can see, so a replay is the same with or without them. A recording sends
// marks to the launcher, and a replay that looks for failures reports them.
#pragma once

#include "store/recording.h"

// What `struct mark` has, as the agent knows it. Any text may be NULL.
struct new_mark {
    enum mark_kind kind;
    uint64_t attempt;
    const char *name, *variant, *message;

    // The file is a path or a URL. If there is a column, the location is in a script that may have
    // a source map. The map's URL is given once, with the first mark in that script.
    const char *file, *map_url;
    int line, column; // from 1, or 0
};

// A number that no other attempt in this process has.
uint64_t mark_next_attempt(void);

// Do not call this inside an event.
void mark_make(const struct new_mark *mark);

// A mark as it is sent. Its texts follow, each with a NUL.
struct sent_mark {
    uint64_t event, attempt;
    int64_t time_ns;
    int32_t thread, kind, line, column;
};

enum { SENT_NAME, SENT_VARIANT, SENT_MESSAGE, SENT_FILE, SENT_MAP_URL, SENT_TEXTS };

// Each agent defines this. It fills in the event and the time, and sends `size` bytes.
void tape_send_mark(struct sent_mark *mark, size_t size);
