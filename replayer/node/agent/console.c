// Reports console entries: calls of the console's methods, other writes to the command's output,
// and the values of logpoints. Every process counts the first two kinds, so that it knows how many
// come before each point.
#include "recorder/node/agent/sessions.h"
#include "replayer/node/agent/consoles.h"
#include "replayer/node/agent/log_calls.h"
#include "replayer/node/agent/peek.h"
#include "replayer/node/agent/previews.h"
#include "replayer/node/agent/repeats.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_ENTRY = 1 << 20, MOST_ARGUMENTS = 256, LONGEST_CONDITION = 1 << 20 };

NODE_FUNCTION(v8_handle, function_name, v8_handle);
NODE_FUNCTION(v8_handle, current_context, struct isolate *);
NODE_FUNCTION(void, wrap_object, struct exported **, void *, v8_handle, v8_handle,
              struct string_view, bool);
NODE_FUNCTION(void, release_objects, void *, struct string_view);
NODE_FUNCTION(void, cbor_to_json, const char *, size_t, struct byte_vector *);
NODE_FUNCTION(void, forbid_javascript, void *, struct isolate *, int);
NODE_FUNCTION(void, allow_javascript, void *);

static const struct string_view group = {
    .is_8_bit = true, .length = sizeof "said" - 1, .characters = "said"};

static uint64_t entry_count, sought = END_OF_TIME;
static bool describing, keeping_objects;
static bool has_own_console;             // the program has called one that is not Node's
static THREAD_LOCAL int calls_under_way; // What a console method writes has been reported already.

uint64_t console_count(void)
{
    return entry_count;
}

void describe_console(bool describe)
{
    describing = describe;
}

static void begin_entry(struct response_data *entry, struct console_header head)
{
    head.entries_before = entry_count;
    response_begin(entry, &head, sizeof head);
}

static void **forbidding; // the scope that forbids JavaScript, while a value is described

// V8's previews keep their names in a Set, whose built-in methods count as JavaScript. So these two
// are let through.
#define SPARED(name)                                                                               \
    NODE_HOOK(long, name, v8_handle set, v8_handle context, v8_handle key)                         \
    {                                                                                              \
        if (forbidding)                                                                            \
            allow_javascript(forbidding);                                                          \
        long result = real_##name(set, context, key);                                              \
        if (forbidding)                                                                            \
            forbid_javascript(forbidding, debugged, THROW_ON_FAILURE);                             \
        return result;                                                                             \
    }

SPARED(api_set_has)
SPARED(api_set_add)

// The run must go on as it would have, so no getter may run, nor may an error's stack be formatted.
static void describe_value(FILE *stream, v8_handle value)
{
    struct no_javascript scope;
    struct exported *description;
    struct byte_vector cbor = {0}, json = {0};
    no_javascript_begin(&scope);
    forbidding = scope.forbidding;
    wrap_object(&description, inspector_session(), current_context(debugged), value, group, true);
    forbidding = NULL;
    no_javascript_end(&scope);
    if (description) {
        description->methods->serialize(description, &cbor);
        description->methods->destroy_and_free(description);
        cbor_to_json(cbor.begin, (size_t)(cbor.end - cbor.begin), &json);
    }
    if (json.end > json.begin && ftell(stream) + (json.end - json.begin) <= LONGEST_ENTRY)
        fwrite(json.begin, 1, (size_t)(json.end - json.begin), stream);
    else
        fputs("{\"type\":\"string\",\"value\":\"(too long to show)\"}", stream);
    free(cbor.begin);
    free(json.begin);
}

struct arguments {
    v8_handle values[MOST_ARGUMENTS];
    int count;
};

static void describe_arguments(FILE *stream, const struct arguments *arguments)
{
    fputc('[', stream);
    for (int i = 0; i < arguments->count; i++) {
        fputs(i ? "," : "", stream);
        describe_value(stream, arguments->values[i]);
    }
    fputc(']', stream);
}

