// A *listing* is the text of one source, with how often each of its lines ran. This gathers them
// from all the processes of a request's scope, which takes a replay of each.
#pragma once

#include "replayer/queries/text_lines.h"
#include "server/queries/query.h"

struct line_hits {
    bool has_code;
    uint64_t hits;
};

struct listing {
    char *url;
    json_t *text;
    text_line_list lines;
    struct line_hits *hits; // for each of the lines
    enum source_role role;
    bool has_other_text; // the run also loaded that, whose hits are left out
};

typedef ARRAY(struct listing) listing_list;

// Gives the user's own sources in the order of their URLs, or else the one that `script` names. A
// glob may name several. The hits are those in the request's test, if it has one. The list is to be
// freed even after a failure.
bool listings_read(const struct query_request *request, const char *script, listing_list *listings,
                   struct error *error);
void listings_free(listing_list *listings);
