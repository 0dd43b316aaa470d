// Writes a value as one line of text, or as JSON. None of the program's code runs, so the replay
// can go on afterwards.
#pragma once

#include "recorder/node/agent/v8.h"

#include <stdio.h>

enum detail { DETAIL_BRIEF, DETAIL_FULL, DETAIL_JSON };

// The text ends in a NUL, and has none inside.
void write_preview(FILE *out, v8_handle value, enum detail detail);

// Builds the data of one response.
struct response_data {
    FILE *out;
    char *data;
    size_t size;
};

void response_begin(struct response_data *response, const void *head, size_t size);
void response_send(struct response_data *response, int type);
