// Writes a value as one line of text, or as JSON. As a rule none of the program's code runs, so the
// replay can go on afterwards.
#pragma once

#include "recorder/node/agent/v8.h"

#include <stdio.h>

enum detail {
    DETAIL_BRIEF,
    DETAIL_LINE, // as deep as fits in a few lines of a terminal
    DETAIL_FULL,
    DETAIL_JSON,
};

// The text ends in a NUL, and has none inside. It gives false if getters would have told more.
bool write_preview(FILE *out, v8_handle value, enum detail detail);

// This one calls those getters. They may never end, and the replay cannot go on afterwards.
void write_preview_with_getters(FILE *out, v8_handle value, enum detail detail);

// Gives the value of an evaluation, or its previews if the source has the SHOW_MARK. NULL stays.
v8_handle preview_if_marked(v8_handle source, v8_handle value);

// Builds the data of one response.
struct response_data {
    FILE *out;
    char *data;
    size_t size;
};

void response_begin(struct response_data *response, const void *head, size_t size);
void response_send(struct response_data *response, int type);
void response_drop(struct response_data *response);
