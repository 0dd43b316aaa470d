// Prints the JSON of an HTTP exchange for people.
#pragma once

#include "server/queries/query.h"

void exchange_print_line(const struct query_request *request, const json_t *item, FILE *file);

// Prints it whole, with its headers and bodies.
void exchange_print_whole(const struct query_request *request, const json_t *item, FILE *file);
