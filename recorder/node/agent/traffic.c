// Puts each message of Node's inspector sessions on the tape, so that it can be shown. The fields
// are: whether the client sent it, the session, the time in microseconds since the Unix epoch, the
// peer, whether the message is in UTF-16, and the message.
#include "recorder/node/agent/live_debuggers.h"
#include "recorder/node/agent/sessions.h"
#include "recorder/syscalls/calls.h"
#include "recorder/syscalls/clocks.h"

#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PEER_SIZE = 96 };

struct tap {
    struct session_end end, *real;
    bool from_client, to_port;
    int64_t session;
    char peer[PEER_SIZE];
};

static void take(struct session_end *end, const struct string_view *message)
{
    const struct tap *tap = (struct tap *)end;
    struct string_view recorded = *message;
    if (on_tape()) {
        struct timespec now = {0};
        size_t size = message->length * (message->is_8_bit ? 1 : 2);
        OUTSIDE(clock_gettime(CLOCK_REALTIME, &now));
        tape_begin(EVENT_TRAFFIC);
        tape_integer(tap->from_client);
        tape_integer(tap->session);
        tape_integer(now.tv_sec * 1000000 + now.tv_nsec / 1000);
        tape_text(tap->peer);
        recorded.is_8_bit = !tape_integer(!message->is_8_bit);
        recorded.characters = tape_view(message->characters, &size);
        recorded.length = recorded.is_8_bit ? size : size / 2;
        tape_end();
    }
    // What a live debugger is told changes nothing in the program, and may differ: Node 20 answers
    // a malformed request with an id that it never set.
    tap->real->methods->take(tap->real, tap->to_port && !tap->from_client ? &recorded : message);
}

static void destroy_and_free(struct session_end *end)
{
    delete_object(((struct tap *)end)->real);
    free(end);
}

static const struct session_end_methods tap_methods = {
    .destroy = NULL, .destroy_and_free = destroy_and_free, .take = take};

static struct tap *insert_tap(struct session_end **owner, struct tap model)
{
    struct tap *tap = malloc(sizeof *tap);
    if (!tap)
        abort();
    *tap = model;
    tap->end.methods = &tap_methods;
    tap->real = *owner;
    *owner = &tap->end;
    return tap;
}

static struct tap new_session(const char *peer)
{
    static THREAD_LOCAL int64_t sessions;
    struct tap model = {.session = (int64_t)self.id << 32 | ++sessions};
    snprintf(model.peer, sizeof model.peer, "%s", peer);
    return model;
}

// The port's thread connects as soon as it has read a client's request to upgrade.
static void name_client(char peer[PEER_SIZE])
{
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    char host[INET6_ADDRSTRLEN], port[sizeof "65535"];
    if (!replaying && kernel_call(SYS_getpeername, last_descriptor_read, &address, &size) == 0 &&
        OUTSIDE(getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                            NI_NUMERICHOST | NI_NUMERICSERV)) == 0)
        snprintf(peer, PEER_SIZE, strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
}

// Both unique_ptrs come by address. The delegate then goes to the session's own thread.
NODE_HOOK(struct session_end **, connect_across_threads, struct session_end **session, void *handle,
          struct session_end **delegate, bool prevents_shutdown)
{
    if (on_tape()) {
        struct tap *tap = insert_tap(delegate, new_session("another thread"));
        tap->to_port = port_thread && self.id == port_thread;
        if (tap->to_port)
            name_client(tap->peer);
    }
    return real_connect_across_threads(session, handle, delegate, prevents_shutdown);
}

NODE_HOOK(struct session_end **, connect_session, struct session_end **session, void *agent,
          struct session_end **delegate, bool prevents_shutdown)
{
    if (!on_tape())
        return real_connect_session(session, agent, delegate, prevents_shutdown);
    if ((*delegate)->methods != &tap_methods)
        insert_tap(delegate, new_session("the program"));
    struct tap model = *(struct tap *)*delegate;
    model.from_client = true;
    real_connect_session(session, agent, delegate, prevents_shutdown);
    if (*session)
        insert_tap(session, model);
    return session;
}
