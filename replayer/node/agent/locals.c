// Reports each frame and its variables, without the cost of a pause.
#include "replayer/agent/ticks.h"
#include "replayer/node/agent/peek.h"
#include "replayer/node/agent/previews.h"
#include "replayer/node/agent/variables.h"

#include <string.h>

enum { NAME_SIZE = 1024, MOST_FRAMES = 200, MOST_VARIABLES = 1000 };

// What a copy has for one preview. The time is the processor's.
enum { PREVIEW_SIZE = 16 << 10, PATIENCE_US = 250000, MOST_TIMEOUTS = 4 };

enum { COPY_HAS_NOTHING, COPY_HAS_PREVIEW, COPY_TIMED_OUT };

NODE_FUNCTION(void, inspect_frame, void *, void *, int, struct isolate *);
NODE_FUNCTION(void, scopes_begin, void *, struct isolate *, void *);
NODE_FUNCTION(bool, scopes_done, void *);
NODE_FUNCTION(void, scopes_advance, void *);
NODE_FUNCTION(int, scope_type, void *);
NODE_FUNCTION(v8_handle, shared_debug_name, struct isolate *, v8_handle);
NODE_FUNCTION(uint32_t, array_length, v8_handle);
NODE_FUNCTION(bool, is_object, v8_handle);
NODE_FUNCTION(bool, is_function, v8_handle);
NODE_FUNCTION(bool, is_array, v8_handle);
NODE_FUNCTION(bool, is_proxy, v8_handle);

// A value whose preview needs some of the program's code to run.
struct copy_job {
    v8_handle value; // or NULL to evaluate the expression
    struct call_frame call;
    const char *expression;
};

// A copy leaves its preview in this shared memory.
static char *copys_preview;

// A function, or a module of them, tells nothing about the state of the program.
static bool is_only_code(v8_handle value)
{
    enum { LEAST_OF_LARGE_MODULE = 8, MOST_LOOKED_AT = 256 };
    if (is_function(value))
        return true;
    if (!is_object(value) || is_proxy(value) || is_array(value))
        return false;
    FORBID_JAVASCRIPT;
    v8_handle keys = own_keys(value);
    uint32_t count = keys ? array_length(keys) : 0, functions = 0;
    for (uint32_t i = 0; i < count && count <= MOST_LOOKED_AT; i++) {
        v8_handle key = item_at(keys, i), member = key ? own_property(value, key).value : NULL;
        functions += member && is_function(member);
    }
    return count < LEAST_OF_LARGE_MODULE ? count && functions == count : functions > count / 2;
}

static void give_up(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    kernel_call(SYS_exit_group, COPY_TIMED_OUT);
}

// The copy has no channel to reprise, so that its own errors do not end the request.
static int preview_in_copy(void *context)
{
    const struct copy_job *job = context;
    kernel_call(SYS_close, CHANNEL_FD);
    start_ticking(ITIMER_PROF, give_up, PATIENCE_US);
    v8_handle value = job->value ?: evaluate_in(job->call, job->expression);
    if (!value || (!job->value && is_only_code(value)))
        return COPY_HAS_NOTHING;
    struct response_data text;
    response_begin(&text, "", 0);
    write_preview_with_getters(text.out, value, DETAIL_LINE);
    fclose(text.out);
    if (snprintf(copys_preview, PREVIEW_SIZE, "%s", text.data) >= PREVIEW_SIZE)
        return COPY_HAS_NOTHING;
    // A return would try to send what the inspector has said of the evaluation.
    return (int)kernel_call(SYS_exit_group, COPY_HAS_PREVIEW);
}

static void report_preview(const char *name, const char *preview)
{
    struct response_data response;
    response_begin(&response, name, strlen(name) + 1);
    fwrite(preview, 1, strlen(preview) + 1, response.out);
    response_send(&response, RESPONSE_VARIABLE);
}

static bool report_from_copy(const char *name, struct copy_job job)
{
    static int timeouts;
    if (!copys_preview)
        copys_preview = share_with_copies(PREVIEW_SIZE);
    int outcome = timeouts < MOST_TIMEOUTS ? ask_copy(preview_in_copy, &job) : COPY_HAS_NOTHING;
    timeouts += outcome == COPY_TIMED_OUT;
    if (outcome == COPY_HAS_PREVIEW)
        report_preview(name, copys_preview);
    return outcome == COPY_HAS_PREVIEW;
}

