// A library's token, and the passes that are made from it. Either gives access. A browser keeps a
// pass in its cookie, because a pass expires and does not reveal the token.
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

// Moves REPRISE_TOKEN out of the environment, so that no child gets it. Free the result.
char *token_take(struct error *error);

// These compare in constant time. `now` is in seconds since the epoch.
bool token_matches(const char *token, const char *shown);
bool pass_is_valid(const char *token, const char *pass, int64_t now);

char *pass_make(const char *token, int64_t expiry);

// These write twice `size` digits and a NUL.
void write_hex(char *digits, const uint8_t *bytes, size_t size);
bool write_random_hex(char *digits, size_t size, struct error *error);
