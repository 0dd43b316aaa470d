// Writes an HTTP exchange in the terms of CDP's Network domain.
#pragma once

#include "replayer/network/exchanges.h"
#include "server/cdp/connection.h"

// How far an exchange has come. It is answered once the head of its response is there.
enum exchange_stage { STAGE_NONE, STAGE_BEGUN, STAGE_ANSWERED, STAGE_ENDED };

json_t *cdp_exchange_id(const struct http_exchange *exchange);

// Sends the events that lead to a stage from the one before it.
void cdp_emit_exchange(struct cdp *cdp, const struct http_exchange *exchange,
                       enum exchange_stage stage);

// Gives `{MEMBER, base64Encoded, isCut}`.
json_t *cdp_render_body(const struct http_message *message, const char *member);
