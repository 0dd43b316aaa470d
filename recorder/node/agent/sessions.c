// Records the program's own sessions with the inspector: node:inspector, NODE_V8_COVERAGE and
// --cpu-prof. A proxy stands between V8 and each session, and every message from V8 goes on the
// tape.
//
// A profiler only reads, and its coverage would reset the agent's clock, so a replay does not pass
// its requests to V8. Other methods act on the program, so both modes carry them out.
#include "recorder/node/agent/sessions.h"

#include "recorder/node/agent/counter.h"
#include "recorder/node/agent/weak.h"

#include <stdlib.h>
#include <string.h>

enum { NOTIFICATION = -1, METHOD_SIZE = 64 };

struct inspector_message {
    struct inspector_message *next;
    int64_t id; // of the request, or NOTIFICATION
    struct string_buffer *message;
};

struct queue {
    struct inspector_message *first, **end;
};

struct channel_proxy {
    const struct channel_methods *methods;
    const struct channel_methods **channel;
    struct channel_proxy *next;
    void *session;
    int64_t serial;
    bool holding, debugging;
    struct queue held; // V8's messages while it handles a request
    struct queue late; // its messages from the collector or a task
};

// A string_buffer around text that someone else owns.
struct borrowed_text {
    struct string_buffer buffer;
    struct string_view text;
};

THREAD_LOCAL bool asking_profiler;
THREAD_LOCAL unsigned program_pauses;

static THREAD_LOCAL struct channel_proxy *proxies;
static THREAD_LOCAL int64_t last_serial;

static void do_nothing(void)
{
}

static struct string_view text_of_borrowed(struct string_buffer *buffer)
{
    return ((struct borrowed_text *)buffer)->text;
}

static char character_at(struct string_view text, size_t at)
{
    return (char)(text.is_8_bit ? ((const uint8_t *)text.characters)[at]
                                : ((const uint16_t *)text.characters)[at]);
}

// Gives the index just after the first `key` from `at` on, or else the end of the text.
static size_t find_text(struct string_view text, size_t at, const char *key)
{
    size_t matched = 0;
    for (; at < text.length && key[matched]; at++)
        matched =
            character_at(text, at) == key[matched] ? matched + 1 : character_at(text, at) == *key;
    return at;
}

// Gives a hash of the line and column of a Debugger.paused, or 0 for any other message.
static int64_t hash_of_pause(struct string_view text)
{
    static const char start[] = PAUSED_MESSAGE_START;
    struct string_view head = {
        .is_8_bit = text.is_8_bit, .length = sizeof start, .characters = text.characters};
    if (text.length < head.length || find_text(head, 0, start) != strlen(start))
        return 0;
    uint32_t hash = 0;
    for (size_t at = find_text(text, find_text(text, 0, "\"location\""), "\"lineNumber\"");
         at < text.length && character_at(text, at) != '}'; at++)
        hash = hash * 31 + (uint8_t)character_at(text, at);
    return (int64_t)hash + 1;
}

// Transfers a message, and passes it to the program. A replay passes the recorded one, whatever its
// own V8 sent.
static void deliver(struct channel_proxy *proxy, int64_t id, struct string_buffer *message)
{
    static const struct string_buffer_methods borrowed = {{do_nothing, do_nothing},
                                                          text_of_borrowed};
    struct string_view text = message ? message->methods->string(message) : (struct string_view){0};
    if (on_tape()) {
        tape_begin(EVENT_INSPECTOR);
        id = tape_integer(id);
        tape_integer(counted ? (int64_t)current_block() : 0);
        tape_integer(hash_of_pause(text));
        text.is_8_bit = tape_integer(text.is_8_bit);
        size_t width = text.is_8_bit ? 1 : 2, size = text.length * width;
        text.characters = tape_view(text.characters, &size);
        text.length = size / width;
        tape_end();
    }
    struct borrowed_text copy = {{.methods = &borrowed}, text};
    struct string_buffer *owner = &copy.buffer;
    if (id == NOTIFICATION)
        (*proxy->channel)->notify(proxy->channel, &owner);
    else
        (*proxy->channel)->respond(proxy->channel, (int)id, &owner);
}

