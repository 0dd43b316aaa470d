// Reads from the main thread's tape whether a debugger or a call of process.exit ended the process.
#include "base/log.h"
#include "base/urls.h"
#include "replayer/node/queries/queries.h"
#include "replayer/run/tapes.h"

enum { EXPRESSION_SHOWN = 100 };

struct tape_reading {
    int process;
    struct ending_signs *signs;
};

static void note_event(void *context, const struct event *event)
{
    const struct tape_reading *reading = context;
    struct ending_signs *signs = reading->signs;
    struct point point = {.process = reading->process, .event = event->sequence};
    if (event->kind == EVENT_EXIT && !signs->exit_call.url) {
        signs->exit_call.url = copy_text(event_text(event, 0));
        signs->exit_call.line = (int)event_field(event, 1).integer;
        signs->exit_call.point = point;
    }
    signs->has_exited |= event->kind == EVENT_SYSTEM_CALL + SYS_exit_group;
    if (event->kind != EVENT_STRETCH)
        signs->last_words = event->kind == EVENT_LAST_WORDS ? point : (struct point){0};
}

static bool runs_code(const char *method)
{
    return text_is(method, "Runtime.evaluate") || text_is(method, "Runtime.callFunctionOn") ||
           text_is(method, "Runtime.runScript") || text_is(method, "Debugger.evaluateOnCallFrame");
}

// A request that ran code and got no answer has ended the process, unless it was only waiting for a
// promise.
static void note_request(void *context, const struct protocol_message *request)
{
    struct ending_signs *signs = context;
    if (signs->by_debugger || !request->from_client || request->is_answered ||
        !runs_code(request->method))
        return;
    json_t *message = json_parse_loosely(request->text);
    const json_t *params = json_object_get(message, "params");
    const char *code =
        string_member(params, "expression") ?: string_member(params, "functionDeclaration");
    if (!flag_member(params, "awaitPromise") || (code && strstr(code, "process.")))
        signs->by_debugger =
            answer_ending("debugger",
                          format_text("ended by %s from %s: %.*s", request->method, request->peer,
                                      EXPRESSION_SHOWN, code ?: "a script"),
                          request->point);
    json_decref(message);
}

bool node_query_read_ending(const struct query_scope *scope, struct ending_signs *signs,
                            struct error *error)
{
    struct tape_reading reading = {.process = scope->process, .signs = signs};
    if (!tapes_scan_thread(scope->reader, query_scope_process(scope), 0, note_event, &reading,
                           error))
        return false;
    bool ended_abruptly = signs->exit_call.url || signs->last_words.process;
    return !ended_abruptly || node_query_traffic(scope, note_request, signs, error);
}

// The tape has the call's location in the code that ran. This replays to the call, and gives its
// frame in the original source, or NULL.
static json_t *find_exit_frame(const struct query_scope *scope, const struct ending_signs *signs)
{
    char point[POINT_SIZE];
    point_format(signs->exit_call.point, point);
    js_frame_list frames = {0};
    struct error error;
    struct target *target = scope->debugger->open(scope, query_scope_process(scope), 0, &error);
    json_t *frame = NULL;
    if (!target || !scope->debugger->go_to(scope, target, point, &error) ||
        !js_frames_read(target, &frames, &error))
        LOG("queries", "the exit at %s keeps its recorded location: error %d", point, error.code);
    else if (frames.count && frames.items->function.line + 1 == signs->exit_call.line)
        frame = json_incref(frames.items->json);
    js_frames_free(&frames);
    scope->debugger->close(target);
    return frame;
}

json_t *node_query_describe_exit(const struct query_scope *scope, const struct ending_signs *signs)
{
    json_t *frame = js_url_is_users(signs->exit_call.url) ? find_exit_frame(scope, signs) : NULL;
    const char *url = frame ? string_member(frame, "url") : signs->exit_call.url;
    int line = frame ? int_member(frame, "line") : signs->exit_call.line;
    char *path = url_to_path(url, NULL);
    char *text = *url ? format_text("process.exit was called at %s:%d", path ?: url, line)
                      : copy_text("Node itself called process.exit");
    free(path);
    json_decref(frame);
    return answer_ending("exit", text, signs->exit_call.point);
}
