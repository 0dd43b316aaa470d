#include "replayer/node/agent/http_probes.h"

#include "recorder/node/agent/tests/probes.h"
#include "recorder/node/versions/http_internals.h"
#include "replayer/agent/network.h"
#include "replayer/node/agent/built_ins.h"
#include "replayer/node/agent/debugger.h"
#include "replayer/node/agent/user_calls.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORD_SIZE = 64, ORIGIN_SIZE = 512, LONGEST_TARGET = 1 << 20 };

// These hidden properties each hold a number.
#define CAUSE "reprise cause"
#define CALL "reprise call"
#define SOCKET "reprise socket"

NODE_FUNCTION(v8_handle, current_context, struct isolate *);
NODE_FUNCTION(v8_handle, own_names, v8_handle, v8_handle, int, int);
NODE_FUNCTION(v8_handle, data_property, struct isolate *, v8_handle, v8_handle);
NODE_FUNCTION(v8_handle, function_script_name, v8_handle);
NODE_FUNCTION(v8_handle, script_name, v8_handle);

static THREAD_LOCAL bool has_started;
static THREAD_LOCAL bool next_stream_is_undicis; // which has been reported as its own request

static int32_t number_in(v8_handle object, const char *property)
{
    return js_integer(js_get_hidden(object, property));
}

static int32_t set_number(v8_handle object, const char *property, int32_t number)
{
    v8_object value = smi_of(number);
    js_set_hidden(object, property, &value);
    return number;
}

// Reads the own property whose key is a symbol with that description.
static v8_handle symbol_property(v8_handle object, const char *description)
{
    struct isolate *isolate = v8_current_isolate();
    if (!js_is_object(object))
        return NULL;
    JS_EACH (key, own_names(object, current_context(isolate), SKIP_STRINGS, KEYS_AS_STRINGS))
        if (js_equals(v8_local(isolate, *field_of(*key, SYMBOL_DESCRIPTION)), description))
            return data_property(isolate, object, key);
    return NULL;
}

// Sockets

// TLS over a socket that was already there counts as that socket.
static uint32_t number_of_socket(v8_handle socket)
{
    enum { MOST_LAYERS = 4 };
    static int32_t count;
    for (int i = 0; i < MOST_LAYERS && js_is_object(js_get(socket, WRAPPED_SOCKET)); i++)
        socket = js_get(socket, WRAPPED_SOCKET);
    if (!js_is_object(socket))
        return 0;
    return (uint32_t)(number_in(socket, SOCKET) ?: set_number(socket, SOCKET, ++count));
}

static void on_connect(struct probed_call call)
{
    network_expect_socket(number_of_socket(call_argument(call, 0)));
}

static void on_connect_to_one_of_several(struct probed_call call)
{
    network_expect_socket(number_of_socket(js_get(call_argument(call, 0), "socket")));
}

// Reports

static uint32_t report_request(struct network_report report, v8_handle method, const char *origin,
                               v8_handle target)
{
    char word[WORD_SIZE];
    bool has_target = target && is_string(*target);
    char *text = has_target ? v8_copy_text(v8_current_isolate(), target, LONGEST_TARGET) : NULL;
    report.call = network_new_call();
    network_report_call(report, (const char *[]){js_copy(method, word, sizeof word), origin, text});
    free(text);
    return report.call;
}

static uint32_t report_made(int32_t cause, v8_handle method, const char *origin, v8_handle target)
{
    uint32_t call =
        report_request((struct network_report){.kind = NETWORK_MAKES}, method, origin, target);
    user_calls_report(call, cause);
    return call;
}

static void report_socket(uint32_t call, v8_handle socket)
{
    struct network_report report = {
        .kind = NETWORK_USES, .call = call, .socket = number_of_socket(socket)};
    if (call && report.socket)
        network_report_call(report, (const char *[NETWORK_CALL_TEXTS]){0});
}

static void report_error(uint32_t call, v8_handle error)
{
    char code[WORD_SIZE];
    OWNED_TEXT(message);
    if (!call || !error)
        return;
    text_add_error(&message, js_item(js_get(error, "errors"), 0) ?: error);
    js_copy(js_get(error, "code"), code, sizeof code);
    network_report_call((struct network_report){.kind = NETWORK_CALL_ERROR, .call = call},
                        (const char *[NETWORK_CALL_TEXTS]){code, message.data});
}

static void format_origin(char origin[ORIGIN_SIZE], v8_handle protocol, v8_handle host)
{
    char scheme[WORD_SIZE], authority[ORIGIN_SIZE - 2 * WORD_SIZE];
    snprintf(origin, ORIGIN_SIZE, "%s//%s", js_copy(protocol, scheme, sizeof scheme),
             js_copy(host, authority, sizeof authority));
}

