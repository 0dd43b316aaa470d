// Pairs the calls that one process reported with the exchanges on its connections. A request that
// was made and never sent becomes an exchange too.
#pragma once

#include "replayer/network/connections.h"

struct call_set;

struct call_set *calls_open(const struct recorded_sources *recorded, const struct process *process);

// Takes a checked report about a call.
void calls_take(struct call_set *calls, struct network_report report, const char *data);

// The connections must have been finished.
void calls_pair(struct call_set *calls, struct connection_set *set);
void calls_free(struct call_set *calls);
