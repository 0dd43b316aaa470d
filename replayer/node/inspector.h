// Talks to V8's own inspector inside a replay process. Its messages are CDP, as JSON text.
#pragma once

#include "base/json_read.h"
#include "base/text.h"
#include "replayer/process/replica.h"
#include "replayer/target/inspector_ops.h"

// The text of a request whose id is 0, to be freed. It takes `params`, which may be NULL.
char *inspector_request_text(const char *method, json_t *params);

bool inspector_is_event(const char *text, const char *method);
bool inspector_is_refusal(const char *answer); // which NULL is too

// Sends a request. `*answer` is to be freed, and is NULL if V8 leaves it for later. `events` hears
// all else that V8 says.
bool inspector_ask(struct replica *replica, const char *request, char **answer,
                   struct observer events, struct error *error);

// The same, for when only the request's effect matters.
bool inspector_tell(struct replica *replica, const char *request, struct error *error);

// The `result` of an answer, for the caller to release. A refusal fails with ERROR_INVALID.
json_t *inspector_result(const char *answer, struct error *error);
