// The processes below this one, recorded or not, as /proc shows them.
#pragma once

// Or 0.
int parent_of(int pid);

// Stops them all before it kills any, so that none sees another die.
void kill_descendants(void);
