// Checks that a request has the token, or a browser's cookie with a pass.
#pragma once

#include "server/library/state.h"

enum access_state { ACCESS_GRANTED, ACCESS_NO_TOKEN, ACCESS_FOREIGN_ORIGIN };

enum access_state sign_in_check(struct lws *connection);

// These routes set the cookie and clear it. They ignore `id`.
void sign_in(struct exchange *exchange, const char *id);
void sign_out(struct exchange *exchange, const char *id);
