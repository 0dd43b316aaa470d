// Finds the statement that chose a process's exit status, if the process ran on after it.
#pragma once

#include "server/queries/query.h"

// The request's debugger must be open. `*point` is the failure's, and stays so if there is no such
// statement of the user's.
bool statuses_find_write(struct query_request *request, struct point *point, struct error *error);

// Says whether the failure may have one.
bool statuses_may_have_write(const struct query_request *request, const struct failure *failure);