static void report_arguments(struct console_header head, const char *condition,
                             const struct arguments *arguments)
{
    struct response_data entry;
    begin_entry(&entry, head);
    if (condition)
        fwrite(condition, 1, strlen(condition) + 1, entry.out);
    describe_arguments(entry.out, arguments);
    response_send(&entry, RESPONSE_CONSOLE_ENTRY);
    if (!keeping_objects)
        release_objects(inspector_session(), group);
}

// A runner's console would keep a client's call to itself, and so does Node 20's. So the event that
// the client expects is made here.
static void report_evaluated(const char *method, const struct arguments *arguments)
{
    struct response_data event;
    response_begin(&event, "", 0);
    fprintf(event.out,
            "{\"method\":\"Runtime.consoleAPICalled\",\"params\":{\"type\":\"%s\","
            "\"executionContextId\":1,\"timestamp\":0,\"args\":",
            strcmp(method, "warn") ? method : "warning");
    describe_arguments(event.out, arguments);
    fputs("}}", event.out);
    response_send(&event, RESPONSE_INSPECTOR);
}

static bool entry_is_wanted(void)
{
    return describing || entry_count == sought;
}

static void count_call(void)
{
    if (entry_count++ == sought)
        park();
}

// Node's own console

// Gives whether the method prints its arguments.
static bool note_call(const struct callback_info *info)
{
    HANDLE_SCOPE(debugged);
    struct console_header head = {.how = ENTRY_OF_CONSOLE};
    v8_handle given = callback_arguments(info);
    v8_text(debugged, function_name(given + CONSOLE_INSPECTOR_METHOD), head.method,
            sizeof head.method);
    if (!console_method_prints(head.method))
        return false;
    struct arguments arguments = {0};
    for (int i = CONSOLE_FIRST_ARGUMENT;
         i < callback_argument_count(info) && arguments.count < MOST_ARGUMENTS; i++)
        arguments.values[arguments.count++] = given + i;
    if (inspector_is_answering()) {
        report_evaluated(head.method, &arguments);
    } else if (entry_is_wanted()) {
        head.caller = innermost_caller();
        report_arguments(head, NULL, &arguments);
    }
    return true;
}

NODE_HOOK(void, console_call, const struct callback_info *info)
{
    if (inspector_is_answering() && note_call(info))
        return;
    bool adds_entry = false;
    if (is_debugged_thread() && inspector_session()) {
        uint64_t suspended = debugger_enter();
        adds_entry = note_call(info);
        debugger_leave(suspended);
    }
    if (adds_entry)
        count_call();
    calls_under_way += adds_entry;
    real_console_call(info);
    calls_under_way -= adds_entry;
}

// A console that has taken its place

static void read_arguments(struct probed_call call, struct arguments *arguments)
{
    for (size_t i = 1; i < call.frame[ARGUMENT_COUNT_SLOT] && i <= MOST_ARGUMENTS; i++)
        arguments->values[arguments->count++] = call.frame + RECEIVER_SLOT + i;
}

struct caller_search {
    v8_handle callee; // its frame pointer
    struct caller found;
};

// A spy or a logger may stand between, so the user's own call is preferred.
static bool find_caller(struct call_frame call, void *context)
{
    struct caller_search *search = context;
    if (frame_pointer(call) == search->callee)
        return true;
    bool is_users = owner_of_frame(call) == OWNER_USER;
    if (is_users || !search->found.script)
        search->found = caller_at(call, false);
    return !is_users;
}

static void note_probed_call(struct probed_call call)
{
    if (calls_under_way || !console_call_is_outermost(call))
        return;
    has_own_console = true;
    if (entry_is_wanted()) {
        uint64_t suspended = debugger_enter();
        struct console_header head = {.how = ENTRY_OF_CONSOLE};
        struct arguments arguments = {0};
        struct caller_search search = {.callee = call.frame};
        snprintf(head.method, sizeof head.method, "%s", console_call_method(call));
        read_arguments(call, &arguments);
        each_frame(find_caller, &search);
        head.caller = search.found;
        report_arguments(head, NULL, &arguments);
        debugger_leave(suspended);
    }
    count_call();
}

