// The processes below this one.
#pragma once

#include "base/memory.h"

typedef ARRAY(int) pid_list;

// Gives 0 if the process has gone.
int descendants_parent_of(int pid);

// Those that wait() would tell of, but for some. The list is to be freed.
pid_list descendants_children(const pid_list *spared);

// It spares those children, and all below them.
void descendants_kill(const pid_list *spared);
