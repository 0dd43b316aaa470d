// Learns of Node's scripts from what V8 says as it parses them.
#pragma once

#include "replayer/node/inspector.h"

// Takes any response of a replay, and passes over those that tell of no script.
void node_scripts_hear(struct scripts *scripts, struct message response, const char *data);

// DevTools takes a context that is marked as not the default for a browser extension's, and ignores
// its scripts. Node marks each `vm` context so, and jest runs tests in those. This removes the
// mark, which is the member `key` of the description of a script or a context.
void node_hide_context_kind(json_t *description, const char *key);

// If `text` is what Node made of a TypeScript file by blanking out its types, this gives the file.
// Otherwise it gives NULL.
json_t *node_unstrip_types(const struct scripts *scripts, const struct code *code,
                           const json_t *text);