// The client of `http` and `https`

static void on_new_client_request(struct probed_call call)
{
    set_number(call_receiver(call), CAUSE, user_calls_cause());
}

// A request is reported once its constructor has filled it in. An agent may never give it a socket.
static uint32_t call_of_client_request(v8_handle request)
{
    if (!js_get_hidden(request, CAUSE) || number_in(request, CALL))
        return (uint32_t)number_in(request, CALL);
    char origin[ORIGIN_SIZE];
    v8_handle host = js_item(js_get(symbol_property(request, HEADERS_SYMBOL), "host"), 1);
    format_origin(origin, js_get(request, "protocol"), host ?: js_get(request, "host"));
    uint32_t call = report_made(number_in(request, CAUSE), js_get(request, "method"), origin,
                                js_get(request, "path") ?: symbol_property(request, PATH_SYMBOL));
    return (uint32_t)set_number(request, CALL, (int32_t)call);
}

static void on_agent_request(struct probed_call call)
{
    call_of_client_request(call_argument(call, 0));
}

static void on_client_socket(struct probed_call call)
{
    report_socket(call_of_client_request(call_argument(call, 0)), call_argument(call, 1));
}

static void on_client_error(struct probed_call call)
{
    report_error(call_of_client_request(call_argument(call, 0)), call_argument(call, 1));
}

// A library may answer a response with another request, as it does for a redirect.
static void on_client_response(struct probed_call call)
{
    v8_handle request = js_get(call_receiver(call), "socket._httpMessage");
    user_calls_work_for(number_in(request, CAUSE));
}

// The client of `http2`

static void on_http2_request(struct probed_call call)
{
    bool is_reported = next_stream_is_undicis;
    next_stream_is_undicis = false;
    if (is_reported)
        return;
    struct isolate *isolate = v8_current_isolate();
    v8_handle session = call_receiver(call), headers = call_argument(call, 0);
    v8_handle method = js_get(headers, ":method"), target = js_get(headers, ":path");
    if (!js_length(headers)) { // An array of headers leaves both unknown.
        target = target ?: js_equals(method, "CONNECT") ? NULL : v8_string(isolate, "/");
        method = method ?: v8_string(isolate, "GET");
    }
    char origin[ORIGIN_SIZE];
    format_origin(origin, symbol_property(session, PROTOCOL_SYMBOL),
                  symbol_property(session, AUTHORITY_SYMBOL));
    report_socket(report_made(user_calls_cause(), method, origin, target),
                  symbol_property(session, SOCKET_SYMBOL));
}

// undici, which is behind `fetch`

// A pool passes the same options on to a client, but only once it has a free one.
static void on_dispatch(struct probed_call call)
{
    v8_handle options = call_argument(call, 0);
    if (js_get(options, "path") && !js_get_hidden(options, CAUSE))
        set_number(options, CAUSE, user_calls_cause());
}

// The class of the same name that `fetch` takes has no path.
static void on_new_undici_request(struct probed_call call)
{
    v8_handle options = call_argument(call, 1), target = js_get(options, "path");
    if (!target || !js_is_object(call_argument(call, 2)))
        return;
    char origin[ORIGIN_SIZE];
    uint32_t made =
        report_made(number_in(options, CAUSE) ?: user_calls_cause(), js_get(options, "method"),
                    js_copy(call_argument(call, 0), origin, sizeof origin), target);
    set_number(call_receiver(call), CALL, (int32_t)made);
}

static void on_undici_write(struct probed_call call)
{
    uint32_t made = (uint32_t)number_in(call_argument(call, 1), CALL);
    if (made)
        report_socket(made, symbol_property(call_argument(call, 0), SOCKET_SYMBOL));
}

static void on_undici_stream(struct probed_call call)
{
    on_undici_write(call);
    next_stream_is_undicis = true;
}

static void on_undici_error(struct probed_call call)
{
    report_error((uint32_t)number_in(call_receiver(call), CALL), call_argument(call, 0));
}

// Servers, which parse a request as soon as they have read it

static void on_server_request(struct probed_call call)
{
    v8_handle request = call_argument(call, 3);
    struct network_report report = {.kind = NETWORK_TAKES, .connection = network_last_read()};
    user_calls_serve(report_request(report, js_get(request, "method"), "", js_get(request, "url")));
}

static void on_http2_headers(struct probed_call call)
{
    struct network_report report = {.kind = NETWORK_TAKES,
                                    .connection = network_last_read(),
                                    .number = js_integer(call_argument(call, 1))};
    if (js_integer(call_argument(call, 2)) == HTTP2_HEADERS_OF_REQUEST)
        user_calls_serve(report_request(report, NULL, "", NULL));
}