static void enqueue(struct queue *queue, int64_t id, struct string_buffer **message)
{
    struct inspector_message *entry = malloc(sizeof *entry);
    if (!entry)
        abort();
    *entry = (struct inspector_message){.next = NULL, .id = id, .message = *message};
    *(queue->first ? queue->end : &queue->first) = entry;
    queue->end = &entry->next;
    *message = NULL;
}

static struct inspector_message *drop_first(struct inspector_message *entry)
{
    if (!entry)
        return NULL;
    struct inspector_message *next = entry->next;
    delete_object(entry->message);
    free(entry);
    return next;
}

// Says whether the recording had this notification. A replay's V8 also tells of reprise's own
// pauses and evaluations.
static bool was_recorded(struct string_buffer *notification)
{
    enum { BLOCK_FIELD = 1, PLACE_FIELD };
    int64_t place = hash_of_pause(notification->methods->string(notification));
    if (!tape_next_is(EVENT_INSPECTOR) || place != tape_next_integer(PLACE_FIELD) ||
        (place && counted && tape_next_integer(BLOCK_FIELD) != (int64_t)current_block()))
        return false;
    program_pauses += place != 0;
    return true;
}

static void respond(void *self_pointer, int id, struct string_buffer **message)
{
    struct channel_proxy *proxy = self_pointer;
    if (replaying && (!on_tape() || (id == NOTIFICATION && !was_recorded(*message))))
        return;
    if (proxy->holding)
        enqueue(&proxy->held, id, message);
    else if (self.outside && !tape_abandoned)
        enqueue(&proxy->late, id, message);
    else
        deliver(proxy, id, *message);
}

static void notify(void *proxy, struct string_buffer **message)
{
    respond(proxy, NOTIFICATION, message);
}

NODE_HOOK(void **, inspector_connect, void **session, void *inspector, int group, void *channel,
          struct string_view state, int trust, int pause_state)
{
    static const struct channel_methods methods = {.destructors = {do_nothing, do_nothing},
                                                   .respond = respond,
                                                   .notify = notify,
                                                   .flush = do_nothing};
    struct channel_proxy *proxy = on_tape() ? malloc(sizeof *proxy) : NULL;
    if (proxy)
        *proxy = (struct channel_proxy){
            .methods = &methods, .channel = channel, .next = proxies, .serial = ++last_serial};
    real_inspector_connect(session, inspector, group, proxy ? proxy : channel, state, trust,
                           pause_state);
    if (proxy) {
        proxy->session = *session;
        proxies = proxy;
    }
    return session;
}

static struct channel_proxy **link_to(const void *session)
{
    struct channel_proxy **link = &proxies;
    while (*link && (*link)->session != session)
        link = &(*link)->next;
    return link;
}

NODE_HOOK(void, destroy_session, void *session)
{
    real_destroy_session(session);
    struct channel_proxy **link = link_to(session), *proxy = *link;
    if (!proxy)
        return;
    *link = proxy->next;
    while (proxy->late.first)
        proxy->late.first = drop_first(proxy->late.first);
    free(proxy);
}

bool sessions_have_debugger(void)
{
    const struct channel_proxy *proxy = proxies;
    while (proxy && !proxy->debugging)
        proxy = proxy->next;
    return proxy && on_tape();
}

static struct channel_proxy *next_with_notice(void)
{
    if (replaying && !(on_tape() && tape_next_is(EVENT_NOTICE)))
        return NULL;
    struct channel_proxy *proxy = proxies;
    while (proxy && !(replaying ? proxy->serial == tape_next_integer(0) : !!proxy->late.first))
        proxy = proxy->next;
    return proxy;
}

