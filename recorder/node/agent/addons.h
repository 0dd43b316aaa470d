#pragma once

// Puts on the tape what an addon can get from the libraries of the process with no system call.
void addons_prepare(void);
