// What names.c and rewriting.c share.
#pragma once

#include "replayer/node/names/links.h"
#include "replayer/node/names/names.h"

// One spot, as a scope of the compiled code and one of its original.
struct viewpoint {
    const struct links *links; // or NULL if the spot has no original
    int compiled_scope, original_scope;
};

// What a name means there. It stays as it is written if both of these are NULL. If it has both,
// only V8 can tell whether the variable is still there.
struct meaning {
    const struct link *link;
    const char *why_missing; // the end of a sentence
};

struct viewpoint viewpoint_at(struct names *names, struct spot spot);
struct meaning viewpoint_look_up(struct viewpoint viewpoint, struct word name);
bool viewpoint_is_renamed(struct viewpoint viewpoint, struct word variable);