static void on_new_resource(struct probed_call call)
{
    (void)call;
    user_calls_note_resource();
}

// A library's request is mostly an emitter, so this notes the call that makes one to send later.
static void on_new_emitter(struct probed_call call)
{
    (void)call;
    user_calls_cause();
}

// A row's `script` has the ways in which its name may end, with spaces between.
static const struct probe probes[] = {
    {.script = TASK_QUEUES_SCRIPT, .function = "nextTick", .handle = on_new_resource},
    {.script = ASYNC_HOOKS_SCRIPT, .function = "AsyncResource", .handle = on_new_resource},
    {.script = TIMERS_SCRIPT, .function = "initAsyncResource", .handle = on_new_resource},
    {.script = EVENTS_SCRIPT, .function = "EventEmitter", .handle = on_new_emitter},
    {.script = NET_SCRIPT, .function = "internalConnect", .handle = on_connect},
    {.script = NET_SCRIPT,
     .function = "internalConnectMultiple",
     .handle = on_connect_to_one_of_several},
    {.script = HTTP_CLIENT_SCRIPTS, .function = "ClientRequest", .handle = on_new_client_request},
    {.script = HTTP_AGENT_SCRIPTS, .function = "addRequest", .handle = on_agent_request},
    {.script = HTTP_CLIENT_SCRIPTS, .function = "tickOnSocket", .handle = on_client_socket},
    {.script = HTTP_CLIENT_SCRIPTS, .function = "emitErrorEvent", .handle = on_client_error},
    {.script = HTTP_CLIENT_SCRIPTS,
     .function = "parserOnIncomingClient",
     .handle = on_client_response},
    {.script = HTTP_SERVER_SCRIPTS, .function = "parserOnIncoming", .handle = on_server_request},
    {.script = HTTP2_SCRIPT, .function = "request", .handle = on_http2_request},
    {.script = HTTP2_SCRIPT, .function = "onSessionHeaders", .handle = on_http2_headers},
    {.script = UNDICI_DISPATCHER_SCRIPTS, .function = "dispatch", .handle = on_dispatch},
    {.script = UNDICI_REQUEST_SCRIPTS, .function = "Request", .handle = on_new_undici_request},
    {.script = UNDICI_REQUEST_SCRIPTS, .function = "onError", .handle = on_undici_error},
    {.script = UNDICI_REQUEST_SCRIPTS, .function = "onResponseError", .handle = on_undici_error},
    {.script = UNDICI_CLIENT_SCRIPTS, .function = "writeH1", .handle = on_undici_write},
    {.script = UNDICI_CLIENT_SCRIPTS, .function = "writeH2", .handle = on_undici_stream},
};

static bool is_in_script(const struct probe *probe, const char *script)
{
    size_t length = strlen(script);
    for (const char *ending = probe->script; *ending; ending += strspn(ending, " ")) {
        size_t size = strcspn(ending, " ");
        if (size <= length && !memcmp(script + length - size, ending, size))
            return true;
        ending += size;
    }
    return false;
}

static void probe_if_listed(v8_handle shared_info, const void *context)
{
    (void)context;
    HANDLE_SCOPE(v8_current_isolate());
    char whole[PROBE_NAME_SIZE], script[PATH_MAX];
    const char *name = probe_name_of(shared_info, whole);
    for (size_t i = 0; i < COUNT_OF(probes); i++)
        if (!strcmp(name, probes[i].function) &&
            is_in_script(&probes[i],
                         js_copy(function_script_name(shared_info), script, sizeof script)))
            probe_install(shared_info, probes[i].handle);
}

static void on_compile(v8_handle shared_info)
{
    if (has_started)
        probe_if_listed(shared_info, NULL);
}

void http_probes_note_script(v8_handle script)
{
    if (!has_started)
        return;
    HANDLE_SCOPE(v8_current_isolate());
    char name[PATH_MAX];
    outside_enter();
    user_calls_note_script(script);
    js_copy(script_name(script), name, sizeof name);
    bool is_probed = false;
    for (size_t i = 0; i < COUNT_OF(probes); i++)
        is_probed = is_probed || is_in_script(&probes[i], name);
    if (is_probed)
        built_ins_each_function(script, probe_if_listed, NULL);
    outside_leave();
}

void http_probes_start(void)
{
    if (!probes_are_supported() || !built_ins_can_be_listed())
        return;
    has_started = true;
    counter_start();
    probes_on_compile = on_compile;
    outside_enter();
    user_calls_start();
    built_ins_each_script(http_probes_note_script);
    outside_leave();
}
