// The program's own sessions with the inspector: node:inspector, NODE_V8_COVERAGE and --cpu-prof.
// We stand between V8 and each, and all that V8 says goes on the tape.
//
// A profiler only looks, and its coverage would reset our clock, so a replay does not ask it at
// all. Runtime's methods act on the program, so both modes carry them out. The rest are named.
#include "recorder/node/sessions.h"

#include "recorder/boundary/map.h"

#include <stdlib.h>
#include <string.h>

enum { NOTIFICATION = -1, METHOD_SIZE = 64 };

struct said {
    struct said *next;
    int64_t id; // of the request, or NOTIFICATION
    struct string_buffer *message;
};

struct channel_proxy {
    const struct channel_methods *methods;
    const struct channel_methods **channel;
    struct said *held, **held_end; // the end is NULL unless a profiler is being asked
};

// A string_buffer around text that someone else owns.
struct borrowed_text {
    struct string_buffer buffer;
    struct string_view text;
};

THREAD_LOCAL bool asking_profiler;

// A session's address is used again only by a later session, which then takes over the proxy.
static THREAD_LOCAL struct map proxies;

static void do_nothing(void)
{
}

static struct string_view text_of_borrowed(struct string_buffer *buffer)
{
    return ((struct borrowed_text *)buffer)->text;
}

// Puts what V8 said, which a replay lacks or ignores, on the tape, and passes that to the program.
static void deliver(struct channel_proxy *proxy, int64_t id, struct string_buffer *message)
{
    static const struct string_buffer_methods borrowed = {{do_nothing, do_nothing},
                                                          text_of_borrowed};
    struct string_view text = message ? message->methods->string(message) : (struct string_view){0};
    if (on_tape()) {
        tape_begin(EVENT_INSPECTOR);
        id = tape_integer(id);
        text.is_8_bit = tape_integer(text.is_8_bit);
        size_t width = text.is_8_bit ? 1 : 2, size = text.length * width;
        text.characters = tape_view(text.characters, &size);
        text.length = size / width;
        tape_end();
    }
    struct borrowed_text copy = {{&borrowed}, text};
    struct string_buffer *owner = &copy.buffer;
    if (id == NOTIFICATION)
        (*proxy->channel)->notify(proxy->channel, &owner);
    else
        (*proxy->channel)->respond(proxy->channel, (int)id, &owner);
}

static void respond(void *self_pointer, int id, struct string_buffer **message)
{
    struct channel_proxy *proxy = self_pointer;
    if (!proxy->held_end) {
        deliver(proxy, id, *message);
        return;
    }
    if (!(*proxy->held_end = malloc(sizeof(struct said))))
        abort();
    **proxy->held_end = (struct said){NULL, id, *message};
    proxy->held_end = &(*proxy->held_end)->next;
    *message = NULL;
}

static void notify(void *proxy, struct string_buffer **message)
{
    respond(proxy, NOTIFICATION, message);
}

NODE_HOOK(void **, inspector_connect, void **session, void *inspector, int group, void *channel,
          struct string_view state, int trust, int pause_state)
{
    static const struct channel_methods methods = {
        {do_nothing, do_nothing}, respond, notify, do_nothing};
    struct channel_proxy *proxy = on_tape() ? malloc(sizeof *proxy) : NULL;
    if (proxy)
        *proxy = (struct channel_proxy){&methods, channel};
    real_inspector_connect(session, inspector, group, proxy ? proxy : channel, state, trust,
                           pause_state);
    free(map_take(&proxies, (uintptr_t)*session));
    if (proxy)
        map_put(&proxies, (uintptr_t)*session, proxy);
    return session;
}

static char character_at(struct string_view text, size_t at)
{
    return (char)(text.is_8_bit ? ((const uint8_t *)text.characters)[at]
                                : ((const uint16_t *)text.characters)[at]);
}

// Node writes a request's method before its parameters.
static void read_method(struct string_view request, char method[METHOD_SIZE])
{
    static const char key[] = "\"method\"";
    size_t at = 0, matched = 0, length = 0;
    for (; at < request.length && key[matched]; at++)
        matched = character_at(request, at) == key[matched] ? matched + 1
                                                            : character_at(request, at) == *key;
    while (at < request.length && character_at(request, at++) != '"')
        continue;
    for (; at < request.length && length + 1 < METHOD_SIZE && character_at(request, at) != '"';
         at++)
        method[length++] = character_at(request, at);
    method[length] = 0;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool only_looks(const char *method)
{
    return starts_with(method, "Profiler.") || starts_with(method, "Schema.") ||
           (starts_with(method, "HeapProfiler.") &&
            (strstr(method, "Sampling") || strstr(method, "able")));
}

static void (*real_inspector_dispatch)(void *, struct string_view);

static void ask_profiler(struct channel_proxy *proxy, void *session, struct string_view request)
{
    size_t count = 0;
    if (!replaying) {
        proxy->held_end = &proxy->held;
        asking_profiler = true;
        outside_enter();
        real_inspector_dispatch(session, request);
        outside_leave();
        asking_profiler = false;
        proxy->held_end = NULL;
    }
    struct said *said = proxy->held;
    proxy->held = NULL;
    for (const struct said *each = said; each; each = each->next)
        count++;
    tape_begin(EVENT_INSPECTOR);
    count = tape_size(count, SIZE_MAX);
    tape_end();

    // The program may disconnect as it hears an answer, and V8 sends that last.
    for (struct channel_proxy stable = *proxy; count--;) {
        deliver(&stable, said ? said->id : 0, said ? said->message : NULL);
        struct said *done = said;
        if (done) {
            said = done->next;
            delete_object(done->message);
            free(done);
        }
    }
}

NODE_HOOK(void, inspector_dispatch, void *session, struct string_view request)
{
    struct channel_proxy *proxy = on_tape() ? map_get(&proxies, (uintptr_t)session) : NULL;
    char method[METHOD_SIZE] = "";
    if (proxy)
        read_method(request, method);
    if (proxy && only_looks(method)) {
        ask_profiler(proxy, session, request);
        return;
    }
    if (proxy && !starts_with(method, "Runtime."))
        tape_abandon("it sent %s to its own inspector, which reprise cannot record", method);
    real_inspector_dispatch(session, request);
}

// The ids of objects hold one of these, and the program sends them back.
NODE_HOOK(int64_t, inspector_random, struct isolate *isolate)
{
    static THREAD_LOCAL uint64_t drawn;
    (void)isolate;
    return (int64_t)((++drawn + ((uint64_t)self.id << 32)) * 0x9e3779b97f4a7c15U);
}
