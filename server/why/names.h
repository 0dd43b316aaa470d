// Says what the user's source calls a value. Each text is to be freed, and is NULL if the value has
// no name that is sure to be right.
#pragma once

#include "server/why/inquiry.h"

// Gives the name of the local variable that a FLOW_ASSIGN sets.
char *names_of_assigned(struct inquiry *inquiry, uint32_t assignment);

// Gives a variable or a path, such as `cart.total`, by which `use` has named that value.
char *names_of_input(struct inquiry *inquiry, uint32_t value, uint32_t use);

// Gives the same for the one value that a FLOW_BRANCH has tested.
char *names_of_tested(struct inquiry *inquiry, uint32_t branch);

// Says whether the operation's line has the head of a `for…of`.
bool names_is_iteration(struct inquiry *inquiry, uint32_t operation);

// Gives the line on which a literal spells out the member that was read, if that is a later one
// than its first. Otherwise it gives 0.
int names_line_of_member(struct inquiry *inquiry, uint32_t literal, uint32_t read);

// Says whether the text of the function that a FLOW_MAKE has made assigns to that name.
bool names_is_assigned_in(struct inquiry *inquiry, uint32_t making, const char *name);

// Gives the name of the function that a FLOW_CALL has called.
char *names_of_callee(struct inquiry *inquiry, uint32_t call);

// Says whether a FLOW_CONSTANT stands in its line. A compiler adds some, and inlines others.
bool names_is_spelled(struct inquiry *inquiry, uint32_t constant);
