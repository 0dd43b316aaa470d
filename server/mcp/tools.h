// Makes a tool of each query: its description, the schema of its arguments, and the check of those.
#pragma once

#include "server/queries/query.h"

// The sizes of the part of an answer that one call gives, in bytes.
enum { MCP_USUAL_PAGE = 8000, MCP_SMALLEST_PAGE = 100, MCP_LARGEST_PAGE = 200000 };

// What a client has asked of a tool.
struct tool_use {
    const struct query *query;
    json_t *arguments; // the query's own, and "recording" and "other"
    size_t offset, page_size;
};

json_t *mcp_list_tools(void);

// `given` may be NULL. The caller releases the use's arguments, even after a failure.
bool mcp_read_arguments(const struct query *query, const json_t *given, struct tool_use *use,
                        struct error *error);

// Lists the arguments that are not given and may shorten the answer, as in "test, process". The
// caller frees the text, which is NULL if there are none.
char *mcp_unused_arguments(const struct tool_use *use);
