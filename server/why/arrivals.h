// Finds where the subject's value came into its thread, so that it can be followed to its sender.
#pragma once

#include "server/why/inquiry.h"

// Its texts are to be freed, and each may be NULL.
struct arrival {
    uint32_t visit; // the last that is on a line of the user's; or 0 if nothing came in
    uint32_t operation;
    char *text, *member, *value; // as in a `struct crossing_search`
};

struct arrival arrivals_find(struct inquiry *inquiry);
void arrival_free(struct arrival *arrival);
