// The launcher's operations for a JVM.
#pragma once

#include "recorder/runtime.h"

extern const struct recorder_runtime jvm_recorder;
