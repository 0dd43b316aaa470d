// Lists the changes of a value in one pass, and finds the user's position for what such a pass
// could not place.
#pragma once

#include "replayer/node/listings.h"
#include "replayer/node/search/cursor.h"

// Hands `observer` a RESPONSE_LISTED_CHANGE for each change up to the anchor, in order.
bool cursor_list_changes(struct cursor *cursor, const struct cursor_watchpoint *watchpoint,
                         struct observer observer, struct error *error);

struct placed_change {
    struct point point;
    struct caller location;
    bool is_users; // or else it is only in the library's block that wrote
};

// It takes one that is not CHANGED_AFTER_HIT.
bool cursor_place_change(struct cursor *cursor, const struct listed_change *change,
                         struct placed_change *placed, struct error *error);

// Gives the point at which the user's frame made the call that threw, or began to await.
bool cursor_place_throw(struct cursor *cursor, const struct listed_throw *throw,
                        struct point *point, struct error *error);
