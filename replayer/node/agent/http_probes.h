// Reports the requests that Node's own clients make and its servers take, in a replay that lists
// exchanges. Probes on `http`, `http2` and undici say which call and which socket each belongs to.
#pragma once

#include "recorder/node/agent/v8.h"

void http_probes_start(void); // on each thread that runs JavaScript
void http_probes_note_script(v8_handle script);
