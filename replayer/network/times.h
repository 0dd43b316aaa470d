// Gives exchanges their times. Events have none, but every process reads the same steady clock,
// often, and always soon after a wait. So an event gets the time of the last reading before it.
#pragma once

#include "replayer/network/exchanges.h"

// Sets the `ms` of every moment, and the list's `epoch_ms`.
bool times_fill_in(struct reader *reader, struct http_exchanges *exchanges, struct error *error);