void console_note_evaluated_call(void *frame)
{
    HANDLE_SCOPE(debugged);
    struct probed_call call = {.frame = frame_pointer((struct call_frame){.frame = frame})};
    struct arguments arguments = {0};
    if (!console_call_is_outermost(call))
        return;
    read_arguments(call, &arguments);
    report_evaluated(console_call_method(call), &arguments);
}

void console_start(void)
{
    if (image->purpose == TO_REPLAY && inspector_session())
        consoles_watch(PRINTING_METHODS, note_probed_call);
}

// Other writes

static void report_write(enum sink sink, const struct iovec *pieces, size_t size)
{
    size_t kept = size < LONGEST_ENTRY ? size : LONGEST_ENTRY;
    char *text = malloc(kept);
    if (!text)
        abort();
    for (size_t done = 0; done < kept; done += pieces++->iov_len)
        memcpy(text + done, pieces->iov_base,
               pieces->iov_len < kept - done ? pieces->iov_len : kept - done);
    if (has_own_console)
        kept = self.id == image->thread && console_call_is_under_way() ? 0
                                                                       : repeats_remove(text, kept);
    struct console_header head = {.how = sink == SINK_STDERR ? ENTRY_OF_STDERR : ENTRY_OF_STDOUT,
                                  .entries_before = entry_count};
    respond_in_two(RESPONSE_CONSOLE_ENTRY, &head, sizeof head, text, kept);
    free(text);
}

// The main thread's console also gets what the pool writes for it.
void note_output(enum sink sink, const struct iovec *pieces, size_t size)
{
    if (image->purpose == TO_LIST_LOGS) {
        log_calls_note_output();
        return;
    }
    note_printed_errors(pieces, size);
    if (calls_under_way || !size || (image->thread && self.id != image->thread))
        return;
    if (describing) {
        outside_enter();
        report_write(sink, pieces, size);
        outside_leave();
    }
    entry_count++;
}

// Going back to an entry, and logpoints

void run_to_console_entry(uint64_t number)
{
    sought = number;
    keeping_objects = true;
    optimizers_allow(HOLD_FOR_DEBUGGER);
    run_until(END_OF_TIME);
}

bool is_logpoint(v8_handle condition)
{
    char start[sizeof LOGPOINT_MARK];
    return strcmp(v8_text(debugged, condition, start, sizeof start), LOGPOINT_MARK) == 0;
}

NODE_FUNCTION(bool, is_array, v8_handle);

void report_logged(v8_handle condition, v8_handle arguments)
{
    if (!arguments || !is_array(arguments) || !is_smi(*field_of(*arguments, OBJECT_FIRST_FIELD)))
        return;
    struct arguments logged = {0};
    int length = smi_value(*field_of(*arguments, OBJECT_FIRST_FIELD));
    for (int i = 1; i < length && i <= MOST_ARGUMENTS; i++)
        logged.values[logged.count++] = v8_local(debugged, items_of_array(*arguments)[i]);
    char *text = v8_copy_text(debugged, condition, LONGEST_CONDITION);
    struct console_header head = {
        .how = ENTRY_OF_LOGPOINT, .method = "log", .hit = position_being_decided()};
    if (logged.count) {
        head.caller = innermost_caller();
        report_arguments(head, text, &logged);
    }
    free(text);
}

static bool log_in_frame(struct call_frame call, void *condition)
{
    report_logged(v8_string(debugged, condition), evaluate_in(call, condition));
    return false;
}

void evaluate_logpoint(const char *condition)
{
    keeping_objects = true;
    each_frame(log_in_frame, (void *)condition);
}
