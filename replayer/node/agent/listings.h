// Lists the changes of a value (changes.c), and the exceptions that meet the user's code
// (throws.c).
#pragma once

#include "replayer/node/agent/debugger.h"
#include "replayer/node/agent/values.h"
#include "replayer/node/listings.h"

void changes_list(const struct change_listing *listing);

void throws_list(void);

// These go around V8's search for a handler. No JavaScript object may be made after it.
void throws_before_unwinding(struct isolate *isolate);
void throws_after_unwinding(struct isolate *isolate, v8_object exception);

// watch.c: what has become of the tracked value since this was last called.
struct tracked_change {
    uint64_t block;  // or 0 if it is the same
    bool is_foreign; // it changed while none of the user's code was running
    struct value value;
};

struct tracked_change watch_take_change(struct moment now);
