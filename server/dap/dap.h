// The Debug Adapter Protocol. Each editor has an adapter, which is one more client of a session: it
// asks in CDP, on the session's own thread, and so has each answer at once.
#pragma once

#include "server/cdp/session.h"

struct adapter;

// `greeted` says that the editor's `initialize` has been answered already.
struct adapter *adapter_open(struct session *session, uint64_t client, bool greeted);
void adapter_close(struct adapter *adapter);
uint64_t adapter_client(const struct adapter *adapter);

void adapter_handle(struct adapter *adapter, const char *message);

// Tells the editor of what has happened in the session, which must be at rest.
void adapter_settle(struct adapter *adapter);
