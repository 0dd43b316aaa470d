// Foresees whether Maven will run the user's code in its own JVM.
#pragma once

#include "store/recording.h"

// It goes by the command, the settings and the POMs. It takes every profile to be active, and so
// would rather say yes.
bool maven_may_run_program(const struct process *maven);
