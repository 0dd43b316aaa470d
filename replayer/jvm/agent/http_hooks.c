#include "replayer/jvm/agent/http_hooks.h"

#include "recorder/jvm/agent/internals.h"
#include "recorder/syscalls/map.h"
#include "replayer/agent/network.h"
#include "replayer/jvm/agent/debugger.h"

// Only reprise knows which sources are the user's, so it gets this many candidates.
enum { MOST_CALLERS = 32 };

// A handler is looked for among this many calls, and this many of the latest sends are remembered.
enum { MOST_ENTRIES = 20000, SENDS_KEPT = 4096 };

enum class_origin { FROM_THE_JDK, FROM_A_JAR, FROM_A_FOLDER };

struct caller {
    struct network_caller place;
    jmethodID method;
};

struct callers {
    struct caller items[MOST_CALLERS];
    int count;
};

// One call of HttpClient's `send`, which makes several requests if it is redirected or tried again.
struct send {
    jweak multi_exchange;
    struct callers callers;
    uint32_t call; // its latest request
};

static struct map origins; // of classes, by their ids
static struct send *sends;
static size_t send_count;

// The request whose handler this thread is about to call.
static THREAD_LOCAL struct {
    uint32_t call;
    int entries;
    struct callers reported;
} serving;
static int serving_threads;

void http_hooks_note_class(jclass class, const char *origin)
{
    if (!is_listing_exchanges() || !strncmp(origin, "jrt:", strlen("jrt:")))
        return;
    uintptr_t id = class_id(class), kind = strstr(origin, ".jar") ? FROM_A_JAR : FROM_A_FOLDER;
    if (id && !map_get(&origins, id))
        map_put(&origins, id, (void *)kind);
}

static enum class_origin origin_of(jmethodID method)
{
    return (enum class_origin)(uintptr_t)map_get(&origins, method_info_of(method)->class_id);
}

// Callers

// It keeps one method of each source. Returns NULL if this is not one.
static struct caller *add_caller(struct callers *callers, jmethodID method, jlocation index)
{
    const char *source = method_info_of(method)->source;
    if (origin_of(method) == FROM_THE_JDK || !*source || callers->count == MOST_CALLERS ||
        is_for_coverage(method_info_of(method)->name))
        return NULL;
    for (int i = 0; i < callers->count; i++)
        if (!strcmp(method_info_of(callers->items[i].method)->source, source))
            return NULL;
    struct caller *caller = &callers->items[callers->count++];
    *caller =
        (struct caller){.place = {.event = tape_last_event(), .line = line_at(method, index, NULL)},
                        .method = method};
    return caller;
}

// Each gets the point of a call under way (replayer/jvm/search/history.h).
static void find_callers(struct callers *callers)
{
    static jvmtiFrameInfo frames[MOST_FRAMES];
    jthread thread = NULL;
    JVMTI(GetCurrentThread, &thread);
    int hidden, count = frames_of(thread, frames, &hidden);
    int depth = internals_count_frames(thread, INT32_MAX) - hidden;
    callers->count = 0;
    for (int i = 0; i < count; i++) {
        struct caller *caller = add_caller(callers, frames[i].method, frames[i].location);
        if (!caller)
            continue;
        caller->place.parts[0] = key_at(KEY_BYTECODE, frames[i].method, frames[i].location);
        caller->place.parts[1] = (uint64_t)(depth - i);
        caller->place.parts[2] = (uint64_t)tid_of(thread);
        caller->place.part_count = 3;
    }
}

static void report_caller(uint32_t call, const struct caller *caller)
{
    FREED char *function = function_name(caller->method);
    network_report_caller(call, caller->place,
                          (const char *[]){function, method_info_of(caller->method)->source, NULL});
}

// Requests

struct url_parts {
    char *scheme, *authority, *path, *query; // each may be NULL
};

static struct url_parts parts_of_uri(JNIEnv *jni, jobject uri)
{
    return (struct url_parts){.scheme = TEXT_FIELD(uri, "scheme"),
                              .authority = TEXT_FIELD(uri, "authority"),
                              .path = TEXT_FIELD(uri, "path"),
                              .query = TEXT_FIELD(uri, "query")};
}

// This frees the parts. A client sends no user's name in its URL.
static uint32_t report_request(struct network_report report, const char *method,
                               struct url_parts url)
{
    const char *at_sign = strrchr(url.authority ?: "", '@');
    FREED char *origin =
        format("%s://%s", url.scheme ?: "http", at_sign ? at_sign + 1 : url.authority ?: "");
    FREED char *target = format("%s%s%s", url.path && *url.path ? url.path : "/",
                                url.query ? "?" : "", url.query ?: "");
    report.call = network_new_call();
    network_report_call(report, (const char *[]){method, origin, target});
    free(url.scheme);
    free(url.authority);
    free(url.path);
    free(url.query);
    return report.call;
}

static uint32_t report_made(const char *method, struct url_parts url, const struct callers *callers)
{
    uint32_t call = report_request((struct network_report){.kind = NETWORK_MAKES}, method, url);
    for (int i = 0; callers && i < callers->count; i++)
        report_caller(call, &callers->items[i]);
    return call;
}

// java.net.http.HttpClient

static void on_send(JNIEnv *jni, const struct hook_call *call)
{
    struct send *send = &sends[send_count++ % SENDS_KEPT];
    if (send->multi_exchange)
        JNI(DeleteWeakGlobalRef, send->multi_exchange);
    send->multi_exchange = JNI(NewWeakGlobalRef, call->receiver);
    send->call = 0;
    find_callers(&send->callers);
}

