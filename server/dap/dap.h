// The Debug Adapter Protocol, which editors speak. Each editor has an adapter, which is one client
// of a debugger. Call these functions on that debugger's thread.
#pragma once

#include "server/debugger/debugger.h"
#include "server/http/listener.h"
#include "server/jobs/jobs.h"

struct adapter;

// `greeted` says that the editor's `initialize` has been answered already.
struct adapter *adapter_open(struct debugger *debugger, const struct jobs *jobs,
                             struct listener *listener, uint64_t client, bool greeted);
void adapter_close(struct adapter *adapter);

void adapter_handle(struct adapter *adapter, const char *message);

// Tells the editor of a new stop and of new sources. Call it after every message of any client.
void adapter_settle(struct adapter *adapter);

// Whether a request should cut the debugger's work short as soon as it arrives. For any thread.
bool adapter_is_interruption(const json_t *message);
