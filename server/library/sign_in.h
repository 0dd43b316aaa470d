// Checks that a request has the token, or a browser's cookie with a pass.
#pragma once

#include "server/library/state.h"

enum admission { ADMITTED, NO_TOKEN, FOREIGN_ORIGIN };

enum admission admission_of(struct lws *connection);

// These routes set the cookie and clear it. They ignore `id`.
void sign_in(struct exchange *exchange, const char *id);
void sign_out(struct exchange *exchange, const char *id);
