// What keeps a web page in the user's browser away from a recording.
#pragma once

#include <stdbool.h>

// Whether a Host header is an IP address or localhost, with or without a port. Any other name may
// be one that a page has pointed at this machine (DNS rebinding).
bool host_is_allowed(const char *host);

// Where the ":PORT" of a Host header starts, or its end if it has none.
const char *host_port(const char *host);

// Whether a request names no origin, as none from outside a browser does, or comes from DevTools or
// from a page that was served by `host`.
bool origin_is_allowed(const char *origin, const char *host);
