#include "server/mcp/messages.h"

#include "base/json_text.h"
#include "base/memory.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_ERROR = 1024 };

json_t *mcp_server_info(void)
{
    return json_pack("{ss ss}", "name", "reprise", "version", REPRISE_VERSION);
}

// A client that has gone is noticed when its input ends, so a failure here is passed over.
static void write_all(int descriptor, const char *text)
{
    for (size_t left = strlen(text); left;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, text, left));
        if (written < 0 && errno != EAGAIN)
            return;
        if (written < 0) {
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
            continue;
        }
        text += written;
        left -= (size_t)written;
    }
}

static void send_message(struct mcp_output *output, json_t *members)
{
    json_t *message = json_pack("{ss}", "jsonrpc", "2.0");
    json_object_update_new(message, members);
    char *text = json_finish(message), *line = format_text("%s\n", text);
    pthread_mutex_lock(&output->lock);
    write_all(output->descriptor, line);
    pthread_mutex_unlock(&output->lock);
    free(line);
    free(text);
}

void mcp_send_result(struct mcp_output *output, const struct mcp_request *request, json_t *result)
{
    if (request->names_version)
        json_object_update_new(result, json_pack("{ss s{so}}", "resultType", "complete", "_meta",
                                                 MCP_META "serverInfo", mcp_server_info()));
    send_message(output, json_pack("{sO so}", "id", request->id, "result", result));
}

void mcp_send_notification(struct mcp_output *output, const char *method, json_t *params)
{
    send_message(output, json_pack("{ss so}", "method", method, "params", params));
}

// Unlike plain JSON-RPC, MCP leaves out an id that could not be read.
void mcp_send_error(struct mcp_output *output, const struct mcp_request *request,
                    enum mcp_error_code code, json_t *data, const char *format, ...)
{
    char text[LONGEST_ERROR];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    send_message(output, json_pack("{sO* s{si so so*}}", "id", request->id, "error", "code", code,
                                   "message", json_text(text), "data", data));
}
