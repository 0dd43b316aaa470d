// One HTTP request to the library, and its answer. An answer is queued, and goes out as the
// connection takes it.
#pragma once

#include "server/http/listener.h"
#include "server/library/state.h"

enum {
    HTTP_CREATED = 201,
    HTTP_ACCEPTED = 202,
    HTTP_UNPROCESSABLE = 422,
    HTTP_INSUFFICIENT_STORAGE = 507,
};

// Lives in the memory that libwebsockets keeps for each request, which starts zeroed.
struct exchange {
    struct lws *connection;
    struct upload *upload;
    bool is_last;     // on its connection
    bool awaits_body; // more of it is to come
    bool had_body;    // all of it has come
    int64_t answered_ms;

    struct buffer headers; // added for the answer
    struct buffer text;    // the answer's head, and any content that was made for it
    const char *content;   // or else
    int file;              // if not 0
    uint64_t left;         // of those two
};

// These give a text to be freed, or NULL if there is none or it is empty.
char *request_header(struct lws *connection, enum lws_token_indexes name);
char *request_argument(struct lws *connection, const char *name);

void exchange_begin(struct exchange *exchange, struct lws *connection);
void exchange_end(struct exchange *exchange);

// For when the connection is writable. False means hang up.
bool exchange_send_more(struct exchange *exchange);

// Whether to go on reading a body that nobody wants. A client that is still sending would lose the
// answer if we hung up at once.
bool exchange_lingers(const struct exchange *exchange);

// Tells a client that waits for it to send the body.
void exchange_invite_body(struct exchange *exchange);

// A line such as "Name: value". It must hold nothing that a client chose.
__attribute__((format(printf, 2, 3))) void add_header(struct exchange *exchange, const char *format,
                                                      ...);

void answer_json(struct exchange *exchange, int status, json_t *json); // and takes it
void answer_page(struct exchange *exchange, int status, struct page page);
void answer_file(struct exchange *exchange, int file, uint64_t size); // and takes it

// Answers {"error": SENTENCE}, and returns false.
__attribute__((format(printf, 3, 4))) bool refuse(struct exchange *exchange, int status,
                                                  const char *format, ...);

// The same for a fault of the server's own, which its log gets too.
bool refuse_for_fault(struct exchange *exchange, const struct error *error);
