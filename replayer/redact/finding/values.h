// Tells what a value is by its looks alone.
#pragma once

#include "replayer/redact/finding/span.h"

enum { SHORTEST_SECRET = 4 };

// Returns whether most of it is what a generator of keys would give: hex, base64, a UUID or the
// like.
bool looks_random(struct span value);

bool is_prose(struct span value);

// Returns whether it is made of words, as a name, a sentence or an identifier is.
bool is_wordy(struct span value);

// Returns whether it may turn up where it is no secret, as "postgres" and "12345678" may.
bool could_be_everyday(struct span value);

// Returns whether it is a password that examples and throwaway servers use.
bool is_stock_password(struct span value);

// Returns whether it is a switch, a version, a path, or a reference to a value that is kept
// elsewhere.
bool is_harmless(struct span value);

bool is_path(struct span value);
bool is_commit_id(struct span value);
