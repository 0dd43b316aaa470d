// The Chrome DevTools Protocol, for DevTools, the page and other inspector clients. Each connection
// is one client of a debugger. The TimeTravel domain is reprise's own.
#pragma once

#include "server/debugger/debugger.h"
#include "server/http/listener.h"
#include "server/jobs/jobs.h"

struct cdp;

// If the debugger could not be started, `refusal` says why, and answers every request. Otherwise it
// is NULL.
struct cdp *cdp_open(struct debugger *debugger, const struct jobs *jobs, struct listener *listener,
                     const struct arrival *arrival, const char *refusal);
void cdp_close(struct cdp *cdp);

void cdp_handle(struct cdp *cdp, const char *message);

// Whether the request asks for the work under way to be cut short.
bool cdp_is_interruption(const json_t *message);
