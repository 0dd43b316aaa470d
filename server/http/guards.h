// Checks on the Host and Origin headers. They keep web pages in the user's browser from reading a
// recording.
#pragma once

#include <stdbool.h>

// Accepts an IP address or localhost, with or without a port. Any other name may be one that a web
// page has pointed at this machine (DNS rebinding).
bool host_is_allowed(const char *host);

// Returns where the ":PORT" of a Host header starts, or its end if it has none.
const char *host_port(const char *host);

bool origin_is_browsers_devtools(const char *origin);

// Accepts a request from DevTools, from a page that `host` served, or with no origin, which means
// that it does not come from a web page.
bool origin_is_allowed(const char *origin, const char *host);
