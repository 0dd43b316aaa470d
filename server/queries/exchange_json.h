// The JSON of an HTTP exchange, as `network` gives it, and the parts that HAR shares with that.
#pragma once

#include "replayer/network/exchanges.h"

// Gives its ordinal, after its process and a colon unless that is the first. It is to be freed.
char *exchange_id(const struct http_exchange *exchange);

// Each body is cut after `largest_body` bytes.
json_t *exchange_json(const struct http_exchange *exchange, size_t largest_body);

// Gives [{name, value}].
json_t *exchange_headers_json(const http_header_list *headers);

// Gives the body as a string, which is in base64 unless `*is_text`.
json_t *exchange_body_json(const struct http_message *message, bool *is_text);

// Gives the time between two moments, or -1 if either never came.
double exchange_ms_between(struct http_moment from, struct http_moment to);
