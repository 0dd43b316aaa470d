// CDP messages, from clients and to and from V8.
#pragma once

#include "replayer/node/scripts.h"

#include <jansson.h>

enum {
    CDP_PARSE_ERROR = -32700,
    CDP_NO_METHOD = -32601,
    CDP_BAD_PARAMETERS = -32602,
    CDP_FAILED = -32000
};

struct request {
    uint64_t client;
    const char *text; // as it came
    json_int_t id;
    const char *method;
    const json_t *params; // or NULL
};
