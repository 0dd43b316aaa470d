// The calls of tools that have not been answered. A thread of their own takes them in turn.
#pragma once

#include "server/mcp/mcp.h"
#include "server/mcp/messages.h"

struct calls;
struct query;

struct calls *calls_start(const struct mcp_options *options, struct mcp_output *output,
                          struct error *error);

// Cancels all calls, and closes all recordings.
void calls_stop(struct calls *calls);

void calls_add(struct calls *calls, const struct mcp_request *request, const struct query *query);

// Nothing more is sent for that request. An id that is not known is passed over.
void calls_cancel(struct calls *calls, const json_t *id);

// Tells of each call that has asked for progress, unless that was done less than a second ago.
void calls_report_progress(struct calls *calls);
