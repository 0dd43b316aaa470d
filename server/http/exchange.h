// One HTTP request and its response. The debugger's port and the team's library both answer through
// this module, on the thread that runs libwebsockets.
//
// Call exchange_begin() when the headers have arrived, add any headers of your own, and then call
// one of the exchange_respond_ functions. That only queues the response: call exchange_send_more()
// each time that the connection is writable, and exchange_end() when it closes. Content is sent in
// pieces, so a large file takes little memory.
#pragma once

#include "base/memory.h"
#include "server/http/page.h"

#include <jansson.h>
#include <libwebsockets.h>
#include <stdbool.h>

// libwebsockets has no names for these statuses.
enum {
    HTTP_CREATED = 201,
    HTTP_ACCEPTED = 202,
    HTTP_UNPROCESSABLE = 422,
    HTTP_INSUFFICIENT_STORAGE = 507,
};

// How long a peer may be silent in the middle of a request or a response.
enum { SILENCE_SECONDS = 60 };

// What a callback tells libwebsockets to do with the connection.
enum { HANG_UP = -1, CARRY_ON = 0 };

// It lives in the memory that libwebsockets keeps for each connection, which starts zeroed.
struct exchange {
    struct lws *connection;
    struct upload *upload; // takes the request's body, in a server that wants one
    bool is_last;          // the connection closes after the response
    bool awaits_body;      // more of the request's body is to come
    bool had_body;         // all of the body has come
    int64_t responded_ms;  // when the response was queued, or 0

    struct buffer headers; // of the response, so far
    struct buffer unsent;  // what the next write sends

    // The rest of the response is `left` bytes, from `file` if that is not 0, or else at `content`.
    const char *content;
    int file;
    uint64_t left;
};

// These return a text to be freed, or NULL if it is missing or empty.
char *http_header(struct lws *connection, enum lws_token_indexes name);
char *http_argument(struct lws *connection, const char *name);

// The connection stays open for another request if that is safe.
void exchange_begin(struct exchange *exchange, struct lws *connection);

// The same for an address that may be a secret. The connection closes after the response, any body
// is ignored, and the browser tells nobody the address.
void exchange_begin_private(struct exchange *exchange, struct lws *connection);

void exchange_end(struct exchange *exchange);

// Returns false if the connection is to be closed.
bool exchange_send_more(struct exchange *exchange);

// Tells a client that sent "Expect: 100-continue" to send the body.
void exchange_invite_body(struct exchange *exchange);

// Whether to go on reading a body that nobody wants. A client that is still sending would lose the
// response if we hung up at once.
bool exchange_lingers(const struct exchange *exchange);

// Adds a line such as "Name: value". It must hold nothing that a client chose.
__attribute__((format(printf, 2, 3))) void exchange_add_header(struct exchange *exchange,
                                                               const char *format, ...);

// The first takes over `json`, and the third takes over `file`.
void exchange_respond_json(struct exchange *exchange, int status, json_t *json);
void exchange_respond_page(struct exchange *exchange, int status, struct page page);
void exchange_respond_file(struct exchange *exchange, int file, uint64_t size);

// Responds with {"error": SENTENCE}, and returns false.
__attribute__((format(printf, 3, 4))) bool exchange_refuse(struct exchange *exchange, int status,
                                                           const char *format, ...);

// These send a short text as a whole private exchange, at once, and the caller then hangs up. That
// is the only way to refuse a WebSocket, since libwebsockets gives its handshake no later callback.
void http_send_text(struct lws *connection, int status, const char *type, const char *text);
void http_refuse(struct lws *connection, int status, const char *reason);
