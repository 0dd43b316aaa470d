// How a request shows that it may be served: by the token itself, or by a browser's cookie.
#pragma once

#include "server/library/state.h"

enum admission { ADMITTED, NO_TOKEN, FOREIGN_ORIGIN };

enum admission admission_of(struct lws *connection);

// These set the cookie and clear it. Neither has an id.
void sign_in(struct exchange *exchange, const char *id);
void sign_out(struct exchange *exchange, const char *id);
