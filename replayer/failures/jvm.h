// A JVM's part in a search for failures.
#pragma once

#include "replayer/failures/search.h"

// jvm_deaths.c
bool jvm_place_death(struct process_search search, ending_list *endings, struct error *error);
