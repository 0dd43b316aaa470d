// Writes the messages of JSON-RPC, one a line. Any thread may call these functions. Each takes the
// JSON that it is given, apart from the request.
#pragma once

#include <jansson.h>
#include <pthread.h>
#include <stdbool.h>

#define MCP_META "io.modelcontextprotocol/"

enum mcp_error_code {
    MCP_PARSE_ERROR = -32700,
    MCP_INVALID_REQUEST = -32600,
    MCP_METHOD_NOT_FOUND = -32601,
    MCP_INVALID_PARAMS = -32602,
    MCP_INTERNAL_ERROR = -32603,
    MCP_UNSUPPORTED_VERSION = -32022,
};

struct mcp_output {
    pthread_mutex_t lock;
    int descriptor;
};

struct mcp_request {
    json_t *id; // or NULL if it could not be read
    json_t *params;
    bool names_version; // as each does since 2026-07-28
};

json_t *mcp_server_info(void);

void mcp_send_result(struct mcp_output *output, const struct mcp_request *request, json_t *result);
void mcp_send_notification(struct mcp_output *output, const char *method, json_t *params);

// `data` may be NULL.
__attribute__((format(printf, 5, 6))) void mcp_send_error(struct mcp_output *output,
                                                          const struct mcp_request *request,
                                                          enum mcp_error_code code, json_t *data,
                                                          const char *format, ...);
