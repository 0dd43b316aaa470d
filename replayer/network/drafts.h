// A *draft* is an exchange that is still being read. The readers of HTTP/1 and HTTP/2 fill drafts
// in through these functions, which keep to the limits in exchanges.h.
#pragma once

#include "replayer/network/exchanges.h"

struct draft {
    struct http_exchange exchange;
    int order;       // among those that began in the same event
    char *target;    // as the request has it, such as "/cart?id=7"; or NULL
    uint32_t socket; // the runtime's, or 0
    uint32_t stream; // in HTTP/2, or 0
    bool is_secure;
};

typedef ARRAY(struct draft *) draft_list;

// This is shared by all processes of a run. It starts zeroed.
struct draft_budget {
    size_t drafts, head_bytes, body_bytes;
    bool lacks_drafts, lacks_bodies; // a limit has been reached
};

// Gives a zeroed draft, which it has added to the list; or NULL if the limit has been reached.
struct draft *draft_add(draft_list *drafts, struct draft_budget *budget);

// Returns false if the message's headers are too large. Those that follow its head are trailers.
bool draft_add_header(struct draft_budget *budget, struct http_message *message, const void *name,
                      size_t name_size, const void *value, size_t value_size);
void draft_drop_headers(struct http_message *message);
void draft_add_body(struct draft_budget *budget, struct http_message *message, const void *data,
                    size_t size);

// Ends the response. If it is only interim, the draft awaits another.
void draft_end_response(struct draft *draft, uint64_t event);
bool draft_has_interim_response(const struct draft *draft);
void draft_pass_interim_response(struct draft *draft); // whatever its status

// This does nothing to a draft that has ended. It takes over `text`, and `event` may be 0.
void draft_fail(struct draft *draft, uint64_t event, char *text, const char *error_code);

// Gives it its URL and the texts that it lacks, and decodes its bodies.
void draft_finish(struct draft *draft, struct draft_budget *budget);

void http_exchange_free(struct http_exchange *exchange);