static void report_variable(const char *name, v8_handle value, enum detail detail)
{
    struct response_data response;
    response_begin(&response, name, strlen(name) + 1);
    if (write_preview(response.out, value, detail) ||
        !report_from_copy(name, (struct copy_job){.value = value}))
        response_send(&response, RESPONSE_VARIABLE);
    else
        response_drop(&response);
}

// A variable that is yet to be initialised cannot be read, and gets an empty preview.
static void report_variables(v8_handle scope, enum detail detail)
{
    FORBID_JAVASCRIPT;
    v8_handle keys = own_keys(scope);
    for (uint32_t i = 0; keys && i < array_length(keys) && i < MOST_VARIABLES; i++) {
        char name[NAME_SIZE];
        v8_handle key = item_at(keys, i), value = key ? own_property(scope, key).value : NULL;
        if (value)
            report_variable(v8_text(debugged, key, name, sizeof name), value, detail);
        else if (key)
            report_preview(v8_text(debugged, key, name, sizeof name), "");
    }
}

static void report_locals(struct call_frame call)
{
    void *inspector[FRAME_INSPECTOR_WORDS], *scopes[SCOPE_ITERATOR_WORDS];
    enum function_kind kind = kind_of_function(call.shared_info);
    enum detail detail = owner_of_frame(call) == OWNER_USER ? DETAIL_LINE : DETAIL_BRIEF;
    v8_handle receiver = frame_pointer(call) + RECEIVER_SLOT;
    if (!call.inlined && kind != KIND_ARROW && is_object(receiver) &&
        type_of(*field_of(map_of(*receiver), MAP_PROTOTYPE)) != layout.global_object_type)
        report_variable("this", receiver, detail);
    inspect_frame(inspector, call.frame, call.inlined, debugged);
    for (scopes_begin(scopes, debugged, inspector); !scopes_done(scopes); scopes_advance(scopes)) {
        int type = scope_type(scopes);
        if (type == LOCAL_SCOPE || type == CATCH_SCOPE || type == BLOCK_SCOPE ||
            (type == MODULE_SCOPE && kind == KIND_MODULE))
            report_variables(variables_of_scope(scopes), detail);
        if (type == LOCAL_SCOPE)
            break;
    }
}

static bool report_frame(struct call_frame call, void *count)
{
    HANDLE_SCOPE(debugged);
    char name[NAME_SIZE];
    struct caller caller = caller_at(call, false);
    struct function_info head = {.id = id_of_function(call.shared_info),
                                 .script = caller.script,
                                 .line = caller.line,
                                 .column = caller.column};
    struct response_data response;
    response_begin(&response, &head, sizeof head);
    v8_text(debugged, shared_debug_name(debugged, call.shared_info), name, sizeof name);
    fprintf(response.out, "%s%c%c", name, 0, 0); // The name of its class is empty.
    response_send(&response, RESPONSE_FUNCTION);
    report_locals(call);
    return ++*(int *)count < MOST_FRAMES;
}

void report_stack(void)
{
    each_frame(report_frame, &(int){0});
}

struct outer_query {
    uint64_t frame; // how many frames to skip
    const char *expression;
};

// A plain variable is read in place, since a copy for each would be slow.
static bool report_in_frame(struct call_frame call, void *context)
{
    struct outer_query *query = context;
    if (query->frame--)
        return true;
    if (strchr(query->expression, '[') || !strcmp(query->expression, "this")) {
        report_from_copy(query->expression,
                         (struct copy_job){.call = call, .expression = query->expression});
        return false;
    }
    v8_handle value =
        read_variable(find_variable(context_of(call), v8_string(debugged, query->expression)));
    if (value && !is_only_code(value))
        report_variable(query->expression, value, DETAIL_LINE);
    return false;
}

void report_outer_value(const char *expression, uint64_t frame)
{
    each_frame(report_in_frame, &(struct outer_query){.frame = frame, .expression = expression});
}
