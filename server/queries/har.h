// Writes HTTP exchanges as an archive in HAR 1.2, one entry at a time.
#pragma once

#include "replayer/network/exchanges.h"

#include <stdio.h>

struct har {
    FILE *file;
    double epoch_ms; // as in a `struct http_exchanges`
    size_t entries;
};

void har_begin(struct har *har);
void har_add(struct har *har, const struct http_exchange *exchange, const char *test); // or NULL
void har_end(struct har *har);
