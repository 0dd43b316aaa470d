// Explains a timeout or a hang: what was waited for, and who should have ended the wait.
#pragma once

#include "server/why/chain.h"

// A value that decided the wait, such as a condition that skipped the call which would have ended
// it. `why` follows it further. The point is no point if there is none.
struct wait_lead {
    struct point point;
};

// Fills in an empty chain if the selected failure, or the end of a run that hung, is a wait that
// never ended or ended too late. Otherwise it leaves the chain empty.
bool waits_explain(struct query_request *request, const struct selected_point *selected,
                   struct chain *chain, struct wait_lead *lead, struct error *error);
