// The schedulers of a recorded JVM.
#pragma once

#include "recorder/jvm/agent/scheduler.h"

extern const struct scheduler fair_scheduler, chaotic_scheduler;

// Says whether the program has taken long over the last period. It then makes a switch even if no
// other thread wants one, since that starts the periods afresh.
bool scheduler_finds_period_slow(enum countdown countdown);
