// Limits on what clients can use of the server. A client that exceeds a limit on bytes is
// disconnected, because a protocol cannot go on with a message missing.
#pragma once

enum {
    // WebSockets and editors at one time. One more is answered with status 503, or closed.
    CLIENT_LIMIT = 16,
    // Connections of any kind. One more is closed at once.
    CONNECTION_LIMIT = 128,
    // The headers of a request. Browsers send every cookie of localhost, whatever the port.
    HEADERS_LIMIT = 32 << 10,
    // One incoming message. The largest are scripts, pasted in or edited.
    MESSAGE_LIMIT = 32 << 20,
    // Incoming messages not yet taken, of all clients together.
    INBOX_LIMIT = 128 << 20,
    // Outgoing messages not yet sent, for each client. A heap snapshot comes in one burst.
    OUTBOX_LIMIT = 1 << 30,
};
