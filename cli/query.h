// Runs any query (server/queries/query.h) as a command.
#pragma once

#include "server/queries/query.h"

// argv[0] is the query's name. It gives the exit status.
int run_query(const struct query *query, int argc, char **argv);
