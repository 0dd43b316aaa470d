// The bytes of a connection, as `network` reads them. The input is a series of passages, each with
// a byte for its kind and a byte for its size.
#include "replayer/network/connections.h"

#include <stdlib.h>
#include <sys/param.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const uint32_t kinds[] = {NETWORK_SENT, NETWORK_RECEIVED};
    struct draft_budget budget = {0};
    struct connection_set set = {.budget = &budget};
    struct network_report report = {.event = 1, .kind = NETWORK_CONNECTING, .connection = 1};
    connections_take(&set, report, "", 0);
    for (size_t at = 0; at + 2 <= size;) {
        size_t length = MIN(data[at + 1], size - at - 2);
        report.event++;
        report.number = data[at] / 2 % 4;
        report.kind = kinds[data[at] % COUNT_OF(kinds)];
        connections_take(&set, report, data + at + 2, length);
        at += 2 + length;
    }
    connections_finish(&set);
    ARRAY_EACH (draft, &set.drafts) {
        struct http_exchange *exchange = &(*draft)->exchange;
        size_t text_size;
        draft_finish(*draft, &budget);
        http_message_is_text(&exchange->response, &text_size);
        if (text_size > NETWORK_LARGEST_BODY || (!exchange->ended.event && !exchange->failure))
            abort();
        http_exchange_free(exchange);
    }
    connections_free(&set);
    return 0;
}
