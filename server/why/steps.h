// Turns the chosen visits of a slice into the steps of a chain.
#pragma once

#include "server/why/chain.h"
#include "server/why/choice.h"

// The first of the new steps explains the chain's step number `explains`, which may be 0. It is
// left out if it would repeat that step.
bool steps_add(struct inquiry *inquiry, pick_list *picks, size_t explains, struct chain *chain,
               struct error *error);

// Gives the clause that says what happened at a visit, to be freed.
char *steps_describe(struct inquiry *inquiry, uint32_t visit);
