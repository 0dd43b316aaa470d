// The launcher's operations for Node.
#pragma once

#include "recorder/runtime.h"

extern const struct recorder_runtime node_recorder;
