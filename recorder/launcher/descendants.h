// Finds and kills the processes below this one.
#pragma once

#include "base/memory.h"

typedef ARRAY(int) pid_list;

// Gives 0 if the process has gone.
int descendants_parent_of(int pid);

// Lists the children of this process, except those in `spared`. The caller frees the list.
pid_list descendants_children(const pid_list *spared);

// Lists all descendants. The caller frees the list.
pid_list descendants_list(void);

// Kills all descendants, except the children in `spared` and those below them.
void descendants_kill(const pid_list *spared);
