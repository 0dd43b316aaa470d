// The names by which the probes of `reprise network` know Node's clients and servers. A list of
// scripts has the ways in which their names may end, with spaces between.
#pragma once

#define TASK_QUEUES_SCRIPT "node:internal/process/task_queues"
#define ASYNC_HOOKS_SCRIPT "node:async_hooks"
#define TIMERS_SCRIPT "node:internal/timers"
#define EVENTS_SCRIPT "node:events"
#define NET_SCRIPT "node:net"
#define HTTP2_SCRIPT "node:internal/http2/core"

// Newer releases have moved these.
#define HTTP_AGENT_SCRIPTS "node:_http_agent node:internal/http/agent"
#define HTTP_CLIENT_SCRIPTS "node:_http_client node:internal/http/client"
#define HTTP_SERVER_SCRIPTS "node:_http_server node:internal/http/server"

// Node has undici in one script, and its package has a file for each part.
#define UNDICI_BUNDLE "node:internal/deps/undici/undici"
#define UNDICI_DISPATCHER_SCRIPTS UNDICI_BUNDLE " /undici/lib/dispatcher/dispatcher-base.js"
#define UNDICI_REQUEST_SCRIPTS UNDICI_BUNDLE " /undici/lib/core/request.js"
#define UNDICI_CLIENT_SCRIPTS                                                                      \
    UNDICI_BUNDLE " /undici/lib/dispatcher/client-h1.js /undici/lib/dispatcher/client-h2.js"

// A TLSSocket has the socket that it was given here (lib/internal/tls/wrap.js).
#define WRAPPED_SOCKET "_parent"

// These are the descriptions of symbols. A ClientRequest has the first two. An Http2Session has the
// rest, and undici's Client has the last.
#define HEADERS_SYMBOL "kOutHeaders"
#define PATH_SYMBOL "kPath"
#define AUTHORITY_SYMBOL "authority"
#define PROTOCOL_SYMBOL "protocol"
#define SOCKET_SYMBOL "socket"

// This is NGHTTP2_HCAT_REQUEST, which onSessionHeaders gets.
enum { HTTP2_HEADERS_OF_REQUEST = 0 };
