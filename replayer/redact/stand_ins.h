// Makes the text that takes a secret's place. It has the secret's length, and as much of its form
// as a program needs to parse it: its escapes, the frame of a key or a JWT, and a login's user.
#pragma once

#include "replayer/redact/secrets.h"

// secret_core() returns a value without its encodings. Secrets with the same core must get the same
// `number`, so that their stand-ins decode alike. The caller frees both results.
char *secret_core(const char *value);
char *stand_in_for(const struct secret *secret, size_t number);

bool is_stand_in(const char *value, size_t size);