static struct send *send_of(JNIEnv *jni, jobject exchange)
{
    jobject multi_exchange = OBJECT_FIELD(exchange, "multi");
    for (size_t i = send_count; multi_exchange && i-- && send_count - i <= SENDS_KEPT;)
        if (JNI(IsSameObject, sends[i % SENDS_KEPT].multi_exchange, multi_exchange))
            return &sends[i % SENDS_KEPT];
    return NULL;
}

static void on_exchange(JNIEnv *jni, const struct hook_call *call)
{
    struct send *send = send_of(jni, call->receiver);
    jobject request = OBJECT_FIELD(call->receiver, "request");
    FREED char *method = TEXT_FIELD(request, "method");
    uint32_t made = report_made(method, parts_of_uri(jni, OBJECT_FIELD(request, "uri")),
                                send ? &send->callers : NULL);
    if (send)
        send->call = made;
}

static void on_cancel(JNIEnv *jni, const struct hook_call *call)
{
    const struct send *send = send_of(jni, call->receiver);
    if (!send || !send->call || !call->arguments[0])
        return;
    FREED char *message = throwable_text(jni, call->arguments[0]);
    network_report_call((struct network_report){.kind = NETWORK_CALL_ERROR, .call = send->call},
                        (const char *[NETWORK_CALL_TEXTS]){NULL, message});
}

// HttpURLConnection

// A GET becomes a POST if the program goes on to write a body, so the method is not yet known then.
static void on_url_connection(JNIEnv *jni, const struct hook_call *call)
{
    static struct callers callers;
    if (BOOLEAN_FIELD(call->receiver, "connected"))
        return;
    jobject url = OBJECT_FIELD(call->receiver, "url");
    FREED char *method = TEXT_FIELD(call->receiver, "method");
    bool may_change = BOOLEAN_FIELD(call->receiver, "doOutput") && !strcmp(method ?: "", "GET");
    find_callers(&callers);
    report_made(may_change ? NULL : method,
                (struct url_parts){.scheme = TEXT_FIELD(url, "protocol"),
                                   .authority = TEXT_FIELD(url, "authority"),
                                   .path = TEXT_FIELD(url, "path"),
                                   .query = TEXT_FIELD(url, "query")},
                &callers);
}

// HttpServer

// HotSpot interprets all code while the events of entry are on.
static void set_serving(uint32_t call)
{
    int before = serving_threads;
    serving_threads += !!call - !!serving.call;
    serving.call = call;
    serving.entries = serving.reported.count = 0;
    if (!before != !serving_threads)
        JVMTI(SetEventNotificationMode, serving_threads ? JVMTI_ENABLE : JVMTI_DISABLE,
              JVMTI_EVENT_METHOD_ENTRY, NULL);
}

// The filters of the context have run by now.
static void on_handling(JNIEnv *jni, const struct hook_call *call)
{
    jobject exchange = OBJECT_FIELD(call->arguments[0], "impl");
    FREED char *method = TEXT_FIELD(exchange, "method");
    struct network_report report = {.kind = NETWORK_TAKES, .connection = network_last_read()};
    set_serving(report_request(report, method, parts_of_uri(jni, OBJECT_FIELD(exchange, "uri"))));
}

// The request has just been read, so this is the method's first entry since the last event. A class
// from a jar may be a framework's, which goes on to call the user's.
static void JNICALL on_entry(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jmethodID method)
{
    (void)environment, (void)jni, (void)thread;
    if (!self.in_program || !serving.call)
        return;
    bool is_initialiser = *method_info_of(method)->name == '<';
    struct caller *caller = is_initialiser ? NULL : add_caller(&serving.reported, method, 0);
    if (caller) {
        caller->place.parts[0] = key_at(KEY_ENTRY, method, 0);
        caller->place.parts[1] = 1;
        caller->place.part_count = 2;
        report_caller(serving.call, caller);
    }
    if ((caller && origin_of(method) == FROM_A_FOLDER) || ++serving.entries == MOST_ENTRIES)
        set_serving(0);
}

static const struct hook http_hooks[] = {
    {.class = "Ljdk/internal/net/http/MultiExchange;",
     .method = "responseAsync",
     .parameters = "(",
     .handle = on_send},
    {.class = "Ljdk/internal/net/http/Exchange;",
     .method = "responseAsync",
     .parameters = "()",
     .handle = on_exchange},
    {.class = "Ljdk/internal/net/http/Exchange;",
     .method = "cancel",
     .parameters = "(Ljava/io/IOException;)",
     .handle = on_cancel},
    {.class = "Lsun/net/www/protocol/http/HttpURLConnection;",
     .method = "plainConnect",
     .parameters = "()",
     .handle = on_url_connection},
    {.class = "Lsun/net/httpserver/ServerImpl$Exchange$LinkHandler;",
     .method = "handle",
     .parameters = "(Lcom/sun/net/httpserver/HttpExchange;)",
     .handle = on_handling},
    {0},
};

void http_hooks_load(jvmtiEventCallbacks *callbacks)
{
    static const jvmtiCapabilities wanted = {.can_generate_method_entry_events = 1};
    if (is_listing_exchanges() && !JVMTI(AddCapabilities, &wanted))
        callbacks->MethodEntry = on_entry;
}

void http_hooks_initialize(JNIEnv *jni)
{
    if (!is_listing_exchanges())
        return;
    sends = calloc(SENDS_KEPT, sizeof *sends);
    if (!sends)
        abort();
    hooks_add(http_hooks);
    hooks_make_marks(jni);
}
