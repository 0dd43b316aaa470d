// A JVM's part in a search for failures.
#pragma once

#include "replayer/failures/failure_ops.h"

// exits.c
bool jvm_place_exit(struct process_search search, bool may_guess, ending_list *endings,
                    struct error *error);

// deaths.c
bool jvm_place_death(struct process_search search, ending_list *endings, struct error *error);
