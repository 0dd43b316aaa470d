// Makes the result of a tool from what its query has printed. Whatever may come from a recording
// stands in a fenced block that it cannot end, and has its hidden characters written as escapes.
#pragma once

#include "server/mcp/tools.h"

// A streamed query is stopped when it has printed this much.
enum { MCP_LONGEST_ANSWER = 1 << 20 };

// All that a query has said. Each text is UTF-8, and none is NULL.
struct printed_answer {
    char *text;
    char *notes;
    char *failure;    // or ""
    bool was_stopped; // at MCP_LONGEST_ANSWER
};

// Does what open_memstream() does, and never gives NULL.
FILE *mcp_open_text(char **text, size_t *size);

// Gives a copy that is UTF-8 and has no hidden character but the newline. The caller frees it.
char *mcp_make_visible(const char *text);

void printed_answer_free(struct printed_answer *answer);

// Gives the part of the answer that the use asks for.
json_t *mcp_result(const struct tool_use *use, const struct printed_answer *answer);

// The result of a call that no query has seen.
json_t *mcp_refusal(const char *reason);
