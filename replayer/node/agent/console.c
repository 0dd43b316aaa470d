// Reports console entries: calls of the console's methods, other writes to the command's output,
// and the values of logpoints. Every process counts the first two kinds, so that it knows how many
// come before each point.
#include "recorder/node/agent/sessions.h"
#include "replayer/node/agent/peek.h"
#include "replayer/node/agent/previews.h"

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

static void report_arguments(struct console_header head, const char *condition,
                             const v8_handle *values, int count)
{
    struct response_data entry;
    head.caller = innermost_caller();
    begin_entry(&entry, head);
    if (condition)
        fwrite(condition, 1, strlen(condition) + 1, entry.out);
    fputc('[', entry.out);
    for (int i = 0; i < count; i++) {
        fputs(i ? "," : "", entry.out);
        describe_value(entry.out, values[i]);
    }
    fputc(']', entry.out);
    response_send(&entry, RESPONSE_CONSOLE_ENTRY);
    if (!keeping_objects)
        release_objects(inspector_session(), group);
}

// The other methods call these, or write for themselves.
static bool prints_its_arguments(const char *method)
{
    static const char *const methods[] = {"log", "info", "debug", "warn", "error", "dir", "dirxml"};
    for (size_t i = 0; i < COUNT_OF(methods); i++)
        if (strcmp(method, methods[i]) == 0)
            return true;
    return false;
}

static bool note_call(const struct callback_info *info)
{
    HANDLE_SCOPE(debugged);
    struct console_header head = {.how = ENTRY_OF_CONSOLE};
    v8_handle arguments = callback_arguments(info), values[MOST_ARGUMENTS];
    v8_text(debugged, function_name(arguments + CONSOLE_INSPECTOR_METHOD), head.method,
            sizeof head.method);
    if (!prints_its_arguments(head.method))
        return false;
    int count = 0;
    for (; count < MOST_ARGUMENTS && CONSOLE_FIRST_ARGUMENT + count < callback_argument_count(info);
         count++)
        values[count] = arguments + CONSOLE_FIRST_ARGUMENT + count;
    if (describing || entry_count == sought)
        report_arguments(head, NULL, values, count);
    return true;
}

NODE_HOOK(void, console_call, const struct callback_info *info)
{
    bool adds_entry = false;
    if (is_debugged_thread() && inspector_session()) {
        uint64_t suspended = debugger_enter();
        adds_entry = note_call(info);
        debugger_leave(suspended);
    }
    if (adds_entry && entry_count++ == sought)
        park();
    calls_under_way += adds_entry;
    real_console_call(info);
    calls_under_way -= adds_entry;
}

// The main thread's console also gets what the pool writes for it.
void note_output(enum sink sink, const struct iovec *pieces, size_t size)
{
    note_printed_errors(pieces, size);
    if (calls_under_way || !size || (image->thread && self.id != image->thread))
        return;
    if (describing) {
        struct response_data entry;
        outside_enter();
        begin_entry(&entry, (struct console_header){.how = sink == SINK_STDERR ? ENTRY_OF_STDERR
                                                                               : ENTRY_OF_STDOUT});
        for (size_t left = size < LONGEST_ENTRY ? size : LONGEST_ENTRY; left; pieces++)
            left -= fwrite(pieces->iov_base, 1, pieces->iov_len < left ? pieces->iov_len : left,
                           entry.out);
        response_send(&entry, RESPONSE_CONSOLE_ENTRY);
        outside_leave();
    }
    entry_count++;
}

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
    v8_handle values[MOST_ARGUMENTS];
    int count = 0, length = smi_value(*field_of(*arguments, OBJECT_FIRST_FIELD));
    for (; count < MOST_ARGUMENTS && count + 1 < length; count++)
        values[count] = v8_local(debugged, items_of_array(*arguments)[count + 1]);
    char *text = v8_copy_text(debugged, condition, LONGEST_CONDITION);
    struct console_header head = {
        .how = ENTRY_OF_LOGPOINT, .method = "log", .hit = position_being_decided()};
    if (count)
        report_arguments(head, text, values, count);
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
