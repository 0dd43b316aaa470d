// Finds the line of the user's own source on which a site of a flow stands, and that line's text.
#pragma once

#include "replayer/flow/flow.h"
#include "server/debugger/debugger.h"

struct source_line {
    struct source source;
    const char *url;
    int line; // from 1
};

struct read_source {
    struct source source;
    json_t *text; // or NULL
};

// Fill in the first two fields, and leave the rest zeroed.
struct source_lines {
    struct debugger *debugger;
    const struct flow *flow;
    ARRAY(struct source_line) lines; // number 0 stands for none
    struct hash_map by_place;
    uint32_t *by_site;
    ARRAY(struct read_source) texts;
};

void source_lines_free(struct source_lines *lines);

// Gives the number of the site's line in `lines`. That is 0 for a library's code, and for code that
// a compiler has made up.
uint32_t source_lines_find(struct source_lines *lines, uint32_t site);

// Gives the rest of the source from where a site stands, which lasts as long as `lines`; or NULL.
const char *source_lines_rest(struct source_lines *lines, uint32_t site);

// Does what source_line_text() does, but reads each source only once.
char *source_lines_text(struct source_lines *lines, struct source_line line);

// Gives a line's text without the space around it, to be freed; or NULL if the recording lacks it.
// A very long line is cut.
char *source_line_text(struct debugger *debugger, struct source source, int line);
