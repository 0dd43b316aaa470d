// Prepares the process for native addons.
#pragma once

// Puts on the tape what an addon could get with no system call, from the vDSO or
// std::random_device.
void addons_prepare(void);
