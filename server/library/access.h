// Who may use a library: whoever shows its token, or a pass that was made from it. A pass is what a
// browser keeps in its cookie. It expires, and the token cannot be had from it.
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

// Moves REPRISE_TOKEN out of the environment, so that no child gets it. Free the result.
char *token_take(struct error *error);

// The time that these take says nothing about the token. `now` is in seconds since the epoch.
bool token_matches(const char *token, const char *shown);
bool pass_is_valid(const char *token, const char *pass, int64_t now);

char *pass_make(const char *token, int64_t expiry);

// These write twice `size` digits and a NUL.
void write_hex(char *digits, const uint8_t *bytes, size_t size);
bool write_random_hex(char *digits, size_t size, struct error *error);
