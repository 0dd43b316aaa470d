// Reports the sends of all threads (replayer/queries/sends.h), in place of their log calls.
#pragma once

#include "recorder/node/agent/tests/probes.h"

extern const struct probe send_probes[]; // the last is zeroed

void node_sends_start(void);
