// CDP messages, from clients and to and from V8.
#pragma once

#include "base/json_read.h"
#include "base/text.h"
#include "recorder/sources/mappings.h"
#include "replayer/process/replica.h"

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

char *request_text(const char *method, json_t *params); // takes them; its id is 0

struct spot spot_of(const json_t *location);

bool is_event(const char *text, const char *method);
bool is_error_reply(const char *text);

// Sends a request to V8. `*answer` is NULL if V8 leaves it for later, and the caller frees it.
// `events` hears all else that V8 says.
bool inspect(struct replica *replica, const char *request, char **answer, struct observer events,
             struct error *error);

// The same, for when only its effect matters.
bool instruct(struct replica *replica, const char *request, struct error *error);
