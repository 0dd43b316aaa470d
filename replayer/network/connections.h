// Turns what one process sent and received into drafts of exchanges.
//
// Each connection has *layers*: TLS may hold HTTP, and HTTP/1 may give way to a tunnel or to
// HTTP/2. layers.c finds out which protocol a layer has, and http1.c and http2.c read it.
#pragma once

#include "replayer/decoding/tls.h"
#include "replayer/network/drafts.h"
#include "replayer/network/format.h"

enum direction { TO_SERVER, TO_CLIENT, DIRECTIONS };

// Some bytes of a layer, and the event in which the last of them passed.
struct passage {
    enum direction direction;
    uint64_t event;
    int thread;
    const uint8_t *data;
    size_t size;
    bool is_unseen; // zeros stand for the bytes of a file
};

struct connection {
    struct connection_set *set;
    int number;
    bool is_server;
    char *address; // the server's, or NULL
    uint32_t socket;
    uint64_t opened;  // the event
    size_t first_key; // no earlier key of TLS can be its own

    struct layer *layer; // NULL once it has been closed
    draft_list drafts;
    bool has_bytes;
    bool is_unreadable; // it has something other than HTTP, or TLS that no key opens

    // This is the first sign of its end. The event is 0 if there was none.
    struct {
        uint64_t event;
        int error; // an errno, or 0
        bool is_by_peer;
        uint64_t servers_event; // in which the server ended it too, after the client; or 0
    } ending;
};

// The caller sets `budget`, and zeroes the rest.
struct connection_set {
    struct draft_budget *budget;
    ARRAY(struct connection *) connections; // by number, from 1
    draft_list drafts;
    tls_key_list keys;
    size_t undecrypted; // connections
    bool has_diverged;  // so the reports end before the process did

    // A process makes a key only after it has read the first record that needs it. So reports wait
    // here for a while.
    struct buffer waiting;
};

// Takes a report about a connection.
void connections_take(struct connection_set *set, struct network_report report, const void *data,
                      size_t size);

// Call this after the last report. The drafts that are still open then fail.
void connections_finish(struct connection_set *set);

// Frees the drafts too, but not what their exchanges hold.
void connections_free(struct connection_set *set);

// Gives a new draft on that connection, or NULL if there are too many.
struct draft *connection_add_draft(struct connection *connection, const struct passage *first,
                                   bool is_secure);

// Notes that no more will be sent in that direction. TLS says so before the socket does, and its
// reader need not wait for the socket.
void connection_end_direction(struct connection *connection, enum direction direction,
                              uint64_t event);

// Makes the draft fail, for the reason that its connection ended, or never did.
void connection_fail_draft(const struct connection *connection, struct draft *draft);

// Gives a sentence for an errno, to be freed.
char *connection_error_text(int error);
