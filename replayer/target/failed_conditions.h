// Why the conditions of breakpoints could not be evaluated. Searches add to this from any thread,
// and the debugger tells the user.
#pragma once

#include "replayer/process/replica.h"

#include <pthread.h>

struct failed_condition {
    uint32_t breakpoint;
    bool stops; // the breakpoint does, wherever its condition fails
    char *reason;
};

typedef ARRAY(struct failed_condition) failed_condition_list;

struct failed_conditions {
    pthread_mutex_t lock;
    failed_condition_list list; // with one for each breakpoint at most
};

// This is for replica_watch_conditions().
struct observer failed_conditions_observer(struct failed_conditions *failed);

void failed_conditions_drop(struct failed_conditions *failed, uint32_t breakpoint);

// Gives what has been added since the last call, for the caller to free.
failed_condition_list failed_conditions_take(struct failed_conditions *failed);
void failed_condition_list_free(failed_condition_list *list);