bool sessions_catch_up(struct isolate *isolate)
{
    bool any = false;
    for (struct channel_proxy *proxy; (proxy = next_with_notice()); any = true) {
        tape_begin(EVENT_NOTICE);
        tape_integer(proxy->serial);
        tape_end();
        HANDLE_SCOPE(isolate);
        CALLBACK_SCOPE(isolate);
        struct inspector_message *entry = proxy->late.first;
        if (entry)
            proxy->late.first = entry->next;
        deliver(proxy, entry ? entry->id : 0, entry ? entry->message : NULL);
        drop_first(entry);
    }
    return any;
}

// A program may call gc() in a loop until it hears of a collection.
NODE_HOOK(void, collect_on_request, const struct callback_info *info)
{
    real_collect_on_request(info);
    sessions_catch_up(v8_current_isolate());
}

// Node writes a request's method before its parameters.
static void read_method(struct string_view request, char method[METHOD_SIZE])
{
    size_t at = find_text(request, 0, "\"method\""), length = 0;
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

static bool is_read_only(const char *method)
{
    return starts_with(method, "Profiler.") || starts_with(method, "Schema.") ||
           starts_with(method, "HeapProfiler.");
}

// An `enable` method reports as many scripts, contexts or messages as the collector has left.
static bool is_enable_method(const char *method)
{
    const char *name = strchr(method, '.');
    return name && strcmp(name, ".enable") == 0;
}

static void (*real_inspector_dispatch)(void *, struct string_view);

// Dispatches a request outside, and then delivers V8's messages. The tape says how many there are.
static void ask_outside(struct channel_proxy *proxy, struct string_view request, bool profiler)
{
    size_t count = 0;
    if (counted && profiler) // its coverage must not come before ours in one mode only
        counter_start();
    if (!replaying || !profiler) {
        proxy->holding = true;
        asking_profiler = profiler;
        outside_enter();
        real_inspector_dispatch(proxy->session, request);
        outside_leave();
        asking_profiler = proxy->holding = false;
    }
    struct inspector_message *entry = proxy->held.first;
    proxy->held.first = NULL;
    for (const struct inspector_message *each = entry; each; each = each->next)
        count++;
    tape_begin(EVENT_INSPECTOR);
    count = tape_size(count, SIZE_MAX);
    tape_end();

    // The program may disconnect as it hears an answer, and V8 sends that last.
    for (struct channel_proxy stable = *proxy; count--; entry = drop_first(entry))
        deliver(&stable, entry ? entry->id : 0, entry ? entry->message : NULL);
}

NODE_HOOK(void, inspector_dispatch, void *session, struct string_view request)
{
    struct channel_proxy *proxy = on_tape() ? *link_to(session) : NULL;
    if (!proxy) {
        real_inspector_dispatch(session, request);
        return;
    }
    char method[METHOD_SIZE];
    read_method(request, method);
    if (starts_with(method, "Debugger.") && strstr(method, "able"))
        proxy->debugging = is_enable_method(method);
    if (strcmp(method, "HeapProfiler.getObjectByHeapObjectId") == 0)
        tape_abandon("it took an object out of a heap snapshot, which reprise cannot record");
    if (strcmp(method, "HeapProfiler.startTrackingHeapObjects") == 0)
        tape_abandon("it began to track heap objects, which reprise cannot record");
    if (on_tape() && (is_read_only(method) || is_enable_method(method)))
        ask_outside(proxy, request, is_read_only(method));
    else
        real_inspector_dispatch(session, request);
}

// These numbers must be the same in every run, since the ids of objects hold one, and the program
// sends those ids back.
NODE_HOOK(int64_t, inspector_random, struct isolate *isolate)
{
    static THREAD_LOCAL uint64_t drawn;
    (void)isolate;
    return (int64_t)((++drawn + ((uint64_t)self.id << 32)) * 0x9e3779b97f4a7c15U);
}
